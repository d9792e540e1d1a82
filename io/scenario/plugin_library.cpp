#include "io/scenario/plugin_library.hpp"

#include <filesystem>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <variant>

#include <dlfcn.h>
#include <fmt/core.h>

#include "models/scheduler/plugin.hpp"
#include "sim/text.hpp"

namespace tenantsim {

namespace {

constexpr const char* kPluginFileKey = "scheduler.plugin.file";

/// This runs the library's own code. It is never unloaded, since an exception that it threw may still be propagating.
auto load_plugin(const std::filesystem::path& path) {
  if (path.extension() == ".py") {
    throw SettingError(kPluginFileKey,
                       "it must be a shared library. To use a rule that is written in Python, pass its class as "
                       "scheduler= to the package's run, compare, sweep or check.");
  }
  void* handle = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_NODELETE);
  if (handle == nullptr) {
    const char* cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread.
    const bool lacks_symbol = std::string_view(cause).find("undefined symbol") != std::string_view::npos;
    throw SettingError(
        kPluginFileKey,
        fmt::format("cannot load it: {}. {}", printable(cause),
                    lacks_symbol
                        ? "Link it to the library that has this symbol, which for tenantsim's own is libtenantsim.so."
                        : "Name a shared library that was built for this machine."));
  }
  const std::shared_ptr<void> closer(handle, dlclose);
  const auto version = reinterpret_cast<int (*)()>(dlsym(handle, "tenantsim_plugin_version"));
  const auto set_up = reinterpret_cast<void (*)(Plugin&)>(dlsym(handle, "tenantsim_plugin"));
  if (version == nullptr || set_up == nullptr)
    throw SettingError(kPluginFileKey, "it has no TENANTSIM_PLUGIN(...). Add one.");
  if (version() != kPluginVersion)
    throw SettingError(kPluginFileKey, "it was built for another tenantsim. Build it again.");
  return set_up;
}

/// Gives a plug-in the scenario's parameters, and remembers which it has read.
class ConfiguredPlugin final : public Plugin {
 public:
  ConfiguredPlugin(SchedulerParts& parts, std::span<const Named<std::string>> parameters)
      : Plugin(parts), parameters_(parameters) {}

  void refuse_unread_parameters() const {
    for (const auto& [name, text] : parameters_) {
      if (asked_.contains(name)) continue;
      throw SettingError("scheduler.plugin.parameters." + name,
                         "the plug-in has no such parameter. " + suggest(name, {asked_.begin(), asked_.end()}));
    }
  }

 private:
  void read(const std::string& name, Value into) override {
    asked_.insert(name);
    const Field::Pointer field = std::visit([](auto* value) { return field_of(*value); }, into);
    for (const auto& [key, text] : parameters_) {
      try {
        if (key == name) field->parse(text);
      } catch (const ValueError& error) {
        throw SettingError("scheduler.plugin.parameters." + name, error.what());
      }
    }
  }

  std::span<const Named<std::string>> parameters_;
  std::set<std::string> asked_;
};

}  // namespace

PluginLibrary::PluginLibrary(PluginConfig config) : config_(std::move(config)) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(config_.file.path, ignored)) return;
  throw SettingError(kPluginFileKey,
                     fmt::format("cannot load it: there is no file {}. Check the path.", quote(config_.file.path)));
}

void PluginLibrary::install(SchedulerParts& parts) const {
  ConfiguredPlugin plugin(parts, config_.parameters);
  parts.name = std::filesystem::path(config_.file.path).filename();
  const auto set_up = load_plugin(config_.file.path);
  set_up(plugin);
  plugin.refuse_unread_parameters();
}

}  // namespace tenantsim
