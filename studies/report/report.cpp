#include "studies/report/report.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "io/results/stored_paths.hpp"
#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMaxListedRemarks = 100;

/// Warnings and notes are written to follow "note: ". One that opens with a key or a name, and not with a plain word,
/// keeps its case.
std::string as_sentence(std::string text) {
  const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  if (end > 0 && end != std::string::npos && text[end] == ' ') text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

/// The rows of the table `remarks` that are of these kinds.
std::vector<std::string> stored_remarks(const Results& results, std::initializer_list<std::string_view> kinds) {
  std::vector<std::string> texts;
  const Table* table = find_table(results.tables, "remarks");
  for (std::size_t row = 0; table != nullptr && row < table->rows() && texts.size() < kMaxListedRemarks; ++row) {
    if (std::ranges::count(kinds, (*table)["kind"].text(row)) > 0)
      texts.push_back(as_sentence(std::string((*table)["text"].text(row))));
  }
  return texts;
}

/// As one word of a POSIX shell.
std::string shell_word(const std::string& text) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./=,:").find(c) != std::string_view::npos;
  };
  return !text.empty() && std::ranges::all_of(text, plain) ? text : "'" + join(split(text, '\''), R"('\'')") + "'";
}

void add_assumptions(Body& body, const Results& results) {
  body.add_detail(Heading{"Assumptions"});
  for (const auto& [heading, texts] :
       {std::pair{"The model and the inputs", stored_remarks(results, {"model", "note"})},
        {"Costs", stored_remarks(results, {"cost"})},
        {"What was calibrated", stored_remarks(results, {"calibration"})}}) {
    if (texts.empty()) continue;
    body.add_detail(Subheading{heading});
    body.add_detail(BulletList{texts});
  }
}

void add_reproduction(Body& body, const std::string& command, const std::vector<std::string>& options) {
  const bool reads_a_run = command == "zoom";
  body.add_detail(Subheading{"To reproduce these results"});
  body.add_detail(Paragraph{reads_a_run ? "Replace RUN with the folder of the run that was zoomed into."
                                        : "Run these commands in the results folder, after copying into it each trace "
                                          "or other file that the scenario names. The stored scenario includes every "
                                          "default."});
  Preformatted commands;
  if (!reads_a_run) commands.lines.emplace_back("tenantsim export . scenario > stored.yaml");
  std::string line = fmt::format("tenantsim {} {}", command, reads_a_run ? "RUN" : "stored.yaml");
  for (const std::string& word : options) line += ' ' + shell_word(word);
  commands.lines.push_back(line + " --out again");
  body.add_detail(std::move(commands));
  body.add_detail(Caption{"Written by tenantsim " TENANTSIM_VERSION
                          ". The HTML report's charts are drawn by Chart.js, under the MIT licence."});
}

}  // namespace

Document document_of(const Results& results) {
  const auto& kinds = Registry<ReportKind>::all();
  const auto kind = std::ranges::find(kinds, results.command, &ReportKind::name);
  if (kind == kinds.end()) {
    throw InputError(fmt::format("this version cannot report the results of the command {}. Use a newer tenantsim.",
                                 quote(results.command)));
  }
  try {
    const nlohmann::json summary = parse_json(results.summary);
    Document document = kind->document(summary, results);
    document.command = results.command;
    document.warnings = stored_remarks(results, {"warning"});
    add_assumptions(document.body, results);
    add_reproduction(document.body, results.command,
                     kind->options != nullptr ? kind->options(summary) : std::vector<std::string>());
    return document;
  } catch (const nlohmann::json::exception&) {
    throw InputError("the results are damaged: their summary cannot be read. Run the scenario again.");
  }
}

std::string report_of(const Results& results) { return html_page(document_of(results)); }

std::string store(const ResultsFolder& folder, Results results, FileSet files) {
  for (auto& [name, bytes] : files) {
    if (!name.ends_with(".yaml")) continue;
    const std::string text = bytes.joined();
    bytes = StoredPaths({text}).relative_to(folder.path(), text);
  }
  results = without_paths(std::move(results), folder.request().inputs);
  files.push_back({std::string(kReportName), report_of(results)});
  return folder.write_results(results, std::move(files));
}

}  // namespace tenantsim
