#pragma once

#include <functional>
#include <string>
#include <vector>

#include "models/collectives/op.hpp"
#include "models/compute/gpu_spec.hpp"

namespace tenantsim {

/// One collective on one group of GPUs, at several sizes.
struct CollectiveSeries {
  struct Point {
    double bytes = 0;
    double seconds = 0;
  };

  int line = 1;
  Op op = Op::kAllReduce;
  int nodes = 1;
  int ranks = 2;
  std::vector<Point> points;  ///< By size.
  std::string stand_in;       ///< Empty for NCCL. Otherwise the name of the probe's own kernel that was timed instead.
};

/// A measured time, and the function that predicts it from a GPU's constants.
struct Sample {
  double bytes = 0;
  double seconds = 0;
  std::function<double(const GpuSpec&)> predict;
  std::string shape = {};  ///< Of a GEMM, as "m × n × k".
};

/// What a log or a probe's profile holds.
struct MeasurementFile {
  std::string file;
  std::string device;  ///< The GPU's name, if the file gives it.
  std::vector<CollectiveSeries> collectives;
  std::vector<Named<std::vector<Sample>>> kernels;  ///< By the probe's test.
  std::vector<double> round_trips_s;                ///< Latencies of a flag written between a node's first two GPUs.
  std::vector<std::string> left_out;                ///< Notes on what cannot be fitted, each with its place and reason.
};

}  // namespace tenantsim
