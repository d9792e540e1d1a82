#include "studies/zoom/stored_run.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <tuple>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

#include "io/scenario/run_clock.hpp"
#include "io/site/graph_file.hpp"
#include "io/text/json.hpp"
#include "io/text/words.hpp"
#include "metrics/table/checked_json.hpp"
#include "models/collectives/pattern.hpp"
#include "models/workload/profile/profile.hpp"
#include "models/workload/step_planner.hpp"
#include "sim/error.hpp"
#include "sim/ranges.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// For a condition that is true of every file that tenantsim writes.
void require_intact(bool condition) {
  if (!condition) throw ValueError("damaged");
}

auto unless_damaged(const std::string& folder, auto read) {
  try {
    return read();
  } catch (const InputError&) {
    throw InputError(fmt::format("the results in {} are damaged. Run the scenario again, into a new folder.", folder));
  }
}

class StoredTable {
 public:
  StoredTable(const RunResults& results, const std::string& name) : table_(results.table(name)) {}

  std::size_t rows() const { return table_.rows(); }
  bool has(std::string_view name) const { return std::ranges::count(table_.columns, name, &Column::name) > 0; }
  std::int64_t integer(std::string_view name, std::size_t row) const {
    return column(name, Column::Kind::kInteger).integers[row];
  }
  /// Of one of `count` things.
  int index(std::string_view name, std::size_t row, int count) const {
    const std::int64_t value = integer(name, row);
    require_intact(value >= 0 && value < count);
    return static_cast<int>(value);
  }
  double number(std::string_view name, std::size_t row) const {
    return column(name, Column::Kind::kNumber).numbers[row];
  }
  Time time(std::string_view name, std::size_t row) const { return {column(name, Column::Kind::kTime).integers[row]}; }
  std::string_view view(std::string_view name, std::size_t row) const {
    return column(name, Column::Kind::kText).text(row);
  }
  std::string text(std::string_view name, std::size_t row) const { return std::string(view(name, row)); }

 private:
  const Column& column(std::string_view name, Column::Kind kind) const {
    const auto found = std::ranges::find(table_.columns, name, &Column::name);
    require_intact(found != table_.columns.end() && found->kind == kind);
    return *found;
  }

  Table table_;
};

using Allocations = std::map<std::pair<std::string, std::int64_t>, Allocation>;  ///< By job and attempt.

/// `rows` has the row of each job that communicates. A service may have a job's name, and its rows come last.
Allocations read_allocations(const StoredTable& spans, const StoredTable& jobs,
                             const std::unordered_map<std::string_view, std::size_t>& rows, const Layout& layout) {
  Allocations allocations;
  for (std::size_t row = 0; row < spans.rows(); ++row) {
    const auto job = rows.find(spans.view("job", row));
    if (job == rows.end()) continue;
    Allocation& allocation = allocations[{spans.text("job", row), spans.integer("attempt", row)}];
    if (std::ssize(allocation.devices) >= jobs.integer("gpus", job->second)) continue;
    const NodeId node(spans.index("node", row, layout.nodes()));
    const std::vector<int> gpus =
        numbers_in(split(spans.text("devices", row), ' '), layout[layout.pool_of(node)].node.gpus, "GPU", "devices");
    allocation.holdings.push_back({node, static_cast<int>(gpus.size())});
    require_intact(!gpus.empty() && layout.pool_of(node) == layout.pool_of(allocation.holdings.front().node));
    for (const int gpu : gpus) allocation.devices.push_back({static_cast<std::int16_t>(gpu)});
  }
  return allocations;
}

/// The traffic of the profile of one plan, without its compute, which zoom does not play.
std::shared_ptr<const Profile> read_profile_traffic(const RunResults& results, const std::string& plan) {
  const auto profile = std::make_shared<Profile>();
  profile->nodes.push_back({.fixed_s = 1e-6});
  if (!results.has("profile_traffic")) return profile;
  const StoredTable table(results, "profile_traffic");
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (table.text("plan", row) != plan) continue;
    const bool is_first = profile->channels.empty();
    if (is_first) profile->ranks = table.index("ranks", row, kMaxDevices + 1);
    const int ranks = profile->ranks;
    if (is_first || table.integer("channel", row) != table.integer("channel", row - 1)) {
      const std::int64_t offset = table.integer("offset", row);
      require_intact(std::ssize(profile->channels) < kMaxProfileChannels && offset >= -ranks && offset <= ranks);
      Profile::Channel& channel = profile->channels.emplace_back();
      channel.axis = {table.index("group_size", row, ranks + 1), table.index("stride", row, ranks + 2)};
      channel.offset = static_cast<int>(offset);
      channel.wraps = table.integer("wraps", row) != 0;
      for (const std::string& member : split_words(table.text("members", row), " "))
        channel.members.push_back(numbers_in({&member, 1}, ranks, "rank", "members").front());
    }
    const Exchange exchange{op_named(table.text("op", row)).value_or(Op::kIncast), table.number("bytes", row),
                            table.number("per_step", row)};
    profile->channels.back().exchanges.push_back(exchange);
    require_intact(exchange.bytes >= 1 && exchange.bytes < 1e19 && exchange.count > 0 && exchange.count < 1e9 &&
                   profile->channels.back().fits(ranks));
  }
  return profile;
}

/// Computes again the plans that a run's jobs had.
class StoredPlans {
 public:
  StoredPlans(const RunResults& results, Scenario& scenario, const Layout& layout)
      : results_(results), planner_(layout, scenario.gpus, scenario.workload.reference_rate) {
    for (const auto& [key, training] : scenario.models()) models_.emplace(key, training);
    for (const auto& [name, tenant] : scenario.tenants) {
      if (tenant.collective) collectives_.emplace(fmt::format("tenants.{}.collective", name), tenant.collective.get());
    }
    for (std::size_t i = 0; i < scenario.workload.jobs.size(); ++i) {
      if (const auto& halo = scenario.workload.jobs[i].halo)
        halos_.emplace(fmt::format("workload.jobs.{}.halo", i), halo.get());
      if (const auto& collective = scenario.workload.jobs[i].collective)
        collectives_.emplace(fmt::format("workload.jobs.{}.collective", i), collective.get());
      if (const auto& profile = scenario.workload.jobs[i].profile)
        profiles_.emplace(fmt::format("workload.jobs.{}.profile", i), profile.get());
    }
  }

  StepPlanner::Plan of(const std::string& key, int gpus, PoolId pool) {
    require_intact(models_.contains(key) || halos_.contains(key) || collectives_.contains(key) ||
                   profiles_.contains(key));
    StepPlanner::Plan& plan = plans_[{key, gpus, pool}];
    if (plan) return plan;
    if (profiles_.contains(key)) {
      profiles_[key]->contents = read_profile_traffic(results_, key);
      return plan = planner_.plan(*profiles_[key], key, gpus, pool);
    }
    if (collectives_.contains(key)) return plan = planner_.plan(*collectives_[key], key, gpus, pool);
    return plan = models_.contains(key) ? planner_.plan(*models_[key], key, gpus, pool)
                                        : planner_.plan(*halos_[key], key, gpus, pool);
  }

 private:
  const RunResults& results_;
  StepPlanner planner_;
  std::map<std::string, ProfileConfig*> profiles_;
  std::map<std::string, const TrainingConfig*> models_;
  std::map<std::string, const HaloConfig*> halos_;
  std::map<std::string, const RepeatedCollective*> collectives_;
  std::map<std::tuple<std::string, int, PoolId>, StepPlanner::Plan> plans_;
};

std::vector<StoredAttempt> read_attempts(const RunResults& results, Scenario& scenario, const Layout& layout) {
  const StoredTable jobs(results, "jobs");
  // Results from before jobs had plans lack the column.
  const auto plan_key = [&, known = jobs.has("plan")](std::size_t row) { return known ? jobs.text("plan", row) : ""; };
  StoredPlans plans(results, scenario, layout);
  std::unordered_map<std::string_view, std::size_t> rows;
  for (std::size_t row = 0; row < jobs.rows(); ++row) {
    const bool communicates =
        !plan_key(row).empty() || jobs.number("share", row) > 0 || jobs.number("overlap", row) > 0;
    if (communicates && jobs.integer("gpus", row) > 1) rows.emplace(jobs.view("id", row), row);
  }
  Allocations allocations = read_allocations(StoredTable(results, "spans"), jobs, rows, layout);

  const StoredTable table(results, "attempts");
  std::vector<StoredAttempt> attempts;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string name = table.text("job", row);
    const auto held = allocations.find({name, table.integer("attempt", row)});
    if (held == allocations.end() || !spans_domains(held->second, layout)) continue;
    const std::size_t job = rows.at(name);
    StepPlanner::Plan plan;
    if (plan_key(job).empty()) {
      require_intact(std::ranges::count(Registry<Pattern>::all(), jobs.text("pattern", job), &Pattern::name) > 0);
    } else {
      plan = plans.of(plan_key(job), static_cast<int>(held->second.devices.size()),
                      layout.pool_of(held->second.holdings.front().node));
    }
    const Comm comm{jobs.text("pattern", job), jobs.number("share", job), jobs.number("overlap", job),
                    jobs.time("step_s", job)};
    require_intact(comm.step > Duration{});
    const double missing_s = plan && plan->work.replay ? (1 - comm.share) * comm.step.seconds() : 0;
    attempts.push_back({name, jobs.text("tenant", job), comm, std::bit_cast<std::uint64_t>(table.integer("key", row)),
                        table.time("start_s", row), table.time("end_s", row), std::move(held->second), std::move(plan),
                        from_seconds(missing_s)});
  }
  return attempts;
}

std::vector<StoredBurst> read_bursts(const RunResults& results, const Layout& layout, Time at) {
  const StoredTable jobs(results, "jobs");
  const StoredTable table(results, "storage_io");
  std::unordered_map<std::string_view, std::size_t> rows;
  for (std::size_t row = 0; row < jobs.rows(); ++row) rows.emplace(jobs.view("id", row), row);
  const Allocations allocations = read_allocations(StoredTable(results, "spans"), jobs, rows, layout);
  const StoredTable attempts(results, "attempts");
  std::map<std::pair<std::string_view, Time>, std::size_t> begun;
  for (std::size_t row = 0; row < attempts.rows(); ++row)
    begun[{attempts.view("job", row), attempts.time("start_s", row)}] = row;

  std::vector<StoredBurst> bursts;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const Time start = table.time("start_s", row);
    const Time end = table.time("end_s", row);
    if (table.text("state", row) != "whole" || at < start || end <= at) continue;
    const std::string name = table.text("job", row);
    const auto later = begun.upper_bound({name, start});
    require_intact(later != begun.begin());
    const std::size_t attempt = std::prev(later)->second;
    const auto held = allocations.find({name, attempts.integer("attempt", attempt)});
    require_intact(held != allocations.end());
    const bool writes = table.text("way", row) == "write";
    bursts.push_back(
        {{name,
          table.text("tenant", row),
          {writes ? "checkpoint" : "restore", 1},
          std::bit_cast<std::uint64_t>(attempts.integer("key", attempt)),
          start,
          end,
          held->second},
         {table.text("tier", row) == "object" ? Tier::kObject : Tier::kShared,
          writes ? IoDirection::kWrite : IoDirection::kRead, static_cast<double>(table.integer("bytes", row))},
         table.integer("writers", row) == 1,
         table.time("blocked_s", row) == end - start});
  }
  return bursts;
}

std::vector<StoredFlow> read_flows(const StoredTable& table, int nics, Time cutoff) {
  std::vector<StoredFlow> flows;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (table.time("start_s", row) >= cutoff) continue;
    const Time end = table.time("end_s", row);
    flows.push_back({{.source = EndpointId(table.index("src", row, nics)),
                      .destination = EndpointId(table.index("dst", row, nics)),
                      .size = Bytes{table.integer("bytes", row)},
                      .start = table.time("start_s", row),
                      .tenant = table.text("tenant", row)},
                     row,
                     end.ns == Column::kNoValue ? std::nullopt : std::optional(end)});
  }
  std::ranges::stable_sort(flows, {}, &StoredFlow::start);
  return flows;
}

}  // namespace

double StoredFlow::bytes_left(Time time) const {
  if (!end || time <= start) return size.value();
  return std::ceil(size.value() * (*end - time).seconds() / (*end - start).seconds());
}

std::vector<StoredBurst> StoredRun::bursts_at(Time time) const {
  if (!results.has("storage_io")) return {};
  return unless_damaged(results.name(), [&] { return read_bursts(results, Layout(loaded.scenario.pools), time); });
}

StoredRun::StoredRun(RunResults run) : results(std::move(run)) {
  const std::string& folder = results.name();
  loaded = load_scenario({"the scenario in " + folder, results.scenario()}, {}, SideFiles::kAlreadyIn);
  if (results.has("graph"))
    loaded.scenario.topology.graph =
        std::make_shared<Graph>(read_graph({folder, to_csv(results.table("graph"))}, loaded.notes));
  if (!loaded.scenario.fabric.has_network()) {
    throw InputError(
        fmt::format("{} was run with fabric.fidelity none, so it has no traffic. Run it again with --set "
                    "fabric.fidelity=flow.",
                    folder));
  }
  if (RunClock clock = results.clock(); clock.zero) {
    clock.load_factor = loaded.scenario.workload.trace.value_or(TraceConfig{}).load_factor;
    std::vector<FaultEvent>& events = loaded.scenario.faults.events;
    events = with_key_locations(loaded.origins, [&] { return dated_fault_events(events, clock); });
  }
  const Layout layout(loaded.scenario.pools);
  unless_damaged(folder, [&] {
    const nlohmann::json summary = try_parse_json(results.summary());
    require_intact(summary.contains("duration_s") && summary["duration_s"].is_number() && summary["duration_s"] >= 0);
    end = from_seconds(summary["duration_s"].get<double>());
    attempts = read_attempts(results, loaded.scenario, layout);
    flows = read_flows(StoredTable(results, "flows"), layout.nics(), loaded.scenario.duration.value_or(kNever));
  });
}

}  // namespace tenantsim
