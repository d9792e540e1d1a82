// Kueue's objects and its Configuration, of v1beta1 and v1beta2: manifests, or the List that `kubectl get -o yaml`
// prints.

#include <cmath>
#include <limits>

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "io/import/format.hpp"
#include "io/import/yaml_file.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

// Kueue cannot express "no limit", so sites write a number that no cluster reaches.
constexpr double kUnlimitedQuota = 999'999;
constexpr double kPlaceholderGpus = 1000;

bool is_kueue_line(std::string_view line) { return line.find("kueue.x-k8s.io/v1") != std::string_view::npos; }

bool is_gpu_resource(std::string_view name) { return name.ends_with("/gpu"); }

/// Kubernetes writes 1000 as 1k, 0.75 as 750m, and 1024 as 1Ki.
std::optional<double> parse_kubernetes_quantity(std::string_view text) {
  constexpr std::string_view kDecimal = "num kMGTPE";
  constexpr std::string_view kBinary = " KMGTPE";
  if (const std::optional<double> plain = to_number(text); plain || text.size() < 2) return plain;
  const bool is_binary = text.ends_with('i');
  const std::size_t digits = text.size() - (is_binary ? 2 : 1);
  const std::size_t place = (is_binary ? kBinary : kDecimal).find(text[digits]);
  const std::optional<double> number = to_number(text.substr(0, digits));
  if (!number || place == std::string_view::npos) return std::nullopt;
  const auto power = static_cast<double>(place);
  if (is_binary) return *number * std::pow(1024, power);
  return power < 3 ? *number / std::pow(1000, 3 - power) : *number * std::pow(1000, power - 3);
}

class KueueReader {
 public:
  KueueReader(const TextFile& file, Site& site) : name_(file.name), yaml_(file), site_(site) {}

  void read() {
    yaml_.each_document([&](const YAML::Node& document) {
      read_object(document);
      for (const YAML::Node& item : yaml_.list(document, "items")) read_object(item);
    });
    site_.leave_out(name_, ignored_);
  }

 private:
  std::optional<double> quantity(const YAML::Node& node, const char* key) {
    const std::string text = yaml_.text(node, key);
    const std::optional<double> number = parse_kubernetes_quantity(text);
    if (text.empty() || number >= 0) return number;
    yaml_.refuse(node, fmt::format("{}: {} is not a quantity. Write, for example, 8, 2k or 750m.", key, quote(text)));
  }

  /// Nothing if it is absent, or stands for no limit.
  std::optional<std::int64_t> gpus(const YAML::Node& resource, const char* key) {
    const std::optional<double> number = quantity(resource, key);
    if (!number || *number >= kUnlimitedQuota) return std::nullopt;
    if (*number != std::floor(*number))
      yaml_.refuse(resource, fmt::format("{}: {} is not a whole number of GPUs. Round it.", key, *number));
    return std::llround(*number);
  }

  /// Nothing if it is absent.
  std::optional<std::int64_t> priority(const YAML::Node& node, const char* key) {
    const std::string text = yaml_.text(node, key);
    if (text.empty()) return std::nullopt;
    const std::optional<double> number = to_number(text);
    if (!number || *number != std::floor(*number) || std::abs(*number) > std::numeric_limits<int>::max())
      yaml_.refuse(node, fmt::format("{}: {} is not a priority. Write a whole number such as 1000.", key, quote(text)));
    return std::llround(*number);
  }

  double nominal_quota(const YAML::Node& resource) {
    const std::optional<double> written = quantity(resource, "nominalQuota");
    if (!written) yaml_.refuse(resource, "this resource has no nominalQuota. Add one; it may be 0.");
    return *written;
  }

  void read_flavor(const YAML::Node& flavor, SiteQueue& queue) {
    yaml_.require_keys(flavor, {"name", "resources"});
    const std::string name = yaml_.text(flavor, "name");
    if (name.empty()) yaml_.refuse(flavor, "this flavor has no name. Add `name`.");
    const std::vector<YAML::Node> resources = yaml_.list(flavor, "resources");
    std::optional<double> cores;
    for (const YAML::Node& resource : resources) {
      yaml_.require_keys(resource, {"name", "nominalQuota", "borrowingLimit", "lendingLimit"});
      if (yaml_.text(resource, "name") == "cpu")
        cores = parse_kubernetes_quantity(yaml_.text(resource, "nominalQuota"));
    }
    const bool has_gpus = std::ranges::any_of(
        resources, [&](const YAML::Node& resource) { return is_gpu_resource(yaml_.text(resource, "name")); });
    for (const YAML::Node& resource : resources) {
      const std::string what = yaml_.text(resource, "name");
      if (what == "cpu" || what == "memory") {
        queue.host_quotas.push_back({what == "cpu" ? "cpus" : what, name, has_gpus, nominal_quota(resource),
                                     quantity(resource, "borrowingLimit"), quantity(resource, "lendingLimit")});
        continue;
      }
      if (!is_gpu_resource(what)) {
        ignored_.insert("quotas of " + what);
        continue;
      }
      const double written = nominal_quota(resource);
      // No machine has as many GPUs as cores, so one large number for both is a placeholder too.
      const bool unlimited = written >= kUnlimitedQuota || (written >= kPlaceholderGpus && cores == written);
      queue.flavors.push_back(
          {name, unlimited ? FlavorQuota{.unlimited = true}
                           : FlavorQuota{*gpus(resource, "nominalQuota"), gpus(resource, "borrowingLimit"),
                                         gpus(resource, "lendingLimit")}});
      if (!unlimited) continue;
      site_.assumed.push_back(fmt::format("{}: the nominalQuota of {:.0f} GPUs is a placeholder that means no limit.",
                                          yaml_.place(resource), written));
    }
  }

  std::string name_of(const YAML::Node& object) {
    std::string name = yaml_.text(yaml_.map(object, "metadata"), "name");
    if (name.empty()) yaml_.refuse(object, "this object has no metadata.name. Add one.");
    return name;
  }

  /// Reads the fields that ClusterQueues and Cohorts share. `parent_keys` are the new and old keys that name the parent
  /// cohort.
  SiteQueue& add(const YAML::Node& object, std::vector<SiteQueue>& kind,
                 std::initializer_list<const char*> parent_keys) {
    const YAML::Node spec = yaml_.map(object, "spec");
    SiteQueue queue{name_of(object), {}, yaml_.place(object)};
    if (const auto duplicate = std::ranges::find(kind, queue.name, &SiteQueue::name); duplicate != kind.end())
      yaml_.refuse(
          object, fmt::format("{} is also defined at {}. Remove one of the two.", quote(queue.name), duplicate->place));
    for (const char* key : parent_keys) {
      if (queue.cohort.empty()) queue.cohort = yaml_.text(spec, key);
    }
    const YAML::Node sharing = yaml_.map(spec, "fairSharing");
    yaml_.require_keys(sharing, {"weight"});
    queue.weight = quantity(sharing, "weight");
    for (const YAML::Node& group : yaml_.list(spec, "resourceGroups")) {
      yaml_.require_keys(group, {"coveredResources", "flavors"});
      for (const YAML::Node& flavor : yaml_.list(group, "flavors")) read_flavor(flavor, queue);
    }
    return kind.emplace_back(std::move(queue));
  }

  void read_preemption(const YAML::Node& preemption, SiteQueue& queue) {
    yaml_.require_keys(preemption, {"reclaimWithinCohort", "withinClusterQueue", "borrowWithinCohort"});
    const std::string reclaim = yaml_.choice(preemption, "reclaimWithinCohort", {"Never", "LowerPriority", "Any"});
    queue.reclaim = reclaim == "LowerPriority" ? "lower-priority" : lower(reclaim);
    const std::string own =
        yaml_.choice(preemption, "withinClusterQueue", {"Never", "LowerPriority", "LowerOrNewerEqualPriority"});
    queue.preempts_own = own != "Never";
    if (own == "LowerOrNewerEqualPriority") queue.settings.push_back({{"preempt_newer"}, "true", own});
    const YAML::Node borrowing = yaml_.map(preemption, "borrowWithinCohort");
    yaml_.require_keys(borrowing, {"policy", "maxPriorityThreshold"});
    if (yaml_.choice(borrowing, "policy", {"Never", "LowerPriority"}) == "Never") return;
    if (reclaim == "Never")
      yaml_.refuse(borrowing,
                   "Kueue refuses borrowWithinCohort while reclaimWithinCohort is Never. Change one of them.");
    queue.settings.push_back({{"preempt_to_borrow"}, "true", "borrowWithinCohort"});
    if (const std::optional<std::int64_t> highest = priority(borrowing, "maxPriorityThreshold"))
      queue.settings.push_back({{"max_priority_threshold"}, std::to_string(*highest)});
  }

  /// Borrow and Preempt are v1beta1's names for MayStopSearch.
  void read_fungibility(const YAML::Node& fungibility, SiteQueue& queue) {
    yaml_.require_keys(fungibility, {"whenCanBorrow", "whenCanPreempt", "preference"});
    if (yaml_.choice(fungibility, "whenCanBorrow", {"MayStopSearch", "Borrow", "TryNextFlavor"}) == "TryNextFlavor")
      queue.settings.push_back({{"when_can_borrow"}, "try-next"});
    if (yaml_.choice(fungibility, "whenCanPreempt", {"TryNextFlavor", "MayStopSearch", "Preempt"}) != "TryNextFlavor")
      queue.settings.push_back({{"when_can_preempt"}, "stop"});
    if (yaml_.choice(fungibility, "preference", {"BorrowingOverPreemption", "PreemptionOverBorrowing"}) !=
        "BorrowingOverPreemption")
      queue.settings.push_back({{"prefer"}, "preemption"});
  }

  void read_queue(const YAML::Node& object) {
    const YAML::Node spec = yaml_.map(object, "spec");
    const std::vector<std::string> imported{
        "cohort",           "cohortName", "resourceGroups", "namespaceSelector", "fairSharing",
        "queueingStrategy", "preemption", "stopPolicy",     "flavorFungibility"};
    std::vector<std::string> known{"admissionChecks", "admissionChecksStrategy", "admissionScope",
                                   "concurrentAdmissionPolicy"};
    known.insert(known.end(), imported.begin(), imported.end());
    yaml_.require_keys(spec, known);
    for (const std::string& key : yaml_.other_keys(spec, imported)) ignored_.insert(key);
    SiteQueue& queue = add(object, site_.queues, {"cohortName", "cohort"});
    queue.strict = yaml_.choice(spec, "queueingStrategy", {"BestEffortFIFO", "StrictFIFO"}) == "StrictFIFO";
    read_preemption(yaml_.map(spec, "preemption"), queue);
    read_fungibility(yaml_.map(spec, "flavorFungibility"), queue);
    if (is_stopped(spec)) queue.settings.push_back({{"stopped"}, "true", "stopPolicy"});
  }

  bool is_stopped(const YAML::Node& spec) {
    return yaml_.choice(spec, "stopPolicy", {"None", "Hold", "HoldAndDrain"}) != "None";
  }

  void read_local_queue(const YAML::Node& object) {
    const YAML::Node spec = yaml_.map(object, "spec");
    const std::string space = yaml_.text(yaml_.map(object, "metadata"), "namespace");
    const std::string name = fmt::format("{}/{}", space.empty() ? "default" : space, name_of(object));
    const std::string queue = yaml_.text(spec, "clusterQueue");
    if (queue.empty()) yaml_.refuse(object, "this LocalQueue has no spec.clusterQueue. Add one.");
    site_.kueue.local_queues[name] = queue;
    if (is_stopped(spec)) ignored_.insert("the stopPolicy of the LocalQueue " + name);
  }

  void read_priority_class(const YAML::Node& object) {
    const std::optional<std::int64_t> value = priority(object, "value");
    if (!value) yaml_.refuse(object, "this priority class has no value. Add one.");
    // A WorkloadPriorityClass overrides a pod's PriorityClass.
    if (yaml_.text(object, "kind") == "WorkloadPriorityClass") site_.kueue.priority_classes.erase(name_of(object));
    site_.kueue.priority_classes.emplace(name_of(object), *value);
  }

  void read_configuration(const YAML::Node& object) {
    const YAML::Node sharing = yaml_.child(object, "fairSharing");
    // From v1beta2 on, the section alone turns it on.
    const bool is_on = yaml_.text(object, "apiVersion").ends_with("v1beta1")
                           ? lower(yaml_.text(sharing, "enable")) == "true"
                           : sharing.IsMap();
    site_.kueue.fair_sharing = is_on;
    yaml_.require_keys(sharing, {"enable", "preemptionStrategies"});
    const YAML::Node strategies = yaml_.child(sharing, "preemptionStrategies");
    std::string listed;
    for (const YAML::Node& strategy : strategies.IsSequence() ? strategies : YAML::Node())
      listed += strategy.Scalar() + ',';
    if (listed == "LessThanOrEqualToFinalShare,") {
      site_.kueue.fair_preemption = "final-share";
    } else if (listed == "LessThanInitialShare,") {
      site_.kueue.fair_preemption = "initial-share";
    } else if (listed != "LessThanOrEqualToFinalShare,LessThanInitialShare," &&
               (!listed.empty() || strategies.IsScalar())) {
      yaml_.refuse(strategies,
                   "Kueue refuses these preemptionStrategies. List LessThanOrEqualToFinalShare, LessThanInitialShare, "
                   "or both in that order.");
    }
    for (const char* key : {"waitForPodsReady", "admissionFairSharing", "featureGates", "resources", "multiKueue"}) {
      if (!yaml_.child(object, key).IsNull()) ignored_.insert(key);
    }
  }

  /// Kueue's own ConfigMap holds its Configuration as text.
  void read_config_map(const YAML::Node& object) {
    constexpr const char* kKey = "controller_manager_config.yaml";
    const TextFile held{fmt::format("{} ({})", name_, kKey), yaml_.text(yaml_.map(object, "data"), kKey)};
    KueueReader reader(held, site_);
    reader.yaml_.each_document([&](const YAML::Node& document) {
      if (reader.is_configuration(document)) reader.read_configuration(document);
    });
    ignored_.merge(reader.ignored_);
  }

  bool is_configuration(const YAML::Node& object) {
    return yaml_.text(object, "kind") == "Configuration" && is_kueue_line(yaml_.text(object, "apiVersion"));
  }

  void read_resource_flavor(const YAML::Node& object) {
    const YAML::Node spec = yaml_.map(object, "spec");
    const YAML::Node labels = yaml_.map(spec, "nodeLabels");
    if (!yaml_.text(spec, "topologyName").empty()) site_.kueue.is_topology_aware = true;
    if (!yaml_.list(spec, "nodeTaints").empty()) ignored_.insert("nodeTaints");
    for (const char* label : {"nvidia.com/gpu.product", "cloud.google.com/gke-accelerator"}) {
      if (const std::string gpu = yaml_.text(labels, label); !gpu.empty())
        site_.flavor_gpus.try_emplace(yaml_.text(yaml_.map(object, "metadata"), "name"), lower(gpu));
    }
  }

  void read_object(const YAML::Node& object) {
    const std::string kind = yaml_.text(object, "kind");
    if (kind == "ClusterQueue") {
      read_queue(object);
    } else if (kind == "Cohort") {
      yaml_.require_keys(yaml_.map(object, "spec"), {"parentName", "parent", "resourceGroups", "fairSharing"});
      add(object, site_.cohorts, {"parentName", "parent"});
    } else if (kind == "ResourceFlavor") {
      read_resource_flavor(object);
    } else if (kind == "LocalQueue") {
      read_local_queue(object);
    } else if (kind == "WorkloadPriorityClass" || kind == "PriorityClass") {
      read_priority_class(object);
    } else if (is_configuration(object)) {
      read_configuration(object);
    } else if (kind == "ConfigMap") {
      read_config_map(object);
    } else if (!yaml_.child(yaml_.child(object, "spec"), "resourceGroups").IsNull()) {
      yaml_.refuse(object, fmt::format("this object has quotas, but its kind is {}. Write ClusterQueue or Cohort.",
                                       quote(kind)));
    } else if (!kind.empty() && !kind.ends_with("List")) {
      ignored_.insert("each " + kind);
    }
  }

  std::string name_;
  YamlFile yaml_;
  Site& site_;
  std::set<std::string> ignored_;
};

void read_kueue(const TextFile& file, Site& site) { KueueReader(file, site).read(); }

const Registry<ImportFormat>::Add kKueue({"Kueue's objects", is_kueue_line, read_kueue});

}  // namespace
}  // namespace tenantsim
