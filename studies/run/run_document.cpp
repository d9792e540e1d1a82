#include <utility>

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "render/number_text.hpp"
#include "sim/text.hpp"
#include "studies/common/cost_text.hpp"
#include "studies/common/metric_kinds.hpp"
#include "studies/report/report.hpp"
#include "studies/report/sections.hpp"

namespace tenantsim {
namespace {

constexpr auto kKeyFiguresOfRun = std::to_array<LabelledMetric>({
    {"mean error of a start, against the log", "recorded.error_s.mean"},
    {"per useful GPU-hour, at this demand", kDemandCost, NumberFormat::kPrice},
    {"per useful GPU-hour, with a full backlog", kBacklogCost, NumberFormat::kPrice},
    {"goodput: the useful share of all GPU time", "goodput", NumberFormat::kPercent},
    {"p95 wait", "wait_s.p95"},
    {"capital", "cost.capital_usd", NumberFormat::kMoney},
    {"mean flow time", "flows.time_s.mean"},
    {"p99 flow time", "flows.time_s.p99"},
    {"of requests met their objective", "attainment", NumberFormat::kFinePercent},
});

std::string title_of_run(const VariantView& run, std::uint64_t seed) {
  std::string network;
  if (run.table("overview") != nullptr) {
    network = run.overview("fabric").empty()
                  ? "no network, "
                  : fmt::format("{} ({}), ", run.overview("fabric"), run.overview("routing"));
  }
  return fmt::format("{} on {}, {}seed {}.", run.text("duration_s"), counted(run.count("gpus"), "GPU"), network, seed);
}

std::string answer_of_run(const VariantView& run) {
  const bool has_jobs = run.mean("jobs.submitted") > 0;
  if (!has_jobs && !run.has(kDemandCost) && run.has("flows.listed")) {
    return fmt::format("{} of {} finished, and the mean flow time is {}.", whole(run.mean("flows.completed")),
                       counted(run.count("flows.listed"), "flow"), run.text("flows.time_s.mean"));
  }
  std::string text = fmt::format("{} of the GPU time was useful", percent(run.mean("goodput")));
  if (run.has(kDemandCost)) text += fmt::format(", at {} per useful GPU-hour", dollars(run.mean(kDemandCost)));
  if (!has_jobs) return text + '.';
  if (run.mean("wait_s.p95") == 0) return text + ". At least 95% of jobs did not wait.";
  return text + fmt::format(". 95% of jobs waited {} or less.", run.text("wait_s.p95"));
}

std::vector<std::string> caveats_of_run(const VariantView& run) {
  std::vector<std::string> caveats;
  if (run.has(kBacklogCost)) {
    caveats.push_back(fmt::format("With a full backlog, so that jobs are always waiting, a useful GPU-hour costs {}.",
                                  dollars(run.mean(kBacklogCost))));
  } else if (run.has(kDemandCost)) {
    caveats.emplace_back("The cost is for this demand. Set costs.backlog=true to get it with a full backlog too.");
  }
  if (run.has(kDemandCost) && run.mean("cost.assumed_share") > 0)
    caveats.push_back(assumed_prices(run.mean("cost.assumed_share")));
  caveats.emplace_back("This is one seed. The compare command simulates several, and gives confidence intervals.");
  return caveats;
}

KeyFigures key_figures_of_run(const VariantView& run) {
  KeyFigures figures;
  for (const LabelledMetric& figure : kKeyFiguresOfRun) {
    const bool needs_jobs = figure.metric == "goodput" || figure.metric == "wait_s.p95";
    if (run.has(figure.metric) && (!needs_jobs || run.mean("gpu_hours") > 0))
      figures.entries.push_back({std::string(figure.label), run.text(figure.metric, figure.format)});
  }
  return figures;
}

Document run_document(const nlohmann::json& summary, const Results& results) {
  const VariantView run = view_of_run(summary, results);
  Document document{
      .title = title_of_run(run, results.seed), .answer = answer_of_run(run), .caveats = caveats_of_run(run)};
  if (std::string replay = replay_sentence(run); !replay.empty())
    document.opening.add(Paragraph{std::exchange(document.answer, std::move(replay))});
  document.body.add_detail(key_figures_of_run(run));
  add_replay_section(document.body, run);
  add_run_sections(document.body, run);
  add_packet_sections(document.body, run, results.tables);
  return document;
}

const Registry<ReportKind>::Add kRunReport({"run", run_document});

}  // namespace
}  // namespace tenantsim
