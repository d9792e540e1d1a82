#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "models/scheduler/kueue/config.hpp"
#include "models/workload/job_route.hpp"
#include "tests/random/invariants/invariants.hpp"

namespace tenantsim::testing {
namespace {

void check_shape(const SimulatedRun& simulated, const PlacedAttempt& placed) {
  const JobSpec& spec = *placed.job->spec;
  const Pool& pool = simulated.setup->layout[placed.pool];
  std::vector<int> shape;
  int gpus = 0;
  for (const Holding& holding : placed.allocation.holdings) {
    shape.push_back(holding.gpus);
    gpus += holding.gpus;
    EXPECT_TRUE(pool.contains(holding.node)) << placed.job->name;
    EXPECT_TRUE(!spec.route || spec.route->nodes[holding.node.index()]) << placed.job->name;
    EXPECT_TRUE(spec.pins.empty() || std::ranges::count(spec.pins, holding.node, &NodeShare::node) == 1)
        << placed.job->name;
  }
  EXPECT_EQ(gpus, placed.job->gpus) << placed.job->name;
  EXPECT_TRUE(spec.shape.empty() || std::ranges::is_permutation(shape, spec.shape)) << placed.job->name;
}

/// All NVLink racks of the job but one hold whole segments, if it states a segment that a rack can hold.
void check_segments(const SimulatedRun& simulated, const PlacedAttempt& placed) {
  const JobSpec& spec = *placed.job->spec;
  const Pool& pool = simulated.setup->layout[placed.pool];
  const int segment = (spec.segments.stated_gpus + pool.node.gpus - 1) / pool.node.gpus;
  if (!pool.node.has_racks() || segment < 2 || segment > pool.node.domain_nodes()) return;
  std::map<int, int> nodes_by_rack;
  for (const Holding& holding : placed.allocation.holdings) ++nodes_by_rack[pool.domain_of(holding.node)];
  EXPECT_LE(std::ranges::count_if(nodes_by_rack, [&](const auto& rack) { return rack.second % segment != 0; }), 1)
      << placed.job->name;
}

bool uses_any(const PlacedAttempt& placed, std::span<const NodeId> nodes) {
  return std::ranges::any_of(placed.allocation.holdings,
                             [&](const Holding& holding) { return std::ranges::count(nodes, holding.node) > 0; });
}

Time next_pass(const SimulatedRun& simulated, Time time) {
  const Duration interval = simulated.setup->scenario.scheduler.interval;
  time += interval;
  for (const FaultRecord& fault : simulated.outcome.faults) {
    if (fault.kind == Fault::Kind::kControlPlane && fault.start <= time)
      time = std::max(time, fault.end.value_or(kNever) + interval);
  }
  return time;
}

/// A reservation's nodes run only its own jobs and emergency jobs, and its jobs start only on them while it lasts.
void check_reservations(const SimulatedRun& simulated, const PlacedAttempt& placed) {
  const JobSpec& spec = *placed.job->spec;
  // A spare takes a broken node's place in a reservation, and the record has only the last nodes.
  const bool may_swap = simulated.setup->layout[placed.pool].spares > 0 && !simulated.outcome.faults.empty();
  if (spec.job_class == JobClass::kEmergency || may_swap) return;
  const std::vector<Reservation>& bookings = simulated.outcome.bookings;
  for (const Reservation& booking : bookings) {
    if (!booking.granted()) continue;
    if (spec.reservation != &booking - bookings.data()) {
      // A job that already runs at time 0 finishes in a site's dated reservation, as under IGNORE_JOBS.
      if (booking.config.date && placed.record->start_before_zero() &&
          placed.attempt == &placed.record->attempts.front())
        continue;
      // Listed nodes may also belong to another reservation.
      const bool may_overlap = spec.reservation >= 0 && !booking.config.nodes.empty();
      // A job that overruns into the window is evicted by the next pass.
      const Time cleared = placed.attempt->start >= booking.start ? booking.start : next_pass(simulated, booking.start);
      EXPECT_FALSE(!may_overlap && placed.overlaps(cleared, booking.end) && uses_any(placed, booking.nodes))
          << placed.job->name << " in " << booking.name;
    } else if (placed.attempt->start < booking.end) {
      EXPECT_GE(placed.attempt->start, booking.opens()) << placed.job->name;
      for (const Holding& holding : placed.allocation.holdings)
        EXPECT_EQ(std::ranges::count(booking.nodes, holding.node), 1) << placed.job->name;
    }
  }
}

void check_flavor(const SimulatedRun& simulated, const PlacedAttempt& placed) {
  const Scenario& scenario = simulated.setup->scenario;
  const JobSpec& spec = *placed.job->spec;
  const KueueQueueConfig* queue = scenario.tenant(simulated.outcome.tenants[placed.job->tenant.index()]).kueue.get();
  if (queue == nullptr || spec.job_class == JobClass::kEmergency || spec.reservation >= 0 ||
      placed.record->start_before_zero())
    return;
  EXPECT_FALSE(queue->stopped) << placed.job->name;
  EXPECT_TRUE(queue->flavors.empty() ||
              std::ranges::count(queue->flavors, simulated.setup->layout[placed.pool].name) > 0)
      << placed.job->name;
}

void check_clear_of_faults(const SimulatedRun& simulated, const PlacedAttempt& placed) {
  for (const FaultRecord& fault : simulated.outcome.faults) {
    if (!placed.overlaps(fault.start, fault.end.value_or(kNever))) continue;
    EXPECT_FALSE(fault.kind == Fault::Kind::kControlPlane && placed.attempt->start > fault.start) << placed.job->name;
    if (fault.kind != Fault::Kind::kHardware && fault.kind != Fault::Kind::kSoftware) continue;
    for (const Holding& holding : placed.allocation.holdings)
      EXPECT_NE(fault.place, "node " + std::to_string(holding.node.value())) << placed.job->name;
  }
}

void check_clear_of_services(const SimulatedRun& simulated, const PlacedAttempt& placed) {
  for (const ServiceRecord& service : simulated.outcome.services) {
    if (!service.outages.empty()) continue;  // A replica may have moved to a spare.
    for (const Allocation& replica : service.replicas) {
      replica.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
        for (const Device& device : devices)
          EXPECT_FALSE(placed.allocation.touches(std::array{Unit{holding.node, device.gpu}})) << placed.job->name;
      });
    }
  }
}

/// Who uses each GPU, node and leaf at one moment.
class Occupancy {
 public:
  explicit Occupancy(const SimulatedRun& simulated)
      : simulated_(simulated),
        layout_(simulated.setup->layout),
        gpus_(to_index(layout_.gpus())),
        nodes_(to_index(layout_.nodes())),
        leaves_(nodes_.size()) {}

  void add(const PlacedAttempt& placed) {
    const PackedJob& job = *placed.job;
    placed.allocation.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
      Place& node = nodes_[holding.node.index()];
      EXPECT_TRUE(node.host.has_room_for(holding.host, layout_[placed.pool].node)) << job.name;
      EXPECT_EQ(holding.host.exclusive_jobs > 0, job.spec->host.exclusive) << job.name;
      node.host.add(holding.host, 1);
      enter(node, job, Isolation::kNode);
      if (const auto& topology = simulated_.setup->topology)
        enter(leaves_.at(to_index(topology->nodes()[holding.node.index()].group)), job, Isolation::kLeaf);
      for (const Device& device : devices)
        add(job, gpus_[to_index(layout_.first_gpu_of(holding.node) + device.gpu)], device);
    });
  }

 private:
  struct Place {
    const PackedJob* first = nullptr;
    HostUse host;
    double used = 0;
    unsigned slices = 0;
  };

  void add(const PackedJob& job, Place& gpu, const Device& device) const {
    enter(gpu, job, Isolation::kGpu);
    EXPECT_LE(gpu.used += job.held_gpus() / job.gpus, 1 + 1e-9) << job.name;
    if (!job.spec->part.is_mig()) return;
    EXPECT_EQ(gpu.slices & device.slices, 0) << job.name;
    gpu.slices |= device.slices;
  }

  void enter(Place& place, const PackedJob& job, Isolation level) const {
    if (place.first == nullptr) place.first = &job;
    if (place.first->tenant == job.tenant) return;
    for (const TenantId tenant : {place.first->tenant, job.tenant}) {
      EXPECT_TRUE(simulated_.setup->scenario.tenant(simulated_.outcome.tenants[tenant.index()]).isolated() < level)
          << job.name << " beside " << place.first->name;
    }
  }

  const SimulatedRun& simulated_;
  const Layout& layout_;
  std::vector<Place> gpus_;
  std::vector<Place> nodes_;
  std::vector<Place> leaves_;
};

}  // namespace

void check_placements(const SimulatedRun& simulated, std::span<const PlacedAttempt> attempts) {
  for (const PlacedAttempt& begun : attempts) {
    check_shape(simulated, begun);
    check_segments(simulated, begun);
    check_reservations(simulated, begun);
    check_flavor(simulated, begun);
    check_clear_of_faults(simulated, begun);
    check_clear_of_services(simulated, begun);
    Occupancy occupancy(simulated);
    for (const PlacedAttempt& placed : attempts) {
      if (placed.runs_at(begun.attempt->start)) occupancy.add(placed);
    }
  }
}

}  // namespace tenantsim::testing
