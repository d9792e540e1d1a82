#include "io/import/slurm_settings.hpp"

#include <cmath>

#include <fmt/core.h>

#include "io/text/words.hpp"
#include "sim/text.hpp"

namespace tenantsim {

void SlurmSettings::set(const SlurmLine::Pair& pair, const std::string& place) {
  settings_[lower(pair.key)] = {pair, place};
}

bool SlurmSettings::has(const std::string& key) const { return settings_.contains(lower(key)); }

bool SlurmSettings::has_key_starting_with(const std::string& prefix) const {
  const auto next = settings_.lower_bound(lower(prefix));
  return next != settings_.end() && next->first.starts_with(lower(prefix));
}

std::optional<std::string> SlurmSettings::take(const std::string& key) {
  const auto found = settings_.find(lower(key));
  if (found == settings_.end()) return std::nullopt;
  Setting& setting = found->second;
  setting.is_taken = true;
  return setting.value.empty() || setting.value == "(null)" ? std::nullopt : std::optional(setting.value);
}

std::optional<std::string> SlurmSettings::take_choice(const std::string& key, const std::vector<std::string>& known) {
  return take(key, [&](std::string_view text, std::string_view name) { return slurm_choice(text, name, known); });
}

std::map<std::string, std::string> SlurmSettings::take_options(const std::string& key) {
  return slurm_options(take(key).value_or(""));
}

void SlurmSettings::refuse(const std::string& key, const std::string& message) const {
  throw InputError(fmt::format("{}: {}", settings_.at(lower(key)).place, message));
}

std::vector<SlurmLine::Pair> SlurmSettings::untaken() const {
  std::vector<SlurmLine::Pair> pairs;
  for (const auto& [key, setting] : settings_) {
    if (!setting.is_taken) pairs.push_back({setting.key, setting.value});
  }
  return pairs;
}

std::map<std::string, std::string> slurm_options(std::string_view text) {
  std::map<std::string, std::string> options;
  for (const std::string& item : split_words(lower(text), ", ")) {
    const std::size_t equals = std::min(item.find('='), item.size());
    options[item.substr(0, equals)] = item.substr(std::min(equals + 1, item.size()));
  }
  return options;
}

ResourceWeights slurm_resource_weights(std::string_view text, std::string_view key) {
  constexpr std::string_view kSuffixes = "kmgtp";
  constexpr std::string_view kTyped = "gres/gpu:";
  ResourceWeights weights;
  for (auto [name, value] : slurm_options(text)) {
    const std::size_t power = value.empty() ? std::string::npos : kSuffixes.find(value.back());
    double unit = 1;  // How much of the resource has the weight. Memory is counted in MiB.
    if (power != std::string::npos) {
      value.pop_back();
      unit = std::pow(1024.0, static_cast<double>(power) + (name == "mem" ? -1 : 1));
    }
    const double weight = to_number(value).value_or(-1) / unit;
    if (weight < 0 || weight > 0x1p32) {
      throw ValueError(fmt::format("{}: the weight of {} is not a number from 0 up. Write, for example, GRES/gpu=2.0.",
                                   key, quote(name)));
    }
    const std::map<std::string, double*> plain{
        {"gres/gpu", &weights.gpu}, {"cpu", &weights.cpu}, {"mem", &weights.mebibyte}, {"node", &weights.node}};
    if (plain.contains(name)) {
      *plain.at(name) = weight;
    } else if (name.starts_with(kTyped)) {
      weights.gpu_types[name.substr(kTyped.size())] = weight;
    } else if (weight > 0) {
      weights.others.insert(fmt::format("{} of {}", key, name));
    }
  }
  return weights;
}

std::string weights_as_yaml(const ResourceWeights& weights, double mebibytes) {
  std::vector<std::string> parts;
  for (const auto& [key, weight] : {std::pair{"gpu", weights.gpu},
                                    {"cpu", weights.cpu},
                                    {"memory", weights.mebibyte * mebibytes},
                                    {"node", weights.node}}) {
    if (weight > 0) parts.push_back(fmt::format("{}: {:.10g}", key, std::min(weight, 0x1p32)));
  }
  return fmt::format("{{{}}}", join(parts, ", "));
}

PreemptMode slurm_preempt_mode(std::string_view text, std::string_view key) {
  PreemptMode parsed;
  for (const std::string& item : split_words(text, ", ")) {
    const std::string mode = slurm_choice(
        item, key,
        {"off", "cluster", "cancel", "requeue", "suspend", "on", "gang", "within", "priority", "checkpoint"});
    if (is_one_of(mode, {"off", "cancel", "requeue"})) {
      parsed.mode = mode;
    } else if (is_one_of(mode, {"suspend", "on"})) {
      parsed.mode = "off";
      parsed.lost.insert("PreemptMode=SUSPEND (a suspended job keeps its GPUs, so such jobs are never preempted)");
    } else if (mode == "within") {
      parsed.within = true;
    } else if (mode != "cluster") {
      parsed.lost.insert("PreemptMode=" + item);
    }
  }
  return parsed;
}

}  // namespace tenantsim
