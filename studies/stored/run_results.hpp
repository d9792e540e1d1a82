#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/results/hdf5_file.hpp"
#include "io/scenario/run_clock.hpp"
#include "studies/common/command.hpp"

namespace tenantsim {

/// Names one run in a results folder.
struct RunSource {
  std::string folder;
  std::optional<std::string> variant;      ///< For a comparison.
  std::vector<std::string> input_folders;  ///< Where to look first for the files that the variant reads.
};

/// The results of one run: those that `run` stored, or those of a comparison's variant, which is simulated again.
class RunResults {
 public:
  /// Throws InputError unless the source names one run, and RunError if a variant cannot be simulated.
  explicit RunResults(const RunSource& source, const ProgressCallback& progress = {});

  bool has(const std::string& table) const;
  /// Throws InputError if the table is missing or damaged.
  Table table(const std::string& name) const;
  std::string scenario() const { return file_ ? file_->document("scenario") : simulated_.scenario; }
  std::string summary() const { return file_ ? file_->document("summary") : simulated_.summary; }

  /// A number in the table `overview`, if it is there.
  std::optional<double> fact(std::string_view name) const;
  /// The clock of its trace, apart from the load factor. It has no `zero` unless the trace has dates.
  RunClock clock() const;
  bool is_variant() const { return !file_; }
  /// The folder and any variant, for messages.
  const std::string& name() const { return name_; }
  /// For a variant, a note that says which seed this is.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  std::string name_;
  std::unique_ptr<const ResultsFile> file_;
  Results simulated_;  ///< If there is no file.
  std::vector<std::string> tables_;
  std::vector<std::string> notes_;
};

}  // namespace tenantsim
