#include "studies/common/metric_kinds.hpp"

#include <algorithm>
#include <array>

#include "sim/spelling.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr auto kHigher = std::to_array<std::string_view>(
    {"attainment", "completed", "delivered_bytes", "goodput", "jain_fairness", "mfu", "throughput_gbps", "tokens",
     "tokens_per_mwh", "useful_compute", "useful_gpu_hours", "utilization", "whole", "worst_attainment", "served",
     "input_tokens", "output_tokens", "rank_correlation"});
constexpr auto kNeither = std::to_array<std::string_view>({"assumed_share",
                                                           "borrowed_gpu_hours",
                                                           "bytes",
                                                           "communication_share",
                                                           "data_bytes",
                                                           "duration_s",
                                                           "gpu_hours",
                                                           "gpus",
                                                           "idle",
                                                           "jobs",
                                                           "listed",
                                                           "mean_replicas",
                                                           "multi_node_share",
                                                           "offered_load",
                                                           "packet_hops",
                                                           "packets",
                                                           "requests",
                                                           "skipped_packets",
                                                           "spare_gpu_hours",
                                                           "submitted",
                                                           "mean_batch",
                                                           "mean_prefill_replicas"});

std::string_view last_part(std::string_view metric) { return metric.substr(metric.rfind('.') + 1); }

}  // namespace

std::optional<bool> higher_is_better(std::string_view metric) {
  const bool is_exposure = metric.ends_with("exposure.gpu_hours");
  if (!is_exposure && std::ranges::count(kNeither, last_part(metric)) > 0) return std::nullopt;
  return std::ranges::count(kHigher, last_part(metric)) > 0;
}

std::string suggest_metric(std::string_view name, const std::vector<std::string>& known) {
  std::vector<std::string> inside;
  std::ranges::copy_if(known, std::back_inserter(inside),
                       [&](const std::string& other) { return other.starts_with(std::string(name) + '.'); });
  if (!inside.empty()) return "Write one of its figures, such as " + quote(inside.front()) + '.';
  return did_you_mean(name, known).value_or("`tenantsim run --json` prints them all.");
}

NumberFormat number_format_of(std::string_view metric, std::string_view unit) {
  if (unit == "s") return NumberFormat::kTime;
  if (unit == "Gb/s") return NumberFormat::kRate;
  if (unit == "GB/s") return NumberFormat::kByteRate;
  if (unit == "USD/GPU-hour" || unit == "USD/Mtoken") return NumberFormat::kPrice;
  if (unit.starts_with("USD")) return NumberFormat::kMoney;
  if (unit != "ratio") return NumberFormat::kCount;
  const auto has = [&](std::string_view word) { return metric.find(word) != std::string_view::npos; };
  return has("slowdown") || has("fairness") || has("offered_load") || has("rank_correlation")
             ? NumberFormat::kFactor
             : NumberFormat::kFinePercent;
}

}  // namespace tenantsim
