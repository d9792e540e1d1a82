#include "studies/calibrate/calibration_output.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "io/scenario/calibration_file.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "render/number_text.hpp"
#include "sim/text.hpp"
#include "studies/calibrate/least_squares.hpp"

namespace tenantsim {
namespace {

using Role = SeriesFit::Role;

constexpr std::array<std::string_view, 4> kRoles{"fitted", "held out", "slow", "too fast"};

std::string role_of(const SeriesFit& series) { return std::string(kRoles[static_cast<std::size_t>(series.role)]); }
std::string signed_error_text(double error) { return fmt::format("{:+.1f}%", 100 * error); }
std::string base_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }
bool is_determined(const FittedConstant& constant) { return constant.spread < kUndeterminedSpread; }

std::string uncertainty_text(const FittedConstant& constant) {
  if (is_determined(constant))
    return fmt::format("±{:.2g}%{}", 100 * constant.spread, constant.at_bound ? ", at its bound" : "");
  return constant.after == constant.before ? "not determined" : "rough estimate";
}

void add_fitted_constants(Body& body, const FittedGpu& fit) {
  TextTable table;
  table.add({"constant", "before", "fitted", "uncertainty"});
  std::vector<std::string> unchanged;
  std::vector<std::string> rough;
  for (const FittedConstant& constant : fit.constants) {
    table.add({constant.key, constant.before, constant.after, uncertainty_text(constant)});
    if (!is_determined(constant)) (constant.after == constant.before ? unchanged : rough).push_back(constant.key);
  }
  body.add(Heading{"Constants"});
  body.add(std::move(table));
  std::vector<std::string> sentences;
  if (!unchanged.empty())
    sentences.push_back(
        fmt::format("The logs do not determine these, so they are unchanged: {}.", join(unchanged, ", ")));
  if (!rough.empty()) {
    sentences.push_back(fmt::format(
        "These changed but are known only roughly, so predictions for other sizes and node counts may be off: {}.",
        join(rough, ", ")));
  }
  if (sentences.empty()) return;
  sentences.emplace_back(
      "To determine the most constants, give logs of all message sizes on 1, 2, and 4 or more nodes.");
  body.add(Caption{join(sentences, " ")});
}

void add_series_errors(Body& body, const Calibration& calibration, std::span<const MeasurementFile> files) {
  TextTable table{.text_columns = 2};
  table.add({"file", "test", "nodes", "ranks", "rows", "median error", "smallest size", "largest size", "worst", ""});
  for (const SeriesFit& series : calibration.series) {
    const double worst = std::ranges::max(series.errors, {}, [](double error) { return std::abs(error); });
    table.add({base_name(files[series.source].file), series.test, series.op ? with_commas(series.nodes) : "",
               series.op ? with_commas(series.ranks) : "", with_commas(std::ssize(series.errors)),
               percent(summarise_errors(series.errors).median), signed_error_text(series.errors.front()),
               signed_error_text(series.errors.back()), signed_error_text(worst), role_of(series)});
  }
  body.add(Heading{"The error on each log"});
  body.add(std::move(table));
  body.add(Caption{"An error is the predicted time ÷ the measured time - 1. The median is of its absolute value."});
}

void add_residuals(Body& body, const Calibration& calibration, std::span<const MeasurementFile> files) {
  TextTable table{.text_columns = 2};
  table.add({"file", "test", "bytes or shape", "measured, µs", "predicted, µs", "error"});
  for (const SeriesFit& series : calibration.series) {
    for (std::size_t i = 0; i < series.samples.size(); ++i) {
      const Sample& sample = series.samples[i];
      table.add({base_name(files[series.source].file), series.test,
                 sample.bytes > 0 ? fmt::format("{:.0f}", sample.bytes) : sample.shape,
                 fmt::format("{:.1f}", sample.seconds * 1e6),
                 fmt::format("{:.1f}", sample.seconds * 1e6 * (1 + series.errors[i])),
                 signed_error_text(series.errors[i])});
    }
  }
  body.add(Heading{"Residuals"});
  body.add(std::move(table));
}

void add_overall_errors(Body& body, const Calibration& calibration) {
  TextTable table;
  table.add({"error", "rows", "median", "90th percentile"});
  const auto add = [&](const std::string& label, const ErrorSummary& errors) {
    if (errors.points > 0)
      table.add({label, std::to_string(errors.points), percent(errors.median), percent(errors.p90)});
  };
  const ErrorSummary held_out = calibration.errors(Role::kHeldOut);
  add("on the fitted logs", calibration.errors(Role::kFitted));
  add("on the held-out logs", held_out);
  for (const CrossValidation& row : calibration.cross_validation)
    add(fmt::format("on {}, when fitted on the other node counts", counted(row.nodes, "node")), row.errors);
  add("on GEMMs, when fitted on the other shapes", calibration.unseen_gemms);
  body.add(Heading{"The overall error"});
  body.add(std::move(table));
  const bool has_collectives =
      std::ranges::any_of(calibration.series, [](const SeriesFit& each) { return each.op.has_value(); });
  if (has_collectives && calibration.cross_validation.empty() && held_out.points == 0)
    body.add(Caption{"No node count could be left out of the fit, so its error on other node counts is not known."});
}

/// What the constants were fitted on: "72 timings of all_reduce on 1 to 4 nodes, with a median error of 4.2%".
std::string calibration_basis(const Calibration& calibration, bool kernels) {
  std::vector<double> errors;
  std::set<int> nodes;
  std::set<std::string> tests;
  for (const SeriesFit& series : calibration.series) {
    if (series.role != Role::kFitted || (kernels ? series.kind != SeriesFit::Kind::kKernel : !series.op)) continue;
    errors.insert(errors.end(), series.errors.begin(), series.errors.end());
    nodes.insert(series.nodes);
    tests.insert(series.test);
  }
  if (errors.empty()) return "";
  const std::string from = nodes.size() > 1 ? fmt::format("{} to ", *nodes.begin()) : "";
  return fmt::format("{} of {}{}, with a median error of {}", counted(std::ssize(errors), "timing"),
                     join({tests.begin(), tests.end()}, ", "),
                     kernels ? " by tenantsim-probe" : " on " + from + counted(*nodes.rbegin(), "node"),
                     percent(summarise_errors(errors).median));
}

nlohmann::ordered_json json_of(const ErrorSummary& errors) {
  return {{"rows", errors.points}, {"median", errors.median}, {"p90", errors.p90}};
}

}  // namespace

Document calibration_document(const Calibration& calibration, std::span<const MeasurementFile> files,
                              bool shows_residuals) {
  Document document{.command = "calibrate"};
  add_fitted_constants(document.body, calibration.fit);
  if (shows_residuals) add_residuals(document.body, calibration, files);
  add_series_errors(document.body, calibration, files);
  add_overall_errors(document.body, calibration);
  return document;
}

std::string calibration_json(const Calibration& calibration, std::span<const MeasurementFile> files) {
  nlohmann::ordered_json json{{"fitted", json_of(calibration.errors(Role::kFitted))},
                              {"held_out", json_of(calibration.errors(Role::kHeldOut))},
                              {"left_out", nlohmann::json::array()},
                              {"unseen_gemms", json_of(calibration.unseen_gemms)}};
  for (const CrossValidation& row : calibration.cross_validation) {
    json["left_out"].emplace_back(json_of(row.errors))["nodes"] = row.nodes;
  }
  for (const FittedConstant& constant : calibration.fit.constants) {
    json["constants"][constant.key] = {
        {"before", constant.before}, {"fitted", constant.after}, {"determined", is_determined(constant)}};
  }
  for (const SeriesFit& series : calibration.series) {
    nlohmann::ordered_json rows = nlohmann::json::array();
    for (std::size_t i = 0; i < series.samples.size(); ++i) {
      rows.push_back({{"bytes", series.samples[i].bytes},
                      {"time_us", series.samples[i].seconds * 1e6},
                      {"error", series.errors[i]}});
    }
    json["series"].push_back({{"file", files[series.source].file},
                              {"test", series.test},
                              {"nodes", series.nodes},
                              {"ranks", series.ranks},
                              {"role", role_of(series)},
                              {"rows", rows}});
  }
  return text_of_json(json);
}

std::string calibration_file(const Calibration& calibration, const std::string& gpu, const StoredCalibration& earlier) {
  std::vector<CalibratedValue> values;
  for (const bool kernels : {false, true}) {
    const std::string on = calibration_basis(calibration, kernels);
    if (!on.empty()) values.push_back({kernels ? "compute.calibrated_on" : "collectives.calibrated_on", on});
  }
  // Undetermined constants are stored too: the others were fitted with these values, and a later catalog may change
  // them.
  for (const FittedConstant& constant : calibration.fit.constants) {
    values.push_back({constant.key, constant.after, uncertainty_text(constant)});
  }
  return write_gpu_calibration(gpu, values, earlier);
}

}  // namespace tenantsim
