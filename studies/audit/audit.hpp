// A study checks its flow model against packets, at a few moments of its leading designs. docs/concepts/audit.md has
// the method.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/simulate.hpp"
#include "studies/audit/moments.hpp"
#include "studies/verdict/contest.hpp"

namespace tenantsim {

/// For a number of moments: as many as fit in half the work of the study's runs, and at most kUsualAuditMoments.
inline constexpr int kAffordableMoments = -1;
inline constexpr int kUsualAuditMoments = 6;
inline constexpr int kMaxAuditMoments = 100;

/// The obstacles that --audit removes.
inline constexpr std::string_view kRunsTooShort = "the runs were too quick to leave time for it";
inline constexpr std::string_view kMomentTooLarge = "it would have taken too long";

/// What an audit keeps of the runs of one design with one seed.
struct AuditSample {
  std::vector<Moment> moments;
  double work = 0;  ///< In packet-hops.

  /// A hook for those runs. The moments are those of the last run, so that a full backlog replaces the stated demand.
  /// `moments` is the audit's, which are spread over `seeds` samples. This must outlive the hook.
  OutcomeHook hook(int moments, int seeds);
};

/// Over all the samples of a study.
struct SampleTotals {
  double work = 0;
  bool has_moments = false;

  void add(std::span<const AuditSample> samples);
};

/// The part of a study's progress that is done when its audit begins.
double progress_before_audit(int moments);

/// A design that an audit may replay.
struct AuditedDesign {
  std::shared_ptr<const Inputs> inputs;
  std::span<const AuditSample> samples;  ///< By seed.
};

struct AuditedMoment {
  std::string design;
  std::string network;  ///< As in Contender.
  std::uint64_t seed = 0;
  Time at;
  bool has_full_backlog = false;
  std::string job;  ///< For which it was drawn.
  std::int64_t jobs = 0;
  std::int64_t nics = 0;
  bool is_whole = false;
  Duration length;
  std::optional<double> error;  ///< As MomentReplay::play() gives it.
  std::string obstacle;         ///< Why it has no error, as a clause.
  bool has_failed = false;      ///< The packets were played, and could not finish.
};

/// Designs that differ in no setting of the network share its audit.
struct AuditedNetwork {
  std::string key;                          ///< As in Contender.
  std::vector<Named<std::string>> designs;  ///< With their labels. The moments are those of the first.
};

struct Audit {
  int requested = 0;
  std::vector<AuditedNetwork> networks;
  std::vector<AuditedMoment> moments;  ///< Including those that were drawn and not replayed.
  std::string obstacle;                ///< Why none was drawn.

  /// For each network that has a replayed moment.
  std::vector<FoundError> found_errors() const;
};

struct AuditOptions {
  int moments = kAffordableMoments;
  int threads = 0;
  SampleTotals runs;
  std::function<void(double)> progress;  ///< The study's, which the audit takes to 1. Called from any thread.
};

/// A study's contest, if it has one, corrected for what an audit has found so far.
using ContestAfterAudit = std::function<std::optional<Contest>(const Audit&)>;

/// Audits the likeliest winners of the contest, and then any design that the corrections move into the lead.
/// `design_of` takes the position of a contender. Neither is called if no moment can be afforded.
Audit audit_of(const ContestAfterAudit& enter, const std::function<AuditedDesign(std::size_t)>& design_of,
               const AuditOptions& options);

}  // namespace tenantsim
