#include "studies/check/findings_output.hpp"

#include <algorithm>
#include <span>
#include <sstream>

#include <fmt/core.h>
#include <pugixml.hpp>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/text.hpp"
#include "studies/common/figure_text.hpp"

namespace tenantsim {
namespace {

using Status = Finding::Status;

/// "5 passed, 1 inconclusive, 2 failed".
std::string tally_of(const std::vector<Finding>& findings) {
  std::vector<std::string> parts;
  for (const Status status : {Status::kPassed, Status::kInconclusive, Status::kFailed}) {
    if (const auto count = std::ranges::count(findings, status, &Finding::status); count > 0)
      parts.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  return join(parts, ", ");
}

std::string_view status_label(Status status) { return status == Status::kFailed ? "FAILED" : name_of(status); }

TextTable scenario_findings_table(std::span<const Finding> findings, bool has_baseline) {
  TextTable table{.text_columns = 2};
  const auto add_row = [&](std::vector<TextTable::Cell> cells) {
    if (!has_baseline) cells.resize(3);
    table.add(std::move(cells));
  };
  add_row({findings.front().scenario, "status", "value", "baseline", "change"});
  for (const Finding& finding : findings)
    add_row({"  " + finding.what, status_label(finding.status), finding.value, finding.baseline, finding.change});
  return table;
}

}  // namespace

Document findings_document(const std::vector<Finding>& findings) {
  Document document{.command = "check"};
  if (findings.empty()) return document;
  document.answer = "tenantsim: " + tally_of(findings);
  document.caveats_heading = "What did not pass";
  for (const Status status : {Status::kFailed, Status::kInconclusive}) {
    for (const Finding& finding : findings) {
      if (finding.status != status) continue;
      document.caveats.push_back(
          fmt::format("{} in {}: {}: {}", status_label(status), finding.scenario, finding.what, finding.why));
    }
  }
  const bool has_baseline =
      std::ranges::any_of(findings, [](const Finding& finding) { return !finding.baseline.empty(); });
  for (auto first = findings.begin(); first != findings.end();) {
    const auto end =
        std::find_if(first, findings.end(), [&](const Finding& other) { return other.scenario != first->scenario; });
    document.body.add(scenario_findings_table({first, end}, has_baseline));
    first = end;
  }
  document.body.add(Caption{std::string(kIntervalLegend) +
                            (has_baseline ? " Changes are paired by seed, and ~ marks one within the noise." : "")});
  return document;
}

std::string findings_markdown(const std::vector<Finding>& findings) {
  return markdown_text(findings_document(findings), /*top_heading_level=*/3);
}

std::string findings_json(const std::vector<Finding>& findings, const Diagnostics& diagnostics) {
  nlohmann::json json{{"status", name_of(status_of(findings))},
                      {"findings", nlohmann::json::array()},
                      {"warnings", diagnostics.warnings}};
  const auto number = [](std::optional<double> value) { return value ? nlohmann::json(*value) : nlohmann::json(); };
  for (const Finding& finding : findings) {
    json["findings"].push_back({{"scenario", finding.scenario},
                                {"check", finding.what},
                                {"status", name_of(finding.status)},
                                {"value", finding.value},
                                {"baseline", finding.baseline},
                                {"change", finding.change},
                                {"why", finding.why},
                                {"mean", number(finding.mean)},
                                {"baseline_mean", number(finding.baseline_mean)}});
  }
  return text_of_json(json);
}

std::string findings_junit(const std::vector<Finding>& findings) {
  pugi::xml_document document;
  pugi::xml_node all = document.append_child("testsuites");
  const auto count_in = [](pugi::xml_node node, Status status) {
    for (const auto& [name, counts] : {std::pair{"tests", true},
                                       {"failures", status == Status::kFailed},
                                       {"errors", status == Status::kInconclusive}}) {
      pugi::xml_attribute total = node.attribute(name).empty() ? node.append_attribute(name) : node.attribute(name);
      total = total.as_int() + static_cast<int>(counts);
    }
  };
  for (const Finding& finding : findings) {
    const std::string scenario = printable(finding.scenario);
    if (all.last_child().attribute("name").value() != scenario || all.last_child().empty())
      all.append_child("testsuite").append_attribute("name") = scenario.c_str();
    pugi::xml_node test = all.last_child().append_child("testcase");
    test.append_attribute("classname") = scenario.c_str();
    test.append_attribute("name") = printable(finding.what).c_str();
    count_in(all, finding.status);
    count_in(all.last_child(), finding.status);
    if (finding.status == Status::kPassed) continue;
    pugi::xml_node verdict = test.append_child(finding.status == Status::kFailed ? "failure" : "error");
    verdict.append_attribute("type") = std::string(name_of(finding.status)).c_str();
    verdict.append_attribute("message") = printable(finding.why).c_str();
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace tenantsim
