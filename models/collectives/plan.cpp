#include "models/collectives/plan.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

namespace tenantsim {
namespace {

/// What a group sends by one algorithm, over all the exchanges of one op.
struct Sent {
  const Algorithm* algorithm;
  Op op;
  double bytes;
};

struct Priced {
  double latency_s = 0;
  double sending_s = 0;
  std::vector<Sent> sent;
};

Priced price(const Machine& machine, const GroupShape& shape, std::span<const Exchange> exchanges) {
  if (shape.ranks < 2) return {};
  Priced priced;
  for (const Exchange& exchange : exchanges) {
    const Cost cost = Tuner(exchange.op, machine.config).choose(exchange.bytes, shape, machine.constants);
    priced.latency_s += exchange.count * cost.latency_s;
    priced.sending_s += exchange.count * cost.sending_s;
    auto same = std::ranges::find_if(
        priced.sent, [&](const Sent& sent) { return sent.algorithm == cost.algorithm && sent.op == exchange.op; });
    if (same == priced.sent.end()) same = priced.sent.insert(same, {cost.algorithm, exchange.op, 0});
    same->bytes += exchange.count * cost.across_bytes;
  }
  return priced;
}

/// For the flows of a group's send-receive, from `first` on.
void load_links(SendLinks links, const Group& group, std::size_t first, std::vector<Flow>& flows) {
  const std::vector<EndpointId>& first_nics = group.domains.front().nics;
  for (std::size_t i = first, end = flows.size(); i < end; ++i) {
    const bool closes = std::ranges::binary_search(first_nics, flows[i].destination);
    flows[i].bytes *= (closes ? links.closing : links.along) / (links.both_ways ? 2 : 1);
    if (links.both_ways) flows.push_back({flows[i].destination, flows[i].source, flows[i].bytes});
  }
}

template <class Visit>
CollectivePlan price_each(const Machine& machine, std::span<const Group> groups, std::span<const Exchange> exchanges,
                          Visit visit) {
  CollectivePlan plan;
  Priced priced;
  const GroupShape* priced_for = nullptr;
  double slowest_s = 0;
  std::pair<bool, double> longest_sending{false, -1};
  for (const Group& group : groups) {
    if (priced_for == nullptr || *priced_for != group.shape) priced = price(machine, group.shape, exchanges);
    priced_for = &group.shape;
    slowest_s = std::max(slowest_s, priced.latency_s + priced.sending_s);
    // The fabric's time is added to the latency, which must so be that of the group that keeps the fabric busy longest.
    if (const std::pair sending(group.shape.domains > 1, priced.sending_s); sending > longest_sending) {
      longest_sending = sending;
      plan.latency_s = priced.latency_s;
    }
    visit(group, priced, plan.transfer);
  }
  plan.transfer.least_s = slowest_s - plan.latency_s;
  return plan;
}

}  // namespace

CollectivePlan time_collectives(const Machine& machine, std::span<const Group> groups,
                                std::span<const Exchange> exchanges) {
  return price_each(machine, groups, exchanges, [](const Group&, const Priced&, Transfer&) {});
}

CollectivePlan plan_collectives(const Machine& machine, std::span<const Group> groups,
                                std::span<const Exchange> exchanges, SendLinks links) {
  CollectivePlan plan =
      price_each(machine, groups, exchanges, [&](const Group& group, const Priced& priced, Transfer& transfer) {
        for (const Sent& sent : priced.sent) {
          if (sent.bytes == 0) continue;
          const std::size_t first = transfer.flows.size();
          sent.algorithm->lay_out(sent.op, group, sent.bytes, transfer);
          if (sent.op == Op::kSendRecv) load_links(links, group, first, transfer.flows);
        }
      });
  finish_transfer(plan.transfer);
  return plan;
}

void finish_transfer(Transfer& transfer) {
  const auto ends = [](const Flow& flow) { return std::pair(flow.source, flow.destination); };
  std::vector<Flow> flows = std::exchange(transfer.flows, {});
  std::ranges::stable_sort(flows, {}, ends);
  for (const Flow& flow : flows) {
    if (!transfer.flows.empty() && ends(transfer.flows.back()) == ends(flow)) {
      transfer.flows.back().bytes += flow.bytes;
    } else if (flow.bytes > 0) {
      transfer.flows.push_back(flow);
    }
  }
  std::map<EndpointId, double> sent;
  transfer.for_each_sender([&](EndpointId nic, double bytes) {
    transfer.sender_bytes = std::max(transfer.sender_bytes, sent[nic] += bytes);
  });
}

}  // namespace tenantsim
