#include "io/results/journal.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include <fmt/core.h>
#include <sys/file.h>

#include "io/files/checksum.hpp"
#include "io/files/read_error.hpp"
#include "io/files/safe_files.hpp"
#include "io/results/folder.hpp"
#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

std::string json_line(const Json& json) { return compact_json(json) + '\n'; }
Json journal_json(const MetricNames& metrics) { return {{"names", metrics.names}, {"units", metrics.units}}; }

std::shared_ptr<const MetricNames> metric_names_from_json(const Json& json) {
  return std::make_shared<MetricNames>(MetricNames{json.at("names"), json.at("units")});
}

Json journal_json(const RunRecord& record) {
  Json json = record.error.empty() ? Json{{"values", record.values}} : Json{{"error", record.error}};
  if (!record.warnings.empty()) json["warnings"] = record.warnings;
  if (!record.notes.empty()) json["notes"] = record.notes;
  return json;
}

void read_run_fields(RunRecord& record, const Json& json) {
  record.error = json.value("error", "");
  record.warnings = json.value("warnings", std::vector<std::string>());
  record.notes = json.value("notes", std::vector<std::string>());
  if (!record.error.empty()) return;
  for (const Json& value : json.at("values"))
    record.values.push_back(value.is_null() ? std::nan("") : value.get<double>());
}

[[noreturn]] void refuse_damaged_journal(const fs::path& file, int line) {
  throw InputError(fmt::format("{}:{}: the sweep's journal is damaged. Delete this line, and run the sweep again.",
                               printable(file.string()), line));
}

/// Writes sweep.json. Creating a hard link is atomic, so shards that start together agree on one design even where the
/// file system has no locks.
void write_design_file(const fs::path& folder, const SweepDesign& design, const std::string& text,
                       const std::string& name, Journal::ResumeCheck resume_check) {
  const fs::path own = folder / kJournalName / (name + ".draft");
  replace_file(own, [&] { return text; });
  std::error_code taken;
  fs::create_hard_link(own, sweep_design_file(folder), taken);
  if (taken && holds_sweep(folder)) resume_check(folder, design);
  if (taken) fs::rename(own, sweep_design_file(folder));  // The new design may ask for more seeds, or other metrics.
  fs::remove(own);
}

std::string line_with_checksum(const std::string& text) { return fmt::format("{} {}\n", text, checksum(text)); }

/// Removes the checksum from the end of the line, and returns false if it is wrong. Lines of format version 1 have
/// none.
bool strip_line_checksum(std::string& line) {
  if (line.ends_with('}')) return true;
  const std::string whole = line + '\n';
  line.resize(std::min(line.rfind(' '), line.size()));
  return line_with_checksum(line) == whole;
}

/// Whether a last line that lacks its newline is a partial write, from a killed or still running process.
bool is_partial_write(std::string line) {
  if (std::ranges::any_of(line, [](unsigned char c) { return c < ' '; })) return false;
  if (line.empty()) return true;
  line.pop_back();
  return line.ends_with('}') || !strip_line_checksum(line);  // Otherwise it is complete, and its newline is damaged.
}

/// A truncated journal looks like that of a killed sweep. It is detected only if summary.json counts more runs.
void require_no_lost_runs(const fs::path& folder, std::size_t runs_before, std::size_t runs) {
  if (runs >= runs_before) return;
  throw InputError(fmt::format("{}: the sweep's journal is damaged: it has {} of its {} runs. Run the sweep again.",
                               printable((folder / kJournalName).string()), runs, runs_before));
}

std::size_t runs_in_summary(const fs::path& folder) {
  std::ostringstream text;
  text << std::ifstream(folder / kSummaryName).rdbuf();
  const JsonDocument summary(text.view());
  if (summary.error() || !summary.has_top_level_key("runs")) return 0;
  const Json& runs = summary.root()["runs"];
  return runs.is_number_unsigned() ? runs.get<std::size_t>() : 0;
}

/// Each line is "POINT SEED JSON CHECKSUM" or "names JSON CHECKSUM". A run refers to its line of names by index, from
/// 0.
void read_journal_file(const fs::path& path, const std::function<bool(RunKey)>& wanted,
                       std::map<RunKey, RunRecord>& runs) {
  std::ifstream file(path);
  std::vector<std::shared_ptr<const MetricNames>> names;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (file.eof() && is_partial_write(line)) return;
    if (file.eof() || !strip_line_checksum(line)) refuse_damaged_journal(path, number);
    try {
      const std::string_view text = std::string_view(line).substr(std::min(line.find('{'), line.size()));
      RunRecord record;
      if (line.starts_with("names ")) {
        names.push_back(metric_names_from_json(parse_json(text)));
        continue;
      }
      if (!(std::istringstream(line.substr(0, line.size() - text.size())) >> record.id.point >> record.id.seed))
        refuse_damaged_journal(path, number);
      if (wanted && !wanted(record.id)) continue;
      const Json json = parse_json(text);
      read_run_fields(record, json);
      if (record.error.empty()) {
        const auto which = json.at("names").get<std::size_t>();
        if (which >= names.size() || names[which]->names.size() != record.values.size() ||
            names[which]->units.size() != record.values.size())
          refuse_damaged_journal(path, number);
        record.metrics = names[which];
      }
      if (!runs.contains(record.id) || !runs[record.id].error.empty()) runs[record.id] = std::move(record);
    } catch (const Json::exception&) {
      refuse_damaged_journal(path, number);
    }
  }
  if (!file.eof()) throw_read_error(path);
}

}  // namespace

std::string encode(const RunRecord& record) {
  Json json = journal_json(record);
  json.update({{"point", record.id.point}, {"seed", record.id.seed}});
  if (record.metrics) json.update(journal_json(*record.metrics));
  return json_line(json);
}

RunRecord decode(const std::string& line) {
  const Json json = parse_json(line);
  RunRecord record{.id = {json.at("point"), json.at("seed")},
                   .metrics = json.contains("names") ? metric_names_from_json(json) : nullptr};
  read_run_fields(record, json);
  return record;
}

Journal::Journal(const fs::path& folder, const SweepDesign& design, const std::string& name, ResumeCheck resume_check)
    : path_(folder / kJournalName / (name + ".runs")), paths_({design.scenario}) {
  const ResultsFolder checked(folder, /*for_sweep=*/true);
  if (holds_sweep(folder)) resume_check(folder, design);  // Before anything there changes.
  try {
    fs::create_directories(folder / kJournalName);
    file_.emplace(path_, O_WRONLY | O_CREAT | O_APPEND);
    if (::flock(file_->fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw InputError(
          fmt::format("--out {}: another process is running this sweep there now. Wait for it, or stop it.",
                      printable(folder.string())));
    write_design_file(folder, design, sweep_design_json(design, paths_), name, resume_check);
    std::ifstream earlier(path_);
    off_t whole = 0;
    for (std::string line; std::getline(earlier, line) && !earlier.eof(); whole += std::ssize(line) + 1) {
      if (line.starts_with("names ")) written_.emplace_back();
    }
    if (!earlier.eof()) throw_read_error(path_);  // The runs that were not read must not be cut off.
    check_syscall(::ftruncate(file_->fd(), whole));
  } catch (const std::system_error& error) {
    throw RunError(fmt::format("cannot write to {}: {}.", printable(folder.string()), error.code().message()));
  }
}

void Journal::add(const RunRecord& record) {
  std::string text;
  Json json = journal_json(record);
  if (record.metrics) {
    auto known = std::ranges::find_if(written_, [&](const auto& names) { return names && *names == *record.metrics; });
    if (known == written_.end()) {
      text = line_with_checksum("names " + compact_json(journal_json(*record.metrics)));
      known = written_.insert(known, record.metrics);
    }
    json["names"] = known - written_.begin();
  }
  try {
    file_->write(text + line_with_checksum(fmt::format("{} {} {}", record.id.point, record.id.seed,
                                                       paths_.shortened(compact_json(json)))));
    // Sync at most once a second: a machine crash then loses little, and a sweep of short runs is not slowed.
    if (const auto now = std::chrono::steady_clock::now(); now - synced_ > std::chrono::seconds(1)) {
      check_syscall(::fdatasync(file_->fd()));
      synced_ = now;
    }
  } catch (const std::system_error& error) {
    throw RunError(fmt::format("cannot write {}: {}. The finished runs are saved. Run the sweep again to resume it.",
                               printable(path_.string()), error.code().message()));
  }
}

std::map<RunKey, RunRecord> read_runs(const fs::path& folder, const std::function<bool(RunKey)>& wanted) {
  const std::size_t runs_before = wanted ? 0 : runs_in_summary(folder);
  std::set<fs::path> files;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder / kJournalName, unreadable)) {
    if (entry.path().extension() == ".runs") files.insert(entry.path());
  }
  if (unreadable) throw_read_error(folder / kJournalName, unreadable);
  std::map<RunKey, RunRecord> runs;
  for (const fs::path& file : files) read_journal_file(file, wanted, runs);
  require_no_lost_runs(folder, runs_before, runs.size());
  return runs;
}

}  // namespace tenantsim
