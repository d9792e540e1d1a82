#include "studies/calibrate/queue_fit_output.hpp"

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

TextTable queue_errors_table(const QueueFit& fit) {
  TextTable table;
  table.add({"", "jobs", "recorded wait", "simulated wait", "mean error", "median error", "rank"});
  const auto add = [&](const std::string& label, const WaitComparison& waits) {
    table.add({label, with_commas(waits.jobs), readable_seconds(waits.wait_s.mean),
               readable_seconds(waits.simulated_wait_s.mean), readable_seconds(waits.error_s.mean),
               readable_seconds(waits.error_s.p50),
               waits.rank_correlation ? fmt::format("{:.2f}", *waits.rank_correlation) : "-"});
  };
  for (const auto& [name, part] : {std::pair{"fitted half", &fit.fitted}, {"held-out half", &fit.held_out}}) {
    if (fit.changes().empty()) {
      add(name, part->before);
    } else {
      add(fmt::format("{}, before", name), part->before);
      add(fmt::format("{}, after", name), part->after);
    }
  }
  return table;
}

std::string queue_fit_answer(const QueueFit& fit) {
  constexpr std::string_view kSeeCauses = "`tenantsim run` lists the likely causes of the error.";
  const std::string before = readable_seconds(fit.held_out.before.error_s.mean);
  if (fit.changes().empty()) {
    return fmt::format(
        "No setting lowers the error on the first half of the log. On the second, a start is off by {}. {}", before,
        fit.held_out.before.error_s.mean > 0 ? kSeeCauses : "");
  }
  const std::string change = fmt::format(
      "the error of a held-out job's start goes from {} to {}. Taking those jobs a tenth at a time, it falls in {} and "
      "rises in {}.",
      before, readable_seconds(fit.held_out.after.error_s.mean), fit.better_blocks, fit.worse_blocks);
  if (!fit.helps) return fmt::format("Do not use the fit, because it does not clearly help: {} {}", change, kSeeCauses);
  return "The fit helps: " + change;
}

nlohmann::ordered_json json_of_waits(const WaitComparison& waits) {
  return {{"jobs", waits.jobs},
          {"recorded_wait_s", waits.wait_s.mean},
          {"simulated_wait_s", waits.simulated_wait_s.mean},
          {"error_s", waits.error_s.mean},
          {"median_error_s", waits.error_s.p50},
          {"rank_correlation", waits.rank_correlation ? nlohmann::ordered_json(*waits.rank_correlation) : nullptr}};
}

}  // namespace

Document queue_fit_document(const QueueFit& fit) {
  Document document{.command = "calibrate",
                    .title = fmt::format("Fitted on the first {} of the log, and tested on the rest.",
                                         readable_seconds(fit.split.seconds())),
                    .answer = std::string(trim(queue_fit_answer(fit)))};
  TextTable settings;
  settings.add({"setting", "before", fit.helps ? "fitted" : "best on the fitted half"});
  for (const auto& [key, before, after] : fit.settings) settings.add({key, before, after});
  if (!fit.settings.empty()) document.body.add(std::move(settings));
  document.body.add(queue_errors_table(fit));
  document.body.add(Caption{
      "Waits are means. An error is the absolute difference between a job's simulated and recorded start, and rank is "
      "the rank correlation of the two waits. Spares stand for nodes that were out of service."});
  return document;
}

std::string queue_fit_json(const QueueFit& fit) {
  nlohmann::ordered_json json{{"helps", fit.helps}, {"settings", nlohmann::ordered_json::object()}};
  for (const auto& [key, before, after] : fit.settings) json["settings"][key] = {{"before", before}, {"fitted", after}};
  json["split_s"] = fit.split.seconds();
  for (const auto& [name, part] : {std::pair{"fitted", &fit.fitted}, {"held_out", &fit.held_out}})
    json[name] = {{"before", json_of_waits(part->before)}, {"after", json_of_waits(part->after)}};
  json["held_out"]["better_tenths"] = fit.better_blocks;
  json["held_out"]["worse_tenths"] = fit.worse_blocks;
  return text_of_json(json);
}

}  // namespace tenantsim
