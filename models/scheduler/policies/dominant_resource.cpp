// Dominant-resource fairness (Ghodsi et al., NSDI 2011), among tenants. Each pool is a resource. CPUs and memory are
// held in proportion to GPUs, so within a pool they never dominate.

#include <algorithm>
#include <set>

#include "models/scheduler/policies/account_order.hpp"
#include "models/scheduler/quotas/quotas.hpp"
#include "sim/registry.hpp"

namespace tenantsim {
namespace {

class DominantResource : public AccountOrder {
 public:
  void watch(Quotas& quotas) override {
    accounts_ = &quotas.accounts();
    for (std::size_t i = 0; i < accounts_->size(); ++i) {
      const Account& account = (*accounts_)[AccountId(i)];
      for (AccountId id = account.parent; account.is_tenant && id.valid(); id = (*accounts_)[id].parent)
        departments_.insert(id);
    }
  }

  double current_rank(const JobStatus& job, double /*rank*/) override {
    return rank_of((*accounts_)[tenant_of(*accounts_, job.account)]);
  }

  double key(AccountId id) override {
    const Account& account = (*accounts_)[id];
    return account.is_tenant && !departments_.contains(id) ? rank_of(account) : kUnknown;
  }
  bool keys_only_rise() const override { return false; }
  double best_standing(AccountId /*parent*/, double key) override { return key; }

 private:
  double rank_of(const Account& tenant) const {
    double dominant = 0;
    const std::vector<Pool>& pools = view->cluster().layout().pools();
    for (std::size_t pool = 0; pool < pools.size(); ++pool) {
      dominant = std::max(dominant, static_cast<double>(tenant.used[pool]) / pools[pool].gpus());
    }
    return dominant / tenant.share;
  }

  const Accounts* accounts_ = nullptr;
  std::set<AccountId> departments_;  ///< The accounts above tenants. Their GPUs say nothing of those tenants' ranks.
};

const Registry<Policy>::Add kDrf(
    {"drf", "dominant-resource fairness: first the tenant whose largest fraction of any pool ÷ its share is lowest",
     make_order<DominantResource>});

}  // namespace
}  // namespace tenantsim
