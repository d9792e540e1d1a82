#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "models/workload/trace.hpp"
#include "sim/error.hpp"
#include "sim/random.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr Duration kWeek = kDay * 7;

/// The submit times that are used, on the trace's clock.
struct TraceWindow {
  Time begin;
  Time end;

  bool holds(Time submit) const { return submit >= begin && submit < end; }
  std::int64_t count(const Trace& trace) const {
    return std::ranges::count_if(trace.jobs.submits(), [&](std::int64_t ns) { return holds({ns}); });
  }
};

std::pair<Time, Time> first_and_last_submit(const Trace& trace) {
  const auto [first, last] = std::ranges::minmax(trace.jobs.submits());
  return {{first}, {last}};
}

TraceWindow stated_window(const Trace& trace, const TraceConfig& config) {
  const TraceWindow window{config.zero(), config.until ? config.until->time : kNever};
  if (window.end <= window.begin) {
    throw SettingError(
        "workload.trace.until",
        fmt::format("the window ends at or before its start, {}. Write a later time.", to_text(window.begin)));
  }
  if (window.count(trace) == 0 && !trace.jobs.empty()) {
    const auto [first, last] = first_and_last_submit(trace);
    throw SettingError(config.from ? "workload.trace.from" : "workload.trace.until",
                       fmt::format("no job is submitted in the window. Move it: the submits of {} run from {} to {}.",
                                   trace.name, readable_seconds(first.seconds()), readable_seconds(last.seconds())));
  }
  return window;
}

/// The window's whole weeks, from its start or the first submit. The day of the last submit counts as whole.
TraceWindow whole_weeks(const Trace& trace, const TraceConfig& config) {
  const TraceWindow stated = stated_window(trace, config);
  if (trace.jobs.empty()) return {};
  const auto [first, last] = first_and_last_submit(trace);
  const Time begin = config.from ? config.from->time : first;
  const Duration length = std::min(stated.end - begin, kDay * ((last - begin).ns / kDay.ns + 1));
  const TraceWindow weeks{begin, begin + kWeek * (length.ns / kWeek.ns)};
  if (weeks.count(trace) == 0) {
    throw SettingError("workload.trace.resample",
                       fmt::format("{} has no whole week of jobs to draw. Use a longer trace or a wider window, or "
                                   "leave `resample` out.",
                                   trace.name));
  }
  return weeks;
}

void draw_weeks(const Trace& trace, const TraceWindow& window, std::uint64_t seed,
                const std::function<void(JobRequest)>& add) {
  std::vector<std::vector<std::size_t>> weeks((window.end - window.begin).ns / kWeek.ns);
  for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
    const Time submit{trace.jobs.submits()[index]};
    if (window.holds(submit)) weeks[(submit - window.begin).ns / kWeek.ns].push_back(index);
  }
  std::size_t jobs = 0;
  for (std::int64_t week = 0; week < std::ssize(weeks); ++week) {
    const std::size_t drawn = Random(seed, "trace.resample", week).below(weeks.size());
    jobs += weeks[drawn].size();
    if (jobs > kMaxJobs) {
      throw SettingError(
          "workload.trace.resample",
          fmt::format("the drawn weeks are past the limit of {} jobs. Narrow the window.", with_commas(kMaxJobs)));
    }
    for (const std::size_t source : weeks[drawn]) {
      JobRequest job = trace.jobs[source];
      job.submit += kWeek * (week - static_cast<std::int64_t>(drawn));
      if (!job.id.empty()) job.id += fmt::format("@{}", week);
      if (!job.together.empty()) job.together += fmt::format("@{}", week);
      job.reservation.clear();  // It belongs to the date on which the job really ran.
      add(std::move(job));
    }
  }
}

Time at_load(Time submit, double factor) {
  const double ns = static_cast<double>(submit.ns) / factor;
  if (ns >= static_cast<double>(kNever.ns)) {
    throw SettingError("workload.trace.load_factor", "it stretches the trace past the limit of 100 years. Raise it.");
  }
  return {std::llround(ns)};
}

}  // namespace

RequestList shape_trace(const Trace& trace, const TraceConfig& config, std::uint64_t seed) {
  RequestList jobs;
  const bool scales = config.load_factor != 1;
  const auto add = [&](JobRequest job) {
    job.submit = job.submit - config.zero();
    if (scales) job.submit = at_load(job.submit, config.load_factor);
    if (scales || config.resamples()) job.recorded_wait.reset();  // It was recorded under a different load.
    jobs.push_back(std::move(job));
  };
  if (config.resamples()) {
    draw_weeks(trace, whole_weeks(trace, config), seed, add);
    return jobs;
  }
  const TraceWindow window = stated_window(trace, config);
  for (std::size_t index = 0; index < trace.jobs.size(); ++index) {
    if (window.holds({trace.jobs.submits()[index]})) add(trace.jobs[index]);
  }
  return jobs;
}

std::vector<std::string> shape_notes(const Trace& trace, const TraceConfig& config) {
  std::vector<std::string> notes;
  const auto leave_out = [&](std::int64_t count, std::string_view why) {
    if (count > 0) notes.push_back(fmt::format("{}: left out: {} {}.", trace.name, counted(count, "job"), why));
  };
  const std::int64_t inside = stated_window(trace, config).count(trace);
  leave_out(std::ssize(trace.jobs) - inside, "outside the window");
  if (config.resamples()) leave_out(inside - whole_weeks(trace, config).count(trace), "after the last whole week");
  return notes;
}

}  // namespace tenantsim
