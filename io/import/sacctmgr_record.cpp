#include "io/import/sacctmgr_record.hpp"

#include <fmt/core.h>

#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::string limit_count(std::string_view text, std::string_view key) {
  return std::to_string(std::min<std::int64_t>(slurm_number(text, key, 0x1p53), 1'000'000'000));
}

/// The items of "cpu=64,gres/gpu=8", without those that -1 clears.
std::map<std::string, std::string> limited_resources(const std::string& list, const std::string& key) {
  std::map<std::string, std::string> items = slurm_options(list);
  std::erase_if(items, [](const auto& item) { return item.second == "-1"; });
  for (const auto& [name, amount] : items) {
    if (amount.empty())
      throw ValueError(fmt::format("{}: {} is not name=count. Write, for example, gres/gpu=8.", key, quote(name)));
  }
  return items;
}

/// A dump has seconds where a table has h:m:s.
Duration seconds_or_clock(const std::string& text, std::string_view key) {
  if (is_slurm_unlimited(text)) return {};
  return has_substring(text, ":") ? slurm_time(text, key) : kSecond * parse_whole_number(text, key);
}

}  // namespace

void SacctmgrRecord::set(const std::string& key, std::string_view value) {
  std::string folded = lower(key);
  std::erase(folded, ' ');
  if (!value.empty()) values_[folded] = {key, std::string(value)};
}

std::string SacctmgrRecord::take(std::initializer_list<std::string> keys) {
  std::string found;
  for (const std::string& key : keys) {
    if (const auto node = values_.extract(key); node && found.empty()) found = node.mapped().value;
  }
  return found;
}

std::string SacctmgrRecord::spelling(std::initializer_list<std::string> keys) const {
  const auto* key = std::ranges::find_if(keys, [&](const std::string& each) { return values_.contains(each); });
  return key == keys.end() ? "" : values_.at(*key).name;
}

void SacctmgrRecord::take_resources(SiteLimits& limits, const std::string& section,
                                    std::initializer_list<std::string> keys) {
  constexpr std::string_view kTyped = "gres/gpu:";
  const std::string key = spelling(keys);
  for (const auto& [name, amount] : limited_resources(take(keys), key)) {
    if (name == "mem") {
      limits.settings[{section, "memory"}] = to_text(slurm_memory(amount, key));
    } else if (is_one_of(name, {"cpu", "node", "gres/gpu"})) {
      limits.settings[{section, name.substr(name.find('/') + 1) + 's'}] = limit_count(amount, key);
    } else if (name.starts_with(kTyped) && name.size() > kTyped.size()) {
      limits.settings[{section, "gpu_types", name.substr(kTyped.size())}] = limit_count(amount, key);
    } else {
      limits.lost.insert(fmt::format("{} of {}", key, name));
    }
  }
}

std::optional<std::int64_t> SacctmgrRecord::take_gpu_minutes(SiteLimits& limits,
                                                             std::initializer_list<std::string> keys) {
  const std::string key = spelling(keys);
  std::optional<std::int64_t> minutes;
  for (const auto& [name, amount] : limited_resources(take(keys), key)) {
    if (name == "gres/gpu") {
      minutes = slurm_number(amount, key, 1e15);
    } else {
      limits.lost.insert(fmt::format("{} of {}", key, name));
    }
  }
  return minutes;
}

SiteLimits SacctmgrRecord::take_limits() {
  using Keys = std::initializer_list<std::string>;
  SiteLimits limits;
  const auto count = [&](const char* section, const char* own, Keys keys) {
    const std::string key = spelling(keys);
    if (const std::string text = take(keys); !text.empty() && text != "-1")
      limits.settings[{section, own}] = limit_count(text, key);
  };
  const auto running_time = [&](const char* section, Keys keys) {
    if (const std::optional<std::int64_t> minutes = take_gpu_minutes(limits, keys))
      limits.settings[{section, "running_gpu_hours"}] = fmt::format("{}", static_cast<double>(*minutes) / 60);
  };
  count("total", "cpus", {"grpcpus"});
  count("total", "nodes", {"grpnodes"});
  count("total", "jobs", {"grpjobs"});
  count("total", "submitted", {"grpsubmit", "grpsubmitjobs"});
  take_resources(limits, "total", {"grptres"});
  running_time("total", {"grptresrunmins"});
  limits.gpu_minutes = take_gpu_minutes(limits, {"grptresmins"});

  count("per_user", "cpus", {"maxcpuspu", "maxcpusperuser"});
  count("per_user", "nodes", {"maxnodespu", "maxnodesperuser"});
  count("per_user", "jobs", {"maxjobs", "maxjobspu", "maxjobsperuser"});
  count("per_user", "submitted",
        {"maxsubmit", "maxsubmitjobs", "maxsubmitpu", "maxsubmitjobspu", "maxsubmitjobsperuser"});
  take_resources(limits, "per_user", {"maxtrespu", "maxtresperuser"});
  running_time("per_user", {"maxtresrunminspu", "maxtresrunminsperuser", "maxtresrunmins"});

  count("per_account", "jobs", {"maxjobspa", "maxjobsperaccount"});
  count("per_account", "submitted", {"maxsubmitpa", "maxsubmitjobspa", "maxsubmitjobsperaccount"});
  take_resources(limits, "per_account", {"maxtrespa", "maxtresperaccount"});
  running_time("per_account", {"maxtresrunminspa", "maxtresrunminsperaccount"});

  count("per_job", "cpus", {"maxcpus", "maxcpusperjob"});
  count("per_job", "nodes", {"maxnodes", "maxnodesperjob"});
  take_resources(limits, "per_job", {"maxtres", "maxtresperjob"});
  if (const std::string wall = take({"maxwall", "maxwalldurationperjob"}); !wall.empty()) {
    if (const std::optional<Duration> time = slurm_time_limit(wall, "MaxWall"))
      limits.settings[{"max_time"}] = to_text(*time);
  }
  return limits;
}

SiteQos SacctmgrRecord::take_qos(std::set<std::string>& lost) {
  SiteQos qos{.preempt = split_words(lower(take({"preempt"})), ", "), .limits = take_limits()};
  if (const std::string text = take({"priority"}); !text.empty())
    qos.priority = parse_whole_number(text, "Priority", 0x1p32);
  if (const std::string text = take({"usagefactor"}); !text.empty()) {
    const double factor = to_number(text).value_or(-1);
    if (factor < 0 || factor > 1e6)
      throw ValueError(fmt::format("UsageFactor: {} is not a number from 0 to 1,000,000. Correct it.", quote(text)));
    if (factor != 1) qos.settings[{"usage_factor"}] = fmt::format("{}", factor);
  }
  const PreemptMode preempt = slurm_preempt_mode(take({"preemptmode"}), "PreemptMode");
  if (!preempt.mode.empty()) qos.as_victim[{"preempt_mode"}] = preempt.mode;
  if (preempt.within) qos.as_victim[{"preempt_within"}] = "true";
  lost.insert(preempt.lost.begin(), preempt.lost.end());
  if (const std::string text = take({"gracetime"}); !text.empty() && seconds_or_clock(text, "GraceTime") > Duration{})
    qos.as_victim[{"grace"}] = to_text(seconds_or_clock(text, "GraceTime"));
  if (const std::string text = take({"preemptexempttime"}); !text.empty() && !is_slurm_unlimited(text))
    qos.as_victim[{"min_run"}] = to_text(seconds_or_clock(text, "PreemptExemptTime"));
  for (const std::string& flag : split_words(take({"flags"}), ", ")) {
    const std::string name = lower(flag);
    if (name == "noreserve") {
      qos.settings[{"no_reserve"}] = "true";
    } else if (name == "overpartqos") {
      qos.settings[{"over_partition"}] = "true";
    } else if (name == "relative") {
      std::erase_if(qos.limits.settings, [](const auto& limit) {
        return limit.first.size() > 1 && !is_one_of(limit.first[1], {"jobs", "submitted", "running_gpu_hours"});
      });
      lost.insert("the limits on resources of a QOS with the flag Relative");
    } else if (!is_one_of(name, {"denyonlimit", "partqos", "none"})) {
      lost.insert("the flag " + flag);
    }
  }
  if (qos.limits.gpu_minutes) qos.limits.lost.insert("GrpTRESMins of a QOS");
  return qos;
}

void SacctmgrRecord::list_rest(std::set<std::string>& keys) {
  take({"cluster", "description", "descr", "organization", "org", "defaultaccount", "defacct", "adminlevel", "admin",
        "id", "parentid", "lft", "rgt", "lineage", "comment", "coordinator", "defaultwckey", "defwckey", "wckeys"});
  for (const auto& [folded, pair] : values_) keys.insert(pair.name);
}

}  // namespace tenantsim
