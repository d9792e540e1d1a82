#include "app/study/work_done.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>

#include <fmt/core.h>

#include "app/study/check.hpp"
#include "sim/statistics.hpp"

namespace tenantsim {
namespace {

using Values = std::vector<double>;

struct Fate {
  std::string_view metric;
  std::string_view verb;
  std::string_view within;  ///< A wider count, whose bound allows these jobs too.
};
constexpr auto kFates = std::to_array<Fate>({{"jobs.rejected", "rejects", ""},
                                             {"timeouts", "kills", "jobs.unfinished"},
                                             {"starved", "starves", "jobs.unfinished"}});
constexpr std::size_t kDroppedFates = 2;

/// Which jobs wait as a run ends is partly chance, so starving counts only at this many times the other's.
constexpr double kStarvingFactor = 2;

/// Jobs of each seed, as a count and as a part of all. Designs may be offered different numbers of jobs.
struct Tally {
  Values count;
  Values part;

  Tally(const Sampler& design, std::span<const Fate> fates) {
    const Values submitted = design("jobs.submitted");
    count.resize(submitted.size());
    for (const Fate& fate : fates) {
      const Values jobs = design(fate.metric);  // A stored sweep may lack one.
      for (std::size_t seed = 0; seed < std::min(jobs.size(), count.size()); ++seed)
        count[seed] += std::isnan(jobs[seed]) ? 0 : jobs[seed];
    }
    for (std::size_t seed = 0; seed < count.size(); ++seed)
      part.push_back(std::isnan(submitted[seed]) ? submitted[seed] : count[seed] / std::max(1.0, submitted[seed]));
  }
};

bool is_clearly_more(const Values& a, const Values& b) {
  const Estimate gap = paired_difference(a, b);
  return gap.mean > 0 && !gap.within_noise();
}

/// Beyond the noise, or in some seed and in none fewer.
bool is_more(const Values& a, const Values& b) {
  const auto seeds = static_cast<std::ptrdiff_t>(std::min(a.size(), b.size()));
  const auto exceeds = [&](const Values& x, const Values& y) {
    return !std::equal(x.begin(), x.begin() + seeds, y.begin(), std::not_fn(std::greater()));
  };
  return is_clearly_more(a, b) || (exceeds(a, b) && !exceeds(b, a));
}

bool drops_more(const Tally& a, const Tally& b) { return is_more(a.part, b.part) && is_more(a.count, b.count); }

bool leaves_far_more(const Tally& a, const Tally& b) {
  return is_clearly_more(a.part, b.part) && mean_of(a.part) > kStarvingFactor * mean_of(b.part);
}

/// Sorts designs by their tallies, and cuts the list wherever one falls behind the first of its group.
std::vector<std::vector<std::size_t>> groups_of(std::vector<std::size_t> designs, const std::vector<Tally>& tallies,
                                                bool (*falls_behind)(const Tally&, const Tally&)) {
  std::ranges::stable_sort(designs, {}, [&](std::size_t design) { return mean_of(tallies[design].part); });
  std::vector<std::vector<std::size_t>> groups;
  for (const std::size_t design : designs) {
    if (groups.empty() || falls_behind(tallies[design], tallies[groups.back().front()])) groups.emplace_back();
    groups.back().push_back(design);
  }
  return groups;
}

std::string_view shortcoming_of(const Sampler& design, const Sampler& leader) {
  return std::ranges::max(kFates, {},
                          [&](const Fate& fate) {
                            return mean_of(Tally(design, {&fate, 1}).part) - mean_of(Tally(leader, {&fate, 1}).part);
                          })
      .verb;
}

/// "" for all jobs, "tenants.a." for one tenant's, and nothing if the metric is not this count.
std::optional<std::string_view> owner_of(std::string_view metric, std::string_view count) {
  if (count.empty() || !metric.ends_with(count)) return std::nullopt;
  const std::string_view owner = metric.substr(0, metric.size() - count.size());
  if (owner.empty() || (owner.starts_with("tenants.") && owner.ends_with('.'))) return owner;
  return std::nullopt;
}

/// Those whose jobs of this fate are capped by a check that holds.
std::set<std::string> excused_owners(const Sampler& design, const Fate& fate, std::span<const std::string> checks) {
  std::set<std::string> owners;
  for (const std::string& text : checks) {
    const Check check = parse_check(text);
    if (check.relation.starts_with('>')) continue;
    for (const std::string_view count : {fate.metric, fate.within}) {
      const std::optional<std::string_view> owner = owner_of(check.metric, count);
      if (owner && check.holds(mean_of(design(check.metric)), amount_in(check.bound, "jobs"))) owners.emplace(*owner);
    }
  }
  return owners;
}

}  // namespace

std::vector<WorkRank> work_ranks(std::span<const Sampler> designs) {
  std::vector<Tally> undone;
  std::vector<Tally> dropped;
  for (const Sampler& design : designs) {
    undone.emplace_back(design, kFates);
    dropped.emplace_back(design, std::span(kFates).first(kDroppedFates));
  }
  std::vector<std::size_t> all(designs.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<WorkRank> ranks(designs.size());
  int tier = 0;
  std::size_t leader = 0;
  for (const std::vector<std::size_t>& alike : groups_of(all, undone, leaves_far_more)) {
    for (const std::vector<std::size_t>& group : groups_of(alike, dropped, drops_more)) {
      if (tier == 0) leader = group.front();
      for (const std::size_t design : group)
        ranks[design] = {tier, tier == 0 ? "" : shortcoming_of(designs[design], designs[leader])};
      ++tier;
    }
  }
  return ranks;
}

std::string Shortfall::text() const {
  return fmt::format("it {} {:g} {} a run", verb, std::ceil(100 * jobs) / 100, jobs == 1 ? "job" : "jobs");
}

std::string Shortfall::remedy() const {
  return fmt::format("If that is meant, add `{} <= N` to the scenario's checks.", metric);
}

bool counts_undone_jobs(std::string_view metric) {
  return std::ranges::any_of(
      kFates, [&](const Fate& fate) { return owner_of(metric, fate.metric) || owner_of(metric, fate.within); });
}

std::vector<Shortfall> shortfalls_of(const Sampler& design, std::span<const std::string> checks) {
  std::vector<Shortfall> all;
  for (std::size_t index = 0; index < kFates.size(); ++index) {
    const Fate& fate = kFates.at(index);
    const std::set<std::string> excused = excused_owners(design, fate, checks);
    if (excused.contains("")) continue;
    Values jobs = design(fate.metric);
    for (const std::string& owner : excused) {
      const Values own = design(owner + std::string(fate.metric));
      for (std::size_t seed = 0; seed < own.size(); ++seed) jobs[seed] -= std::isnan(own[seed]) ? 0 : own[seed];
    }
    const auto seeds = std::ranges::count_if(jobs, [](double count) { return count > 0; });
    const bool is_dropped = index < kDroppedFates;
    if (is_dropped ? seeds > 0 : 2 * seeds > std::ssize(jobs))
      all.push_back({fate.metric, fate.verb, mean_of(jobs), is_dropped});
  }
  return all;
}

}  // namespace tenantsim
