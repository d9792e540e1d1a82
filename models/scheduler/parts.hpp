// Scheduling is four parts: admission, queue order, placement and the choice of victims. A part only proposes. The
// scheduler checks each proposal, and ends the run with an error that names the part if it is impossible.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/cluster/cluster.hpp"
#include "models/scheduler/quotas/accounts.hpp"
#include "models/workload/job.hpp"
#include "sim/random.hpp"

namespace tenantsim {

/// A job, and what the scheduler knows of it.
struct JobStatus {
  const Job* job = nullptr;
  AccountId account;
  Time queued_at;     ///< At its submit, or its last eviction.
  Duration done;      ///< Work that earlier attempts kept.
  Duration attained;  ///< Time that earlier attempts ran.
  Duration limit;     ///< What is left of its limit for the next or current attempt, with the cost of resuming.
};

struct RunningJob : JobStatus {
  Time start;
  PoolId pool;
  Allocation allocation;
};

/// What a part can see and ask for.
class SchedulerView {
 public:
  virtual Time now() const = 0;
  /// Asks for a scheduling pass at a later time.
  virtual void wake_at(Time time) = 0;
  virtual const Cluster& cluster() const = 0;
  /// With usage brought up to now.
  virtual const Accounts& accounts() = 0;
  /// What running jobs send out of the busiest leaf of a group of nodes ÷ what its uplinks carry.
  virtual double uplink_load(int group) const = 0;
  virtual const std::string& tenant_name(TenantId tenant) const = 0;

 protected:
  ~SchedulerView() = default;
};

class Part {
 public:
  Part() = default;
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  virtual ~Part() = default;

  /// Each pass begins with this, so it is also where a timer arrives.
  virtual void before_pass() {}
  virtual void started(const RunningJob& /*job*/) {}
  /// It has ended, or been evicted.
  virtual void stopped(const RunningJob& /*job*/) {}

  SchedulerView* view = nullptr;  ///< Set before any call.
};

class Admission : public Part {
 public:
  /// Why a job that has just arrived can never run, if that is so.
  virtual std::optional<std::string> refusal(const Job& /*job*/) { return std::nullopt; }
  /// Whether a waiting job must not start yet. It then blocks nobody.
  virtual bool holds(const JobStatus& /*job*/) { return false; }
};

/// The lowest rank is first, and ties go to the earlier submit. Emergencies and higher priorities come before any rank.
class QueueOrder : public Part {
 public:
  /// Asked when a job joins the queue.
  virtual double rank(const JobStatus& /*job*/) { return 0; }

  /// An order that changes as time passes says so here. It is then asked in each pass for the current rank of every
  /// waiting job, and again, whenever a job is chosen, for that of the first job of each account and size.
  virtual bool changes() const { return false; }
  virtual double current_rank(const JobStatus& /*job*/, double rank) { return rank; }
  /// An order under which jobs of one account, size and priority always keep the order of rank() says so here. Only the
  /// first of each is then asked for its current rank, so that a pass costs no more in a deep queue.
  virtual bool keeps_order_within_account() const { return false; }
  /// Whether the rank already holds the job's priority.
  virtual bool weighs_priority() const { return false; }

  /// For an order that preempts: a waiting job of a lower rank may evict this one. Nothing protects it.
  virtual std::optional<double> running_rank(const RunningJob& /*job*/) { return std::nullopt; }
};

/// What a placement may choose from.
struct Vacancies {
  const FreeNodes& nodes;
  std::span<const Locality> localities;  ///< By node.
  Random random;                         ///< This job's own.
};

class Placement : public Part {
 public:
  /// Asked only if the job fits.
  virtual std::vector<NodeShare> place(const Job& job, Vacancies vacancies) = 0;
  /// For a job with a `shape`. Where this gives nothing, place() is asked for as many whole nodes as the job needs, and
  /// is shown those with enough room as if they were free.
  virtual std::vector<NodeShare> place_shape(const Job& /*job*/, Vacancies /*vacancies*/) { return {}; }
};

class VictimChoice : public Part {
 public:
  /// Among the jobs that may be evicted, the lowest rank goes first. The scheduler takes no more than it needs, and
  /// none unless the waiting job can then start.
  virtual double rank(const RunningJob& job) = 0;
  /// Allows an eviction for the first job of a queue, besides those that quotas and the policy allow.
  virtual bool may_evict(const JobStatus& /*blocked*/, const RunningJob& /*victim*/) { return false; }
};

template <class Interface, class Implementation>
std::unique_ptr<Interface> make_part() {
  return std::make_unique<Implementation>();
}

/// What the jobs behind a blocked one may do.
enum class Backfill : std::uint8_t { kNone, kEasy, kConservative, kAny };

struct SchedulerConfig;

/// A named queue order, with its usual backfill.
struct Policy {
  std::string_view name;
  std::string_view help;
  std::unique_ptr<QueueOrder> (*make_order)(const SchedulerConfig&);
  Backfill backfill = Backfill::kNone;
  bool preempts = false;
};

template <class Order>
std::unique_ptr<QueueOrder> make_order(const SchedulerConfig& config) {
  if constexpr (std::is_constructible_v<Order, const SchedulerConfig&>) {
    return std::make_unique<Order>(config);
  } else {
    return std::make_unique<Order>();
  }
}

struct PlacementKind {
  std::string_view name;
  std::string_view help;
  std::unique_ptr<Placement> (*make)();
  bool reads_topology = false;
  bool reads_load = false;
};

struct VictimKind {
  std::string_view name;
  std::string_view help;
  std::unique_ptr<VictimChoice> (*make)();
};

struct SchedulerParts {
  std::unique_ptr<Admission> admission;  ///< Optional, and on top of the quotas.
  std::unique_ptr<QueueOrder> order;
  std::unique_ptr<Placement> placement;
  std::unique_ptr<VictimChoice> victims;
  Backfill backfill = Backfill::kNone;
  bool order_preempts = false;   ///< Whether to ask the order for running ranks.
  bool victims_preempt = false;  ///< Whether to ask the choice of victims for may_evict().
  std::string name;              ///< For messages.
};

}  // namespace tenantsim
