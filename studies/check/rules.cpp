#include "studies/check/rules.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "sim/text.hpp"
#include "studies/check/tolerances.hpp"
#include "studies/common/check.hpp"
#include "studies/common/metric_kinds.hpp"
#include "studies/common/work_done.hpp"

namespace tenantsim {
namespace {

using Status = Finding::Status;

Estimate exact_if_deterministic(Estimate value, const CheckedRuns& measured) {
  if (!measured.is_random && !value.empty) value.interval = Interval{value.mean, value.mean};
  return value;
}

/// Estimates how many seeds would settle it, since an interval's width shrinks with the square root of their number.
std::string why_inconclusive(const Estimate& value, double limit, std::size_t seeds) {
  if (value.empty) return "no run had anything to measure";
  if (!value.interval) return "one seed gives no confidence interval; give more --seeds";
  const double reach = (limit > value.mean ? value.high() : value.low()) - value.mean;
  const double wanted = std::ceil(static_cast<double>(seeds) * std::pow(reach / (limit - value.mean), 2));
  return "the 95% interval has values on both sides of the limit; " +
         (wanted <= kMaxSeeds ? fmt::format("about {} seeds would settle it", wanted + 1)
                              : "the mean is too near the limit for more seeds to settle it");
}

/// A check cannot pass if over a fifth of the seeds have no value, as when the jobs that it measures were rejected.
void require_enough_samples(std::span<const double> values, Finding& finding) {
  const auto measured = std::ranges::count_if(values, [](double value) { return !std::isnan(value); });
  if (finding.status != Status::kPassed || 5 * measured >= 4 * std::ssize(values)) return;
  finding.status = Status::kInconclusive;
  finding.why = fmt::format("only {} of {} seeds had anything to measure", measured, values.size());
}

/// A run that drops part of its workload must not pass a bound because of that. Jobs that are still waiting count only
/// against a bound on a time or a loss: they can make those look better, but cannot raise the work done.
void fail_if_work_undone(const Check& check, const std::vector<Shortfall>& shortfalls, Finding& finding) {
  if (finding.status == Status::kFailed) return;
  const bool is_time_or_loss = !higher_is_better(check.metric).value_or(true) && !counts_undone_jobs(check.metric);
  for (const Shortfall& shortfall : shortfalls) {
    if (check.metric == shortfall.metric || (!shortfall.is_dropped && !is_time_or_loss)) continue;
    finding.status = Status::kFailed;
    finding.why = fmt::format("{}. {}", shortfall.text(), shortfall.remedy());
    return;
  }
}

Finding evaluate_bound(const CheckedRuns& measured, const std::string& text, std::vector<Shortfall> shortfalls) {
  const Check check = parse_check(text);
  const Runs::Samples& samples = samples_of(measured.runs, check.metric);
  const double bound = amount_in(check.bound, samples.unit);
  if (number_format_of(check.metric, samples.unit) == NumberFormat::kFinePercent && bound > 1)
    throw ValueError(fmt::format("{} is a fraction from 0 to 1. Write 0.8 or 80%.", quote(check.metric)));
  const Estimate value = exact_if_deterministic(measured.runs[check.metric], measured);
  Finding finding{measured.name, text, Status::kInconclusive,
                  value_text(value, number_format_of(check.metric, samples.unit))};
  if (!value.empty) finding.mean = value.mean;
  const auto holds = [&](double number) { return check.holds(number, bound); };
  if (check.relation == "==" && !value.empty) {
    if (value.interval) finding.status = Status::kPassed;
    if (!std::ranges::all_of(samples.values, holds)) finding.status = Status::kFailed;
  } else if (value.interval && holds(value.low()) == holds(value.high())) {
    finding.status = holds(value.low()) ? Status::kPassed : Status::kFailed;
  }
  if (finding.status == Status::kFailed) finding.why = "it is " + finding.value;
  if (finding.status == Status::kInconclusive) finding.why = why_inconclusive(value, bound, samples.values.size());
  require_enough_samples(samples.values, finding);
  if (auto flows = flows_cut_short(check.metric, measured.runs.sampler(), measured.setup.scenario.checks))
    shortfalls.push_back(*std::move(flows));
  fail_if_work_undone(check, shortfalls, finding);
  return finding;
}

std::string tolerance_title(const std::string& subject, const Tolerance& tolerance) {
  return fmt::format("{} {}", subject, tolerance.is_strict ? "no worse" : "within " + tolerance.text);
}

bool equal_within_rounding(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : std::abs(a - b) <= kRounding * std::abs(b);
}

Finding evaluate_change(const CheckedRuns& measured, const Tolerance& tolerance, std::vector<double> before) {
  const std::string& metric = tolerance.metric;
  const Runs::Samples& now = samples_of(measured.runs, metric);
  before.resize(now.values.size());
  const NumberFormat style = number_format_of(metric, now.unit);
  const auto shown = [&](const std::vector<double>& values) {  // From the metric alone: a baseline has no related ones.
    return estimate(metric, [&](std::string_view name) { return name == metric ? values : std::vector<double>(); });
  };
  const Estimate base = shown(before);
  const Estimate value = shown(now.values);
  Finding finding{
      measured.name,
      tolerance_title(metric, tolerance),
      Status::kPassed,
      value_text(value, style),
      value_text(base, style),
      difference_text(exact_if_deterministic(paired_difference(now.values, before), measured), base.mean, style)};
  if (!value.empty) finding.mean = value.mean;
  if (!base.empty) finding.baseline_mean = base.mean;
  // A small tenant may have jobs in only a few seeds. That is not inconclusive as long as no value has changed.
  if ((base.empty || !tolerance.group.empty()) && std::ranges::equal(now.values, before, equal_within_rounding))
    return finding;
  const Estimate worse = exact_if_deterministic(
      *higher_is_better(metric) ? paired_difference(before, now.values) : paired_difference(now.values, before),
      measured);
  const double rounding = kRounding * std::abs(base.mean);
  const double allowed = std::max({tolerance.relative * std::abs(base.mean), tolerance.absolute, rounding});
  if (worse.interval && worse.low() > (tolerance.is_strict ? rounding : allowed)) {
    finding.status = Status::kFailed;
    finding.why = fmt::format("it went from {} to {}", finding.baseline, finding.value);
  } else if (!worse.interval || worse.high() > allowed) {
    finding.status = Status::kInconclusive;
    finding.why = why_inconclusive(worse, allowed, now.values.size());
    if (finding.why.ends_with("seeds would settle it")) finding.why += ", if the baseline is written with as many";
  }
  require_enough_samples(now.values, finding);
  return finding;
}

}  // namespace

std::string_view name_of(Finding::Status status) {
  return std::array{"passed", "inconclusive", "failed"}.at(to_index(status));
}

Finding::Status status_of(const std::vector<Finding>& findings) {
  return findings.empty() ? Status::kPassed : std::ranges::max(findings, {}, &Finding::status).status;
}

std::vector<Finding> evaluate_bounds(const CheckedRuns& measured) {
  const std::vector<std::string>& checks = measured.setup.scenario.checks;
  const std::vector<Shortfall> shortfalls = shortfalls_of(measured.runs.sampler(), checks);
  std::vector<Finding> findings;
  for (const std::string& text : checks) {
    try {
      findings.push_back(evaluate_bound(measured, text, shortfalls));
    } catch (const ValueError& error) {
      throw InputError(measured.setup.origins.locate(fmt::format("checks.{}", findings.size()), error.what()));
    }
  }
  return findings;
}

Samples baseline_samples(const CheckedRuns& measured) {
  Samples samples;
  for (const Tolerance& tolerance : tolerances_of(measured.setup, measured.runs))
    samples[tolerance.metric] = *measured.runs.samples(tolerance.metric);
  return samples;
}

std::vector<Finding> compare_with_baseline(const CheckedRuns& measured, const Samples& baseline,
                                           bool allows_missing_metrics) {
  const std::vector<Tolerance> tolerances = tolerances_of(measured.setup, measured.runs);
  std::vector<Finding> findings;
  std::vector<Named<int>> passed;  // Tenants that pass share a line.
  for (const Tolerance& tolerance : tolerances) {
    const auto before = baseline.find(tolerance.metric);
    if (before == baseline.end()) {
      if (allows_missing_metrics || !tolerance.group.empty()) continue;  // The tenant may have been added since.
      throw InputError(fmt::format("the baseline of {} has no {}. Write it again with --update.", quote(measured.name),
                                   quote(tolerance.metric)));
    }
    Finding finding = evaluate_change(measured, tolerance, before->second);
    if (tolerance.group.empty() || finding.status != Status::kPassed) {
      findings.push_back(std::move(finding));
      continue;
    }
    const std::string title = tolerance_title(tolerance.group, tolerance);
    if (passed.empty() || passed.back().name != title) passed.push_back({title, 0});
    ++passed.back().value;
  }
  for (const Named<int>& group : passed) {
    const auto all = std::ranges::count_if(tolerances, [&](const Tolerance& tolerance) {
      return tolerance_title(tolerance.group, tolerance) == group.name;
    });
    findings.push_back({measured.name, group.name, Status::kPassed, fmt::format("{} of {}", group.value, all)});
  }
  return findings;
}

}  // namespace tenantsim
