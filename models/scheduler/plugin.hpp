// The one header that a plug-in includes. docs/guides/plugins.md shows its use.

#pragma once

#include <set>
#include <span>
#include <string>

#include "models/scheduler/parts.hpp"
#include "sim/error.hpp"
#include "sim/field.hpp"

namespace tenantsim {

/// Raise this when a change to these headers means that plug-ins must be rebuilt.
inline constexpr int kPluginVersion = 8;

/// Lets a plug-in install its parts, once for each simulation. The other parts stay as the scenario sets them.
class Plugin {
 public:
  Plugin(SchedulerParts& parts, std::span<const Named<std::string>> parameters)
      : parts_(parts), parameters_(parameters) {}

  /// An entry of `scheduler.plugin.parameters`, parsed like any setting of this type, or `value` if there is none.
  template <class T>
  T parameter(const std::string& name, T value) {
    asked_.insert(name);
    for (const auto& [key, text] : parameters_) {
      try {
        if (key == name) field_of(value)->parse(text);
      } catch (const ValueError& error) {
        throw SettingError("scheduler.plugin.parameters." + name, error.what());
      }
    }
    return value;
  }

  void use(std::unique_ptr<Admission> part) { parts_.admission = std::move(part); }
  void use(std::unique_ptr<Placement> part) { parts_.placement = std::move(part); }
  void use(std::unique_ptr<QueueOrder> part) {
    parts_.order = std::move(part);
    parts_.order_preempts = true;
  }
  void use(std::unique_ptr<VictimChoice> part) {
    parts_.victims = std::move(part);
    parts_.victims_preempt = true;
  }

  /// The names of the parameters that the plug-in has read.
  const std::set<std::string>& asked() const { return asked_; }

 private:
  SchedulerParts& parts_;
  std::span<const Named<std::string>> parameters_;
  std::set<std::string> asked_;
};

}  // namespace tenantsim

/// Begins the function that sets a plug-in up: TENANTSIM_PLUGIN(plugin) { plugin.use(...); }
#define TENANTSIM_PLUGIN(name)                                                    \
  extern "C" int tenantsim_plugin_version() { return tenantsim::kPluginVersion; } \
  extern "C" void tenantsim_plugin(tenantsim::Plugin&(name))
