#include "models/workload/request.hpp"

#include "models/collectives/pattern.hpp"
#include "models/compute/config.hpp"
#include "models/storage/io_plan.hpp"
#include "models/workload/collective_job.hpp"
#include "models/workload/halo.hpp"
#include "models/workload/profile/profile_job.hpp"

namespace tenantsim {
namespace {

template <class Fields>
void declare_comm(Parameters& p, Fields& comm) {
  p.add("pattern", comm.pattern, "the communication pattern among the job's GPUs").template one_registered<Pattern>();
  p.add("share", comm.share,
        "fraction of the runtime spent waiting for communication between nodes, when alone on an ideal fabric")
      .between(0, 1);
  p.add("overlap", comm.overlap, "fraction of the compute time that communication overlaps with").between(0, 1);
  p.add("step", comm.step, "length of one step of computing and communicating").at_least(kMicrosecond);
}

}  // namespace

void CommDefaults::declare(Parameters& p) { declare_comm(p, *this); }
void CommOverride::declare(Parameters& p) { declare_comm(p, *this); }

Comm CommOverride::over(const Comm& base) const {
  return {pattern.value_or(base.pattern), share.value_or(base.share), overlap.value_or(base.overlap),
          step.value_or(base.step)};
}

void JobTraits::declare(Parameters& p) {
  p.add("class", job_class, "the job's class; by default batch")
      .one_of({{"batch", "runs until it completes"},
               {"interactive", "expires once idle for scheduler.idle_timeout"},
               {"emergency", "immediately preempts any job except services and other emergency jobs"}});
  p.add("priority", priority,
        "jobs with a higher priority go first, before the policy's own order applies; by default 0")
      .between(-1e9, 1e9);
  p.add("idle_after", idle_after, "time after which an interactive job is idle, and does no useful work");
  p.add("fraction", fraction, "the fraction of a GPU that a single-GPU job needs; see gpu_sharing").between(0.001, 1);
  p.add(
       "segment_gpus", segment_gpus,
       "consecutive GPUs of the job that must share an NVLink rack, rounded up to whole nodes, like Slurm's --segment; "
       "1 allows any nodes. By default the whole job if a rack holds it, and else its tensor, context and expert "
       "groups")
      .between(1, kMaxDevices);
  p.add("transport_timeout", transport_timeout,
        "the job fails if its traffic stalls for this long; by default faults.transport_timeout");
  p.add("exclusive", exclusive, "keeps all other jobs off the job's nodes, like Slurm's --exclusive; by default false");
  p.add("partition", partition,
        "under scheduler.slurm: the job's partition, or several with commas between them; by default the default one");
  p.add("qos", qos,
        "under scheduler.slurm: the job's QOS, by default `normal` if there is one; under scheduler.kueue: its "
        "priority class");
  p.add("nice", nice, "under scheduler.slurm: what is subtracted from the job's multifactor priority")
      .between(-2e9, 2e9);
  p.add("gpu_type", gpu_type, "under scheduler.slurm: the type of GPU that the job needs, as in --gres=gpu:TYPE:N");
  p.add("constraint", constraint,
        "under scheduler.slurm: the features that the job's nodes must have, joined by & and |, as in --constraint");
  p.add("checkpoint", checkpoint, "how the job saves checkpoints");
  p.add("data", data, "the dataset that the job reads while it runs");
}

void JobTraits::apply(Job& job) const {
  if (job_class == "batch") job.job_class = JobClass::kBatch;
  if (job_class == "interactive") job.job_class = JobClass::kInteractive;
  if (job_class == "emergency") job.job_class = JobClass::kEmergency;
  job.priority = priority.value_or(job.priority);
  if (idle_after) job.idle_after = idle_after;
  if (fraction && job.gpus == 1) job.fraction = *fraction;
  job.segments.stated_gpus = segment_gpus.value_or(job.segments.stated_gpus);
  job.host.exclusive = exclusive.value_or(job.host.exclusive);
  if (transport_timeout) job.transport_timeout = transport_timeout;
}

std::shared_ptr<const IoPlan> JobTraits::io_over(const std::shared_ptr<const IoPlan>& base) const {
  if (!checkpoint && !data) return base;
  const auto plan = std::make_shared<IoPlan>(base ? *base : IoPlan{});
  if (checkpoint) checkpoint->apply(*plan);
  if (data) data->apply(*plan);
  return plan;
}

void ArrayConfig::declare(Parameters& p) {
  p.add("tasks", tasks, "how many copies of the job there are; they are called ID_0, ID_1 and so on")
      .between(1, 1'000'000)
      .required();
  p.add("throttle", throttle, "the most tasks that may run at once, like the 4 of --array=0-19%4").at_least(1);
}

void JobRequest::declare(Parameters& p) {
  p.add("id", id, "a unique name for the job; by default job-0, job-1 and so on");
  p.add("tenant", tenant, "the tenant that owns the job");
  p.add("gpus", gpus, "number of GPUs that the job needs at once; 0 only under scheduler.slurm").at_least(0);
  p.add("node_count", node_count,
        "the number of nodes over which the job's GPUs are split evenly; by default as few as can hold them")
      .between(1, kMaxNodes);
  p.add("cpus", cpus, "CPUs on all of the job's nodes together; by default the nodes' CPUs in proportion to its GPUs")
      .at_least(1);
  p.add("memory", memory,
        "memory on all of the job's nodes together; by default the nodes' memory in proportion to its GPUs");
  p.add("slice", slice, "as an alternative to `gpus`: a MIG instance such as 1g.10gb, for which the runtime is stated");
  p.add("submit", submit, "when the job joins the queue");
  p.add("runtime", runtime,
        "the job's duration when alone on an ideal, non-blocking fabric at the reference rate; omit it if `training` "
        "or `halo` gives `steps`, or for a `collective` or a `profile`")
      .required_unless(steps().has_value());
  p.add("limit", limit, "the time limit, which is the user's estimate of the runtime; by default the exact runtime");
  p.add("pool", pool, "the pool in which the job runs; by default the pool of its `nodes`, or else the first");
  p.add("nodes", nodes, "pins the job to these nodes, in ring order, with its GPUs split evenly").at_least(0);
  p.add("user", user, "the user who submitted the job; the quota of tenant/project/user, or of tenant/user, applies");
  p.add("project", project, "the job's project; the quota of tenant/project applies");
  p.add("reservation", reservation,
        "the reservation in which the job runs, which must belong to its tenant or be open to it");
  p.add("begin", begin, "the earliest time at which the job may start, like Slurm's --begin");
  p.add("after", after,
        "jobs or arrays that must complete first. As in Slurm's --dependency, `afterany:ID` waits for any end, "
        "`afternotok:ID` for a failure and `after:ID` for the start, or `after:ID+MINUTES` for that long after it");
  p.add("array", array, "makes the job an array of identical tasks");
  p.add("together", together,
        "under scheduler.slurm: jobs with the same name here start at the same time, as the components of a "
        "heterogeneous job do");
  traits.declare(p);
  p.add("comm", comm, "the job's communication; omitted keys come from its tenant, and then from workload.comm")
      .unused_when(has_plan(), "the job's traffic follows from its model, halo, collective or profile");
  p.add("training", training,
        "a training model and its parallel layout, from which the job's compute and traffic are derived");
  p.add("halo", halo, "as an alternative to `training`: a stencil solver, whose small messages make it latency-bound");
  p.add("collective", collective,
        "as an alternative to `training`: one collective, repeated back to back as in a benchmark");
  p.add("profile", profile, "as an alternative to `training`: traces of a real job, whose steps are replayed");
}

std::optional<std::int64_t> JobRequest::steps() const {
  if (training) return training->steps;
  if (collective) return runtime > Duration{} ? collective->repeat : collective->repeat.value_or(1);
  if (profile) return runtime > Duration{} ? profile->steps : profile->steps.value_or(1);
  return halo ? halo->steps : std::nullopt;
}

}  // namespace tenantsim
