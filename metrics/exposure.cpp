#include "metrics/exposure.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "engine/inputs.hpp"
#include "engine/service_models.hpp"
#include "models/network/flow/link_map.hpp"
#include "models/workload/steps/program_factory.hpp"

namespace tenantsim {
namespace {

enum HardwareKind : std::uint8_t { kGpu, kNvlink, kNic, kLink };
using HardwareUnits = std::vector<std::pair<HardwareKind, std::size_t>>;

/// A period in which a job or a service occupied some hardware.
struct Occupancy {
  TenantId tenant;
  Time start;
  Time end;
  const PackedJob* job = nullptr;  ///< Null for a service.
  std::uint64_t key = 0;
  std::vector<PackedAllocation> held;
  Transfer caches;  ///< Of a service.
};

class ExposureCounter {
 public:
  ExposureCounter(const Inputs& inputs, const Outcome& outcome)
      : inputs_(inputs), exposure_{.tenants = std::vector<ExposedHours>(outcome.tenants.size())} {
    if (!inputs.scenario.fabric.has_network()) return;
    links_.emplace(*inputs.topology, inputs.scenario.fabric.model(), outcome.seed, outcome.traffic,
                   inputs.scenario.fabric.tcp);
    programs_.emplace(inputs.layout, inputs.scenario.collectives, *links_, inputs.scenario.workload.reference_rate);
  }

  Exposure over(const std::vector<Occupancy>& occupancies) {
    std::vector<std::tuple<Time, int, std::size_t>> changes;
    for (std::size_t i = 0; i < occupancies.size(); ++i) {
      const Time start = std::max(occupancies[i].start, inputs_.scenario.warmup);
      if (start < occupancies[i].end) changes.insert(changes.end(), {{start, 1, i}, {occupancies[i].end, -1, i}});
    }
    std::ranges::sort(changes);
    std::unordered_map<std::size_t, HardwareUnits> open;
    for (const auto& [time, sign, i] : changes) {
      if (sign > 0) open[i] = parts_of(occupancies[i]);
      for (const auto& [kind, number] : open[i]) change(kind, number, occupancies[i].tenant, sign, time);
      if (sign < 0) open.erase(i);
    }
    return std::move(exposure_);
  }

 private:
  struct Shared {
    std::map<TenantId, int> tenants;
    Time since;
  };

  void add_devices(const Allocation& allocation, HardwareUnits& parts) const {
    allocation.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
      const Pool& pool = inputs_.layout.pool_at(holding.node);
      const int domain = pool.node.nvlink_count();
      if (holding.gpus == pool.node.gpus && domain <= pool.node.gpus && !allocation.part)
        return;  // No other tenant can use this node.
      for (const Device& device : devices) {
        const int gpu = inputs_.layout.first_gpu_of(holding.node) + device.gpu;
        if (allocation.part) parts.emplace_back(kGpu, gpu);
        if (domain > 1) parts.emplace_back(kNvlink, gpu - (gpu - pool.first_gpu) % domain);
        parts.emplace_back(kNic, pool.nic_of(holding.node, device.gpu).index());
      }
    });
  }

  void add_links(const Transfer& transfer, HardwareUnits& parts) {
    for (const Use& use : links_->uses(transfer)) {
      if (links_->fabric_cables(use.resource.index() / 2) > 0) parts.emplace_back(kLink, use.resource.index() / 2);
    }
  }

  HardwareUnits parts_of(const Occupancy& occupancy) {
    HardwareUnits parts;
    for (const PackedAllocation& allocation : occupancy.held) add_devices(allocation.unpacked(), parts);
    if (links_ && occupancy.job == nullptr) {
      add_links(occupancy.caches, parts);
    } else if (links_ && occupancy.job->spec->communicates() && occupancy.held.front().nodes() > 1) {
      for (const Phase& phase : programs_
                                    ->of(occupancy.job->unpacked(), occupancy.job->spec->comm.step,
                                         occupancy.held.front().unpacked(), occupancy.key)
                                    .phases) {
        if (phase.transfer) add_links(*phase.transfer, parts);
      }
    }
    std::ranges::sort(parts);
    parts.erase(std::ranges::unique(parts).begin(), parts.end());
    return parts;
  }

  void change(HardwareKind kind, std::size_t number, TenantId tenant, int sign, Time time) {
    Shared& part = shared_[kind][number];
    if (const Duration length = time - std::exchange(part.since, time); part.tenants.size() > 1) {
      const double exposed = hours(length) * (kind == kLink ? static_cast<double>(links_->fabric_cables(number)) : 1);
      exposure_.all[kind] += exposed;
      for (const auto& [sharer, occupancies] : part.tenants) exposure_.tenants[sharer.index()][kind] += exposed;
    }
    part.tenants[tenant] += sign;
    if (part.tenants[tenant] == 0) part.tenants.erase(tenant);
  }

  const Inputs& inputs_;
  Exposure exposure_;
  std::optional<LinkMap> links_;
  std::optional<ProgramFactory> programs_;
  std::array<std::unordered_map<std::size_t, Shared>, kExposedParts.size()> shared_;
};

}  // namespace

Exposure exposure_of(const Inputs& inputs, const Outcome& outcome) {
  std::vector<Occupancy> occupancies;
  for (const auto* records : {&outcome.jobs, &outcome.replicas}) {
    for (const JobRecord& record : *records) {
      for (std::size_t i = 0; i < record.attempts.size(); ++i) {
        const Attempt& attempt = record.attempts[i];
        occupancies.push_back({record.job->tenant,
                               attempt.start,
                               attempt.end,
                               record.job,
                               attempt_key(*record.job, i),
                               {attempt.allocation}});
      }
    }
  }
  const auto replicas_of = [&](std::optional<std::size_t> service) {
    std::vector<const Allocation*> all;
    for (std::size_t i = 0; service && i < outcome.services[*service].replicas.size(); ++i)
      all.push_back(&outcome.services[*service].replicas[i]);
    return all;
  };
  for (std::size_t i = 0; i < outcome.services.size(); ++i) {
    Occupancy& occupancy =
        occupancies.emplace_back(Occupancy{outcome.services[i].replicas.front().tenant, {}, outcome.end});
    for (const Allocation& replica : outcome.services[i].replicas) occupancy.held.emplace_back(replica);
    if (inputs.service_setups[i].is_prefill) continue;
    occupancy.caches =
        cache_traffic_of(inputs, i, replicas_of(i), replicas_of(inputs.service_setups[i].prefill)).transfer;
  }
  return ExposureCounter(inputs, outcome).over(occupancies);
}

}  // namespace tenantsim
