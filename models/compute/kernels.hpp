#pragma once

#include <cstdint>

#include "models/compute/attention.hpp"
#include "models/compute/gpu_spec.hpp"

// How long one kernel takes: its launch, and then the longer of its arithmetic and its memory traffic. Caches are
// left out.

namespace tenantsim {

/// Tensor cores' fast loads need rows of a multiple of 16 bytes. Slower loads need an even number of elements.
enum class Alignment : std::uint8_t { kAligned, kEven, kOdd };

/// Of a matrix with these two sides.
Alignment alignment_of(double in, double out);

/// `batch` products of an m × k matrix and a k × n one.
struct Product {
  double m = 0;
  double n = 0;
  double k = 0;
  double batch = 1;
  Alignment alignment = Alignment::kAligned;
  /// Bytes moved for each element of the result: more if it is accumulated into a sum.
  double result_bytes = 2;
  /// Of both operands. A GPU that lacks it reads them as they are, and widens them to multiply.
  Precision precision = Precision::kBf16;
  bool grouped = false;  ///< The batch is of experts in training, whose rows are counted only as it runs.
};

/// The result is cut into tiles, which the SMs take in waves. Part of a tile or of a wave costs as much as a whole one.
double product_s(const Product& product, const GpuSpec& gpu);

/// The time to multiply an m × k matrix by a k × n one, both row-major.
double gemm_s(double m, double n, double k, const GpuSpec& gpu);

/// The time of a kernel that only copies memory.
double stream_s(double bytes, const GpuSpec& gpu);

/// The time of a memory-bound kernel that also reduces rows, takes exponentials or reorders elements.
double elementwise_s(double bytes, const GpuSpec& gpu);

double flash_s(double flops, double bytes, Attention generation, const GpuSpec& gpu);

}  // namespace tenantsim
