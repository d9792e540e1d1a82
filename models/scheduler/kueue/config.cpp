#include "models/scheduler/kueue/config.hpp"

#include <type_traits>

namespace tenantsim {

template <class Amount>
void KueueHostQuota<Amount>::declare(Parameters& p) {
  const RangeEnd most = std::is_same_v<Amount, Bytes> ? RangeEnd(kMaxQuotaMemory) : RangeEnd(kMaxQuotaCpus);
  p.add("nominal", nominal, "its own quota, without that of the tenants below it (nominalQuota)")
      .between(Amount{}, most);
  p.add("borrowing_limit", borrowing_limit, "the most that it may use above its quota").between(Amount{}, most);
  p.add("lending_limit", lending_limit, "the most of its quota that others may borrow; by default all")
      .between(Amount{}, most);
}

void KueueHostQuotas::declare(Parameters& p) {
  p.add("cpus", cpus, "a quota of the CPUs that jobs state");
  p.add("memory", memory, "a quota of the memory that jobs state");
}

void KueueQueueConfig::declare(Parameters& p) {
  KueueHostQuotas::declare(p);
  p.add("pools", pools, "quotas of CPUs and memory for single pools, in place of those for all pools together");
  p.add("flavors", flavors,
        "the pools that the queue's jobs may use, in the order in which they are tried; by default the first pool and "
        "its scheduler.fallback");
  p.add("when_can_borrow", when_can_borrow, "what a job does that fits a flavor only by borrowing (whenCanBorrow)")
      .one_of({{"stop", "it takes this flavor"}, {"try-next", "it looks for a better one"}});
  p.add("when_can_preempt", when_can_preempt, "what a job does that fits a flavor only by preempting (whenCanPreempt)")
      .one_of({{"stop", "it takes this flavor"}, {"try-next", "it looks for a better one"}});
  p.add("prefer", prefer, "which flavor is better, if a job would borrow in one and preempt in another (preference)")
      .one_of({{"borrowing", "the one in which it borrows"}, {"preemption", "the one in which it preempts"}});
  p.add("preempt_newer", preempt_newer,
        "extends preempt_own to jobs of the same priority that were submitted later (LowerOrNewerEqualPriority)");
  p.add("preempt_to_borrow", preempt_to_borrow,
        "lets a job that has to borrow preempt other queues' borrowers of a lower priority (borrowWithinCohort)");
  p.add("max_priority_threshold", max_priority_threshold, "the highest priority that preempt_to_borrow may preempt")
      .unused_when(!preempt_to_borrow, "preempt_to_borrow is false");
  p.add("stopped", stopped, "the queue admits no job, and still lends its quota (stopPolicy)");
}

void KueueConfig::declare(Parameters& p) {
  p.add("topology_aware", topology_aware,
        "admits a job only when the nodes hold it, and lets it preempt for them; otherwise quota alone admits it, and "
        "it then waits for nodes");
  p.add("fair_sharing", fair_sharing,
        "admits and preempts so that the members of a cohort borrow in proportion to their `share`");
  p.add("fair_preemption", fair_preemption,
        "when fair sharing lets a borrower preempt another queue's job (preemptionStrategies)")
      .one_of({{"final-share", "if its share will be no higher than the other's without that job"},
               {"initial-share", "if its share will be lower than the other's is with that job"},
               {"both", "by the first rule, and then by the second if that frees too little"}})
      .unused_when(!fair_sharing, "fair_sharing is false");
  p.add("priority_classes", priority_classes, "the priority of each WorkloadPriorityClass, which a job names as `qos`");
  p.add("local_queues", local_queues,
        "the ClusterQueue of each LocalQueue, given as NAMESPACE/NAME; a job may name a LocalQueue as its tenant");
}

}  // namespace tenantsim
