#include "engine/packet_budget.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "models/network/packet/skip/played.hpp"
#include "models/storage/io_plan.hpp"
#include "models/workload/steps/step_plan.hpp"
#include "sim/text.hpp"

namespace tenantsim {

void check_packet_budget(const Inputs& inputs, const JobList& jobs, std::span<const ListedFlow> flows) {
  const Scenario& scenario = inputs.scenario;
  const Topology& topology = *inputs.topology;
  const double mtu = scenario.fabric.model().mechanisms->framing.mtu.value();
  const Time cut = scenario.cut();
  double bytes = 0;
  Time first = kNever;
  for (const ListedFlow& flow : flows) {
    if (flow.start >= scenario.duration.value_or(kNever)) continue;
    const Rate rate = topology[topology[flow.source].link].rate;
    const double sending_s = std::min(flow.size.value() / rate.bytes_per_s, (cut - flow.start).seconds());
    bytes += std::max(mtu, rate.bytes_per_s * sending_s * packets::least_played(scenario.fabric, sending_s, sending_s));
    first = std::min(first, flow.start);
  }
  for (const auto& [name, service] : scenario.services) {
    if (!service.requests) continue;
    const double each =
        service.requests->kv_cache.value() + (scenario.converges() ? service.requests->size.value() : 0);
    bytes += each * service.requests->per_second.value_or(0) * scenario.duration.value_or(kSecond).seconds();
    first = each > 0 ? Time{} : first;
  }
  for (const Job& job : jobs) {
    const Pool& pool = inputs.layout[job.pool];
    if (job.io && job.submit < cut && (scenario.converges() || job.io->gathers)) {
      const double working_s = std::min(job.runtime, cut - job.submit).seconds();
      bytes += inputs.checkpoint_bytes(job) * std::floor(working_s / job.checkpoint_every.value_or(kNever).seconds()) +
               (scenario.converges() ? working_s * job.gpus * job.io->data_rate.value_or(Rate{}).bytes_per_s : 0);
      first = std::min(first, job.submit);
    }
    if (job.submit >= cut || !job.communicates() || !job.spans_nodes(pool) || job.gpus > pool.gpus()) continue;
    const double share = job.plan ? job.plan->sending_s / job.plan->reference.step_s() : job.comm.share;
    const double running_s = std::min(job.runtime, cut - job.submit).seconds();
    // However small its messages, each node sends a packet in each step.
    const double nodes =
        std::max(static_cast<double>(job.shape.size()), std::ceil(static_cast<double>(job.gpus) / pool.node.gpus));
    const int rounds = job.plan ? job.plan->rounds : 1;
    const double played = packets::least_played(scenario.fabric, running_s * share,
                                                std::min(running_s, job.comm.step.seconds()) * share / rounds);
    bytes += running_s *
             std::max(played * job.gpus * share * pool.reference_rate(scenario.workload.reference_rate).bytes_per_s,
                      share > 0 ? played * nodes * mtu * rounds / job.comm.step.seconds() : 0);
    first = std::min(first, job.submit);
  }
  double all_nics = 0;
  for (const Endpoint& endpoint : topology.endpoints()) all_nics += topology[endpoint.link].rate.bytes_per_s;
  const double packets = std::min(bytes, all_nics * std::max(0.0, (cut - first).seconds())) / mtu;
  if (packets <= static_cast<double>(scenario.fabric.packets.limit)) return;
  throw SettingError("fabric.fidelity",
                     fmt::format("the run would play about {:.2g} packets, and fabric.packets.limit is {}. Give it a "
                                 "shorter `duration`, or simulate it at flow fidelity and `zoom` into a moment of it.",
                                 packets, with_commas(scenario.fabric.packets.limit)));
}

}  // namespace tenantsim
