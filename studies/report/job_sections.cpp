// The sections on jobs: how long they waited, and what became of the GPUs' time.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "models/scheduler/records.hpp"
#include "render/number_text.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"
#include "studies/report/chart_axes.hpp"
#include "studies/report/chart_tables.hpp"
#include "studies/report/sections.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMaxDesignBars = 24;
constexpr std::size_t kMaxTenantColumns = 5;
constexpr std::size_t kMaxStepPlansListed = 12;

void drop_empty_series(Chart& chart) {
  std::erase_if(chart.series,
                [](const Series& series) { return std::ranges::none_of(series.x, [](double x) { return x > 0; }); });
}

std::string wait_cause_label(std::string_view cause) { return join(split(cause, '_'), " "); }

/// For all jobs, each tenant's, and those of each size.
TextTable job_times_table(const VariantView& design) {
  TextTable table{.detail_columns = {5, 9}};
  table.add({"", "jobs", "unfinished", "mean wait", "p95 wait", "longest wait", "mean job time", "GPU slowdown",
             "GPU-hours", "preemptions"});
  const auto add_row = [&](const std::string& label, const std::string& prefix) {
    const auto time = [&](const char* metric) { return design.text(prefix + metric); };
    // Only the main times have intervals. With one in every column, the table would be wider than the page.
    const auto count = [&](const char* metric) { return whole(design.mean(prefix + metric)); };
    const double slowdown = design.mean(prefix + "gpu_slowdown");
    table.add({label, count("jobs.submitted"), count("jobs.unfinished"), time("wait_s.mean"), time("wait_s.p95"),
               readable_seconds(design.mean(prefix + "wait_s.max")), time("jct_s.mean"),
               slowdown > 0 ? fmt::format("{:.3f}", slowdown) : "-", count("gpu_hours"), count("preemptions")});
  };
  add_row("all", "");
  table.add_gap();
  const std::vector<std::string> tenants = design.tenants();
  for (const std::string& tenant : std::span(tenants).first(std::min(tenants.size(), kMaxTenantsListed)))
    add_row(tenant, "tenants." + tenant + '.');
  // Results that are only for the terminal have no figures of the other tenants, but count them.
  add_row_of_omitted(table, kMaxTenantsListed, std::max(tenants.size(), to_index(design.count("overview.tenants"))));
  table.add_gap();
  for (const std::string& band : design.job_sizes()) add_row(job_size_label(band), "sizes." + band + '.');
  return table;
}

void add_wait_causes(Body& body, const VariantView& design) {
  const auto waited_s = [&](std::string_view cause) { return design.mean(fmt::format("waited_s.{}", cause)); };
  double total_s = 0;
  for (const std::string_view cause : kWaitCauses) total_s += waited_s(cause);
  if (total_s == 0) return;
  std::vector<std::string> shares;
  for (const std::string_view cause : kWaitCauses) {
    if (waited_s(cause) > 0) shares.push_back(percent(waited_s(cause) / total_s) + ' ' + wait_cause_label(cause));
  }
  const std::int64_t preemptions = design.count("preemptions");
  body.add(Paragraph{
      fmt::format("Time in the queue, by cause: {}. {} GPU-hours were idle while jobs waited. {}.", join(shares, ", "),
                  whole(design.mean("idle_while_waiting_gpu_hours")),
                  preemptions > 0 ? "Jobs were preempted " + counted(preemptions, "time") : "No job was preempted")});

  const std::vector<std::string> tenants = design.tenants(kMaxTenantsCharted);
  const auto of = [&](const std::string& tenant, std::string_view metric) {
    return design.mean(fmt::format("tenants.{}.{}", tenant, metric));
  };
  double longest_s = 0;
  for (const std::string& tenant : tenants) longest_s = std::max(longest_s, of(tenant, "queued_s.mean"));
  const TimeAxis time(longest_s);
  Chart chart{
      .kind = Chart::Kind::kStackedBars, .title = "A job's mean time in the queue, by cause", .x_label = time.unit};
  std::ranges::transform(tenants, std::back_inserter(chart.categories), bar_label);
  for (const std::string_view cause : kWaitCauses) {
    Series series{.name = wait_cause_label(cause), .colour = static_cast<int>(chart.series.size())};
    for (const std::string& tenant : tenants) {
      const double jobs = of(tenant, "jobs.submitted") - of(tenant, "jobs.rejected");
      series.x.push_back(ratio(of(tenant, fmt::format("waited_s.{}", cause)), jobs) / time.size_s);
    }
    chart.series.push_back(std::move(series));
  }
  drop_empty_series(chart);
  if (!chart.series.empty()) body.add(std::move(chart));
  if (const Table* queues = design.table("queues")) {
    const TimeAxis run((*queues)["time_s"].number(queues->rows() - 1));
    Chart length{Chart::Kind::kAreas, "Length of the queue", run.unit, "waiting jobs"};
    length.series.push_back({"waiting", run.of((*queues)["time_s"]), scaled_values((*queues)["waiting_jobs"])});
    body.add(ChartGrid{{std::move(length)}});
  }
}

/// The GPU-hours of a design, or of one of its tenants.
struct LabelledGpuTime {
  std::string label;
  GpuTime time;
};

LabelledGpuTime read_gpu_time(std::string label, const VariantView& design, std::string_view prefix = {}) {
  LabelledGpuTime read{std::move(label)};
  for (std::size_t part = 0; part < GpuTime::kParts.size(); ++part)
    read.time.hours[part] = design.mean(fmt::format("{}gpu_time.{}", prefix, GpuTime::kParts[part]));
  return read;
}

/// The first of `times` is the whole cluster's, and the others are tenants'.
TextTable gpu_time_table(std::span<const LabelledGpuTime> times) {
  constexpr double kNegligibleShare = 1e-6;
  const GpuTime& all = times.front().time;
  // A lone tenant's column would repeat the cluster's.
  const auto tenants = times.subspan(1, times.size() > 2 ? std::min(times.size() - 1, kMaxTenantColumns) : 0);
  TextTable table;
  table.add({"GPU-hours", "all", "share"});
  for (const LabelledGpuTime& tenant : tenants) table.rows.back().cells.emplace_back(tenant.label);
  const auto add_row = [&](std::string_view label, auto hours_of) {
    table.add({label, whole(hours_of(all)), percent(ratio(hours_of(all), all.total()))});
    for (const LabelledGpuTime& tenant : tenants) table.rows.back().cells.emplace_back(whole(hours_of(tenant.time)));
  };
  for (std::size_t part = 0; part < kGpuTimeLabels.size(); ++part) {
    if (all.hours[part] >= kNegligibleShare * all.total())
      add_row(kGpuTimeLabels[part], [part](const GpuTime& time) { return time.hours[part]; });
  }
  add_row("total", [](const GpuTime& time) { return time.total(); });
  return table;
}

Chart gpu_time_chart(std::span<const LabelledGpuTime> times) {
  Chart chart{.kind = Chart::Kind::kStackedBars, .x_label = "% of GPU-hours"};
  for (const LabelledGpuTime& bar : times) chart.categories.push_back(bar_label(bar.label));
  for (std::size_t part = 0; part < kGpuTimeLabels.size(); ++part) {
    Series& series =
        chart.series.emplace_back(Series{.name = std::string(kGpuTimeLabels[part]), .colour = static_cast<int>(part)});
    for (const LabelledGpuTime& bar : times) series.x.push_back(100 * ratio(bar.time.hours[part], bar.time.total()));
  }
  drop_empty_series(chart);
  return chart;
}

}  // namespace

void add_waits_section(Body& body, const VariantView& design) {
  if (design.mean("jobs.submitted") == 0 && design.mean("overview.has_jobs") == 0) return;
  body.add(Heading{"Waits and their causes",
                   "A wait lasts from a job's submission to its first start. The causes also cover the time that it "
                   "spends in the queue again after a preemption or a fault."});
  body.add(Paragraph{fmt::format(
      "{}: {} completed, {} rejected, {} unfinished. Offered load {:.2f}, {} of it in multi-node jobs. Utilization {}, "
      "goodput {}.",
      counted(design.count("jobs.submitted"), "job"), whole(design.mean("jobs.completed")),
      whole(design.mean("jobs.rejected")), whole(design.mean("jobs.unfinished")), design.mean("offered_load"),
      percent(design.mean("multi_node_share")), percent(design.mean("utilization")), percent(design.mean("goodput")))});
  body.add(job_times_table(design));
  add_wait_causes(body, design);
}

void add_gpu_time_section(Body& body, std::span<const VariantView> designs) {
  const VariantView& first = designs.front();
  const bool has_demand = first.mean("gpu_hours") > 0 || first.mean("overview.has_jobs") > 0 || first.has("attainment");
  if (!first.has("gpu_time.idle") || !has_demand) return;
  body.add(Heading{"Where the GPU-hours went", "Every hour of every GPU is counted in exactly one of these parts."});
  std::vector<LabelledGpuTime> times;
  if (designs.size() == 1) {
    times.push_back(read_gpu_time("whole cluster", first));
    for (const std::string& tenant : first.tenants(kMaxTenantsCharted))
      times.push_back(read_gpu_time(tenant, first, "tenants." + tenant + '.'));
    body.add(gpu_time_table(times));
  } else {
    for (const VariantView& design : designs.first(std::min(designs.size(), kMaxDesignBars)))
      times.push_back(read_gpu_time(design.name, design));
  }
  Chart chart = gpu_time_chart(times);
  body.add(chart);
  std::erase_if(chart.series, [](const Series& series) {
    return series.colour < GpuTime::kContention || series.colour > GpuTime::kDown;
  });
  chart.title = "Only the losses";
  if (!chart.series.empty()) body.add(std::move(chart));
}

void add_tenant_use_section(Body& body, const VariantView& design) {
  const Table* table = design.table("tenant_use");
  if (table == nullptr) return;
  const Table& use = *table;
  const TimeAxis time(use["time_s"].number(use.rows() - 1));
  ChartGrid grid;
  for (std::size_t from = 0, until = 0; from < use.rows(); from = until) {
    while (until < use.rows() && use["tenant"].text(until) == use["tenant"].text(from)) ++until;
    const std::vector<double> times = time.of(use["time_s"], from, until);
    Chart chart{Chart::Kind::kAreas, std::string(use["tenant"].text(from)), time.unit, "GPUs"};
    chart.series.push_back({"allocated", times, scaled_values(use["gpus"], 1, from, until)});
    for (const auto& [limit, colour] : {std::pair{"floor", 4}, {"ceiling", 2}}) {
      if (const double gpus = use[limit].number(from); !std::isnan(gpus)) {
        chart.series.push_back(
            {.name = limit, .x = {0, times.back()}, .y = {gpus, gpus}, .is_guide = true, .colour = colour});
      }
    }
    grid.charts.push_back(std::move(chart));
  }
  body.add_detail(Heading{"Each tenant's use",
                          "The GPUs allocated to each tenant's jobs, averaged over 200 equal steps of time. At most "
                          "the twelve largest tenants are shown."});
  body.add(std::move(grid));
}

void add_steps_section(Body& body, const VariantView& design) {
  const Table* plans = design.table("step_plans");
  if (plans == nullptr) return;
  TextTable table;
  table.add({"steps", "jobs", "mean step", "traffic", "fabric", "neighbours", "MFU", "tokens/s"});
  for (std::size_t row = 0; row < std::min(plans->rows(), kMaxStepPlansListed); ++row) {
    const auto number = [&](std::string_view column) { return (*plans)[column].number(row); };
    if (number("steps") == 0) continue;
    const bool trains = !std::isnan(number("mfu"));
    table.add({(*plans)["plan"].text(row), whole(number("jobs")), readable_seconds(number("mean_step_s")),
               percent(number("traffic_share")), percent(number("fabric_share")), percent(number("contention_share")),
               trains ? percent(number("mfu")) : "-", trains ? whole(number("tokens_per_s")) : "-"});
  }
  add_row_of_omitted(table, kMaxStepPlansListed, plans->rows());
  body.add(Heading{"Training steps",
                   "Three columns are shares of the mean step: its exposed traffic on an ideal fabric, the time that "
                   "this fabric adds, and the time that other jobs' traffic adds."});
  body.add(std::move(table));
}

void add_reservations_section(Body& body, const VariantView& design) {
  const Table* table = design.table("calendar");
  if (table == nullptr) return;
  const Table& booked = *table;
  const TimeAxis time(design.mean("duration_s"));
  Chart chart{.kind = Chart::Kind::kRanges, .title = "When each reservation starts and ends", .x_label = time.unit};
  BulletList refusals;
  for (std::size_t row = 0; row < booked.rows(); ++row) {
    if (std::isnan(booked["start_s"].number(row))) {
      refusals.items.push_back(
          fmt::format("{} was refused: {}", booked["name"].text(row), booked["refusal"].text(row)));
      continue;
    }
    const std::string tenant = bar_label(booked["tenant"].text(row));
    auto series = std::ranges::find(chart.series, tenant, &Series::name);
    if (series == chart.series.end()) series = chart.series.insert(series, {tenant});
    series->x.resize(chart.categories.size(), std::nan(""));
    series->y.resize(chart.categories.size(), std::nan(""));
    series->x.push_back(booked["start_s"].number(row) / time.size_s);
    series->y.push_back(booked["end_s"].number(row) / time.size_s);
    chart.categories.push_back(
        fmt::format("{}, {} GPUs", bar_label(booked["name"].text(row)), whole(booked["gpus"].number(row))));
  }
  body.add_detail(Heading{"Reservations"});
  if (!chart.series.empty()) body.add(std::move(chart));
  if (!refusals.items.empty()) body.add_detail(std::move(refusals));
}

}  // namespace tenantsim
