#include "studies/audit/audit.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <utility>

#include "studies/audit/replay.hpp"
#include "studies/common/parallel.hpp"
#include "studies/verdict/odds.hpp"

namespace tenantsim {
namespace {

/// By default, the audit's work is at most this part of the runs'.
constexpr double kAuditPartOfRuns = 0.5;
/// With a smaller budget than this many packet-hops, nothing is tried. Two NICs that share a link need about half.
constexpr double kLeastAuditBudget = 1e6;
/// The most packet-hops that a moment is cut down to, which take several seconds.
constexpr double kMomentAllowance = 40e6;
/// A third design is audited only if it has this chance of winning, and if each design then has this many moments.
constexpr double kLeadingChance = 0.05;
constexpr int kMomentsOfADesign = 3;

int moments_wanted(int requested) { return requested == kAffordableMoments ? kUsualAuditMoments : requested; }

struct LeadingDesign {
  const Contender* contender = nullptr;
  std::shared_ptr<const Inputs> inputs;
  std::vector<const Moment*> moments;  ///< From each seed in turn.
  bool is_replayed = false;
};

std::vector<const Moment*> moments_in_turn(std::span<const AuditSample> samples) {
  std::vector<const Moment*> moments;
  for (std::size_t turn = 0, before = 1; before != moments.size() || turn == 0; ++turn) {
    before = moments.size();
    for (const AuditSample& sample : samples) {
      if (turn < sample.moments.size()) moments.push_back(&sample.moments[turn]);
    }
  }
  return moments;
}

AuditedNetwork network_of(const Contest& contest, const Contender& replayed) {
  AuditedNetwork network{replayed.network, {{replayed.name, replayed.label}}};
  for (const Contender& other : contest.contenders) {
    if (&other != &replayed && other.network == replayed.network) network.designs.push_back({other.name, other.label});
  }
  return network;
}

class Auditor {
 public:
  explicit Auditor(const AuditOptions& options)
      : options_(options),
        wanted_(moments_wanted(options.moments)),
        has_budget_(options.moments == kAffordableMoments),
        audit_{.requested = options.moments} {}

  Audit run(const ContestAfterAudit& enter, const std::function<AuditedDesign(std::size_t)>& design_of) {
    if (wanted_ == 0) return refused("the audit is turned off");
    if (options_.runs.has_moments && has_budget_ && budget_left() < kLeastAuditBudget)
      return refused(std::string(kRunsTooShort));
    std::optional<Contest> contest = options_.runs.has_moments ? enter(audit_) : std::nullopt;
    if (contest) choose_designs(*contest, design_of);
    if (leaders_.empty())
      return refused(
          "no leading design depends on the flow model, which takes a real fabric and jobs that communicate over it");
    replay_leaders(options_.progress);
    // A design that the corrections promote gets moments, and a budget for them, of its own.
    wanted_ = std::min(wanted_, kMomentsOfADesign);
    while (!audit_.found_errors().empty()) {
      leaders_.clear();
      contest = enter(audit_);
      if (contest) add_leader(*contest, odds_of(*contest).order.front(), design_of);
      if (leaders_.empty()) break;
      work_ = 0;
      replay_leaders({});
    }
    return std::move(audit_);
  }

 private:
  struct Prepared {
    std::size_t row = 0;
    MomentReplay replay;
  };

  Audit refused(std::string obstacle) {
    audit_.obstacle = std::move(obstacle);
    return std::move(audit_);
  }

  double budget_left() const {
    return kAuditPartOfRuns * options_.runs.work * wanted_ / moments_wanted(options_.moments) - work_;
  }

  void replay_leaders(const std::function<void(double)>& progress) {
    prepared_.clear();
    for (std::size_t i = 0; std::cmp_less(i, wanted_); ++i) prepare(leaders_[i % leaders_.size()], i);
    play_all(progress);
  }

  void choose_designs(const Contest& contest, const std::function<AuditedDesign(std::size_t)>& design_of) {
    const Odds odds = odds_of(contest);
    for (std::size_t place = 0; place < odds.order.size(); ++place) {
      const std::size_t index = odds.order[place];
      const bool has_room = std::ssize(leaders_) < std::max(2, wanted_ / kMomentsOfADesign);
      if (place >= 2 && (odds.chances[index] < kLeadingChance || !has_room)) break;
      add_leader(contest, index, design_of);
    }
  }

  /// Designs with the same network share one audit.
  void add_leader(const Contest& contest, std::size_t index,
                  const std::function<AuditedDesign(std::size_t)>& design_of) {
    const Contender& contender = contest.contenders[index];
    if (contender.network.empty() || std::ranges::count(audit_.networks, contender.network, &AuditedNetwork::key) > 0)
      return;
    const AuditedDesign design = design_of(index);
    std::vector<const Moment*> moments = moments_in_turn(design.samples);
    if (moments.empty()) return;
    audit_.networks.push_back(network_of(contest, contender));
    leaders_.push_back({&contender, design.inputs, std::move(moments)});
  }

  void prepare(LeadingDesign& design, std::size_t number) {
    const std::size_t turn = number / leaders_.size();
    if (turn >= design.moments.size()) return;
    const Moment& moment = *design.moments[turn];
    const Contender& contender = *design.contender;
    AuditedMoment& row = audit_.moments.emplace_back(AuditedMoment{
        contender.name, contender.network, moment.seed, moment.at, moment.has_full_backlog, moment.jobs.front().job});
    if (has_budget_ && budget_left() <= 0) {
      row.obstacle = kMomentTooLarge;
      return;
    }
    const double share = budget_left() / (wanted_ - static_cast<double>(number));
    MomentReplay replay(*design.inputs, moment, has_budget_ ? std::min(kMomentAllowance, share) : kMomentAllowance);
    work_ += replay.work_done();
    row.obstacle = obstacle_to(replay, design);
    if (!row.obstacle.empty()) return;
    work_ += replay.work_left();
    design.is_replayed = true;
    row.jobs = replay.jobs();
    row.nics = replay.nics();
    row.is_whole = replay.is_whole();
    row.length = replay.length();
    prepared_.push_back({audit_.moments.size() - 1, std::move(replay)});
  }

  /// A moment may take more than its share of the budget, but it leaves as much for each design that has none yet.
  std::string obstacle_to(const MomentReplay& replay, const LeadingDesign& design) const {
    if (!replay.obstacle().empty()) return std::string(replay.obstacle());
    const auto others = std::ranges::count_if(
        leaders_, [&](const LeadingDesign& other) { return &other != &design && !other.is_replayed; });
    const bool fits = replay.work_left() * static_cast<double>(1 + others) <= budget_left();
    return fits || !has_budget_ ? "" : std::string(kMomentTooLarge);
  }

  void play_all(const std::function<void(double)>& progress) {
    std::atomic<double> done = 0;
    run_in_parallel(prepared_.size(), options_.threads, [&](std::size_t i) {
      double reported = 0;
      const auto report = [&](double fraction) {
        const double total = done += fraction - std::exchange(reported, fraction);
        if (!progress) return;
        progress(std::lerp(progress_before_audit(wanted_), 1.0, total / static_cast<double>(prepared_.size())));
      };
      AuditedMoment& row = audit_.moments[prepared_[i].row];
      const auto fail = [&](const std::exception& error) {
        row.obstacle = error.what();
        row.has_failed = true;
      };
      try {
        row.error = prepared_[i].replay.play(report);
      } catch (const InputError& error) {  // Settings that only packets read may not suit the topology.
        fail(error);
      } catch (const RunError& error) {
        fail(error);
      }
      report(1);
    });
  }

  const AuditOptions& options_;
  int wanted_;
  bool has_budget_;
  Audit audit_;
  double work_ = 0;  ///< In packet-hops.
  std::vector<LeadingDesign> leaders_;
  std::deque<Prepared> prepared_;
};

}  // namespace

OutcomeHook AuditSample::hook(int moments_of_audit, int seeds) {
  if (moments_of_audit == 0) return {};
  const int count = (moments_wanted(moments_of_audit) + seeds - 1) / seeds;
  return [this, count](const Inputs& inputs, const Outcome& outcome) {
    moments = draw_moments(inputs, outcome, count);
    work += work_in_packet_hops(inputs, outcome);
  };
}

void SampleTotals::add(std::span<const AuditSample> samples) {
  for (const AuditSample& sample : samples) {
    work += sample.work;
    has_moments = has_moments || !sample.moments.empty();
  }
}

double progress_before_audit(int moments) { return moments == 0 ? 1 : 1 / (1 + kAuditPartOfRuns); }

std::vector<FoundError> Audit::found_errors() const {
  std::vector<FoundError> found;
  for (const AuditedMoment& moment : moments) {
    auto known = std::ranges::find(found, moment.network, &FoundError::network);
    if (known == found.end()) known = found.insert(known, {moment.network});
    ++known->drawn;
    if (moment.error) known->errors.push_back(std::log1p(*moment.error));
  }
  std::erase_if(found, [](const FoundError& error) { return error.errors.empty(); });
  return found;
}

Audit audit_of(const ContestAfterAudit& enter, const std::function<AuditedDesign(std::size_t)>& design_of,
               const AuditOptions& options) {
  return Auditor(options).run(enter, design_of);
}

}  // namespace tenantsim
