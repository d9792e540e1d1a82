#include "metrics/services.hpp"

#include <algorithm>
#include <numeric>

#include "engine/inputs.hpp"
#include "metrics/table/table_builder.hpp"

namespace tenantsim {
namespace {

/// Allocated GPU-hours after the warm-up, by pool.
class PoolHours {
 public:
  PoolHours(const Inputs& inputs, const Outcome& outcome)
      : inputs_(inputs), outcome_(outcome), hours_(inputs.layout.pools().size()) {}

  void add_job(const JobRecord& record) {
    for (const Attempt& attempt : record.attempts)
      of(attempt.allocation.first_node()) +=
          part_after(inputs_.scenario.warmup, attempt) * record.job->held_gpus() * hours(attempt.length());
  }
  /// One of Inputs::services, with the replicas that the autoscaler added.
  void add_replicas(std::size_t number) {
    const ServiceRecord& service = outcome_.services[number];
    of(service.replicas.front().holdings.front().node) +=
        inputs_.services[number].value.gpus * replica_hours(service, inputs_.scenario.warmup, outcome_.end).up;
    for (const JobId added : service.added) add_job(outcome_.record(added));
  }
  /// One of the scenario's services, with its prefill replicas.
  void add_service(std::size_t number) {
    add_replicas(number);
    if (const std::optional<std::size_t> prefill = inputs_.service_setups[number].prefill) add_replicas(*prefill);
  }
  double operator[](std::size_t pool) const { return hours_[pool]; }
  double total() const { return std::accumulate(hours_.begin(), hours_.end(), 0.0); }

 private:
  double& of(NodeId node) { return hours_[inputs_.layout.pool_of(node).index()]; }

  const Inputs& inputs_;
  const Outcome& outcome_;
  std::vector<double> hours_;
};

ServiceSummary summarise_service(const Inputs& inputs, const Outcome& outcome, std::size_t number) {
  const Time warmup = inputs.scenario.warmup;
  const ServiceSetup& setup = inputs.service_setups[number];
  ServiceSummary summary{.refused_replicas = outcome.services[number].refused_replicas};
  TokensSummary tokens;
  double total_s = 0;
  double prefill_replica_s = 0;
  for (const ServingInterval& interval : outcome.services[number].intervals) {
    if (interval.end <= warmup) continue;
    const double length_s = (interval.end - std::max(warmup, interval.start)).seconds();
    const double requests = interval.rate * length_s;
    total_s += length_s;
    summary.requests += requests;
    summary.met += requests * interval.attainment;
    summary.transfer_s += requests * interval.transfer_s;
    summary.mean_replicas += interval.replicas * length_s;
    if (requests > 0) summary.worst_attainment = std::min(summary.worst_attainment, interval.attainment);
    summary.most_replicas = std::max<std::int64_t>(summary.most_replicas, interval.replicas);
    prefill_replica_s += interval.prefill_replicas * length_s;
    tokens.served += requests * interval.served;
    tokens.ttft_s += requests * interval.served * interval.ttft_s;
    tokens.tpot_s += requests * interval.served * interval.tpot_s;
    tokens.mean_batch += interval.batch * interval.replicas * length_s;
    tokens.input_tokens += interval.input_tokens_per_s * length_s;
    tokens.output_tokens += interval.output_tokens_per_s * length_s;
  }
  tokens.mean_batch = ratio(tokens.mean_batch, summary.mean_replicas);
  summary.transfer_s = ratio(summary.transfer_s, summary.requests);
  summary.mean_replicas = ratio(summary.mean_replicas, total_s);
  if (!setup.plan) return summary;

  tokens.ttft_s = ratio(tokens.ttft_s, tokens.served);
  tokens.tpot_s = ratio(tokens.tpot_s, tokens.served);
  if (setup.prefill) {
    tokens.mean_prefill_replicas = ratio(prefill_replica_s, total_s);
    summary.refused_replicas += outcome.services[*setup.prefill].refused_replicas;
  }
  PoolHours held(inputs, outcome);
  held.add_service(number);
  tokens.gpu_hours = held.total();
  summary.tokens = tokens;
  return summary;
}

}  // namespace

std::vector<Named<ServiceSummary>> summarise_services(const Inputs& inputs, const Outcome& outcome) {
  std::vector<Named<ServiceSummary>> all;
  for (std::size_t i = 0; i < std::min(inputs.scenario.services.size(), outcome.services.size()); ++i) {
    const auto& [name, service] = inputs.scenario.services[i];
    if (service.requests) all.push_back({name, summarise_service(inputs, outcome, i)});
  }
  return all;
}

void price_tokens(const Inputs& inputs, const Outcome& outcome, double cluster_usd,
                  std::span<Named<ServiceSummary>> services) {
  if (!inputs.scenario.serves_models()) return;
  PoolHours all(inputs, outcome);
  for (const JobRecord& record : outcome.jobs) all.add_job(record);
  for (std::size_t i = 0; i < outcome.services.size(); ++i) all.add_replicas(i);
  const std::size_t pools = inputs.layout.pools().size();
  double nodes_usd = 0;
  for (std::size_t pool = 0; pool < pools; ++pool) nodes_usd += inputs.bill.lines[pool].usd();
  for (auto& [name, service] : services) {
    if (!service.tokens) continue;
    PoolHours own(inputs, outcome);
    own.add_service(
        to_index(std::ranges::find(inputs.services, name, &Named<ServiceConfig>::name) - inputs.services.begin()));
    double share = 0;
    for (std::size_t pool = 0; pool < pools; ++pool) {
      const double pool_share = nodes_usd > 0 ? inputs.bill.lines[pool].usd() / nodes_usd
                                              : ratio(inputs.layout.pools()[pool].gpus(), inputs.layout.gpus());
      share += pool_share * ratio(own[pool], all[pool]);
    }
    service.tokens->usd = share * cluster_usd;
  }
}

Table serving_table(const Inputs& inputs, const Outcome& outcome) {
  struct ServingRow : ServingInterval {
    std::string_view service;
    bool has_model = false;
  };
  std::vector<ServingRow> rows;
  for (std::size_t i = 0; i < inputs.scenario.services.size(); ++i) {
    for (const ServingInterval& interval : outcome.services[i].intervals)
      rows.push_back({interval, inputs.services[i].name, inputs.service_setups[i].plan != nullptr});
  }
  using Row = const ServingRow&;
  TableBuilder table("serving", rows);
  table.names("service", [](Row r) { return r.service; });
  table.time("start_s", [](Row r) { return r.start; });
  table.time("end_s", [](Row r) { return r.end; });
  table.number("requests_per_s", "1/s", [](Row r) { return r.rate; });
  table.integer("replicas", "count", [](Row r) { return r.replicas; });
  table.number("transfer_s", "s", [](Row r) { return r.transfer_s; });
  table.number("attainment", "ratio", [](Row r) { return r.attainment; });
  if (!inputs.scenario.serves_models()) return table.finish();
  table.integer("prefill_replicas", "count", [](Row r) { return r.prefill_replicas; });
  table.number("served", "ratio", [](Row r) { return only_if(r.has_model, r.served); });
  table.number("ttft_s", "s", [](Row r) { return only_if(r.rate * r.served > 0, r.ttft_s); });
  table.number("tpot_s", "s", [](Row r) { return only_if(r.rate * r.served > 0, r.tpot_s); });
  table.number("batch", "requests", [](Row r) { return only_if(r.has_model, r.batch); });
  table.number("tokens_per_s", "1/s", [](Row r) { return only_if(r.has_model, r.output_tokens_per_s); });
  return table.finish();
}

}  // namespace tenantsim
