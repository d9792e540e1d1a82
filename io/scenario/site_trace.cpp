#include "io/scenario/site_trace.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "io/scenario/reservation_windows.hpp"
#include "io/text/words.hpp"
#include "models/scheduler/slurm/site.hpp"
#include "sim/hostlist.hpp"

namespace tenantsim {
namespace {

class SiteTraceFitter {
 public:
  SiteTraceFitter(const Trace& trace, const Inputs& inputs)
      : trace_(trace), scenario_(inputs.scenario), site_(inputs.scenario.scheduler, inputs.layout) {
    for (const Named<ReservationConfig>& part : scenario_.reservations)
      reservation_parts_[stated_reservation_name(part.name)].push_back(&part);
    // A smaller variant keeps the names, so that it gets the same jobs.
    Hostlists hostlists;
    for (const Pool& pool : inputs.layout.pools()) {
      for (std::string& name : hostlists.expand(pool.names)) pools_of_nodes_.emplace(std::move(name), &pool);
    }
  }

  /// Null if nothing changes.
  std::shared_ptr<const Trace> fit() {
    const auto changes = [&](const JobRequest& job) { return job.gpus == 0 || part_for(job) != job.reservation; };
    if (std::ranges::none_of(trace_.jobs, changes)) return nullptr;
    const auto fitted =
        std::make_shared<Trace>(Trace{trace_.name, {}, trace_.notes, trace_.origin_s, trace_.clock_changes});
    std::int64_t elsewhere = 0;
    std::int64_t outside_window = 0;
    for (const JobRequest& job : trace_.jobs) {
      const int nodes = job.gpus == 0 ? nodes_here(job) : 1;
      elsewhere += nodes == 0 ? 1 : 0;
      if (nodes == 0) continue;
      JobRequest kept = job;
      if (job.gpus == 0) keep_nodes(kept, nodes);
      kept.reservation = part_for(job);
      outside_window += kept.reservation.empty() && !job.reservation.empty() ? 1 : 0;
      fitted->jobs.push_back(std::move(kept));
    }
    const auto note = [&](std::int64_t count, std::string_view verdict, std::string_view why) {
      if (count > 0)
        fitted->notes.push_back(fmt::format("{}: {}: {} {}.", trace_.name, verdict, counted(count, "job"), why));
    };
    note(elsewhere, "left out", "without GPUs, on other nodes than the scenario's");
    note(by_partition_, "kept", "without GPUs, for their partition alone, since their nodes are not known");
    note(outside_window, "kept",
         "outside their reservation, since the scenario gives it another window or too few nodes");
    return fitted;
  }

 private:
  /// The pool of each node of the job that the scenario has.
  std::vector<const Pool*> pools_of(const JobRequest& job) const {
    std::vector<const Pool*> pools;
    try {
      for (const std::string& name : Hostlists().expand(job.slurm ? job.slurm->nodes : "")) {
        if (const auto found = pools_of_nodes_.find(name); found != pools_of_nodes_.end())
          pools.push_back(found->second);
      }
    } catch (const ValueError& error) {
      throw InputError(fmt::format("{}:{}: NodeList: {}", trace_.name, job.line, error.what()));
    }
    return pools;
  }

  bool has_partition(const JobRequest& job) const {
    return std::ranges::any_of(split_words(job.traits.partition, ", "), [&](const std::string& name) {
      return position_of_name(site_.partitions(), name) >= 0;
    });
  }

  int nodes_here(const JobRequest& job) {
    if (!pools_of_nodes_.empty() && job.slurm && !job.slurm->nodes.empty())
      return static_cast<int>(pools_of(job).size());
    if (!has_partition(job)) return 0;
    by_partition_ += job.slurm ? 1 : 0;
    return job.node_count.value_or(1);
  }

  void keep_nodes(JobRequest& job, int nodes) const {
    if (!has_partition(job)) job.traits.partition.clear();
    const double part = static_cast<double>(nodes) / job.node_count.value_or(1);
    if (part >= 1) return;
    job.node_count = nodes;
    if (job.cpus) job.cpus = static_cast<int>(std::ceil(*job.cpus * part));
    if (job.memory) job.memory = Bytes{std::llround(job.memory->value() * part)};
  }

  /// A reservation that was made again under its name has had other windows than the scenario's. A name that the
  /// scenario lacks is kept, for its note.
  std::string part_for(const JobRequest& job) const {
    const auto parts = reservation_parts_.find(job.reservation);
    if (parts == reservation_parts_.end()) return job.reservation;
    const std::vector<const Pool*> pools = pools_of(job);
    const TraceConfig& config = scenario_.workload.trace.value();
    const double start_s =
        (job.submit + job.recorded_wait.value_or(Duration{}) - config.zero()).seconds() / config.load_factor;
    const Named<ReservationConfig>* found = nullptr;
    for (const Named<ReservationConfig>* part : parts->second) {
      const ReservationConfig& booked = part->value;
      // A window that the user placed by hand is taken as it is.
      const bool is_inside =
          (booked.nodes.empty() && !booked.repeat) ||
          (start_s >= booked.start.seconds() - 1 && start_s < (booked.start + booked.length).seconds());
      if (is_inside && (found == nullptr || (!pools.empty() && booked.pool == pools.front()->name))) found = part;
    }
    return found != nullptr && job.gpus <= found->value.gpus ? found->name : "";
  }

  const Trace& trace_;
  const Scenario& scenario_;
  SlurmSite site_;
  std::unordered_map<std::string, const Pool*> pools_of_nodes_;
  std::unordered_map<std::string, std::vector<const Named<ReservationConfig>*>> reservation_parts_;
  std::int64_t by_partition_ = 0;
};

/// A note on the jobs for which `unknown_in(text_of(job))` gives any names.
void note_unknown(const Trace& trace, auto text_of, auto unknown_in, std::string_view what, std::string_view outcome,
                  std::vector<std::string>& notes) {
  constexpr std::size_t kNamesShown = 5;
  std::map<std::string_view, std::int64_t> uses;
  for (std::size_t i = 0; i < trace.jobs.size(); ++i) ++uses[text_of(trace.jobs.kinds()[trace.jobs.row(i).kind])];
  std::int64_t jobs = 0;
  std::set<std::string> names;
  for (const auto& [text, count] : uses) {
    const std::vector<std::string> unknown = text.empty() ? std::vector<std::string>() : unknown_in(std::string(text));
    jobs += unknown.empty() ? 0 : count;
    names.insert(unknown.begin(), unknown.end());
  }
  if (jobs == 0) return;
  std::vector<std::string> shown;
  for (const std::string& name : names) {
    if (shown.size() < kNamesShown) shown.push_back(quote(name));
  }
  notes.push_back(fmt::format("{}: kept: {} with {} that the scenario lacks ({}{}). Such a job {}.", trace.name,
                              counted(jobs, "job"), what, join(shown, ", "),
                              names.size() > kNamesShown ? " and others" : "", outcome));
}

void note_jobs_past_max_time(const Trace& trace, const SlurmSite& site, std::vector<std::string>& notes) {
  const std::int64_t jobs = std::ranges::count_if(trace.jobs, [&](const JobRequest& job) {
    const int named = position_of_name(site.partitions(), job.traits.partition);
    const int qos = position_of_name(site.qos(), job.traits.qos);
    // Slurm ends a job a minute or two after its limit.
    return job.recorded_wait &&
           job.runtime - kMinute * 5 > site.max_time({named < 0 ? site.default_partition() : named}, qos);
  });
  if (jobs == 0) return;
  notes.push_back(fmt::format(
      "{}: kept: {} that ran for longer than max_time allows. Set scheduler.enforce_limits to end them at that time.",
      trace.name, counted(jobs, "job")));
}

}  // namespace

std::shared_ptr<const Trace> fit_trace_to_site(std::shared_ptr<const Trace> trace, const Inputs& inputs) {
  std::shared_ptr<const Trace> fitted = SiteTraceFitter(*trace, inputs).fit();
  return fitted ? std::move(fitted) : std::move(trace);
}

std::string site_of_trace(const Inputs& inputs) {
  const Scenario& scenario = inputs.scenario;
  std::string text;
  for (const Pool& pool : inputs.layout.pools()) text += fmt::format("\n{} {}", pool.name, pool.names);
  const SlurmSite site(scenario.scheduler, inputs.layout);
  for (const SlurmPartition& partition : site.partitions()) text += fmt::format("\n{}", partition.name);
  const TraceConfig& trace = scenario.workload.trace.value();
  for (const auto& [name, own] : scenario.reservations) {
    text += fmt::format("\n{} {} {} {} {} {} {}", name, own.start.ns, own.length.ns, own.gpus, own.nodes.size(),
                        trace.zero().ns, trace.load_factor);
  }
  return text;
}

std::vector<std::string> notes_on_unknown_names(const Trace& trace, const Inputs& inputs) {
  using Names = std::vector<std::string>;
  using Text = std::string_view;
  const SlurmSite site(inputs.scenario.scheduler, inputs.layout);
  const auto unless = [](bool is_known, const std::string& name) { return is_known ? Names() : Names{name}; };
  std::vector<std::string> notes;
  note_unknown(
      trace, [](const JobRequest& job) { return Text(job.traits.partition); },
      [&](const std::string& list) {
        const Names names = split_words(list, ", ");
        const auto is_known = [&](const std::string& name) { return position_of_name(site.partitions(), name) >= 0; };
        return std::ranges::any_of(names, is_known) ? Names() : names;
      },
      "a partition", "goes to the default partition", notes);
  note_unknown(
      trace, [](const JobRequest& job) { return Text(job.traits.qos); },
      [&](const std::string& name) {
        return unless(position_of_name(site.qos(), name) >= 0 || name == "normal", name);
      },
      "a QOS", "gets the default QOS", notes);
  note_unknown(
      trace, [](const JobRequest& job) { return Text(job.traits.gpu_type); },
      [&](const std::string& name) { return unless(site.nodes_with_gpu_type(name) != nullptr, name); }, "a type of GPU",
      "takes any GPUs", notes);
  note_unknown(
      trace, [](const JobRequest& job) { return Text(job.traits.constraint); },
      [&](const std::string& constraint) {
        Names names = split_words(constraint, "&|,()[] ");
        for (std::string& name : names) name.erase(std::min(name.find('*'), name.size()));
        std::erase_if(
            names, [&](const std::string& name) { return name.empty() || site.nodes_with_feature(name) != nullptr; });
        return names;
      },
      "a feature", "has no constraint", notes);
  note_unknown(
      trace, [](const JobRequest& job) { return Text(job.reservation); },
      [&](const std::string& name) {
        return unless(std::ranges::count(inputs.scenario.reservations, name, &Named<ReservationConfig>::name) > 0,
                      name);
      },
      "a reservation", "waits like any other", notes);
  if (!inputs.scenario.scheduler.enforce_limits) note_jobs_past_max_time(trace, site, notes);
  return notes;
}

}  // namespace tenantsim
