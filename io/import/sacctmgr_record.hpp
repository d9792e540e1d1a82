#pragma once

#include <initializer_list>

#include "io/import/site.hpp"

namespace tenantsim {

/// An account, a user or a QOS, from a row of `sacctmgr show` or a line of `sacctmgr dump`. Keys are in lower case,
/// without spaces. Each is taken once, so that those which no one read remain. Methods throw ValueError.
class SacctmgrRecord {
 public:
  void set(const std::string& key, std::string_view value);
  /// Removes these synonymous keys, and returns the first value found.
  std::string take(std::initializer_list<std::string> keys);
  /// Takes all the limits. Those that a scenario cannot state are listed as lost.
  SiteLimits take_limits();
  /// Takes a QOS's own settings, and its limits.
  SiteQos take_qos(std::set<std::string>& lost);
  /// Lists the keys that remain, apart from those that only describe the record.
  void list_rest(std::set<std::string>& keys);

 private:
  void take_resources(SiteLimits& limits, const std::string& section, std::initializer_list<std::string> keys);
  /// The GPUs in a list of resources. Its other items are lost.
  std::optional<std::int64_t> take_gpu_minutes(SiteLimits& limits, std::initializer_list<std::string> keys);
  /// The spelling of the first of these keys that the record has.
  std::string spelling(std::initializer_list<std::string> keys) const;

  std::map<std::string, Named<std::string>> values_;
};

}  // namespace tenantsim
