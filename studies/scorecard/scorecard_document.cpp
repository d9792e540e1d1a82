#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "render/number_text.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "studies/report/report.hpp"
#include "studies/report/variant_view.hpp"

namespace tenantsim {
namespace {

std::string score_text(double value) {
  const double size = std::abs(value);
  return size >= 1000 ? whole(value) : fmt::format("{:.{}f}", value, size < 10 ? 2 : 1);
}

/// Between which NICs the experiments sent.
std::string testbed_sentence(const VariantView& card) {
  const std::string ends = card.overview("far_leaf").empty()
                               ? "the NICs of " + card.overview("near_leaf")
                               : fmt::format("{} ({}) and {}, oversubscribed {:.3g}:1", card.overview("near_leaf"),
                                             counted(card.count("overview.near_leaf_nics"), "NIC"),
                                             card.overview("far_leaf"), card.mean("overview.oversubscription"));
  return fmt::format("Packets between {}. NICs of {}.", ends, card.overview("nic_rate"));
}

/// The reasons why some cells have no figure, each numbered once.
class Footnotes {
 public:
  std::string mark_for(const std::string& reason) {
    if (std::ranges::count(reasons_, reason) == 0) reasons_.push_back(reason);
    return fmt::format("[{}]", std::ranges::find(reasons_, reason) - reasons_.begin() + 1);
  }
  Paragraph explanation_of(const std::string& reason) { return {mark_for(reason) + ' ' + reason}; }
  const std::vector<std::string>& reasons() const { return reasons_; }

 private:
  std::vector<std::string> reasons_;
};

/// The values of a column, in the order of their first rows; with an `experiment`, only among its rows. The summary's
/// keys are alphabetical, so only the table `scorecard` has the order of the fabrics, experiments and measures.
std::vector<std::string> names_in_order(const Table& scores, std::string_view column,
                                        std::string_view experiment = {}) {
  std::vector<std::string> names;
  for (std::size_t row = 0; row < scores.rows(); ++row) {
    const std::string_view name = scores[column].text(row);
    if ((experiment.empty() || scores["experiment"].text(row) == experiment) && std::ranges::count(names, name) == 0)
      names.emplace_back(name);
  }
  return names;
}

Document scorecard_document(const nlohmann::json& summary, const Results& results) {
  const Table* scores = find_table(results.tables, "scorecard");
  if (scores == nullptr)
    throw InputError("the results are damaged: they have no table `scorecard`. Run the scorecard again.");
  const std::vector<std::string> fabrics = names_in_order(*scores, "fabric");
  Document document{.title = fmt::format("Network experiments on {}, packet by packet, seed {}.",
                                         counted(std::ssize(summary.at("fabrics")), "fabric"), results.seed)};
  Body& body = document.body;
  if (const VariantView card = view_of_run({}, results); card.table("overview") != nullptr)
    body.add(Paragraph{testbed_sentence(card)});
  std::vector<std::string> header{"", "unit", "better"};
  BulletList routings;
  for (const std::string& fabric : fabrics) {
    header.push_back(fabric);
    routings.items.push_back(fmt::format("{}: {}", fabric, summary.at("fabrics").at(fabric).value("routing", "")));
  }
  body.add(std::move(routings));
  body.add(
      Paragraph{"Rates count only payload. A row marked \"assumed\" is not a result, but a setting that determines the "
                "rows above it: replace it with your own figure. ECMP hashes depend on the seed, so try another "
                "with --seed."});

  // The page has a section for each experiment. The terminal has the same rows in one table.
  Footnotes footnotes;
  TextTable joined;
  joined.add(header);
  for (const std::string& experiment_name : names_in_order(*scores, "experiment")) {
    const nlohmann::json& experiment = summary.at("experiments").at(experiment_name);
    TextTable table;
    table.add(header);
    joined.add({experiment.value("title", "")});
    std::vector<std::string> reasons;
    for (const std::string& measure_name : names_in_order(*scores, "measure", experiment_name)) {
      const nlohmann::json& measure = experiment.at("measures").at(measure_name);
      std::vector<std::string> row{measure.value("label", ""), measure.value("unit", ""), measure.value("better", "")};
      for (const std::string& fabric : fabrics) {
        if (const nlohmann::json& value = measure.at("values").at(fabric); value.is_number()) {
          row.push_back(score_text(value.get<double>()));
          continue;
        }
        const std::string reason = measure.at("why_not").value(fabric, "");
        row.push_back(footnotes.mark_for(reason));
        if (std::ranges::count(reasons, reason) == 0) reasons.push_back(reason);
      }
      table.add(row);
      row.front().insert(0, "  ");
      joined.add(row);
    }
    body.add_detail(Heading{experiment.value("title", ""), experiment.value("method", "")});
    body.add_detail(std::move(table));
    for (const std::string& reason : reasons) body.add_detail(Caption{footnotes.explanation_of(reason).text});
  }
  body.add_for_terminal(std::move(joined));
  for (const std::string& reason : footnotes.reasons()) body.add_for_terminal(footnotes.explanation_of(reason));
  return document;
}

const Registry<ReportKind>::Add kScorecardReport({"scorecard", scorecard_document});

}  // namespace
}  // namespace tenantsim
