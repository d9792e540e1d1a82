// Fits a GPU's constants to measured times, and measures the error of that fit.

#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/scenario/idle_cluster.hpp"
#include "studies/calibrate/series.hpp"

namespace tenantsim {

/// The median and 90th percentile of the absolute values of relative errors.
struct ErrorSummary {
  std::size_t points = 0;
  double median = 0;
  double p90 = 0;
};

/// The error on the logs of one node count, when the constants are fitted on all other node counts.
struct CrossValidation {
  int nodes = 0;
  ErrorSummary errors;
};

struct Calibration {
  FittedGpu fit;
  std::vector<SeriesFit> series;
  std::vector<CrossValidation> cross_validation;
  /// The error on each shape of GEMM, when the constants are fitted without it.
  ErrorSummary unseen_gemms;
  std::vector<std::string> warnings;

  ErrorSummary errors(SeriesFit::Role role) const;
};

ErrorSummary summarise_errors(std::vector<double> errors);

/// Series on more than `most_nodes` are held out: they are predicted, but not fitted. The predictions in the result
/// refer to `cluster`, which must outlive it. Throws InputError.
Calibration fit_calibration(IdleCluster& cluster, const FitStart& start, std::span<const MeasurementFile> files,
                            int most_nodes);

}  // namespace tenantsim
