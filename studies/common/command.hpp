// What the commands share. Each command is one function, `NAME_command(request)`, in its study's folder. The command
// line and Python both call it. It loads and checks its input, and refuses a bad place for its output, before anything
// slow. It prints nothing, and it leaves writing the answer's files to a last step, so that the caller can show the
// answer first and a full disk cannot lose it.

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/results/folder.hpp"
#include "io/scenario/load.hpp"
#include "render/document.hpp"
#include "studies/common/diagnostics.hpp"

namespace tenantsim {

/// Receives the fraction of the work that is done, from any thread. It may be empty. To cancel the command, it throws
/// something that is not a std::exception.
using ProgressCallback = std::function<void(double)>;

/// A scenario, and the changes that the user makes to it. The changes apply in the order of these members.
struct ScenarioInput {
  std::string path;
  std::optional<std::string> text;       ///< YAML to use instead of a file. `path` then only names it in messages.
  std::vector<std::string> assignments;  ///< "KEY=VALUE", as --set takes them.
  std::optional<std::string> seed;
  Overrides overrides;
  std::optional<std::string> variant;  ///< One of the scenario's. load() applies it before all other changes.

  /// These three throw InputError.
  TextFile file() const;
  Overrides all_overrides() const;
  LoadedScenario load(const Overrides& more = {}) const;

  /// The file that it reads, if any. Output must not replace it.
  std::vector<std::filesystem::path> files() const;
};

/// What the caller wants of a command's output: --out, --replace and --json.
struct OutputOptions {
  std::optional<std::string> folder;
  bool replace = false;
  bool as_json = false;             ///< The caller will show the JSON, and does not need the text.
  bool returns_all_tables = false;  ///< Even without a folder, because the caller reads them.

  bool needs_all_tables() const { return returns_all_tables || folder.has_value(); }
  /// Throws InputError for `replace` without a folder.
  void validate() const;
  /// Throws InputError if the folder must not be written to. Call it before anything slow: it notes what the folder
  /// holds, so that what another process writes there in the meantime is kept. `inputs` are the files that the command
  /// reads, and `extra_files` the names that it writes besides those of every results folder.
  std::optional<ResultsFolder> results_folder(std::vector<std::filesystem::path> inputs,
                                              std::vector<std::string> extra_files = {}) const;
};

/// What a command that has a results folder returns. Its JSON is `results.summary`.
struct CommandResults {
  Results results;  ///< It may lack all but the summary, unless `OutputOptions::needs_all_tables`.
  Diagnostics diagnostics;
  std::optional<ResultsFolder> folder;
  FileSet extra_files;
  /// If set, the terminal's text comes from these: the same results, with only the small tables that it needs.
  std::optional<Results> brief;

  std::string terminal_text() const;
};

/// Does nothing without a folder. Returns a note if earlier results were moved aside, and otherwise "". Throws
/// RunError.
std::string write_results(CommandResults output);

/// What any other command returns.
struct CommandOutput {
  Document document;
  std::string json;
  Diagnostics diagnostics;
  /// Writes the command's files, if it has any, and returns notes about them. Throws RunError.
  std::function<std::vector<std::string>()> write;
};

}  // namespace tenantsim
