// The one header that a plug-in includes. docs/guides/plugins.md shows its use.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>

#include "models/scheduler/parts.hpp"
#include "sim/error.hpp"
#include "sim/field.hpp"

namespace tenantsim {

/// Raise this when a change to these headers means that plug-ins must be rebuilt.
inline constexpr int kPluginVersion = 9;

/// Lets a plug-in install its parts, once for each simulation. The other parts stay as the scenario sets them.
class Plugin {
 public:
  /// An entry of `scheduler.plugin.parameters`, parsed like any setting of this type, or `value` if there is none.
  template <class T>
  T parameter(const std::string& name, T value) {
    read(name, &value);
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

 protected:
  using Value =
      std::variant<bool*, int*, std::int64_t*, double*, std::string*, FileName*, Duration*, Bytes*, Rate*, Power*>;

  explicit Plugin(SchedulerParts& parts) : parts_(parts) {}
  ~Plugin() = default;

 private:
  /// Virtual, so that a plug-in needs no symbol of the library: Python does not make those visible to it.
  virtual void read(const std::string& name, Value into) = 0;

  SchedulerParts& parts_;
};

}  // namespace tenantsim

/// Begins the function that sets a plug-in up: TENANTSIM_PLUGIN(plugin) { plugin.use(...); }
#define TENANTSIM_PLUGIN(name)                                                    \
  extern "C" int tenantsim_plugin_version() { return tenantsim::kPluginVersion; } \
  extern "C" void tenantsim_plugin(tenantsim::Plugin&(name))
