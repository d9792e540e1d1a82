#include "io/import/accounts.hpp"

#include <fmt/core.h>

#include "models/cluster/pool.hpp"
#include "models/workload/account_path.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr int kDeepestAccount = 64;
/// The most entries that a scenario's `tenants` may have.
constexpr std::size_t kMaxTenantEntries = 10'000;

/// An association's QOS settings, including those that it inherits.
struct QosChoice {
  std::string stated;
  std::set<std::string> allowed;

  /// The QOS of a job that does not request one.
  std::string default_qos_name() const {
    return !stated.empty() ? stated : allowed.size() == 1 ? *allowed.begin() : "normal";
  }
};

/// One Slurm database can serve several clusters, and sacctmgr then lists the accounts of all of them.
void keep_one_cluster(Site& site) {
  std::set<std::string> clusters;
  for (const SiteAccount& account : site.accounts) clusters.insert(account.cluster);
  clusters.erase("");
  if (clusters.size() < 2) return;
  if (clusters.erase(site.cluster) == 0) {
    throw InputError(
        fmt::format("{}: these are the accounts of several clusters: {}. Import your cluster's slurm.conf too, or "
                    "run sacctmgr with cluster=NAME.",
                    site.accounts.front().place, abbreviated_list({clusters.begin(), clusters.end()})));
  }
  std::erase_if(site.accounts, [&](const SiteAccount& account) { return clusters.contains(account.cluster); });
  site.left_out.push_back(
      {fmt::format("the accounts of other clusters: {}.", abbreviated_list({clusters.begin(), clusters.end()}))});
}

/// Two files, such as a dump and a table, may each give some of an account's fields.
void merge_account(SiteAccount& known, const SiteAccount& account) {
  const auto fill = [&]<class Value>(Value& own, const Value& other) {
    if (own == Value{}) own = other;
    if (other == Value{} || own == other) return;
    throw InputError(
        fmt::format("{}: the account {} is also at {}, with different values. Remove one, or add the Cluster column "
                    "if they belong to different clusters.",
                    account.place, quote(account.name), known.place));
  };
  fill(known.parent, account.parent);
  fill(known.share, account.share);
  fill(known.shares_with_parent, account.shares_with_parent);
  fill(known.priority, account.priority);
  for (const auto& [key, yaml] : account.limits.settings) fill(known.limits.settings[key], yaml);
  fill(known.limits.gpu_minutes, account.limits.gpu_minutes);
  known.limits.lost.insert(account.limits.lost.begin(), account.limits.lost.end());
  fill(known.default_qos, account.default_qos);
  if (known.allowed_qos.empty()) known.allowed_qos = account.allowed_qos;
}

class AccountTenants {
 public:
  AccountTenants(Site& site, const SlurmPolicy& policy, TenantSettings& tenants)
      : site_(site), policy_(policy), tenants_(tenants) {
    for (const SiteAccount& account : site.accounts) accounts_.emplace(account.name, &account);
    const auto root = accounts_.find("root");
    root_is_parent_ = root != accounts_.end() && root->second->limits.any();
    has_root_ = root_is_parent_ || std::ranges::any_of(site.accounts, [](const SiteAccount& account) {
                  return account.name.starts_with("root/");
                });
  }

  void add_all() {
    if (has_root_ && !accounts_.contains("root")) add_root(site_.accounts.front().place);
    for (const SiteAccount& account : site_.accounts) add_account(account);
    if (site_.accounts.empty() && site_.runs_slurm()) add_qos_as_tenants();
    if (has_ceilings_ && !site_.runs_slurm())
      site_.set_scheduler({"overtake_at_ceiling"}, "true",
                          "Slurm skips a job that GrpTRES blocks, and starts later ones");
    if (has_budgets_ && !policy_.usage_period)
      site_.assumed.emplace_back(
          "each budget (GrpTRESMins) resets every 30 days, and usage does not decay. Set the budget's `per` for "
          "another period.");
    site_.leave_out("the accounts' settings", lost_);
  }

 private:
  /// Null for an account without a parent.
  const SiteAccount* parent_of(const SiteAccount& account) const {
    const std::string name = is_project_or_user(account.name) ? account.name.substr(0, account.name.find('/'))
                                                              : account.parent.value_or("root");
    const auto found = accounts_.find(name);
    if (found == accounts_.end() && account.parent && name != "root") {
      throw InputError(fmt::format("{}: the parent account {} is not listed. Import all of the cluster's associations.",
                                   account.place, quote(name)));
    }
    return found == accounts_.end() || account.name == "root" ? nullptr : found->second;
  }

  /// The entry from which the account's own inherits in the scenario.
  const SiteAccount* entry_above(const SiteAccount& account) const {
    const SiteAccount* parent = parent_of(account);
    const bool is_top = parent != nullptr && parent->name == "root" && !is_project_or_user(account.name);
    return is_top && !root_is_parent_ ? nullptr : parent;
  }

  QosChoice qos_of(const SiteAccount& account, int depth = 0) const {
    if (depth == kDeepestAccount)
      throw InputError(
          fmt::format("{}: the account {} is its own ancestor. Correct the parents so that they form no loop.",
                      account.place, quote(account.name)));
    const SiteAccount* parent = parent_of(account);
    QosChoice choice = parent != nullptr ? qos_of(*parent, depth + 1) : QosChoice{"", {"normal"}};
    if (!account.default_qos.empty()) choice.stated = account.default_qos;
    const auto is_change = [](const std::string& item) { return item.starts_with('+') || item.starts_with('-'); };
    if (!std::ranges::all_of(account.allowed_qos, is_change)) choice.allowed.clear();
    for (const std::string& item : account.allowed_qos) {
      if (item.starts_with('-')) {
        choice.allowed.erase(item.substr(1));
      } else {
        choice.allowed.insert(item.substr(is_change(item) ? 1 : 0));
      }
    }
    return choice;
  }

  std::int64_t priority_of(const SiteAccount* account) const {
    while (account != nullptr && !account->priority) account = parent_of(*account);
    return account != nullptr ? account->priority.value_or(0) : 0;
  }

  /// The keys of `jobs` in which the account differs from the entry above it.
  SectionSettings job_settings(const SiteAccount& account) {
    SectionSettings settings;
    const std::string qos = qos_of(account).default_qos_name();
    const SiteAccount* above = entry_above(account);
    if (!site_.runs_slurm()) return settings;
    if (policy_.weighs_associations && priority_of(&account) != priority_of(above))
      settings[{"jobs", "priority"}] = std::to_string(priority_of(&account));
    if (qos == (above != nullptr ? qos_of(*above).default_qos_name() : "normal")) return settings;
    if (!policy_.knows_qos) {
      lost_.insert("their default QOS (import the output of `sacctmgr -P show qos` for them)");
    } else if (qos != "normal" && !site_.qos.contains(qos)) {
      throw InputError(fmt::format("{}: the QOS {} is not listed. Import the whole output of `sacctmgr -P show qos`.",
                                   account.place, quote(qos)));
    } else {
      site_.qos.try_emplace(qos);
      settings[{"jobs", "qos"}] = yaml_text(qos);
    }
    return settings;
  }

  /// A table repeats for each association the limits on users and jobs that it inherits.
  bool is_inherited(const SiteAccount& account, const SectionSettings::value_type& limit) const {
    if (limit.first.front() == "total") return false;
    for (const SiteAccount* above = parent_of(account); above != nullptr; above = parent_of(*above)) {
      const SectionSettings& theirs = above->limits.settings;
      if (const auto found = theirs.find(limit.first); found != theirs.end()) return found->second == limit.second;
    }
    return false;
  }

  SectionSettings limit_settings(const SiteAccount& account) {
    SectionSettings settings;
    for (const auto& limit : account.limits.settings) {
      if (limit.first == std::vector<std::string>{"total", "gpus"}) {
        settings[{"quota", "ceiling"}] = std::to_string(std::min(std::stoi(limit.second), kMaxDevices));
        has_ceilings_ = true;
      } else if (!site_.runs_slurm()) {
        lost_.insert("all limits but those of GrpTRES and GrpTRESMins on GPUs");
      } else if (!is_inherited(account, limit)) {
        std::vector<std::string> path = limit.first;
        path.insert(path.begin(), "slurm");
        settings[path] = limit.second;
      }
    }
    if (const std::optional<std::int64_t> minutes = account.limits.gpu_minutes) {
      has_budgets_ = true;
      settings[{"quota", "budget"}] = fmt::format("{{gpu_hours: {}, per: {}}}", static_cast<double>(*minutes) / 60,
                                                  to_text(policy_.usage_period.value_or(kDay * 30)));
    }
    lost_.insert(account.limits.lost.begin(), account.limits.lost.end());
    return settings;
  }

  /// In Slurm, root's users compete with the accounts at the top.
  void add_root(const std::string& place) {
    tenants_.add("root", place);
    if (site_.scheduler_setting({"policy"}) == "multifactor")
      tenants_.set("root", {"slurm", "shares_with_parent"}, "true", "its users compete with the accounts at the top");
  }

  void add_account(const SiteAccount& account) {
    const std::string& name = account.name;
    SectionSettings settings = job_settings(account);  // It also refuses a loop of parents.
    settings.merge(limit_settings(account));
    const bool is_user = is_project_or_user(name);
    if (name == "root") {
      if (!has_root_) return;
      add_root(account.place);
    } else {
      if (account.share.value_or(1) != 1) settings[{"share"}] = fmt::format("{}", *account.share);
      if (account.shares_with_parent && site_.runs_slurm()) settings[{"slurm", "shares_with_parent"}] = "true";
      if (is_user && settings.empty() && site_.accounts.size() >= kMaxTenantEntries) {
        lost_.insert(
            fmt::format("the users without settings of their own, since a scenario has room for {} entries; they "
                        "count for fair share from their first job",
                        with_commas(kMaxTenantEntries)));
        return;
      }
      tenants_.add(name, account.place);
    }
    if (const SiteAccount* above = entry_above(account); above != nullptr && !is_user)
      tenants_.set(name, {"parent"}, yaml_text(above->name));
    for (const auto& [path, yaml] : settings) tenants_.set(name, path, yaml);
  }

  void add_qos_as_tenants() {
    for (const auto& [name, qos] : site_.qos) {
      tenants_.add(name, site_.sources.front());
      tenants_.set(name, {"jobs", "qos"}, yaml_text(name));
    }
    if (site_.qos.empty()) return;
    site_.assumed.emplace_back(
        "no accounts were given, so all have the same share. For a trace without a QOS column, each QOS is also a "
        "tenant.");
  }

  Site& site_;
  const SlurmPolicy& policy_;
  TenantSettings& tenants_;
  std::map<std::string, const SiteAccount*> accounts_;
  bool root_is_parent_ = false;  ///< The accounts at the top are put below it, so that its limits apply to them.
  bool has_root_ = false;
  std::set<std::string> lost_;
  bool has_ceilings_ = false;
  bool has_budgets_ = false;
};

}  // namespace

void merge_accounts(Site& site) {
  keep_one_cluster(site);
  std::vector<SiteAccount> merged;
  std::map<std::string, std::size_t> positions;
  bool differs_by_partition = false;
  for (const bool for_one_partition : {false, true}) {
    for (const SiteAccount& account : site.accounts) {
      if (account.is_for_one_partition != for_one_partition) continue;
      const auto [position, is_new] = positions.try_emplace(account.name, merged.size());
      if (is_new) merged.push_back(account);
      if (!is_new && !for_one_partition) merge_account(merged[position->second], account);
      if (is_new && for_one_partition) merged.back().limits = {};
      differs_by_partition = differs_by_partition || for_one_partition;
    }
  }
  site.accounts = std::move(merged);
  if (!differs_by_partition) return;
  site.left_out.push_back(
      {"the limits of associations that apply to only one partition. A user has one share, default QOS and usage in "
       "each account."});
}

void add_accounts(Site& site, const SlurmPolicy& policy, TenantSettings& tenants) {
  AccountTenants(site, policy, tenants).add_all();
}

}  // namespace tenantsim
