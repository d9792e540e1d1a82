#pragma once

#include <memory>
#include <mutex>

#include "io/results/run_record.hpp"
#include "io/results/sweep_design.hpp"
#include "io/scenario/prepared_scenario.hpp"
#include "studies/common/command.hpp"
#include "studies/common/own_parts.hpp"

namespace tenantsim {

/// What the threads of one process share.
struct SweepContext {
  const LoadedScenario& base;
  const SweepDesign& design;
  const OwnParts& own_parts;
  const ProgressCallback& progress_of_run;
  Overrides common;  ///< Settings that apply to every point.
  std::mutex cache_mutex;
  InputCache cache;
};

/// Simulates runs for one thread or rank. Runs come ordered by point, so it keeps the last point's setup.
class PointRunner {
 public:
  explicit PointRunner(SweepContext& context) : context_(context) {}

  /// A run that fails has its error in the record.
  RunRecord run(RunKey id);

 private:
  void set_up(std::size_t point);

  SweepContext& context_;
  InputCache cache_;
  bool has_read_files_ = false;
  std::unique_ptr<const PreparedScenario> setup_;
  std::size_t point_ = 0;
};

}  // namespace tenantsim
