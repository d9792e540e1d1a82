#include "studies/report/chart_tables.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "metrics/table/table_builder.hpp"
#include "render/topology_svg.hpp"
#include "sim/sorting.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kBins = 200;
constexpr std::size_t kMaxJobPairs = 10;
constexpr std::size_t kMaxReservations = 40;

/// A quantity over the length of a run, in equal steps of time.
class TimeBins {
 public:
  explicit TimeBins(double duration_s) : step_s_(duration_s / kBins) {}

  void add_to_mean(double from_s, double until_s, double value) {
    for (std::size_t bin = at(from_s), last = at(until_s); bin <= last; ++bin) {
      const double inside_s = std::min(until_s, start_s(bin + 1)) - std::max(from_s, start_s(bin));
      values_[bin] += value * std::max(0.0, inside_s) / step_s_;
    }
  }
  void add_to_peak(double from_s, double until_s, double value) {
    for (std::size_t bin = at(from_s), last = at(until_s); bin <= last; ++bin)
      values_[bin] = std::max(values_[bin], value);
  }
  double operator[](std::size_t bin) const { return values_[bin]; }
  double total() const { return std::accumulate(values_.begin(), values_.end(), 0.0); }
  double start_s(std::size_t bin) const { return static_cast<double>(bin) * step_s_; }

 private:
  std::size_t at(double time_s) const {
    return time_s > 0 ? static_cast<std::size_t>(std::min(time_s / step_s_, kBins - 1.0)) : 0;
  }

  double step_s_;
  std::array<double, kBins> values_{};
};

std::vector<std::size_t> indices_below(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

double held_gpus(const Column& gpus, const Column* fractions, std::size_t job) {
  return fractions != nullptr && fractions->number(job) < 1 ? fractions->number(job) : gpus.number(job);
}

Table tenant_use(const Table& jobs, const Table& attempts, const Table* ledger, double duration_s) {
  const Column &ids = jobs["id"], &tenants = jobs["tenant"], &gpus = jobs["gpus"];
  const Column &names = attempts["job"], &numbers = attempts["attempt"];
  const Column &starts = attempts["start_s"], &ends = attempts["end_s"];
  const Column* fractions = jobs.find("fraction");
  std::map<std::string_view, TimeBins> by_tenant;
  std::vector<TimeBins*> by_label(tenants.labels.size() + 1);
  for (std::size_t row = 0, job = 0; row < attempts.rows(); ++row) {  // Both tables are in the order of the jobs.
    if (row > 0 && numbers.number(row) == 0) ++job;
    while (job < jobs.rows() && ids.text(job) != names.text(row)) ++job;
    if (job >= jobs.rows()) break;
    TimeBins*& bins = by_label[tenants.label_of(job)];
    if (bins == nullptr) bins = &by_tenant.try_emplace(tenants.text(job), duration_s).first->second;
    bins->add_to_mean(starts.number(row), ends.number(row), held_gpus(gpus, fractions, job));
  }
  std::vector<std::string_view> largest;
  largest.reserve(by_tenant.size());
  for (const auto& [name, bins] : by_tenant) largest.push_back(name);
  stable_sort_indirect(largest, std::greater(), [&](std::string_view name) { return by_tenant.at(name).total(); });
  largest.resize(std::min(largest.size(), kMaxTenantsCharted));

  std::map<std::string_view, std::size_t> accounts;
  for (std::size_t row = 0; ledger != nullptr && row < ledger->rows(); ++row)
    accounts[(*ledger)["account"].text(row)] = row;
  const auto tenant = [&](std::size_t i) { return largest[i / kBins]; };
  const std::vector<std::size_t> rows = indices_below(largest.size() * kBins);
  TableBuilder table("tenant_use", rows);
  table.text("tenant", tenant);
  table.number("time_s", "s", [&](std::size_t i) { return by_tenant.at(tenant(i)).start_s(i % kBins); });
  table.number("gpus", "GPUs", [&](std::size_t i) { return by_tenant.at(tenant(i))[i % kBins]; });
  for (const std::string_view limit : {"floor", "ceiling"}) {
    const Column* limits = ledger != nullptr ? ledger->find(limit) : nullptr;
    table.number(limit, "GPUs", [&](std::size_t i) {
      return limits != nullptr && accounts.contains(tenant(i)) ? std::optional(limits->number(accounts[tenant(i)]))
                                                               : std::nullopt;
    });
  }
  return table.finish();
}

void add_interference(const Table& jobs, const Table& interference, std::vector<Table>& tables) {
  const Column &ids = jobs["id"], &tenants = jobs["tenant"], &gpus = jobs["gpus"];
  const Column &slowed = interference["job"], &causes = interference["by"], &delays = interference["delay_s"];
  std::unordered_map<std::string_view, std::size_t> row_of(jobs.rows());
  for (std::size_t job = 0; job < jobs.rows(); ++job) row_of.emplace(ids.text(job), job);
  // What slowed a job may also be a service, or bulk traffic, which have no tenant here.
  const auto owner = [&](std::string_view name) { return row_of.contains(name) ? tenants.text(row_of[name]) : name; };
  const Column* how = interference.find("how");  // Absent from results of release 0.1.
  const auto how_of = [&](std::size_t row) { return how == nullptr ? std::string_view("sharing") : how->text(row); };
  std::vector<double> gpu_hours(interference.rows());
  std::map<std::pair<std::string_view, std::string_view>, double> blocked;
  std::map<std::pair<std::string_view, std::string_view>, double> totals;
  for (std::size_t row = 0; row < gpu_hours.size(); ++row) {
    gpu_hours[row] = gpus.number(row_of[slowed.text(row)]) * delays.number(row) / kHour.seconds();
    const std::pair pair(owner(slowed.text(row)), owner(causes.text(row)));
    totals[pair] += gpu_hours[row];
    if (how_of(row) == "blocking") blocked[pair] += gpu_hours[row];
  }
  using Pair = std::pair<std::pair<std::string_view, std::string_view>, double>;
  std::vector<Pair> pairs(totals.begin(), totals.end());
  stable_sort_indirect(pairs, std::greater(), &Pair::second);
  pairs.resize(std::min(pairs.size(), kMaxTenantsCharted * kMaxTenantsCharted));
  TableBuilder by_tenant("slowed_by", pairs);
  by_tenant.text("tenant", [](const Pair& pair) { return pair.first.first; });
  by_tenant.text("by", [](const Pair& pair) { return pair.first.second; });
  by_tenant.number("gpu_hours", "GPU-hours", [](const Pair& pair) { return pair.second; });
  by_tenant.number("blocked_gpu_hours", "GPU-hours", [&](const Pair& pair) { return blocked[pair.first]; });
  tables.push_back(by_tenant.finish());

  std::vector<std::size_t> worst = indices_below(gpu_hours.size());
  stable_sort_indirect(worst, std::greater(), [&](std::size_t row) { return gpu_hours[row]; });
  worst.resize(std::min(worst.size(), kMaxJobPairs));
  TableBuilder by_job("slowed_most", worst);
  for (const std::string_view column : {"job", "by", "link"})
    by_job.text(column, [&](std::size_t row) { return interference[column].text(row); });
  by_job.text("how", how_of);
  by_job.number("delay_s", "s", [&](std::size_t row) { return delays.number(row); });
  by_job.number("gpu_hours", "GPU-hours", [&](std::size_t row) { return gpu_hours[row]; });
  tables.push_back(by_job.finish());
}

Table storage_bursts(const Table& io, double duration_s) {
  const Column &starts = io["start_s"], &ends = io["end_s"], &bytes = io["bytes"], &ways = io["way"],
               &states = io["state"];
  const std::vector<std::size_t> rows = indices_below(kBins);
  TableBuilder table("storage_bursts", rows);
  TimeBins longest(duration_s);
  table.number("time_s", "s", [&](std::size_t bin) { return longest.start_s(bin); });
  for (const std::string_view way : {"write", "read"}) {
    std::vector<std::pair<double, double>> changes;
    for (std::size_t row = 0; row < io.rows(); ++row) {
      const double start_s = starts.number(row), end_s = ends.number(row);
      if (ways.text(row) != way || !(end_s > start_s)) continue;
      changes.insert(changes.end(), {{start_s, bytes.number(row)}, {end_s, -bytes.number(row)}});
      if (way == "write" && states.text(row) == "whole") longest.add_to_peak(start_s, start_s, end_s - start_s);
    }
    std::ranges::sort(changes);
    TimeBins peaks(duration_s);
    double under_way = 0;
    for (std::size_t i = 0; i + 1 < changes.size(); ++i)
      peaks.add_to_peak(changes[i].first, changes[i + 1].first, under_way += changes[i].second);
    table.number(std::string(way) + "_bytes", "B", [&](std::size_t bin) { return peaks[bin]; });
  }
  table.number("longest_write_s", "s", [&](std::size_t bin) { return longest[bin]; });
  return table.finish();
}

Table calendar_table(const Table& reservations) {
  const std::vector<std::size_t> rows = indices_below(std::min(reservations.rows(), kMaxReservations));
  TableBuilder table("calendar", rows);
  for (const std::string_view column : {"name", "tenant", "refusal"})
    table.text(column, [&](std::size_t row) { return reservations[column].text(row); });
  for (const std::string_view column : {"gpus", "start_s", "end_s"})
    table.number(column, column == "gpus" ? "GPUs" : "s",
                 [&](std::size_t row) { return reservations[column].number(row); });
  return table.finish();
}

/// A column of the table `availability`, summed over the pools.
TimeBins bins_of_availability(const Table& availability, std::string_view column, double duration_s) {
  const Column &times = availability["time_s"], &pools = availability["pool"], &counts = availability[column];
  TimeBins bins(duration_s);
  if (counts.kind == Column::Kind::kInteger && counts.integers.is_constant() && counts.number(0) == 0) return bins;
  std::vector<double> until_s(pools.labels.size() + 1, duration_s);
  for (std::size_t row = availability.rows(); row-- > 0;) {
    const double from_s = times.number(row);
    const double next_s = std::exchange(until_s[pools.label_of(row)], from_s);
    if (const double count = counts.number(row); count != 0) bins.add_to_mean(from_s, next_s, count);
  }
  return bins;
}

void add_stranded(const Table& availability, double duration_s, std::vector<Table>& charted) {
  if (availability.find("stranded_gpus") == nullptr) return;
  const TimeBins all = bins_of_availability(availability, "stranded_gpus", duration_s);
  if (all.total() == 0) return;
  const TimeBins by_faults = bins_of_availability(availability, "stranded_by_faults_gpus", duration_s);
  const std::vector<std::size_t> rows = indices_below(kBins);
  TableBuilder table("stranded", rows);
  table.number("time_s", "s", [&](std::size_t bin) { return all.start_s(bin); });
  table.number("gpus", "GPUs", [&](std::size_t bin) { return all[bin]; });
  table.number("by_faults", "GPUs", [&](std::size_t bin) { return by_faults[bin]; });
  charted.push_back(table.finish());
}

Table queues_table(const Table& availability, double duration_s) {
  const TimeBins waiting = bins_of_availability(availability, "waiting_jobs", duration_s);
  const std::vector<std::size_t> rows = indices_below(kBins);
  TableBuilder table("queues", rows);
  table.number("time_s", "s", [&](std::size_t bin) { return waiting.start_s(bin); });
  table.number("waiting_jobs", "count", [&](std::size_t bin) { return waiting[bin]; });
  return table.finish();
}

Table serving_use(const Table& serving, double duration_s) {
  enum Figure : std::uint8_t { kRate, kMet, kReplicas, kPrefill, kServed, kTtft, kTpot, kFigures };
  const Column &names = serving["service"], &starts = serving["start_s"], &ends = serving["end_s"];
  // Results without a model lack the last four.
  const std::array<const Column*, kFigures> columns{
      &serving["requests_per_s"], &serving["attainment"], &serving["replicas"],  serving.find("prefill_replicas"),
      serving.find("served"),     serving.find("ttft_s"), serving.find("tpot_s")};
  std::vector<std::pair<std::string_view, std::vector<TimeBins>>> services;
  for (std::size_t row = 0; row < serving.rows(); ++row) {
    if (services.empty() || services.back().first != names.text(row)) {
      if (services.size() == kMaxTenantsCharted) break;
      services.emplace_back(names.text(row), std::vector(kFigures, TimeBins(duration_s)));
    }
    std::array<double, kFigures> values{};
    for (std::size_t i = 0; i < kFigures; ++i)
      values[i] = columns[i] == nullptr || std::isnan(columns[i]->number(row)) ? 0 : columns[i]->number(row);
    for (const Figure share : {kMet, kServed}) values[share] *= values[kRate];
    for (const Figure latency : {kTtft, kTpot}) values[latency] *= values[kServed];
    for (std::size_t i = 0; i < kFigures; ++i)
      services.back().second[i].add_to_mean(starts.number(row), ends.number(row), values[i]);
  }
  const auto at = [&](std::size_t i, Figure figure) { return services[i / kBins].second[figure][i % kBins]; };
  const auto latency = [&](std::size_t i, Figure figure) {
    return at(i, kServed) > 0 ? std::optional(at(i, figure) / at(i, kServed)) : std::nullopt;
  };
  const std::vector<std::size_t> rows = indices_below(services.size() * kBins);
  TableBuilder table("serving_use", rows);
  table.text("service", [&](std::size_t i) { return services[i / kBins].first; });
  table.number("time_s", "s", [&](std::size_t i) { return services.front().second.front().start_s(i % kBins); });
  table.number("requests_per_s", "1/s", [&](std::size_t i) { return at(i, kRate); });
  table.number("met_per_s", "1/s", [&](std::size_t i) { return at(i, kMet); });
  table.number("replicas", "replicas", [&](std::size_t i) { return at(i, kReplicas); });
  table.number("prefill_replicas", "replicas", [&](std::size_t i) { return at(i, kPrefill); });
  table.number("ttft_s", "s", [&](std::size_t i) { return latency(i, kTtft); });
  table.number("tpot_s", "s", [&](std::size_t i) { return latency(i, kTpot); });
  return table.finish();
}

}  // namespace

std::vector<Table> chart_tables(std::span<const Table> tables, double duration_s) {
  const auto filled = [&](std::string_view name) {
    const Table* table = find_table(tables, name);
    return table != nullptr && table->rows() > 0 ? table : nullptr;
  };
  std::vector<Table> charted;
  if (const Table* loads = filled("link_loads")) charted.push_back(merge_links_for_drawing(*loads));
  if (const Table* reservations = filled("reservations")) charted.push_back(calendar_table(*reservations));
  if (const Table* serving = filled("serving"); serving != nullptr && duration_s > 0)
    charted.push_back(serving_use(*serving, duration_s));
  for (const std::string_view name : {"recorded_misses", "recorded_percentiles", "recorded_over_time"}) {
    if (const Table* table = filled(name)) charted.push_back(*table);
  }
  const Table* jobs = filled("jobs");
  if (jobs == nullptr || !(duration_s > 0)) return charted;
  if (const Table* attempts = filled("attempts"))
    charted.push_back(tenant_use(*jobs, *attempts, filled("ledger"), duration_s));
  if (const Table* interference = filled("interference")) add_interference(*jobs, *interference, charted);
  if (const Table* io = filled("storage_io")) charted.push_back(storage_bursts(*io, duration_s));
  if (const Table* availability = filled("availability")) {
    charted.push_back(queues_table(*availability, duration_s));
    add_stranded(*availability, duration_s, charted);
  }
  return charted;
}

}  // namespace tenantsim
