// Slurm's multifactor priority: a weighted sum of factors from 0 to 1.

#include <algorithm>

#include "models/scheduler/policies/fair_share_order.hpp"

namespace tenantsim {
namespace {

class Multifactor : public FairShareOrder {
 public:
  explicit Multifactor(const SchedulerConfig& config) : FairShareOrder(config), weights_(config.multifactor) {}

  bool weighs_priority() const override { return true; }

  double best_rank(const Job& job, double standing) override {
    return -(weights_.age * std::min(1.0, (view->now() - job.submit).seconds() / weights_.max_age.seconds()) +
             weights_.fair_share * std::min(1.0, -standing) +
             weights_.size * job.gpus / view->cluster().layout()[job.pool].gpus() +
             weights_.priority * std::clamp(job.priority, 0, weights_.max_priority) / weights_.max_priority);
  }

 private:
  MultifactorConfig weights_;
};

const Registry<Policy>::Add kMultifactor(
    {"multifactor", "by Slurm's weighted sum of age, fair share, size and priority, with easy backfill",
     make_order<Multifactor>, Backfill::kEasy});

}  // namespace
}  // namespace tenantsim
