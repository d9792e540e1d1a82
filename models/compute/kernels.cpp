#include "models/compute/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "models/compute/transformer.hpp"

namespace tenantsim {
namespace {

struct Tile {
  double rows = 0;
  double columns = 0;
  double speed = 1;
};

// The usual shapes of cuBLAS. Smaller ones reuse less of what they load; their speeds are estimates.
constexpr std::array<Tile, 6> kTiles = {
    {{256, 128, 1}, {128, 256, 1}, {128, 128, 0.95}, {128, 64, 0.8}, {64, 64, 0.6}, {16, 128, 0.3}}};
constexpr double kLeastBatchedRows = 64;  // The thinnest tile is for a single product of a few rows.
// With few tiles, the library also splits the inner dimension among SMs.
constexpr std::array<double, 3> kSplits = {1, 2, 4};

double matmul_flops(Precision precision, const GpuSpec& gpu) {
  const std::array speeds{1.0, gpu.compute.fp8_speed, gpu.compute.fp4_speed};
  return gpu.peak_flops(precision) * gpu.compute.matmul_efficiency *
         speeds[static_cast<std::size_t>(gpu.supported(precision))];
}

double speed_with(Alignment alignment, const GpuSpec& gpu) {
  constexpr double kOddRowsSpeed = 0.5;  // Of even rows', as measured with cuBLAS on an H200.
  if (alignment == Alignment::kAligned) return 1;
  return gpu.compute.unaligned_speed * (alignment == Alignment::kOdd ? kOddRowsSpeed : 1);
}

double kernel_s(double arithmetic_s, double bytes, const GpuSpec& gpu) {
  const double memory_s = bytes / (gpu.memory_rate.bytes_per_s * gpu.compute.memory_efficiency);
  return gpu.compute.launch.seconds() + std::max(arithmetic_s, memory_s);
}

/// What all the SMs could have computed in the time that the best tiling takes.
double occupied_flops(const Product& product, const GpuSpec& gpu) {
  const double sms = std::max(1, gpu.sms);
  // Starting and storing a tile take the same time in any precision, which is worth more steps of a faster one.
  const double ramp = gpu.compute.matmul_ramp * gpu.peak_flops(product.precision) / gpu.peak_flops();
  double least = std::numeric_limits<double>::infinity();
  for (const Tile& tile : kTiles) {
    if (tile.rows < kLeastBatchedRows && product.batch > 1) continue;
    const double tiles = product.batch * std::ceil(product.m / tile.rows) * std::ceil(product.n / tile.columns);
    for (const double split : kSplits) {
      const double waves = std::ceil(tiles * split / sms);
      const double depth = product.k / split + ramp;
      least = std::min(least, waves * sms * 2 * tile.rows * tile.columns * depth / tile.speed);
    }
  }
  return least;
}

}  // namespace

Alignment alignment_of(double in, double out) {
  const auto are_multiples_of = [&](double elements) {
    return std::fmod(in, elements) == 0 && std::fmod(out, elements) == 0;
  };
  if (are_multiples_of(16 / kValueBytes)) return Alignment::kAligned;
  return are_multiples_of(2) ? Alignment::kEven : Alignment::kOdd;
}

double product_s(const Product& product, const GpuSpec& gpu) {
  const double flops = matmul_flops(product.precision, gpu) * speed_with(product.alignment, gpu) *
                       (product.grouped ? gpu.compute.grouped_speed : 1);
  const double bytes =
      bytes_of(product.precision) * product.k * (product.m + product.n) + product.result_bytes * product.m * product.n;
  return kernel_s(occupied_flops(product, gpu) / flops, product.batch * bytes, gpu);
}

double gemm_s(double m, double n, double k, const GpuSpec& gpu) {
  return product_s({.m = m, .n = n, .k = k, .alignment = alignment_of(k, n)}, gpu);
}

double stream_s(double bytes, const GpuSpec& gpu) { return kernel_s(0, bytes, gpu); }

double elementwise_s(double bytes, const GpuSpec& gpu) { return stream_s(bytes / gpu.compute.elementwise_speed, gpu); }

double flash_s(double flops, double bytes, Attention generation, const GpuSpec& gpu) {
  double efficiency = gpu.compute.flash3_efficiency;
  if (generation == Attention::kFlash1) efficiency = gpu.compute.flash1_efficiency;
  if (generation == Attention::kFlash2) efficiency = gpu.compute.flash2_efficiency;
  return kernel_s(flops / (gpu.peak_flops() * efficiency), bytes, gpu);
}

}  // namespace tenantsim
