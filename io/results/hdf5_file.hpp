// The layout of results.h5 is in docs/reference/results.md. HDF5 is not thread-safe, so these functions hold a global
// lock.

#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "io/files/file_bytes.hpp"
#include "metrics/results.hpp"

namespace tenantsim {

/// The bytes of a results file. It is built in memory, so that an ordinary write handles a full disk, and HDF5 never
/// has to.
FileBytes hdf5_image(const Results& results);

/// An open results file. All methods throw InputError if it is damaged, is not tenantsim's, or is from a newer version.
class ResultsFile {
 public:
  explicit ResultsFile(const std::filesystem::path& path);
  ResultsFile(const ResultsFile&) = delete;
  ResultsFile& operator=(const ResultsFile&) = delete;
  ~ResultsFile();

  std::vector<std::string> table_names() const;
  Table table(const std::string& name) const;
  /// The stored text named "scenario" or "summary".
  std::string document(const std::string& name) const;
  /// Reads everything. A table that is not `wanted` is returned empty, with only its name.
  Results all(const std::function<bool(const std::string&)>& wanted = {}) const;

 private:
  struct Open;
  std::string name_;
  std::unique_ptr<Open> open_;
};

}  // namespace tenantsim
