#include "io/scenario/kueue_names.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <set>

#include <fmt/core.h>

#include "models/scheduler/kueue/config.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

class KueueNames {
 public:
  explicit KueueNames(const Scenario& scenario) {
    for (const auto& [name, priority] : scenario.scheduler.kueue->priority_classes) {
      priorities_.emplace(name, priority);
      class_names_.push_back(name);
    }
    std::vector<std::string> tenants;
    tenants.reserve(scenario.tenants.size());
    for (const auto& [name, tenant] : scenario.tenants) tenants.push_back(name);
    for (const auto& [name, queue] : scenario.scheduler.kueue->local_queues) {
      if (std::ranges::count(tenants, queue) == 0) {
        throw SettingError("scheduler.kueue.local_queues." + name,
                           fmt::format("tenants has no {}. {}", quote(queue), suggest(queue, tenants)));
      }
      cluster_queues_[name].insert(queue);
      cluster_queues_[name.substr(name.find('/') + 1)].insert(queue);
    }
    for (const std::string& name : tenants) cluster_queues_.erase(name);
  }

  bool changes(const JobRequest& job) const { return !job.traits.qos.empty() || cluster_queues_.contains(job.tenant); }

  /// Throws SettingError with a key of the job, like the next.
  void resolve_class(JobTraits& traits) const {
    if (traits.qos.empty() || traits.priority) return;
    const std::optional<double> number = to_number(traits.qos);
    if (const auto found = priorities_.find(traits.qos); found != priorities_.end()) {
      traits.priority = found->second;
    } else if (number && std::abs(*number) <= std::numeric_limits<int>::max() && *number == std::floor(*number)) {
      traits.priority = static_cast<int>(*number);
    } else {
      throw SettingError("qos", fmt::format("scheduler.kueue.priority_classes has no {}. {}", quote(traits.qos),
                                            class_names_.empty() ? "Add it." : suggest(traits.qos, class_names_)));
    }
  }

  void resolve(JobRequest& job) const {
    resolve_class(job.traits);
    const auto found = cluster_queues_.find(job.tenant);
    if (found == cluster_queues_.end()) return;
    if (found->second.size() > 1) {
      throw SettingError("tenant", fmt::format("several namespaces have a LocalQueue {}. Write NAMESPACE/{}.",
                                               quote(job.tenant), printable(job.tenant)));
    }
    job.tenant = *found->second.begin();
  }

 private:
  std::map<std::string, int> priorities_;
  std::vector<std::string> class_names_;
  std::map<std::string, std::set<std::string>> cluster_queues_;  ///< By LocalQueue, with and without its namespace.
};

}  // namespace

void resolve_kueue_names(Inputs& inputs) {
  Scenario& scenario = inputs.scenario;
  if (!scenario.scheduler.kueue) return;
  const KueueNames names(scenario);
  for (std::size_t i = 0; i < scenario.workload.jobs.size(); ++i)
    within(fmt::format("workload.jobs.{}", i), [&] { names.resolve(scenario.workload.jobs[i]); });
  const auto resolve_classes = [&](auto& tenants) {
    for (auto& tenant : tenants)
      within(fmt::format("tenants.{}.jobs", tenant.name), [&] { names.resolve_class(tenant.value.jobs); });
  };
  resolve_classes(scenario.tenants);
  resolve_classes(inputs.tenants);

  if (!inputs.trace ||
      std::ranges::none_of(inputs.trace->jobs.kinds(), [&](const JobRequest& job) { return names.changes(job); }))
    return;
  const auto resolved = std::make_shared<Trace>(*inputs.trace);
  resolved->jobs.edit_each([&](JobRequest& job) {
    try {
      names.resolve(job);
    } catch (const SettingError& error) {
      throw InputError(fmt::format("{}:{}: {}: {}", resolved->name, job.line, error.key(), error.what()));
    }
  });
  inputs.trace = resolved;
}

}  // namespace tenantsim
