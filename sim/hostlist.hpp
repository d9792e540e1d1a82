// Slurm's lists of hosts: "gpu[001-004,007],login".

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenantsim {

/// Expands host lists, with a limit on the total number of names so that a short file cannot exhaust memory.
class Hostlists {
 public:
  static constexpr std::size_t kMaxNames = 2'000'000;

  /// Throws ValueError.
  std::vector<std::string> expand(std::string_view list);

 private:
  std::size_t expanded_ = 0;
};

/// A host list of the names in the same order, with runs of consecutive numbers as ranges.
std::string hostlist_of(std::span<const std::string> names);

/// Compares the numbers in names by their value, so that gpu2 comes before gpu10.
bool naturally_before(const std::string& a, const std::string& b);

}  // namespace tenantsim
