#include "io/import/tenants.hpp"

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {

void TenantSettings::add(const std::string& tenant, const std::string& place) {
  if (!settings_.try_emplace(tenant).second)
    throw InputError(
        fmt::format("{}: there is already a tenant named {}. Import either Slurm's files or Kueue's, not both.", place,
                    quote(tenant)));
  names_.push_back(tenant);
}

void TenantSettings::set(const std::string& tenant, std::vector<std::string> path, std::string yaml,
                         std::string comment) {
  path.insert(path.begin(), {"tenants", tenant});
  settings_.at(tenant).push_back({std::move(path), std::move(yaml), std::move(comment)});
}

std::vector<ImportedSetting> TenantSettings::finish() const {
  const auto has_quota = [](const std::vector<ImportedSetting>& own) {
    return std::ranges::any_of(own, [](const ImportedSetting& setting) { return setting.path[2] == "quota"; });
  };
  const auto is_user = [](const std::string& name) { return name.find('/') != std::string::npos; };
  const bool users_have_quotas = std::ranges::any_of(
      settings_, [&](const auto& entry) { return is_user(entry.first) && has_quota(entry.second); });
  std::vector<ImportedSetting> all;
  for (const std::string& name : names_) {
    const std::vector<ImportedSetting>& own = settings_.at(name);
    all.insert(all.end(), own.begin(), own.end());
    // An explicit empty quota stops `run` from suspecting that lab2 is a typo for lab1.
    if (!is_user(name) || users_have_quotas) {
      if (!has_quota(own)) all.push_back({{"tenants", name, "quota"}, "{}"});
    } else if (own.empty()) {
      all.push_back({{"tenants", name}, "{}"});
    }
  }
  return all;
}

}  // namespace tenantsim
