#include "io/scenario/tenant_entries.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "engine/tenant_tree.hpp"
#include "io/scenario/unused.hpp"
#include "io/scenario/yaml_writer.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using AccountNames = std::set<std::string, std::less<>>;

bool is_name_separator(char c) { return c == '-' || c == '_' || c == ' ' || c == '.'; }
bool is_name_digit(char c) { return c >= '0' && c <= '9'; }

std::string folded_name(std::string_view name) {
  std::string text = lower(name);
  std::erase_if(text, is_name_separator);
  return text;
}

/// The length of the run of letters around a place.
std::size_t word_length(std::string_view text, std::size_t at) {
  const auto is_letter = [](char c) { return !is_name_separator(c) && !is_name_digit(c); };
  const auto first = std::find_if_not(text.rend() - static_cast<std::ptrdiff_t>(at), text.rend(), is_letter).base();
  return static_cast<std::size_t>(std::find_if_not(text.begin() + at, text.end(), is_letter) - first);
}

/// Whether one letter of a word is missing, wrong, or swapped with the next. A difference in a number, a short word or
/// an initial is taken to be intended, as in team1 and team2, vc-a and vc-b, or jsmith and ksmith.
bool is_a_typo_apart(std::string_view one, std::string_view other) {
  constexpr std::size_t kShortestWord = 4;
  if (std::max(one.size(), other.size()) - std::min(one.size(), other.size()) > 1) return false;
  const std::string longer = lower(one.size() < other.size() ? other : one);
  const std::string shorter = lower(one.size() < other.size() ? one : other);
  const auto at = static_cast<std::size_t>(std::ranges::mismatch(longer, shorter).in1 - longer.begin());
  if (at == longer.size() || is_name_digit(longer[at]) || is_name_separator(longer[at])) return false;
  const std::size_t word = word_length(longer, at);
  if (longer.size() > shorter.size()) return word >= kShortestWord && longer.substr(at + 1) == shorter.substr(at);
  if (longer.substr(at + 1) == shorter.substr(at + 1))
    return at > 0 && word >= kShortestWord && !is_name_digit(shorter[at]);
  std::string swapped = longer;
  std::swap(swapped[at], swapped[at + 1]);
  return word >= kShortestWord - 1 && swapped == shorter;
}

/// Splits "lab/vision/ana" into "lab/vision/" and "ana".
std::pair<std::string_view, std::string_view> split_last(std::string_view name) {
  const std::size_t last = name.rfind('/') + 1;
  return {name.substr(0, last), name.substr(last)};
}

/// Hashes of a name with its last part folded, and with that part in lower case, whole and without each letter in turn.
/// Two names that are nearly alike have one of these in common, so no name need be compared with all others.
std::vector<std::size_t> spelling_hashes(std::string_view name) {
  const auto [above, own] = split_last(name);
  const std::hash<std::string> hash;
  const std::string whole = std::string(above) + lower(own);
  std::vector<std::size_t> hashes{hash(std::string(above) + folded_name(own)), hash(whole)};
  for (std::size_t at = above.size(); at < whole.size(); ++at) {
    if (!is_name_digit(whole[at])) hashes.push_back(hash(std::string(whole).erase(at, 1)));
  }
  return hashes;
}

class TenantMatcher {
 public:
  TenantMatcher(PreparedScenario& setup, std::span<const JobRequest> kinds)
      : setup_(setup), tree_(setup.scenario.tenants) {
    const Scenario& scenario = setup.scenario;
    for (const std::span<const JobRequest> jobs : {std::span<const JobRequest>(scenario.workload.jobs), kinds}) {
      for (const JobRequest& job : jobs) use(job.tenant, job.project, job.user);
    }
    for (const auto& [name, service] : scenario.services) use(service.tenant);
    for (const auto& [name, reservation] : scenario.reservations) use(reservation.tenant);
    for (const FlowPatternConfig& pattern : scenario.workload.patterns) use(pattern.tenant);
    for (const ListedFlow& flow : setup.flows ? std::span(setup.flows->flows) : std::span<const ListedFlow>()) {
      if (!tenants_.contains(flow.owner())) use(flow.owner());
    }
    for (const std::string& account : accounts_) {
      for (const std::size_t hash : spelling_hashes(account)) by_spelling_.emplace(hash, account);
      for (const std::size_t entry : tree_.above(account)) used_entries_.insert(scenario.tenants[entry].name);
    }
  }

  void match(const UnusedNotes& unused) {
    if (accounts_.empty()) return;
    // A site's accounts and users come and go, and many have names that are a letter apart.
    const bool is_sites_own = setup_.scenario.scheduler.slurm && setup_.trace;
    std::vector<std::string> idle;
    for (const auto& [name, entry] : setup_.scenario.tenants) {
      if (!is_sites_own || is_overridden(name)) refuse_near_miss(name);
      if (!is_project_or_user(name)) {
        if (tree_.is_department(name) && !entry.arrivals && tenants_.contains(name))
          setup_.tenants.push_back({name, static_cast<const TenantWorkload&>(entry)});
      } else if (!used_entries_.contains(name)) {
        // Slurm's fair share ranks idle users too.
        if (entry.quota.unlent() == 0 && !setup_.scenario.scheduler.slurm) idle.push_back("tenants." + name);
      } else if (!tenants_.contains(name)) {
        refuse_tenants_keys(name);
      }
    }
    unused.add(idle, "no job's tenant/project/user begins with that name");
  }

 private:
  void use(std::string_view tenant, std::string_view project = {}, std::string_view user = {}) {
    tenants_.insert(account_path(tenant, {}, {}));
    for (std::string account = account_path(tenant, project, user);
         accounts_.insert(account).second && is_project_or_user(account);)
      account.resize(account.rfind('/'));
  }

  bool is_overridden(const std::string& name) const {
    const std::string key = "tenants." + name;
    return std::ranges::any_of(setup_.overrides, [&](const Override& change) {
      return change.key == key || change.key.starts_with(key + '.');
    });
  }

  /// Compares each level of the name, so that the tenant in Lab/ana is compared with lab.
  void refuse_near_miss(const std::string& entry) const {
    for (std::string_view name = entry;; name = name.substr(0, name.rfind('/'))) {
      const auto [above, own] = split_last(name);
      const bool is_idle = !accounts_.contains(name) && !used_entries_.contains(name);
      if (is_idle || (name == entry && has_quota(name))) {
        for (const std::string_view other : siblings_spelt_like(name)) refuse_if_near(entry, name, other, is_idle);
      }
      if (above.empty()) return;
    }
  }

  /// They may also include some that are not near it.
  std::set<std::string_view> siblings_spelt_like(std::string_view name) const {
    std::set<std::string_view> siblings;
    for (const std::size_t hash : spelling_hashes(name)) {
      for (auto [other, end] = by_spelling_.equal_range(hash); other != end; ++other) {
        if (split_last(other->second).first == split_last(name).first) siblings.insert(other->second);
      }
    }
    return siblings;
  }

  bool has_quota(std::string_view name) const { return setup_.origins.has(fmt::format("tenants.{}.quota", name)); }

  void refuse_if_near(const std::string& entry, std::string_view name, std::string_view other, bool is_idle) const {
    const std::string_view own = split_last(name).second;
    const std::string_view theirs = split_last(other).second;
    if (own == theirs) return;
    // Among a site's many users, two who both have jobs may well differ by one letter.
    const bool may_be_typo = is_idle || !is_project_or_user(name);
    if (folded_name(own) != folded_name(theirs) && !(may_be_typo && is_a_typo_apart(own, theirs))) return;
    const bool has_entry = setup_.origins.has(fmt::format("tenants.{}", other));
    const bool is_known = has_quota(other) || (has_entry && !has_quota(entry));
    if (is_idle ? is_known && !is_overridden(entry) : has_entry) return;
    throw SettingError(
        "tenants." + entry,
        fmt::format("{} {}, so this entry does not apply to that work. Spell the two alike{}.",
                    is_idle ? fmt::format("nothing belongs to {}, and some work belongs to", quote(name))
                            : fmt::format("some work belongs not to {} but to", quote(name)),
                    quote(other),
                    has_quota(other)
                        ? ""
                        : fmt::format(", or if they do differ, give {} an entry with `quota: {{}}`", quote(other))));
  }

  /// Network, storage and isolation settings apply to whole tenants, so a project or user cannot have its own.
  void refuse_tenants_keys(const std::string& name) const {
    const std::vector<Named<TenantConfig>>& entries = setup_.scenario.tenants;
    const std::vector<std::size_t> chain = tree_.above(name);
    const auto require_same = [&](std::string_view key, auto own, auto above) {
      if (!setup_.origins.has(fmt::format("tenants.{}.{}", name, key))) return;
      if (write_yaml(*field_of(own)) == write_yaml(*field_of(above))) return;
      throw SettingError(fmt::format("tenants.{}.{}", name, key),
                         fmt::format("only a tenant or a department can have it, and this is a project or user. "
                                     "Set it on {}.",
                                     quote(name.substr(0, name.find('/')))));
    };
    const TenantConfig defaults;
    const TenantConfig& entry = entries[chain.front()].value;
    const TenantConfig& parent = chain.size() > 1 ? entries[chain[1]].value : defaults;
    require_same("network", entry.network, parent.network);
    require_same("isolation", entry.isolation, parent.isolation);
    require_same("storage", entry.storage, defaults.storage);
  }

  PreparedScenario& setup_;
  TenantTree tree_;
  AccountNames tenants_;                                                ///< The tenants that have work.
  AccountNames accounts_;                                               ///< Those, with their projects and users.
  AccountNames used_entries_;                                           ///< The entries that apply to some account.
  std::unordered_multimap<std::size_t, std::string_view> by_spelling_;  ///< Accounts, by their spelling_hashes().
};

}  // namespace

void match_tenant_entries(PreparedScenario& setup, std::span<const JobRequest> kinds, const UnusedNotes& unused) {
  if (!setup.scenario.tenants.empty()) TenantMatcher(setup, kinds).match(unused);
}

}  // namespace tenantsim
