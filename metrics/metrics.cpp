#include "metrics/metrics.hpp"

#include <utility>

#include "metrics/recorded_waits.hpp"
#include "metrics/results.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "models/storage/config.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

class MetricWriter {
 public:
  MetricWriter(std::vector<Metric>& metrics, std::vector<std::string> path)
      : metrics_(metrics), path_(std::move(path)) {}

  MetricWriter operator[](std::string_view name) const {
    MetricWriter inner = *this;
    inner.path_.emplace_back(name);
    return inner;
  }

  void add(double value, std::string_view unit, bool is_of_empty_set = false) const {
    metrics_.push_back({path_, value, unit, is_of_empty_set});
  }
  void add(std::int64_t count) const { add(static_cast<double>(count), kCountUnit); }

  void add(const Distribution& values, std::string_view unit) const {
    for (const auto& [name, value] : {std::pair{"mean", values.mean},
                                      {"p50", values.p50},
                                      {"p95", values.p95},
                                      {"p99", values.p99},
                                      {"max", values.max}}) {
      (*this)[name].add(value, unit, values.empty);
    }
  }

  void add(const FlowsSummary& flows) const {
    const MetricWriter& at = *this;
    at["listed"].add(flows.listed);
    at["completed"].add(flows.completed);
    at["unfinished"].add(flows.unfinished);
    at["time_s"].add(flows.time_s, "s");
  }

  void add(const JobsSummary& jobs) const {
    const MetricWriter& at = *this;
    at["jobs"]["submitted"].add(jobs.submitted);
    at["jobs"]["completed"].add(jobs.completed);
    at["jobs"]["rejected"].add(jobs.rejected);
    at["jobs"]["unfinished"].add(jobs.unfinished());
    at["timeouts"].add(jobs.timed_out);
    at["starved"].add(jobs.starved);
    at["expired"].add(jobs.expired);
    at["preemptions"].add(jobs.preemptions);
    at["restarts"].add(jobs.restarts);
    at["queued_s"].add(jobs.queued_s, "s");
    at["reclaim_s"].add(jobs.reclaim_s, "s");
    at["bounded_slowdown"].add(jobs.bounded_slowdown, "ratio");
    for (std::size_t cause = 0; cause < kWaitCauses.size(); ++cause)
      at["waited_s"][kWaitCauses[cause]].add(jobs.waited_s[cause], "s");
    at["wait_s"].add(jobs.wait_s, "s");
    at["jct_s"].add(jobs.jct_s, "s");
    at["slowdown"].add(jobs.slowdown, "ratio");
    at["gpu_slowdown"].add(jobs.gpu_slowdown, "ratio", jobs.slowdown.empty);
    at["makespan_s"].add(jobs.makespan_s, "s");
    at["utilization"].add(jobs.utilization, "ratio");
    at["goodput"].add(jobs.goodput, "ratio");
    at["gpu_hours"].add(jobs.gpu_hours, "GPU-hours");
    at["useful_gpu_hours"].add(jobs.useful_gpu_hours, "GPU-hours");
    at["lost_gpu_hours"].add(jobs.lost_gpu_hours, "GPU-hours");
    at["fabric_gpu_hours"].add(jobs.fabric_gpu_hours, "GPU-hours");
    at["contention_gpu_hours"].add(jobs.contention_gpu_hours, "GPU-hours");
    if (jobs.training_gpu_hours == 0) return;
    at["training"]["gpu_hours"].add(jobs.training_gpu_hours, "GPU-hours");
    at["training"]["mfu"].add(jobs.mfu, "ratio");
    at["training"]["tokens"].add(jobs.tokens, "tokens");
  }

  void add(const TenantPackets& packets, Duration length) const {
    const MetricWriter& at = *this;
    at["packets"].add(packets.sent);
    at["resent"].add(packets.resent);
    at["delivered_bytes"].add(packets.delivered_bytes);
    at["throughput_gbps"].add(ratio(8e-9 * static_cast<double>(packets.delivered_bytes), length.seconds()), "Gb/s");
    at["latency_s"].add(packets.latency_s, "s");
  }

  void add(const NetworkReport& network) const {
    const MetricWriter& at = *this;
    at["packet_hops"].add(network.packet_hops);
    at["skipped_packets"].add(network.skipped);
    at["skip_error"].add(network.skip_error, "ratio");
    at["drops"].add(network.total.drops);
    at["trims"].add(network.total.trims);
    at["pauses"].add(network.total.pauses);
    at["ecn_marks"].add(network.total.marks);
    at["reordered"].add(network.total.reordered);
    at["timeouts"].add(network.timeouts);
    at["peak_queue_bytes"].add(network.total.peak_queue);
    at["peak_buffer"].add(network.peak_buffer, "ratio");
    add(network.all, network.until - network.from);
    for (const TenantPackets& tenant : network.tenants) {
      if (!tenant.name.empty()) at["tenants"][tenant.name].add(tenant, network.until - network.from);
    }
  }

  void add(const GpuTime& time) const {
    for (std::size_t part = 0; part < time.hours.size(); ++part)
      (*this)[GpuTime::kParts[part]].add(time.hours[part], "GPU-hours");
  }

  void add(const ExposedHours& exposed) const {
    for (std::size_t part = 0; part < exposed.size(); ++part)
      (*this)[std::string(kExposedParts[part]) + "_hours"].add(exposed[part], "h");
  }

  void add(const IoSummary& io) const {
    const MetricWriter& at = *this;
    at["whole"].add(io.whole);
    at["cut"].add(io.cut);
    at["bytes"].add(io.bytes, "B");
    at["time_s"].add(io.time_s, "s");
    at["largest_gbs"].add(io.largest_rate / 1e9, "GB/s");
    at["needed_gbs"].add(io.needed_rate / 1e9, "GB/s");
  }

  void add(const StorageSummary& storage) const {
    const MetricWriter& at = *this;
    at["writes"].add(storage.writes);
    at["writes"]["no_space"].add(storage.writes.no_space);
    at["writes"]["blocked_s"].add(storage.writes.blocked_s, "s");
    at["writes"]["delay_s"].add(storage.writes.delay_s, "s");
    at["reads"].add(storage.reads);
    at["data_bytes"].add(storage.data_bytes, "B");
    for (const Tier tier : {Tier::kShared, Tier::kObject})
      at["peak_bytes"][name_of(tier)].add(storage.peak_bytes[to_index(tier)], "B");
  }

  void add(const FaultsSummary& faults) const {
    const MetricWriter& at = *this;
    for (std::size_t kind = 0; kind < faults.by_kind.size(); ++kind)
      at["kinds"][Fault::kKinds[kind]].add(faults.by_kind[kind]);
    at["interruptions"].add(faults.interruptions);
    at["migrations"].add(faults.migrations);
    at["health_checks"].add(faults.health_checks);
    at["found_after_s"].add(faults.found_after_s, "s");
    at["recovery_s"].add(faults.recovery_s, "s");
  }

  void add(const WaitComparison& waits) const {
    const MetricWriter& at = *this;
    at["jobs"].add(waits.jobs);
    at["wait_s"].add(waits.wait_s, "s");
    at["simulated_wait_s"].add(waits.simulated_wait_s, "s");
    at["error_s"].add(waits.error_s, "s");
    if (waits.rank_correlation) at["rank_correlation"].add(*waits.rank_correlation, "ratio");
  }

  void add(const RacksSummary& racks) const {
    const MetricWriter& at = *this;
    at["stranded_gpu_hours"].add(racks.stranded_gpu_hours, "GPU-hours");
    at["stranded_by_faults_gpu_hours"].add(racks.stranded_by_faults_gpu_hours, "GPU-hours");
    at["stranded_share"].add(racks.stranded_share, "ratio");
    at["spare_gpu_hours"].add(racks.spare_gpu_hours, "GPU-hours");
    at["split_jobs"].add(racks.split_jobs);
  }

  void add(const UnitCost& cost) const {
    const MetricWriter& at = *this;
    at["usd_per_useful_gpu_hour"].add(cost.usd_per_useful_gpu_hour(), "USD/GPU-hour", cost.useful_gpu_hours == 0);
    at["usd_per_year"].add(cost.yearly(cost.spending.total_usd()), "USD/year", cost.spending.hours == 0);
    at["running_usd_per_year"].add(cost.yearly(cost.spending.running_usd()), "USD/year", cost.spending.hours == 0);
    at["energy_kwh"].add(cost.spending.energy_kwh, "kWh");
    if (cost.training_part == 0) return;
    at["usd_per_billion_tokens"].add(cost.usd_per_billion_tokens(), "USD/Gtoken", cost.tokens == 0);
    at["tokens_per_mwh"].add(cost.tokens_per_mwh(), "tokens/MWh");
  }

  void add(const CostSummary& cost) const {
    const MetricWriter& at = *this;
    at["capital_usd"].add(cost.capital_usd, "USD");
    at["network_usd"].add(cost.network_usd, "USD");
    at["assumed_share"].add(cost.assumed_share, "ratio");
    at["it_load_kw"].add(cost.it_load_kw, "kW");
    at["facility_kw"].add(cost.facility_kw, "kW");
    at["racks"].add(cost.racks);
    for (const LimitUse& limit : cost.limits) at["limits"][limit.name].add(limit.used, "ratio");
    add(cost.at_demand);
    if (!cost.backlog) return;
    at["backlog"].add(*cost.backlog);
    at["backlog"]["goodput"].add(cost.backlog->goodput, "ratio");
    at["backlog"]["useful_gpu_hours"].add(cost.backlog->useful_gpu_hours, "GPU-hours");
    at["backlog"]["duration_s"].add(cost.backlog->spending.hours * kHour.seconds(), "s");
  }

  void add(const ServiceSummary& service) const {
    const MetricWriter& at = *this;
    at["requests"].add(service.requests, "requests");
    at["attainment"].add(ratio(service.met, service.requests), "ratio");
    at["worst_attainment"].add(service.worst_attainment, "ratio");
    at["mean_replicas"].add(service.mean_replicas, "replicas");
    at["most_replicas"].add(service.most_replicas);
    at["transfer_s"].add(service.transfer_s, "s");
    if (!service.tokens) return;
    const TokensSummary& tokens = *service.tokens;
    at["served"].add(ratio(tokens.served, service.requests), "ratio");
    at["ttft_s"].add(tokens.ttft_s, "s", tokens.served == 0);
    at["tpot_s"].add(tokens.tpot_s, "s", tokens.served == 0);
    at["mean_batch"].add(tokens.mean_batch, "requests");
    at["input_tokens"].add(tokens.input_tokens, "tokens");
    at["output_tokens"].add(tokens.output_tokens, "tokens");
    at["gpu_hours"].add(tokens.gpu_hours, "GPU-hours");
    if (tokens.mean_prefill_replicas) at["mean_prefill_replicas"].add(*tokens.mean_prefill_replicas, "replicas");
    if (tokens.usd)
      at["usd_per_million_tokens"].add(ratio(1e6 * *tokens.usd, tokens.output_tokens), "USD/Mtoken",
                                       tokens.served == 0);
  }

 private:
  std::vector<Metric>& metrics_;
  std::vector<std::string> path_;
};

void add_operations(const MetricWriter& root, const Summary& summary) {
  const Operations& operations = summary.operations;
  root["gpu_time"].add(operations.gpu_time.all);
  if (operations.storage) root["storage"].add(*operations.storage);
  if (operations.faults) root["faults"].add(*operations.faults);
  if (operations.exposure) root["exposure"].add(operations.exposure->all);
  double requests = 0;
  double met = 0;
  for (const auto& [name, service] : operations.services) {
    root["services"][name].add(service);
    requests += service.requests;
    met += service.met;
  }
  if (!operations.services.empty()) root["attainment"].add(ratio(met, requests), "ratio");
  for (std::size_t i = 0; i < summary.tenants.size(); ++i) {
    const MetricWriter at = root["tenants"][summary.tenants[i].name];
    at["gpu_time"].add(operations.gpu_time.tenants[i]);
    if (operations.storage) at["peak_volume_bytes"].add(operations.storage->volume_peaks[i], "B");
    if (operations.exposure) at["exposure"].add(operations.exposure->tenants[i]);
  }
}

void add_recorded(const MetricWriter& at, const RecordedWaits& recorded) {
  at.add(recorded);
  at["rejected"].add(recorded.rejected);
  for (std::size_t i = 0; i < kMissCauses.size(); ++i)
    at["error_by_cause_s"][kMissCauses[i].name].add(recorded.error_by_cause_s[i], "s");
  for (std::size_t i = 0; i < recorded.groups.size(); ++i) {
    for (const auto& [name, waits] : recorded.groups[i]) at[RecordedWaits::kGroupings[i]][name].add(waits);
  }
}

std::string with_metrics(nlohmann::json json, const std::vector<Metric>& metrics) {
  for (const Metric& metric : metrics) {
    nlohmann::json* at = &json;
    for (const std::string& name : metric.path) at = &(*at)[name];
    *at = metric.unit == kCountUnit ? nlohmann::json(static_cast<std::int64_t>(metric.value))
                                    : nlohmann::json(metric.value);
  }
  return text_of_json(json);
}

}  // namespace

std::string Metric::name() const { return join(path, "."); }

std::vector<Metric> metrics_of(const Summary& summary) {
  std::vector<Metric> metrics;
  const MetricWriter root(metrics, {});
  root["gpus"].add(summary.gpus);
  root["duration_s"].add(summary.duration_s, "s");
  root["offered_load"].add(summary.offered_load, "ratio");
  root["deferred_share"].add(summary.deferred_share, "ratio");
  root["multi_node_share"].add(summary.multi_node_share, "ratio");
  root["communication_share"].add(summary.communication_share, "ratio");
  root.add(summary.all);
  if (summary.cost) root["cost"].add(*summary.cost);
  if (summary.flows) root["flows"].add(*summary.flows);
  for (const auto& [name, flows] : summary.tenant_flows) root["flows"]["tenants"][name].add(flows);
  if (summary.network) root["network"].add(*summary.network);
  for (const auto& [name, load] : summary.pool_loads) root["pools"][name]["offered_load"].add(load, "ratio");
  for (const auto& [name, tenant] : summary.tenants) root["tenants"][name].add(tenant);
  for (const LedgerRow& row : summary.ledger) {
    const MetricWriter at = root["tenants"][row.account];
    at["borrowed_gpu_hours"].add(row.borrowed_gpu_hours, "GPU-hours");
    at["on_demand_gpu_hours"].add(row.on_demand_gpu_hours, "GPU-hours");
    at["reserved_idle_gpu_hours"].add(row.reserved_idle_gpu_hours, "GPU-hours");
    at["below_floor_s"].add(row.below_floor_s, "s");
    at["bill_usd"].add(row.bill_usd, "USD");
  }
  add_operations(root, summary);
  if (summary.recorded) add_recorded(root["recorded"], *summary.recorded);
  if (summary.racks) root["racks"].add(*summary.racks);
  root["jain_fairness"].add(summary.fairness.jain, "ratio");
  root["finish_time_fairness"].add(summary.fairness.finish_time, "ratio");
  root["fragmentation"].add(summary.fairness.fragmentation, "ratio");
  root["idle_while_waiting_gpu_hours"].add(summary.fairness.idle_while_waiting_gpu_hours, "GPU-hours");
  for (const auto& [name, size] : summary.sizes) root["sizes"][name].add(size);
  return metrics;
}

std::string summary_json(const Summary& summary) {
  nlohmann::json json{{"format_version", kFormatVersion},
                      {"seed", summary.seed},
                      {"queue_grows", summary.queue_grows},
                      {"tenants", nlohmann::json::object()}};
  return with_metrics(std::move(json), metrics_of(summary));
}

std::string network_json(const NetworkReport& network) {
  std::vector<Metric> metrics;
  MetricWriter(metrics, {}).add(network);
  return with_metrics({}, metrics);
}

}  // namespace tenantsim
