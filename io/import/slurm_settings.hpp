// The settings of slurm.conf that apply to the whole cluster, and the values that they share with partitions and QOS.

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/import/slurm_lines.hpp"
#include "sim/error.hpp"

namespace tenantsim {

/// Each setting is taken once, so that those which no one read remain. A later file overrides an earlier one.
class SlurmSettings {
 public:
  void set(const SlurmLine::Pair& pair, const std::string& place);
  /// Whether a file gives the key, even if it has been taken.
  bool has(const std::string& key) const;
  bool has_key_starting_with(const std::string& prefix) const;
  /// Whether they are a whole configuration, in which an absent key has Slurm's default. A fragment may leave the key
  /// to a file that was not given.
  bool is_complete() const { return has("ClusterName"); }

  /// Nothing for an empty value or (null).
  std::optional<std::string> take(const std::string& key);
  /// Takes a setting and parses it. A ValueError becomes an InputError with the setting's file and line.
  template <class Parse>
  auto take(const std::string& key, Parse parse) -> std::optional<decltype(parse("", ""))> {
    const std::optional<std::string> text = take(key);
    try {
      return text ? std::optional(parse(*text, key)) : std::nullopt;
    } catch (const ValueError& error) {
      refuse(key, error.what());
    }
  }
  /// As slurm_choice().
  std::optional<std::string> take_choice(const std::string& key, const std::vector<std::string>& known);
  /// The items of a list such as "bf_window=60,defer", by their names in lower case.
  std::map<std::string, std::string> take_options(const std::string& key);

  [[noreturn]] void refuse(const std::string& key, const std::string& message) const;
  std::vector<SlurmLine::Pair> untaken() const;

 private:
  struct Setting : SlurmLine::Pair {
    std::string place;
    bool is_taken = false;
  };

  std::map<std::string, Setting> settings_;  ///< By key in lower case.
};

/// TRESBillingWeights or PriorityWeightTRES.
struct ResourceWeights {
  double gpu = 0;
  double cpu = 0;
  double mebibyte = 0;
  double node = 0;
  std::map<std::string, double> gpu_types;  ///< These add to `gpu`.
  std::set<std::string> others;
};

/// As the scenario's TresWeights, whose unit of memory is `mebibytes`.
std::string weights_as_yaml(const ResourceWeights& weights, double mebibytes);

struct PreemptMode {
  /// As a scenario spells it, or empty for the cluster's. Suspension is `off`, since it frees no GPUs.
  std::string mode;
  bool within = false;
  std::set<std::string> lost;
};

// These throw ValueError.

/// "CPU=1.0,Mem=0.25G,GRES/gpu=2".
ResourceWeights slurm_resource_weights(std::string_view text, std::string_view key);
PreemptMode slurm_preempt_mode(std::string_view text, std::string_view key);
/// The items of a list such as "bf_window=60,defer", by their names in lower case.
std::map<std::string, std::string> slurm_options(std::string_view text);

}  // namespace tenantsim
