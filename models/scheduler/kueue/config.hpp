#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/parameters.hpp"

namespace tenantsim {

inline constexpr double kMaxQuotaCpus = 1e9;
inline constexpr Bytes kMaxQuotaMemory{10'000'000'000'000'000};

/// A quota of CPUs or of memory.
template <class Amount>
struct KueueHostQuota {
  Amount nominal{};
  std::optional<Amount> borrowing_limit;
  std::optional<Amount> lending_limit;

  void declare(Parameters& p);
};

struct KueueHostQuotas {
  std::optional<KueueHostQuota<double>> cpus;
  std::optional<KueueHostQuota<Bytes>> memory;

  void declare(Parameters& p);
};

/// What a ClusterQueue or a Cohort has that no other key of a tenant says.
struct KueueQueueConfig : KueueHostQuotas {
  std::vector<Named<KueueHostQuotas>> pools;
  std::vector<std::string> flavors;
  std::string when_can_borrow = "stop";
  std::string when_can_preempt = "try-next";
  std::string prefer = "borrowing";
  bool preempt_newer = false;
  bool preempt_to_borrow = false;
  std::optional<int> max_priority_threshold;
  bool stopped = false;

  void declare(Parameters& p);
};

struct KueueConfig {
  bool topology_aware = false;
  bool fair_sharing = false;
  std::string fair_preemption = "both";
  std::vector<Named<int>> priority_classes;
  std::vector<Named<std::string>> local_queues;

  void declare(Parameters& p);
};

}  // namespace tenantsim
