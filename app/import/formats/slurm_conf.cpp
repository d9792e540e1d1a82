// slurm.conf, and the output of `scontrol show config`, which has the same settings and no nodes.

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "app/import/site.hpp"
#include "app/import/slurm_lines.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

bool is_its_line(std::string_view line) {
  constexpr std::array kKeys{"nodename",      "partitionname", "clustername",   "slurmctldhost",
                             "schedulertype", "prioritytype",  "priorityweight"};
  const auto begins = [&](std::string_view key) { return line.starts_with(key); };
  return line.find('=') != std::string_view::npos && std::ranges::any_of(kKeys, begins);
}

/// "gpu:h100:8(S:0-1),mps:400". MIG instances such as gpu:1g.10gb:7 add up to whole GPUs; says whether there were any.
bool add_gres(const std::string& gres, SiteNode& node) {
  int sevenths = 0;
  node.gpus = 0;
  for (const std::string& item : split(lower(gres), ',')) {
    std::vector<std::string> parts = split(item.substr(0, item.find('(')), ':');
    std::erase(parts, "no_consume");
    if (parts.empty() || parts.front() != "gpu") continue;
    const bool counts = parts.size() > 2 || (parts.size() == 2 && to_number(parts.back()));
    const auto count = static_cast<int>(counts ? whole_number(parts.back(), "Gres", 1024) : 1);
    const std::string type = parts.size() > (counts ? 2 : 1) ? parts[1] : "";
    if (const std::size_t mig = type.find("g.");
        mig != std::string::npos && mig > 0 && std::isdigit(static_cast<unsigned char>(type[mig - 1])) != 0) {
      sevenths += count * (type[mig - 1] - '0');
      continue;
    }
    node.gpus += count;
    if (!type.empty()) node.gpu = type;
  }
  node.gpus += (sevenths + 6) / 7;
  return sevenths > 0;
}

bool is_yes(const std::optional<std::string>& value) {
  return value && std::ranges::count(std::array<std::string_view, 4>{"yes", "up", "true", "1"}, lower(*value)) > 0;
}

/// As Slurm works them out where the line gives only their parts.
std::optional<int> cpus_of(SlurmLine& line) {
  for (const char* key : {"cpus", "procs"}) {
    if (const auto cpus = line.take(key)) return std::max<std::int64_t>(1, whole_number(*cpus, "CPUs"));
  }
  std::optional<std::int64_t> product;
  for (const char* key : {"Boards", "Sockets", "SocketsPerBoard", "CoresPerSocket", "ThreadsPerCore"}) {
    if (const auto count = line.take(lower(key)))
      product = std::clamp<std::int64_t>(product.value_or(1) * whole_number(*count, key), 1, 1'000'000'000);
  }
  return product;
}

class Conf {
 public:
  Conf(const TextFile& file, Site& site) : name_(file.name), site_(site) {
    for_each_slurm_line(file, [&](SlurmLine& line) { read(line); });
  }

  void finish() {
    set_priorities();
    set_preemption();
    if (const auto type = take("schedulertype")) {
      const bool backfills = lower(*type).ends_with("backfill");
      set({"backfill"}, backfills ? "conservative" : "none", "SchedulerType");
    } else if (settings_.contains("clustername") && site_.scheduling({"backfill"}).empty()) {
      set({"backfill"}, "conservative", "SchedulerType, by default");
    }
    if (const auto period = take("priorityusageresetperiod")) {
      const std::map<std::string, int> days{
          {"daily", 1}, {"weekly", 7}, {"monthly", 30}, {"quarterly", 91}, {"yearly", 365}};
      if (days.contains(lower(*period))) site_.usage_period = kDay * days.at(lower(*period));
    }
    list_the_rest();
  }

 private:
  void read(SlurmLine& line) {
    const bool names_something = line.first == "nodename" || line.first == "partitionname";
    if (const auto& [key, name] = line.pairs.at(line.first); names_something && name.find('=') != std::string::npos)
      throw ValueError(
          fmt::format("{} is {}, with settings inside it. Put quotes around one value at most.", key, quote(name)));
    if (line.first == "nodename") return add_nodes(line);
    if (line.first == "partitionname") return add_partition(line);
    if (line.first == "nodeset") {
      const std::string set = line.take("nodeset").value_or("");
      site_.node_sets[set] = site_.hostlists.expand(line.take("nodes").value_or(""));
      if (line.take("feature")) leave_out(fmt::format("the node set {}, which is by feature", quote(set)));
    } else if (line.first == "include") {
      leave_out(fmt::format("Include {}. Import that file too", printable(line.take("include").value_or(""))));
    } else {
      for (const auto& [key, pair] : line.pairs) settings_[key] = {line.place, key, {{key, pair}}};
    }
  }

  void add_nodes(SlurmLine& line) {
    const std::string names = line.take("nodename").value_or("");
    SiteNode node = default_node_;
    if (const auto gres = line.take("gres"); gres && add_gres(*gres, node))
      leave_out(fmt::format("the MIG instances of {}, which count as the GPUs that they fill. See gpu_sharing",
                            printable(names)));
    if (const std::optional<int> cpus = cpus_of(line)) node.cpus = cpus;
    if (const auto memory = line.take("realmemory"))
      node.memory = Bytes{std::max<std::int64_t>(1, whole_number(*memory, "RealMemory")) << 20};
    if (lower(names) == "default") {
      default_node_ = node;
      return;
    }
    if (lower(line.take("state").value_or("")) == "future" && std::exchange(node.gpus, 0) > 0)
      leave_out(fmt::format("the GPUs of {}, whose state is FUTURE", printable(names)));
    for (const std::string& name : site_.hostlists.expand(names)) {
      if (!site_.nodes.emplace(name, node).second)
        throw ValueError(fmt::format("the node {} is there twice. Keep one.", quote(name)));
    }
  }

  void add_partition(SlurmLine& line) {
    const std::string name = line.take("partitionname").value_or("");
    const std::optional<std::string> nodes = line.take("nodes");
    if (lower(name) == "default") {
      default_nodes_ = nodes.value_or(default_nodes_);
    } else {
      site_.partitions.push_back({name, site_.hostlists.expand(nodes.value_or(default_nodes_))});
    }
    if (is_yes(line.take("default"))) site_.default_partition = name;
    if (const auto state = line.take("state"); state && lower(*state) != "up") partition_keys_.insert("State");
    for (const auto& [key, pair] : line.pairs) partition_keys_.insert(pair.key);
  }

  std::optional<std::string> take(const std::string& key) {
    const auto found = settings_.find(key);
    return found == settings_.end() ? std::nullopt : found->second.take(key);
  }

  /// A setting as `parse` reads it.
  template <class Parse>
  auto value(const std::string& key, Parse parse) -> std::optional<decltype(parse("", ""))> {
    const std::optional<std::string> text = take(lower(key));
    try {
      return text ? std::optional(parse(*text, key)) : std::nullopt;
    } catch (const ValueError& error) {
      throw InputError(fmt::format("{}: {}", settings_[lower(key)].place, error.what()));
    }
  }

  std::int64_t weight(const std::string& factor) {
    const auto parse = [](std::string_view text, std::string_view key) { return whole_number(text, key, 0x1p32); };
    return value("PriorityWeight" + factor, parse).value_or(0);
  }

  void set(std::vector<std::string> path, std::string yaml, std::string from) {
    path.insert(path.begin(), "scheduler");
    std::erase_if(site_.scheduler, [&](const Setting& earlier) { return earlier.path == path; });
    site_.scheduler.push_back({std::move(path), std::move(yaml), std::move(from)});
  }

  void leave_out(const std::string& what) { site_.left_out.push_back(fmt::format("{}: {}.", name_, what)); }

  void set_priorities() {
    const std::optional<std::string> type = take("prioritytype");
    if (type && lower(*type).ends_with("basic")) return set({"policy"}, "fifo", "PriorityType");
    const auto is_weight = [](const auto& entry) { return entry.first.starts_with("priorityweight"); };
    if (!type && std::ranges::none_of(settings_, is_weight)) return;
    set({"policy"}, "multifactor", "PriorityType");
    if (const auto time = value("PriorityDecayHalfLife", slurm_time))
      set({"half_life"}, *time > Duration{} ? to_text(*time) : "36000d", "PriorityDecayHalfLife");
    const bool favours_small = is_yes(take("priorityfavorsmall"));
    set({"multifactor", "age"}, std::to_string(weight("Age")), "PriorityWeightAge");
    set({"multifactor", "fair_share"}, std::to_string(weight("FairShare")), "PriorityWeightFairShare");
    set({"multifactor", "size"}, std::to_string((favours_small ? -1 : 1) * weight("JobSize")), "PriorityWeightJobSize");
    set({"multifactor", "priority"}, std::to_string(weight("QOS")), "PriorityWeightQOS");
    if (const auto time = value("PriorityMaxAge", slurm_time); time && *time > Duration{})
      set({"multifactor", "max_age"}, to_text(*time), "PriorityMaxAge");
  }

  void set_preemption() {
    const std::string type = lower(take("preempttype").value_or("none"));
    const std::string mode = lower(take("preemptmode").value_or("off"));
    if (type.ends_with("none") || mode == "off") return;
    if (!type.ends_with("qos")) return leave_out(fmt::format("PreemptType={}", printable(type)));
    if (mode.find("requeue") == std::string::npos && mode.find("cancel") == std::string::npos)
      return leave_out(fmt::format("PreemptMode={}. A suspended job keeps its GPUs", printable(mode)));
    set({"preemption", "by_priority"}, "true", "PreemptType; it acts where jobs have priorities");
    site_.assumed.emplace_back("a QOS may preempt any of lower priority, whatever its Preempt list says.");
    if (mode.find("cancel") != std::string::npos) leave_out("PreemptMode=CANCEL. An evicted job queues again");
    const auto parse = [](std::string_view text, std::string_view key) {
      return text == "-1" || lower(text) == "none" ? Duration{} : slurm_time(text, key);
    };
    if (const auto time = value("PreemptExemptTime", parse); time && *time > Duration{})
      set({"preemption", "min_run"}, to_text(*time), "PreemptExemptTime");
  }

  /// By name those that bear on who runs when.
  void list_the_rest() {
    constexpr std::array kTelling{"priority",  "preempt", "scheduler", "select", "overtime", "accountingstorageenforce",
                                  "fairshare", "maxjob",  "downnodes"};
    std::vector<std::string> telling;
    int others = 0;
    for (auto& [key, line] : settings_) {
      if (line.pairs.empty()) continue;
      const std::string spelled = line.pairs.begin()->second.key;
      const auto begins = [&own = key](std::string_view prefix) { return own.starts_with(prefix); };
      if (line.take(key).value_or("0") != "0" && std::ranges::any_of(kTelling, begins)) {
        telling.push_back(spelled);
      } else {
        ++others;
      }
    }
    if (!telling.empty()) leave_out(printable(join(telling, ", ")));
    if (!partition_keys_.empty())
      leave_out("of partitions, " + printable(join({partition_keys_.begin(), partition_keys_.end()}, ", ")));
    if (others > 0) leave_out(counted(others, "other setting") + ", such as those of daemons and logs");
  }

  std::string name_;
  Site& site_;
  SiteNode default_node_;
  std::string default_nodes_;
  std::map<std::string, SlurmLine> settings_;
  std::set<std::string> partition_keys_;
};

void read(const TextFile& file, Site& site) { Conf(file, site).finish(); }

const Registry<ImportFormat>::Add kSlurmConf({"slurm.conf or scontrol show config", is_its_line, read});

}  // namespace
}  // namespace tenantsim
