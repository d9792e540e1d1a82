// Slurm's multifactor priority: a weighted sum of factors from 0 to 1.

#include <algorithm>

#include "models/scheduler/config.hpp"
#include "models/scheduler/policies/fair_tree.hpp"

namespace tenantsim {
namespace {

class Multifactor : public QueueOrder {
 public:
  explicit Multifactor(const SchedulerConfig& config) : weights_(config.multifactor) {}

  bool changes() const override { return true; }
  bool keeps_order_within_account() const override { return true; }
  bool weighs_priority() const override { return true; }
  void before_pass() override { factors_.clear(); }

  double current_rank(const JobStatus& status, double /*rank*/) override {
    if (factors_.empty()) factors_ = fair_tree_factors(view->accounts());
    const Job& job = *status.job;
    return -(weights_.age * std::min(1.0, (view->now() - job.submit).seconds() / weights_.max_age.seconds()) +
             weights_.fair_share * factors_[status.account.index()] +
             weights_.size * job.gpus / view->cluster().layout()[job.pool].gpus() +
             weights_.priority * std::clamp(job.priority, 0, weights_.max_priority) / weights_.max_priority);
  }

 private:
  MultifactorConfig weights_;
  std::vector<double> factors_;
};

const Registry<Policy>::Add kMultifactor(
    {"multifactor", "by Slurm's weighted sum of age, fair share, size and priority, with easy backfill",
     make_order<Multifactor>, Backfill::kEasy});

}  // namespace
}  // namespace tenantsim
