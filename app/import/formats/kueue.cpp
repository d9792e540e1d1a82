// Kueue's ClusterQueues, of v1beta1 and v1beta2: manifests, or the List that `kubectl get -o yaml` prints.

#include <set>

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include "app/import/site.hpp"
#include "app/scenario/yaml_documents.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr int kMostSteps = 1'000'000;  // Aliases let a small file stand for a huge one.

bool is_its_line(std::string_view line) {
  return !line.starts_with('#') && line.find("kueue.x-k8s.io/v") != std::string_view::npos;
}

YAML::Node child(const YAML::Node& node, const char* key) {
  return node.IsMap() && node[key] ? node[key] : YAML::Node();
}
std::string text_of(const YAML::Node& node, const char* key) { return child(node, key).Scalar(); }

/// Kubernetes writes 1000 as 1k, and 0.75 as 750m.
std::string quantity(const YAML::Node& node, const char* key) {
  std::string text = text_of(node, key);
  if (text.ends_with('k') || text.ends_with('m')) text.replace(text.size() - 1, 1, text.back() == 'k' ? "e3" : "e-3");
  return text;
}

class Reader {
 public:
  Reader(const TextFile& file, Site& site) : file_(file), site_(site) {}

  void read() {
    try {
      for (const YAML::Node& document : yaml_documents(file_.text)) {
        if (!child(document, "items").IsSequence()) read_object(document);
        for (const YAML::Node& item : list(document, "items")) read_object(item);
      }
    } catch (const YAML::Exception& error) {
      if (error.msg == YAML::ErrorMsg::BAD_FILE) refuse(error.mark, "it is nested too deeply. Check the file.");
      refuse(error.mark, fmt::format("this is not valid YAML: {}. Check the indentation.", printable(error.msg)));
    }
    if (!unread_.empty())
      site_.left_out.push_back(fmt::format("{}: {}.", file_.name, some_of({unread_.begin(), unread_.end()})));
  }

 private:
  [[noreturn]] void refuse(const YAML::Mark& mark, std::string_view message) const {
    throw InputError(fmt::format("{}:{}: {}", file_.name, std::max(1, mark.line + 1), message));
  }

  YAML::Node list(const YAML::Node& node, const char* key) {
    const YAML::Node items = child(node, key);
    if (!items.IsNull() && !items.IsSequence())
      refuse(items.Mark(), fmt::format("{} is not a list. Begin items with -.", key));
    steps_ += static_cast<int>(items.size());
    if (steps_ > kMostSteps)
      refuse(node.Mark(), fmt::format("it is past the limit of {} items. Split it.", with_commas(kMostSteps)));
    return items;
  }

  std::optional<std::int64_t> count(const YAML::Node& resource, const char* key) const {
    const std::string text = quantity(resource, key);
    if (text.empty()) return std::nullopt;
    try {
      return whole_number(text, key, 4e6);
    } catch (const ValueError& error) {
      refuse(resource.Mark(), error.what());
    }
  }

  void read_flavor(const YAML::Node& flavor, SiteQueue& queue) {
    for (const YAML::Node& resource : list(flavor, "resources")) {
      const std::string name = text_of(resource, "name");
      if (!name.ends_with("/gpu")) {
        unread_.insert("quotas of " + name);
        continue;
      }
      queue.flavors.push_back({text_of(flavor, "name"),
                               {count(resource, "nominalQuota").value_or(0), count(resource, "borrowingLimit"),
                                count(resource, "lendingLimit")}});
    }
  }

  void read_object(const YAML::Node& object) {
    const std::string kind = text_of(object, "kind");
    if (kind != "ClusterQueue") {
      if (!kind.empty()) unread_.insert("each " + kind);
      return;
    }
    const YAML::Node spec = child(object, "spec");
    SiteQueue queue{text_of(child(object, "metadata"), "name"), text_of(spec, "cohortName")};
    if (queue.name.empty()) refuse(object.Mark(), "this ClusterQueue has no metadata.name. Give it one.");
    if (queue.cohort.empty()) queue.cohort = text_of(spec, "cohort");
    const std::string weight = quantity(child(spec, "fairSharing"), "weight");
    queue.weight = to_number(weight);
    if (!weight.empty() && !queue.weight)
      refuse(spec.Mark(), fmt::format("the weight {} is not a number. Write, for example, 2 or 750m.", quote(weight)));
    queue.strict = text_of(spec, "queueingStrategy") == "StrictFIFO";
    for (const YAML::Node& group : list(spec, "resourceGroups")) {
      for (const YAML::Node& flavor : list(group, "flavors")) read_flavor(flavor, queue);
    }
    const std::set<std::string> known{"cohort",      "cohortName",        "resourceGroups",
                                      "fairSharing", "namespaceSelector", "queueingStrategy"};
    for (const auto& entry : spec.IsMap() ? spec : YAML::Node()) {
      if (!known.contains(entry.first.Scalar())) unread_.insert(entry.first.Scalar());
    }
    const std::string reclaim = text_of(child(spec, "preemption"), "reclaimWithinCohort");
    if (!queue.cohort.empty() && !queue.flavors.empty() && reclaim != "Any") {
      site_.assumed.push_back(
          fmt::format("{}: {} takes back any GPU that it lent, although its reclaimWithinCohort is {}.", file_.name,
                      quote(queue.name), reclaim.empty() ? "Never" : printable(reclaim)));
    }
    site_.queues.push_back(std::move(queue));
  }

  const TextFile& file_;
  Site& site_;
  std::set<std::string> unread_;
  int steps_ = 0;
};

void read(const TextFile& file, Site& site) { Reader(file, site).read(); }

const Registry<ImportFormat>::Add kKueue({"Kueue ClusterQueues", is_its_line, read});

}  // namespace
}  // namespace tenantsim
