// The libFuzzer entry point for the readers of users' files. The environment variable TENANTSIM_READER selects the
// reader. Any input must give a result or an InputError.

#include "io/snapshot/readers.hpp"

#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>

#include <fmt/core.h>
#include <unistd.h>

#include "io/files/generated_file.hpp"
#include "io/files/read_file.hpp"
#include "io/import/scenario_text.hpp"
#include "io/measurements/read_measurements.hpp"
#include "io/model_config/model_config.hpp"
#include "io/profiles/read_profile.hpp"
#include "io/results/baseline.hpp"
#include "io/results/folder.hpp"
#include "io/results/journal.hpp"
#include "io/results/sweep_design.hpp"
#include "io/scenario/calibration_file.hpp"
#include "io/scenario/load.hpp"
#include "io/scenario/nccl_conf.hpp"
#include "io/site/graph_file.hpp"
#include "io/snapshot/site_clock.hpp"
#include "io/snapshot/snapshot_files.hpp"
#include "io/traces/fault_trace.hpp"
#include "io/traces/flow_list.hpp"
#include "io/traces/request_trace.hpp"
#include "io/traces/trace.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "studies/report/report.hpp"
#include "studies/sweep/axis.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

/// A temporary folder that stores the input as a sweep's only journal file.
class InputFolder {
 public:
  InputFolder() { fs::create_directories(file.parent_path()); }
  InputFolder(const InputFolder&) = delete;
  InputFolder& operator=(const InputFolder&) = delete;
  ~InputFolder() {
    std::error_code ignored;
    fs::remove_all(root, ignored);
  }

  fs::path root = fs::temp_directory_path() / fmt::format("tenantsim-fuzz-{}", getpid());
  fs::path file = root / kJournalName / "all.runs";
};

/// A tilde in the input separates the files of one site.
void import_site(const TextFile& file) {
  Site site;  // It opens no included file.
  for (const std::string& part : split(file.text, '~')) import_file({file.name, part}, site);
  const Imported imported = scenario_of(site, "cables.csv", std::nullopt);
  std::vector<std::string> notes;
  if (imported.cables) read_graph({"cables.csv", *imported.cables}, notes);
}

/// A tilde separates the files. If they are not a whole snapshot, they are tried again with a scenario.
void read_snapshot(const TextFile& file, const InputFolder& folder) {
  // An Include line or a scenario could name any file of this machine.
  if (has_substring(lower(file.text), "include") || has_substring(file.text, "pools")) return;
  static const LoadedScenario site = load_scenario({"site.yaml", "pools: {main: {nodes: 8, names: 'gpu[1-8]'}}"});
  std::vector<std::string> paths;
  const auto add = [&](const std::string& text) {
    std::ofstream(paths.emplace_back(folder.root / std::to_string(paths.size()))) << text;
  };
  for (const std::string& part : split(file.text, '~')) add(part);
  const auto read = [&] {
    const SnapshotFiles files = read_snapshot_files(paths);
    const JobHistory history = read_job_history(files, site.scenario);
    find_snapshot_moment(files.queue, history.trace, history.is_in_utc, std::nullopt);
  };
  try {
    read();
  } catch (const InputError&) {
    add(site.source.text);
    read();
  }
}

/// Slurm's scheduler needs more of a log's fields, so the input's length chooses between the two ways to read it.
void read_job_trace(const TextFile& file) { read_trace(file, {.for_slurm = file.text.size() % 2 == 1}); }

/// The first line names the command, and the rest is its summary.json.
void read_summary(const TextFile& file) {
  std::string_view rest = file.text;
  Results results;
  results.command = trim(take_line(rest));
  results.summary = rest;
  report_of(results);
}

void read_sweep_design(const TextFile& file, const InputFolder& folder) {
  std::ofstream(sweep_design_file(folder.root)) << file.text;
  read_design(folder.root);
}

/// What is read before earlier output is replaced: a file's footer, and a folder's manifest.
void read_earlier_output(const InputFolder& folder) {
  for (const GeneratedFileKind* kind : {&kCalibrationKind, &kJunitKind, &kMarkdownKind, &kReportKind}) {
    try {
      const GeneratedFile checked("--out", folder.file, *kind);
    } catch (const InputError&) {
      continue;
    }
  }
  fs::copy_file(folder.file, folder.root / ".tenantsim-results", fs::copy_options::overwrite_existing);
  const ResultsFolder checked(folder.root);
}

void read_axes(const TextFile& file) {
  static const LoadedScenario base = load_scenario({"base.yaml", "pools: {main: {nodes: 4}}"});
  for (const std::string& line : split(file.text, '\n')) {
    const SweepAxis axis(parse_override(line), base);
    axis.values();
    axis.at(0.5);
  }
}

struct FuzzedReader {
  std::string_view name;
  void (*read)(const TextFile& file, const InputFolder& folder);
  bool reads_binary = false;  ///< It gets input that is not text too, and only through the folder.
};

std::vector<std::string>& no_notes() {
  static std::vector<std::string> notes;
  notes.clear();
  return notes;
}

/// Both formats of profile, plain or gzipped. Giving the file twice lets ranks wait for each other.
void read_profiles(const fs::path& file) {
  read_profile({file}, no_notes());
  read_profile({file, file}, no_notes());
}

using File = const TextFile&;
using In = const InputFolder&;

constexpr auto kReaders = std::to_array<FuzzedReader>({
    {"scenario", [](File file, In) { load_scenario(file, {}, SideFiles::kAlreadyIn); }},
    {"trace", [](File file, In) { read_job_trace(file); }},
    {"flows", [](File file, In) { read_flow_list(file, {}); }},
    {"faults", [](File file, In) { read_fault_trace(file, {}); }},
    {"requests", [](File file, In) { read_request_trace(file, {}); }},
    {"graph", [](File file, In) { read_graph(file, no_notes()); }},
    {"import", [](File file, In) { import_site(file); }},
    {"snapshot", read_snapshot},
    {"squeue", [](File file, In) { read_squeue_json(file); }},
    {"scontrol-jobs", [](File file, In) { read_scontrol_jobs(file); }},
    {"sinfo", [](File file, In) { file.text.starts_with('{') ? read_closed_nodes(file) : read_sinfo_table(file); }},
    {"sshare", [](File file, In) { file.text.starts_with('{') ? read_sshare_json(file) : read_sshare(file); }},
    {"sbatch", [](File file, In) { read_sbatch_options(sbatch_options_in(file), "new", file.name, {}); }},
    {"measurements", [](File file, In) { read_measurements(file, {}); }},
    {"nccl-conf", [](File file, In) { read_nccl_conf(file, no_notes()); }},
    {"model", [](File file, In) { read_model_config(file, {}, no_notes()); }},
    {"calibration", [](File file, In) { read_calibration(file); }},
    {"axes", [](File file, In) { read_axes(file); }},
    {"profile", [](File, In folder) { read_profiles(folder.file); }, /*reads_binary=*/true},
    {"baseline", [](File, In folder) { read_baseline(folder.file); }},
    {"journal", [](File, In folder) { read_runs(folder.root); }},
    {"design", read_sweep_design},
    {"summary", [](File file, In) { read_summary(file); }},
    {"earlier-output", [](File, In folder) { read_earlier_output(folder); }, /*reads_binary=*/true},
});

/// If no known reader is selected, prints their names and exits.
const FuzzedReader& chosen_reader() {
  const char* name = std::getenv("TENANTSIM_READER");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  for (const FuzzedReader& reader : kReaders) {
    if (name != nullptr && reader.name == name) return reader;
  }
  for (const FuzzedReader& reader : kReaders) fmt::print("{}\n", reader.name);
  std::exit(name == nullptr ? 0 : 2);  // NOLINT(concurrency-mt-unsafe)
}

void try_input(std::string_view bytes) {
  static const FuzzedReader& reader = chosen_reader();
  static const InputFolder folder;
  std::ofstream(folder.file, std::ios::binary) << bytes;
  TextFile file;
  try {
    if (!reader.reads_binary) file = read_text_file(folder.file, kLargestScenario);
  } catch (const std::runtime_error&) {
    return;  // It is not text.
  }
  try {
    reader.read(file, folder);
  } catch (const InputError& error) {
    if (*error.what() == '\0') std::abort();
  }
}

}  // namespace
}  // namespace tenantsim

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): libFuzzer calls these.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  tenantsim::chosen_reader();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tenantsim::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
