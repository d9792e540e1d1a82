#include "studies/sweep/sweep_command.hpp"

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "io/text/words.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/text.hpp"
#include "studies/common/quoted_rates.hpp"
#include "studies/common/variants.hpp"
#include "studies/sweep/design.hpp"
#include "studies/sweep/sweep_results.hpp"
#include "studies/sweep/workers.hpp"

namespace tenantsim {
namespace {

/// The options become settings of `study`, so that the stored scenario repeats the sweep.
Overrides study_overrides(const SweepRequest& request) {
  Overrides set;
  std::vector<std::string> axes;
  for (const std::string& text : request.vary) {
    const Override axis = parse_override(text);
    axes.push_back(fmt::format("{}: [{}]", compact_json(axis.key), axis.value));
  }
  if (!axes.empty()) set.push_back({"study.vary", '{' + join(axes, ", ") + '}'});
  if (!request.metrics.empty()) set.push_back({"study.metrics", '[' + join(request.metrics, ", ") + ']'});
  for (const auto& [key, value] : {std::pair{"study.samples", request.samples},
                                   {"study.seeds", request.seeds},
                                   {"study.precision", request.precision},
                                   {"study.max_seeds", request.max_seeds}}) {
    if (value) set.push_back({key, *value});
  }
  return set;
}

Shard parse_shard(const std::string& text) {
  std::istringstream stream(text);
  Shard shard;
  char slash = 0;
  stream >> shard.index >> slash >> shard.count;
  if (stream.fail() || !stream.eof() || slash != '/' || shard.index < 0 || shard.index >= shard.count) {
    throw InputError(
        fmt::format("command line: --shard: {} is not a shard. For three shards, write 0/3, 1/3 or 2/3.", quote(text)));
  }
  return shard;
}

/// Prices each kind of hardware among the points. Throws InputError.
void refuse_quotes_at_two_rates(SweepContext& context) {
  const auto lacks_rate = [](const Named<ItemConfig>& item) { return item.value.usd && !item.value.rate; };
  if (std::ranges::none_of(context.base.scenario.costing().items, lacks_rate)) return;
  const auto may_change_rates = [](const Override& change) {
    return is_one_of(change.key.substr(0, change.key.find('.')), {"pools", "topology", "fabric", "storage", "costs"});
  };
  QuotedRates rates;
  std::set<std::vector<std::string>> seen;
  for (std::size_t point = 0; point < context.design.points.size(); ++point) {
    const Overrides own = context.design.settings_of(point);
    std::vector<std::string> hardware;
    for (const Override& change : own) {
      if (may_change_rates(change)) hardware.push_back(change.value);
    }
    if (hardware.empty() || seen.contains(hardware)) continue;
    Overrides set = context.common;
    set.insert(set.end(), own.begin(), own.end());
    std::optional<PreparedScenario> setup;
    try {
      setup.emplace(context.base.with(set), context.cache);
    } catch (const InputError&) {
      continue;  // Its runs record the error.
    }
    seen.insert(std::move(hardware));
    rates.add(*setup, own);
  }
}

std::string failed_runs_message(std::size_t failed) {
  if (failed == 0) return "";
  return fmt::format("{} failed, so the sweep is incomplete.", counted(static_cast<std::int64_t>(failed), "run"));
}

}  // namespace

SweepOutput sweep_command(const SweepRequest& request) {
  if (!request.output.folder && !request.scratch_folder)
    throw InputError("command line: a sweep keeps its runs in a folder. Give --out DIR.");
  request.output.validate();
  const std::filesystem::path path = request.output.folder ? *request.output.folder : *request.scratch_folder;
  const Shard shard = request.shard ? parse_shard(*request.shard) : Shard{};
  const LoadedScenario base = request.scenario.load(study_overrides(request));
  const SweepDesign design =
      with_key_locations(base.origins, [&] { return sweep_design_of(base, request.scheduler_fingerprint); });
  SweepContext context{base, design, request.own_parts, request.progress_of_run, pin_arrivals(base)};
  context.common.push_back({"variants", "null"});
  refuse_quotes_at_two_rates(context);

  const std::unique_ptr<Ranks> ranks = request.may_use_mpi ? join_ranks(shard.count > 1) : nullptr;
  if (ranks && ranks->own() > 0) {
    work_for_first_rank(*ranks, context);
    return {};
  }
  RunQueue queue(design, path, shard, request.progress);
  std::optional<ResultsFolder> folder;
  if (request.output.folder) {
    folder.emplace(path, /*for_sweep=*/true,
                   OutputRequest{.inputs = request.scenario.files(), .replace = request.output.replace});
  }
  if (ranks) {
    coordinate_ranks(*ranks, queue, context);
  } else {
    work_on_threads(queue, context, request.threads);
  }

  const SweepProgress& runs = queue.progress();
  SweepOutput output;
  if (runs.kept > 0)
    output.notes.push_back(counted(static_cast<std::int64_t>(runs.kept), "run was", "runs were") + " there already.");
  if (shard.count > 1 && !is_sweep_complete(path)) {
    output.notes.push_back(
        fmt::format("shard {} is done: {} simulated, {} failed. The last shard to end writes the report.",
                    *request.shard, runs.done, runs.failed));
    output.failure = failed_runs_message(runs.failed);
    return output;
  }
  MergedSweep merged = merge_sweep(path);
  output.has_points = merged.points > 0;
  output.failure = failed_runs_message(merged.failed_runs);
  output.results = CommandResults{std::move(merged.results), std::move(merged.diagnostics), std::move(folder)};
  return output;
}

}  // namespace tenantsim
