#include "models/workload/gpu_speed.hpp"

#include <algorithm>

#include "models/workload/job_holds.hpp"
#include "models/workload/job_route.hpp"
#include "models/workload/machines.hpp"
#include "models/workload/steps/step_plan.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"

namespace tenantsim {

double speed_ratio(const NodeConfig& node, const NodeConfig& other, std::span<const Named<GpuSpec>> gpus) {
  const Named<GpuSpec>* own = find_gpu(gpus, gpu_name(node));
  const Named<GpuSpec>* reference = find_gpu(gpus, gpu_name(other));
  if (own == nullptr || reference == nullptr) return 1;
  return own->value.speed_against_h100() / reference->value.speed_against_h100();
}

std::string undescribed_gpu(const Pool& pool, std::span<const Named<GpuSpec>> gpus) {
  std::string own = gpu_name(pool.node);
  const std::string reference = gpu_name(pool.reference());
  if (lower(own) == lower(reference)) return "";
  if (find_gpu(gpus, own) == nullptr) return own;
  return find_gpu(gpus, reference) == nullptr ? reference : "";
}

double relative_speed(const Pool& pool, std::span<const Named<GpuSpec>> gpus) {
  return speed_ratio(pool.node, pool.reference(), gpus);
}

std::vector<double> work_weights(const Layout& layout, std::span<const Named<GpuSpec>> gpus) {
  std::vector<double> weights;
  for (const Pool& pool : layout.pools())
    weights.push_back(speed_ratio(pool.reference(), layout.pools().front().reference(), gpus));
  return weights;
}

void run_at_speed(Job& job, double speed) {
  if (speed == 1) return;
  const auto left_of = [&](Duration stated) { return from_seconds((job.age + stated).seconds() / speed) - job.age; };
  job.speed *= speed;
  job.runtime = left_of(job.runtime);
  job.limit = std::max(Duration{}, left_of(job.limit));
}

void compute_at_speed(Job& job, double gpu_speed, const Pool& pool, bool has_network) {
  if (job.job_class == JobClass::kInteractive) return;  // A session lasts as long as its user works.
  Comm& comm = job.comm;
  const bool spans_nodes = has_network && job.spans_nodes(pool);
  if (spans_nodes && job.pins.empty() && job.shape.empty() && job.gpus <= pool.reference().gpus &&
      job.gpus <= pool.node.nvlink_count()) {
    comm.share = comm.overlap = 0;  // It was stated within one node, and it still has NVLink between all its GPUs.
  }
  if (!spans_nodes || gpu_speed == 1) return run_at_speed(job, gpu_speed);
  // As parts of the stated runtime. Less computing hides less of the traffic.
  const double sending = comm.share + comm.overlap * (1 - comm.share);
  const double computing = (1 - comm.share) / gpu_speed;
  const double hidden = std::min(sending, comm.overlap * computing);
  const double total = computing + sending - hidden;
  comm.share = (sending - hidden) / total;
  comm.overlap = ratio(hidden, computing);
  comm.step = std::max(Duration{1}, from_seconds(comm.step.seconds() * total));
  run_at_speed(job, 1 / total);
}

PoolSpeeds::PoolSpeeds(const Layout& layout, std::span<const Named<GpuSpec>> gpus, bool has_network,
                       bool is_same_in_all_pools)
    : layout_(layout), gpus_(gpus), has_network_(has_network), is_same_in_all_pools_(is_same_in_all_pools) {
  for (const Pool& pool : layout.pools()) {
    speeds_.push_back(relative_speed(pool, gpus));
    speeds_differ_ = speeds_differ_ || speeds_.back() != speeds_.front();
  }
}

double PoolSpeeds::planned_speed(const Job& job) const {
  double slowest = speeds_[job.pool.index()];
  if (!speeds_differ_ || !job.route || job.carried_over()) return slowest;
  const NodeBits& nodes = job.route->nodes;
  for (std::size_t node = nodes.find_first(); node != NodeBits::npos;) {
    const PoolId pool = layout_.pool_of(NodeId(node));
    slowest = std::min(slowest, speeds_[pool.index()]);
    node = nodes.find_next(to_index(layout_[pool].first_node + layout_[pool].nodes - 1));
  }
  return slowest;
}

void PoolSpeeds::plan(Job& job) const {
  const Pool& pool = layout_[job.pool];
  if (const double speed = planned_speed(job); pool.reference_node || speed != 1)
    compute_at_speed(job, speed, pool, has_network_);
}

double PoolSpeeds::gain(const Job& planned, PoolId pool) const {
  if (planned.gpus == 0 || planned.job_class == JobClass::kReplica) return 1;  // A replica's service scales its work.
  if (planned.plan) {
    const StepPlan& own = *planned.plan;
    const StepPlan& there = own.on(NodeId(layout_[pool].first_node));
    if (!own.counts_steps && planned.job_class == JobClass::kInteractive) return 1;
    return is_same_in_all_pools_ && !own.counts_steps ? there.speed / own.speed
                                                      : own.reference.step_s() / there.reference.step_s();
  }
  if (is_same_in_all_pools_) return speeds_differ_ ? speeds_[pool.index()] / planned_speed(planned) : 1;
  return pool == planned.pool ? 1 : speed_ratio(layout_[pool].node, layout_[planned.pool].node, gpus_);
}

bool PoolSpeeds::changes(const Job& planned, PoolId pool) const {
  if (!planned.plan) return gain(planned, pool) != 1;
  return &planned.plan->on(NodeId(layout_[pool].first_node)) != planned.plan.get();
}

Job PoolSpeeds::in_pool(const Job& planned, PoolId pool) const {
  Job job = planned;
  job.age = {};
  if (!changes(planned, pool)) return job;
  if (planned.plan) {
    job.plan = {planned.plan, &planned.plan->on(NodeId(layout_[pool].first_node))};
    job.comm = job.plan->summary();
    run_at_speed(job, gain(planned, pool));
  } else {
    compute_at_speed(job, gain(planned, pool), layout_[pool], has_network_);
  }
  job.limit = std::max(planned.limit, job.limit);
  if (!job.holds) return job;
  JobHolds holds = *job.holds;
  for (Duration& work : holds.requeues) work = from_seconds(work.seconds() * planned.speed / job.speed);
  job.holds = std::make_shared<const JobHolds>(std::move(holds));
  return job;
}

}  // namespace tenantsim
