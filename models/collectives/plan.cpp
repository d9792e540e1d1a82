#include "models/collectives/plan.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace tenantsim {
namespace {

/// What a group sends by one algorithm, over all the exchanges of one op.
struct Sent {
  const Algorithm* algorithm;
  Op op;
  double bytes;
  double skew;
};

struct GroupTiming {
  double latency_s = 0;
  double sending_s = 0;
  int rounds = 1;
  std::vector<Sent> sent;
};

/// In a skewed all-to-all: what each rank but the first receives ÷ the mean.
double share_of_others(const GroupShape& shape, double skew) { return (shape.ranks - skew) / (shape.ranks - 1); }

double ranks_per_nic(const GroupShape& shape) {
  return std::max(1.0, static_cast<double>(shape.max_per_domain) * shape.own_rails / shape.rails);
}

/// The load of the first rank's links ÷ that without skew. Ranks that share its NIC even the load out.
double peak_of_skew(const GroupShape& shape, double skew) {
  if (skew == 1) return 1;
  const double sharing = shape.domains > 1 ? ranks_per_nic(shape) : 1;
  return (skew + (sharing - 1) * share_of_others(shape, skew)) / sharing;
}

/// Skews a group's all-to-all, whose members begin at index `first`. Half of the exchanges take tokens to the experts
/// and half bring them back, so the first rank's excess flows half each way.
void skew_mesh(double skew, const Group& group, std::size_t first, Transfer& transfer) {
  const GroupShape& shape = group.shape;
  const double others = share_of_others(shape, skew);
  const double excess = (skew - others) / 2 / (shape.pxn ? ranks_per_nic(shape) : 1);
  const std::span members = std::span(transfer.mesh.members).subspan(first);
  const std::span own_nics = std::span(group.domains.front().senders).first(to_index(shape.own_rails));
  Mesh::for_each_run(members, &Mesh::Member::part, [&](std::span<const Mesh::Member> part) {
    const Mesh::Member& hot = part.front();
    if (std::ranges::count(own_nics, hot.endpoint) == 0) return;
    for (const Mesh::Member& peer : part) {
      if (peer.node == hot.node) continue;
      transfer.flows.push_back({peer.endpoint, hot.endpoint, excess * peer.bytes_per_pair});
      transfer.flows.push_back({hot.endpoint, peer.endpoint, excess * peer.bytes_per_pair});
    }
  });
  for (Mesh::Member& member : members) member.bytes_per_pair *= others;
}

/// The fraction of a token's copies that is left if those for the same one of `places` travel as one.
double distinct_fraction(ExpertChoice routing, int places) {
  const double own = static_cast<double>(routing.experts) / places;
  double missed = 1;  // The probability that no chosen expert is at a given place.
  for (int drawn = 0; drawn < routing.chosen; ++drawn) missed *= std::max(0.0, 1 - own / (routing.experts - drawn));
  return places * (1 - missed) / routing.chosen;
}

Cost cost_of_exchange(const Machine& machine, const GroupShape& shape, const Exchange& exchange, double bytes) {
  const Tuner tuner(exchange.op, machine.config);
  if (exchange.routing.experts == 1) return tuner.choose(bytes, shape, machine.constants);
  // The kernels that merge copies write to all their peers at once, and not to one after another as NCCL does.
  CollectiveConstants constants = machine.constants;
  constants.link_hop = from_seconds(constants.link_hop.seconds() / (shape.ranks - 1));
  // One copy crosses the fabric to a domain, where it is passed on to each rank that needs it.
  GroupShape relayed = shape;
  relayed.pxn = true;
  relayed.rail_rate = std::numeric_limits<double>::infinity();
  const Cost inside = tuner.choose(bytes * distinct_fraction(exchange.routing, shape.ranks), relayed, constants);
  if (shape.domains == 1) return inside;
  Cost cost = tuner.choose(bytes * distinct_fraction(exchange.routing, shape.domains), shape, constants);
  cost.sending_s = std::max(cost.sending_s, inside.seconds() - cost.latency_s);
  return cost;
}

GroupTiming time_group(const Machine& machine, const GroupShape& shape, std::span<const Exchange> exchanges) {
  if (shape.ranks < 2) return {};
  GroupTiming timing;
  for (const Exchange& exchange : exchanges) {
    const double peak = peak_of_skew(shape, exchange.skew);
    const Cost cost = cost_of_exchange(machine, shape, exchange, exchange.bytes * peak);
    timing.latency_s += exchange.count * cost.latency_s;
    timing.sending_s += exchange.count * cost.sending_s;
    timing.rounds = std::max(timing.rounds, cost.rounds);
    auto same = std::ranges::find_if(
        timing.sent, [&](const Sent& sent) { return sent.algorithm == cost.algorithm && sent.op == exchange.op; });
    if (same == timing.sent.end()) same = timing.sent.insert(same, {cost.algorithm, exchange.op, 0, exchange.skew});
    same->bytes += exchange.count * cost.across_bytes / peak;
  }
  return timing;
}

/// Applies `links` to the flows of a group's send-receive, which begin at index `first`.
void load_links(SendLinks links, const Group& group, std::size_t first, std::vector<Flow>& flows) {
  const std::vector<EndpointId>& first_nics = group.domains.front().nics;
  for (std::size_t i = first, end = flows.size(); i < end; ++i) {
    const bool closes = std::ranges::binary_search(first_nics, flows[i].destination);
    flows[i].bytes *= (closes ? links.closing : links.along) / (links.both_ways ? 2 : 1);
    if (links.both_ways) flows.push_back({flows[i].destination, flows[i].source, flows[i].bytes});
  }
}

/// Sorts the flows, adds up those with the same ends, and drops the empty ones.
void merge_flows(std::vector<Flow>& flows) {
  const auto ends = [](const Flow& flow) { return flow.source.index() << 32U | flow.destination.index(); };
  if (!std::ranges::is_sorted(flows, {}, ends)) std::ranges::stable_sort(flows, {}, ends);
  std::size_t kept = 0;
  for (const Flow flow : flows) {
    if (kept > 0 && ends(flows[kept - 1]) == ends(flow)) {
      flows[kept - 1].bytes += flow.bytes;
    } else if (flow.bytes > 0) {
      flows[kept++] = flow;
    }
  }
  flows.resize(kept);
}

template <class Visit>
CollectivePlan time_each_group(const Machine& machine, std::span<const Group> groups,
                               std::span<const Exchange> exchanges, Visit visit) {
  CollectivePlan plan;
  GroupTiming timing;
  const GroupShape* timed_shape = nullptr;
  double slowest_s = 0;
  std::pair<bool, double> longest_sending{false, -1};
  for (const Group& group : groups) {
    if (timed_shape == nullptr || *timed_shape != group.shape) timing = time_group(machine, group.shape, exchanges);
    timed_shape = &group.shape;
    slowest_s = std::max(slowest_s, timing.latency_s + timing.sending_s);
    // The fabric's time is later added to this latency, so take the latency of the group that uses the fabric for
    // longest.
    if (const std::pair sending(group.shape.domains > 1, timing.sending_s); sending > longest_sending) {
      longest_sending = sending;
      plan.latency_s = timing.latency_s;
      plan.rounds = timing.rounds;
    }
    visit(group, timing, plan.transfer);
  }
  plan.transfer.least_s = slowest_s - plan.latency_s;
  return plan;
}

}  // namespace

CollectivePlan time_collectives(const Machine& machine, std::span<const Group> groups,
                                std::span<const Exchange> exchanges) {
  return time_each_group(machine, groups, exchanges, [](const Group&, const GroupTiming&, Transfer&) {});
}

CollectivePlan plan_collectives(const Machine& machine, std::span<const Group> groups,
                                std::span<const Exchange> exchanges, SendLinks links) {
  const auto add_flows = [&](const Group& group, const GroupTiming& timing, Transfer& transfer) {
    for (const Sent& sent : timing.sent) {
      if (sent.bytes == 0) continue;
      const std::size_t first = transfer.flows.size();
      const std::size_t first_member = transfer.mesh.members.size();
      sent.algorithm->add_flows(sent.op, group, sent.bytes, transfer);
      if (sent.op == Op::kSendRecv) load_links(links, group, first, transfer.flows);
      if (sent.skew > 1) skew_mesh(sent.skew, group, first_member, transfer);
    }
  };
  CollectivePlan plan = time_each_group(machine, groups, exchanges, add_flows);
  finish_transfer(plan.transfer);
  return plan;
}

void finish_transfer(Transfer& transfer) {
  merge_flows(transfer.flows);
  std::vector<Flow> sent;  // One for each NIC that sends.
  sent.reserve(transfer.flows.size() + transfer.mesh.members.size());
  transfer.for_each_sender([&](EndpointId nic, double bytes) { sent.push_back({nic, nic, bytes}); });
  merge_flows(sent);
  for (const Flow& nic : sent) transfer.sender_bytes = std::max(transfer.sender_bytes, nic.bytes);
}

}  // namespace tenantsim
