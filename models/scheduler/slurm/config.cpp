#include "models/scheduler/slurm/config.hpp"

#include "models/cluster/pool.hpp"

namespace tenantsim {
namespace {

constexpr double kHighestSlurmPriority = 0x1p32;

void declare_preempt_mode(Parameters& p, auto& mode, std::string_view help) {
  p.add("preempt_mode", mode, help)
      .one_of({{"requeue", "it queues again"}, {"cancel", "it ends"}, {"off", "it is never preempted"}});
}

}  // namespace

void JobLimit::declare(Parameters& p) {
  p.add("gpus", gpus, "the most GPUs").at_least(0);
  p.add("gpu_types", gpu_types, "the most GPUs of each type").at_least(0);
  p.add("cpus", cpus, "the most CPUs").at_least(0);
  p.add("memory", memory, "the most memory");
  p.add("nodes", nodes, "the most nodes").at_least(0);
}

void GroupLimit::declare(Parameters& p) {
  JobLimit::declare(p);
  p.add("jobs", jobs, "the most running jobs").at_least(0);
  p.add("submitted", submitted,
        "the most running and waiting jobs; one more is rejected, unless its trace shows that it ran")
      .at_least(0);
  p.add("running_gpu_hours", running_gpu_hours,
        "the most GPU-hours that running jobs may have left until their time limits (TRESRunMins)")
      .between(0, 1e15);
}

void SlurmLimits::declare(Parameters& p) {
  p.add("total", total, "limits on all its jobs together (GrpTRES, GrpJobs, GrpSubmit, GrpTRESRunMins)");
  p.add("per_user", per_user, "limits on each user's jobs (MaxTRESPerUser, MaxJobs, MaxSubmit)");
  p.add("per_job", per_job, "a job that asks for more is rejected (MaxTRES)");
  p.add("max_time", max_time, "a job with a longer time limit is rejected (MaxWall)").at_least(kSecond);
  p.add("rejects_logged_jobs", rejects_logged_jobs,
        "if true, a job that is too large for these limits is rejected even if a log shows that it ran. By default it "
        "is true only if a variant or --set lowers one of them");
}

void AssociationConfig::declare(Parameters& p) {
  SlurmLimits::declare(p);
  p.add("shares_with_parent", shares_with_parent,
        "a user gets its account's fair share; an account's members compete as its parent's (FairShare=parent)");
}

void QosConfig::declare(Parameters& p) {
  p.add("priority", priority, "its factor in the multifactor priority is this ÷ the highest of any QOS")
      .between(0, kHighestSlurmPriority);
  p.add("preempt", preempt, "the QOS whose jobs its jobs may preempt, with `preempt: qos`");
  declare_preempt_mode(p, preempt_mode,
                       "what happens to a job of this QOS that is preempted; by default the cluster's");
  p.add("preempt_within", preempt_within,
        "lets its jobs preempt its own jobs of a lower priority (PreemptMode=WITHIN)");
  p.add("grace", grace, "how long its jobs keep running once preempted; by default scheduler.preemption.grace");
  p.add("min_run", min_run,
        "how long its jobs run before they may be preempted (PreemptExemptTime); by default "
        "scheduler.preemption.min_run");
  p.add("usage_factor", usage_factor, "multiplies what its jobs add to fair-share usage").between(0, 1e6);
  p.add(
      "no_reserve", no_reserve,
      "backfill keeps no nodes for its jobs, and with preemption it starts them on nodes kept for others (NoReserve)");
  p.add("over_partition", over_partition, "its limits take precedence over those of a partition's QOS (OverPartQOS)");
  SlurmLimits::declare(p);
  p.add("per_account", per_account, "limits on each account's jobs (MaxTRESPerAccount, MaxJobsPerAccount)");
}

void TresWeights::declare(Parameters& p) {
  p.add("gpu", gpu, "the weight of GPUs").between(0, kHighestSlurmPriority);
  p.add("cpu", cpu, "the weight of CPUs").between(0, kHighestSlurmPriority);
  p.add("memory", memory, "the weight of memory").between(0, kHighestSlurmPriority);
  p.add("node", node, "the weight of nodes").between(0, kHighestSlurmPriority);
}

void PartitionConfig::declare(Parameters& p) {
  p.add("nodes", nodes, "its pools, host lists, node numbers or ranges of numbers; by default all nodes");
  p.add("default", is_default, "jobs that name no partition go here; if no partition says so, they go to the first");
  p.add("up", up, "if false, it runs no jobs");
  p.add("tier", tier, "jobs of a partition with a higher tier go first, whatever their priority (PriorityTier)")
      .between(0, 65535);
  p.add("priority", priority,
        "its factor in the multifactor priority is this ÷ the highest of any partition (PriorityJobFactor)")
      .between(0, 65535);
  p.add("max_time", max_time, "the longest time limit that a job may have").at_least(kSecond);
  p.add("default_time", default_time, "the time limit of a job that states none; by default its runtime is known")
      .at_least(kSecond);
  p.add("max_nodes", max_nodes, "the most nodes that a job may have").between(0, kMaxNodes);
  p.add("min_nodes", min_nodes, "the fewest nodes that a job may have").between(0, kMaxNodes);
  p.add("qos", qos, "a QOS whose limits apply to all its jobs, in place of the same limits of their own QOS");
  p.add("allow_accounts", allow_accounts, "only these tenants, and those below them, may use it; by default all");
  p.add("deny_accounts", deny_accounts, "these tenants, and those below them, may not use it");
  p.add("allow_qos", allow_qos, "only jobs of these QOS may use it; by default all");
  p.add("deny_qos", deny_qos, "jobs of these QOS may not use it");
  p.add("rejects_logged_jobs", rejects_logged_jobs,
        "if true, `up`, `min_nodes`, `max_nodes`, the lists of accounts and QOS, and all limits on a job's size apply "
        "also to jobs that a log shows to have run in it. By default it is true only if a variant or --set changes one "
        "of those keys, or `qos`");
  p.add("exclusive", exclusive, "no two of its jobs share a node (OverSubscribe=EXCLUSIVE)");
  p.add("cpus_per_gpu", cpus_per_gpu, "for a job that states no `cpus` (DefCpuPerGPU)").between(0, 1e6);
  p.add("memory_per_cpu", memory_per_cpu, "for a job that states no `memory` (DefMemPerCPU)");
  p.add("memory_per_gpu", memory_per_gpu, "the same, in place of memory_per_cpu for a job with GPUs (DefMemPerGPU)");
  p.add("billing", billing,
        "what a GPU, a CPU, a GiB and a node add to fair-share usage each second (TRESBillingWeights); by default CPUs "
        "count, or GPUs if the nodes state no CPUs");
  declare_preempt_mode(
      p, preempt_mode,
      "with `preempt: partition`, what happens to a job of it that is preempted; by default the cluster's");
  p.add("grace", grace,
        "with `preempt: partition`, how long its jobs keep running once preempted; by default "
        "scheduler.preemption.grace");
}

void NodeGroupConfig::declare(Parameters& p) {
  p.add("nodes", nodes, "pools, host lists, node numbers or ranges of numbers").required();
  p.add("gpu_type", gpu_type, "the type of their GPUs, as jobs and limits spell it; by default their pool's `gpu`");
  p.add("features", features, "what a job's `constraint` can ask for");
  p.add("weight", weight, "nodes with a lower weight are used first; by default 1").at_least(0);
}

void SlurmPriorityConfig::declare(Parameters& p) {
  p.add("qos", qos, "weight of the QOS factor (PriorityWeightQOS)").between(0, kHighestSlurmPriority);
  p.add("partition", partition, "weight of the partition factor (PriorityWeightPartition)")
      .between(0, kHighestSlurmPriority);
  p.add("tres", tres, "weights of the job's part of its partition's GPUs, CPUs, memory and nodes (PriorityWeightTRES)");
  p.add("period", period, "time between updates of usage and priorities (PriorityCalcPeriod)").at_least(kSecond);
  p.add("fair_tree", fair_tree, "if false, the classic fair-share formula is used (NO_FAIR_TREE)");
  p.add("max_tres", max_tres, "bills the largest weighted resource of a job instead of their sum (MAX_TRES)");
  p.add("size_per_time", size_per_time,
        "divides the size factor by the time limit in minutes (SMALL_RELATIVE_TO_TIME)");
  p.add("usage_reset", usage_reset, "how often all usage is set to 0, counted from time 0 (PriorityUsageResetPeriod)")
      .at_least(kMinute);
  p.add("fixed_above", fixed_above,
        "a job whose trace records a higher priority than this keeps it, since an administrator must have set it")
      .at_least(0);
}

void SlurmConfig::declare(Parameters& p) {
  p.add("partitions", partitions, "queues, whose nodes may overlap; by default one for each pool");
  p.add("qos", qos, "qualities of service, which give jobs a priority, limits and the right to preempt");
  p.add("node_groups", node_groups, "the GPU types, features and weights of nodes");
  p.add("blocks", blocks,
        "the nodes of each block of topology/block, in order; a job waits for room in as few blocks as can hold it");
  p.add("block_sizes", block_sizes,
        "the nodes in a block, and then in each larger block of consecutive ones (BlockSizes); by default the nodes "
        "of the first block, times 1, 2, 4, 8 and 16")
      .between(1, kMaxNodes)
      .unused_when(blocks.empty(), "there are no blocks");
  p.add("drain", drain, "pools, host lists, node numbers or ranges of numbers on which no job starts");
  p.add("priority", priority, "factors and settings of the multifactor policy, beside those of scheduler.multifactor");
  p.add("preempt", preempt, "which jobs may preempt which (PreemptType)")
      .one_of({{"none", "no job preempts by its QOS or partition"},
               {"qos", "those of the QOS in its own QOS's `preempt` list"},
               {"partition", "those of partitions with a lower tier"}});
  declare_preempt_mode(p, preempt_mode, "what happens to a job that is preempted");
  p.add("preempt_youngest_first", preempt_youngest_first,
        "preempts the jobs that started last, instead of the lowest QOS or tier and then the fewest nodes")
      .unused_when(preempt == "none", "preempt is none");
  p.add("least_loaded", least_loaded, "gives a job the nodes with the most free CPUs (CR_LLN)");
  p.add("sched_interval", sched_interval, "time between main passes over the whole queue").at_least(kSecond);
  p.add("batch_sched_delay", batch_sched_delay,
        "the least time between the main passes that new and ended jobs bring about");
  p.add("default_queue_depth", default_queue_depth,
        "the most jobs in a main pass that a new job or an end brings about")
      .at_least(1);
  p.add("partition_job_depth", partition_job_depth, "the most jobs of one partition in any main pass").at_least(1);
  p.add("assoc_limit_stop", assoc_limit_stop, "a job that a limit holds back blocks its partition in the main pass");
  p.add("bf_interval", bf_interval, "time between backfill passes").at_least(kSecond);
  p.add("bf_window", bf_window, "how far ahead backfill keeps nodes for waiting jobs").at_least(kSecond);
  p.add("bf_resolution", bf_resolution, "backfill rounds its planned times down to multiples of this")
      .at_least(kSecond);
  p.add("bf_max_job_user", bf_max_job_user, "the most jobs of one user in a backfill pass").at_least(1);
  p.add("bf_max_job_part", bf_max_job_part, "the most jobs of one partition in a backfill pass").at_least(1);
  p.add("bf_max_job_assoc", bf_max_job_assoc, "the most jobs of one user and account in a backfill pass").at_least(1);
  p.add("bf_max_job_start", bf_max_job_start, "the most jobs that a backfill pass starts").at_least(1);
  p.add("bf_job_part_count_reserve", bf_job_part_count_reserve,
        "the most jobs of one partition for which backfill keeps nodes")
      .at_least(1);
  p.add("bf_min_age_reserve", bf_min_age_reserve, "no nodes are kept for a job that has waited less than this");
  p.add("bf_min_prio_reserve", bf_min_prio_reserve, "no nodes are kept for a job with a lower multifactor priority")
      .between(0, kHighestSlurmPriority);
}

}  // namespace tenantsim
