#include "studies/calibrate/calibration.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iterator>
#include <map>
#include <memory>
#include <set>

#include <fmt/core.h>

#include "models/collectives/collective_timer.hpp"
#include "sim/error.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"
#include "studies/calibrate/slow_logs.hpp"

namespace tenantsim {
namespace {

using Role = SeriesFit::Role;
using Kind = SeriesFit::Kind;

/// Each iteration of each fit predicts every row, so this bounds the time that a calibration takes.
constexpr std::size_t kMaxMeasuredRows = 20'000;
/// From this message size on, a collective's time depends on bandwidth far more than on latency.
constexpr double kBandwidthBoundBytes = 16e6;
/// A median error above this suggests that the scenario describes another cluster.
constexpr double kPoorMedianError = 0.25;

SeriesFit collective_series(IdleCluster& cluster, const std::string& file, const CollectiveSeries& series) {
  const Pool& pool = cluster.machine().pool;
  const int per_node = (series.ranks + series.nodes - 1) / series.nodes;
  if (series.nodes > pool.nodes || per_node > pool.node.gpus) {
    throw InputError(
        fmt::format("{}:{}: this test ran on {} of {}, but the pool {} has only {} of {}. Give a scenario of the "
                    "cluster that it ran on.",
                    file, series.line, counted(series.nodes, "node"), counted(per_node, "GPU"), quote(pool.name),
                    pool.nodes, pool.node.gpus));
  }
  const bool is_probe_ring = !series.stand_in.empty();
  const auto machine = std::make_shared<Machine>(cluster.machine());
  if (is_probe_ring)
    machine->config = {AlgorithmFilter{.algorithms = {"ring"}, .protocols = {std::string(kSimple.name)}}};
  const auto timer = std::make_shared<CollectiveTimer>(*machine, cluster.links(), series.op,
                                                       packed_ranks(pool, series.ranks, per_node));
  SeriesFit fit{.test = is_probe_ring ? series.stand_in : std::string(name_of(series.op)),
                .kind = is_probe_ring ? Kind::kProbeRing : Kind::kNccl,
                .op = series.op,
                .nodes = series.nodes,
                .ranks = series.ranks};
  for (const CollectiveSeries::Point& point : series.points) {
    fit.samples.push_back({point.bytes, point.seconds, [machine, timer, bytes = point.bytes](const GpuSpec& gpu) {
                             return timer->time(bytes, gpu.collectives).seconds();
                           }});
  }
  return fit;
}

/// The probe sets a flag after a memory fence, as NCCL's Simple protocol does. So it takes a flag two hops of a Simple
/// ring to go to another GPU and back.
SeriesFit round_trip_series(const Machine& machine, std::span<const double> times_s) {
  const GroupShape pair{.nvlink = machine.pool.node.nvlink_count() > 1};
  const auto predict = [pair](const GpuSpec& gpu) {
    return CollectiveRequest{Op::kSendRecv, pair, kSimple, gpu.collectives}.inside_s(2, kSimple.ring);
  };
  SeriesFit fit{.test = "flag_round_trip", .kind = Kind::kFlag};
  for (const double seconds : times_s) fit.samples.push_back({0, seconds, predict});
  return fit;
}

bool times_nccl_on_one_node(const MeasurementFile& file) {
  return std::ranges::any_of(
      file.collectives, [](const CollectiveSeries& series) { return series.nodes == 1 && series.stand_in.empty(); });
}

std::vector<SeriesFit> series_of_files(IdleCluster& cluster, std::span<const MeasurementFile> files) {
  std::vector<SeriesFit> all;
  std::size_t samples = 0;
  // The probe's own ring collectives are fitted only if no log has NCCL's times on one node.
  const bool needs_probe_rings = std::ranges::none_of(files, times_nccl_on_one_node);
  for (std::size_t source = 0; source < files.size(); ++source) {
    const std::size_t first = all.size();
    for (const CollectiveSeries& series : files[source].collectives) {
      if (series.stand_in.empty() || needs_probe_rings)
        all.push_back(collective_series(cluster, files[source].file, series));
    }
    if (!files[source].round_trips_s.empty())
      all.push_back(round_trip_series(cluster.machine(), files[source].round_trips_s));
    for (const auto& [test, times] : files[source].kernels)
      all.push_back({.test = test, .kind = Kind::kKernel, .samples = times});
    for (SeriesFit& series : std::span(all).subspan(first)) {
      series.source = source;
      samples += series.samples.size();
    }
    if (samples > kMaxMeasuredRows) {
      throw InputError(fmt::format("{}: the logs have more than the limit of {} rows in all. Give fewer logs.",
                                   files[source].file, with_commas(kMaxMeasuredRows)));
    }
  }
  return all;
}

std::vector<std::string> words_in(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  return split(name, ' ');
}

void warn_of_other_gpu(const Pool& pool, std::span<const MeasurementFile> files, std::vector<std::string>& warnings) {
  const std::string gpu = lower(gpu_name(pool.node));
  const auto other = std::ranges::find_if(files, [&](const MeasurementFile& file) {
    return !file.device.empty() && std::ranges::count(words_in(file.device), words_in(gpu).front()) == 0;
  });
  if (other == files.end()) return;
  warnings.push_back(fmt::format("{} was measured on {}, but the pool's GPU is {}. Check pools.{}.node.gpu.",
                                 other->file, quote(other->device), quote(gpu), printable(pool.name)));
}

/// Warns of each series that is faster than the scenario's links could be at 100% efficiency. It is left out of the
/// fit, where it would distort every other constant, unless no other series is left.
void flag_faster_than_links(const GpuSpec& start, std::span<const MeasurementFile> files, Calibration& result) {
  constexpr double kTooFastRatio = 1.1;  // Leaves room for noise in the measurement.
  GpuSpec best = start;
  constexpr Rate kUncapped{1e15};
  best.collectives = {.launch = {},
                      .network_launch = {},
                      .link_hop = {},
                      .network_hop = {},
                      .ramp = 0,
                      .link_efficiency = 1,
                      .switch_efficiency = 1,
                      .nic_efficiency = 1,
                      .pair_efficiency = 1,
                      .tree_rate = kUncapped,
                      .ll_rate = kUncapped};
  std::vector<SeriesFit*> impossible;
  for (SeriesFit& series : result.series) {
    const Sample& largest = series.samples.back();
    if (series.role != Role::kFitted || !series.op || largest.bytes < kBandwidthBoundBytes) continue;
    const double times = largest.predict(best) / largest.seconds;
    if (times < kTooFastRatio) continue;
    impossible.push_back(&series);
    result.warnings.push_back(
        fmt::format("{}: its {} is {:.1f} times as fast as the scenario's links allow, so no constants can match it. "
                    "Check the NICs, NVLink, topology and routing.",
                    files[series.source].file, series.test, times));
  }
  if (std::ssize(impossible) == std::ranges::count(result.series, Role::kFitted, &SeriesFit::role)) return;
  for (SeriesFit* series : impossible) series->role = Role::kTooFast;
}

std::vector<CrossValidation> cross_validate(const FitStart& start, std::span<const SeriesFit> all,
                                            std::vector<std::string>& warnings) {
  std::set<int> counts;
  for (const SeriesFit& series : all) {
    if (series.role == Role::kFitted && series.op) counts.insert(series.nodes);
  }
  if (counts.size() < 2) return {};
  std::vector<CrossValidation> rows;
  for (const int nodes : counts) {
    const FittedGpu fit = fit_series(start, all, [&](const SeriesFit& series) { return series.nodes != nodes; });
    if (!fit.converged) {
      warnings.push_back(fmt::format(
          "the fit that leaves out the logs of {} did not converge, so its error on them is only a rough figure.",
          counted(nodes, "node")));
    }
    std::vector<double> errors;
    for (const SeriesFit& series : all) {
      if (series.role != Role::kFitted || series.nodes != nodes) continue;
      for (const double error : errors_with(fit.gpu, series)) errors.push_back(error);
    }
    rows.push_back({nodes, summarise_errors(std::move(errors))});
  }
  return rows;
}

/// Leaves out a fifth of the shapes at a time. All types of one shape go together, since they take the same time.
ErrorSummary cross_validate_gemms(const FitStart& start, std::span<const SeriesFit> all) {
  constexpr std::size_t kFolds = 5;
  std::vector<SeriesFit> kernels;
  std::map<std::string, std::size_t> fold_of;
  for (const SeriesFit& series : all) {
    if (series.kind != Kind::kKernel) continue;
    kernels.push_back(series);
    for (const Sample& sample : series.samples) {
      if (!sample.shape.empty()) fold_of.try_emplace(sample.shape, fold_of.size() % kFolds);
    }
  }
  if (fold_of.size() < kFolds) return {};
  std::vector<double> errors;
  for (std::size_t fold = 0; fold < kFolds; ++fold) {
    const auto is_unseen = [&](const Sample& sample) {
      return !sample.shape.empty() && fold_of.at(sample.shape) == fold;
    };
    std::vector<SeriesFit> seen = kernels;
    SeriesFit unseen;
    for (SeriesFit& series : seen) {
      std::ranges::copy_if(series.samples, std::back_inserter(unseen.samples), is_unseen);
      std::erase_if(series.samples, is_unseen);
    }
    const FittedGpu fit = fit_series(start, seen, [](const SeriesFit&) { return true; });
    std::ranges::copy(errors_with(fit.gpu, unseen), std::back_inserter(errors));
  }
  return summarise_errors(std::move(errors));
}

}  // namespace

ErrorSummary summarise_errors(std::vector<double> errors) {
  if (errors.empty()) return {};
  for (double& error : errors) error = std::abs(error);
  std::ranges::sort(errors);
  return {errors.size(), describe(errors).p50, errors[errors.size() * 9 / 10]};
}

ErrorSummary Calibration::errors(Role role) const {
  std::vector<double> all;
  for (const SeriesFit& each : series) {
    if (each.role == role) all.insert(all.end(), each.errors.begin(), each.errors.end());
  }
  return summarise_errors(std::move(all));
}

Calibration fit_calibration(IdleCluster& cluster, const FitStart& start, std::span<const MeasurementFile> files,
                            int most_nodes) {
  Calibration result{.series = series_of_files(cluster, files)};
  for (SeriesFit& series : result.series) series.role = series.nodes > most_nodes ? Role::kHeldOut : Role::kFitted;
  if (std::ranges::count(result.series, Role::kFitted, &SeriesFit::role) == 0) {
    std::vector<std::string> reasons;
    for (const MeasurementFile& file : files) reasons.insert(reasons.end(), file.left_out.begin(), file.left_out.end());
    reasons.emplace_back(
        result.series.empty()
            ? "none of the files has measurements that can be fitted. Give other logs."
            : "command line: --up-to: every log ran on more nodes than that, so nothing is left to fit. Raise it.");
    throw InputError(join(reasons, "\n"));
  }
  warn_of_other_gpu(cluster.machine().pool, files, result.warnings);
  flag_faster_than_links(start.gpu, files, result);
  flag_slow_logs(start, files, result.series, result.warnings);
  result.fit = fit_series(start, result.series, [](const SeriesFit&) { return true; });
  for (SeriesFit& series : result.series) series.errors = errors_with(result.fit.gpu, series);
  if (!result.fit.converged) {
    result.warnings.emplace_back(
        "the fit did not converge, so the constants are only the best that it reached. Check the logs for wrong times, "
        "and that the scenario describes their cluster.");
  }
  result.cross_validation = cross_validate(start, result.series, result.warnings);
  result.unseen_gemms = cross_validate_gemms(start, result.series);
  if (result.errors(Role::kFitted).median > kPoorMedianError) {
    result.warnings.emplace_back(
        "the model fits these logs poorly. Check that they come from one cluster, and that the scenario has its NICs, "
        "NVLink and topology.");
  }
  return result;
}

}  // namespace tenantsim
