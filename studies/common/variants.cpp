#include "studies/common/variants.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "io/scenario/overrides.hpp"
#include "io/scenario/pricing.hpp"
#include "models/workload/machines.hpp"
#include "sim/text.hpp"
#include "studies/common/quoted_rates.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kMaxVariants = 1000;

std::string value_in_words(const std::string& key, const std::string& value) {
  const auto& kinds = Registry<FabricKind>::all();
  const auto kind = std::ranges::find(kinds, value, &FabricKind::name);
  return key == "fabric.kind" && kind != kinds.end() ? kind->words() : value;
}

void add_axis(Variants& variants, const std::string& text) {
  const Override axis = parse_override(text);
  const auto refuse = [&](std::string_view message) {
    throw InputError(fmt::format("--vary {}: {}", printable(axis.key), message));
  };
  const std::vector<std::string> values = split_values(axis.value);
  if (std::ranges::count(variants.keys, axis.key) > 0) refuse("this key is varied twice. List all its values at once.");
  if (variants.all.empty()) variants.all.emplace_back();
  if (variants.all.size() * values.size() > kMaxVariants) {
    refuse(fmt::format("there are more combinations than the limit of {}. Vary fewer keys or values.",
                       with_commas(kMaxVariants)));
  }
  std::vector<Variant> combined;
  for (const Variant& variant : variants.all) {
    for (const std::string& value : values) {
      if (value.empty() || std::ranges::count(values, value) > 1)
        refuse("a value is empty or repeated. Write KEY=A,B.");
      // A word such as "roce" is a clear name by itself, and a number needs its key.
      const bool is_word =
          std::isalpha(static_cast<unsigned char>(value.front())) != 0 && value != "true" && value != "false";
      const std::string key = axis.key.substr(axis.key.rfind('.') + 1);
      Variant& added = combined.emplace_back(Variant{variant.name, variant.set, variant.label});
      added.name += fmt::format("{}{}{}", variant.name.empty() ? "" : "/", is_word ? "" : key + '=', value);
      if (!variant.set.empty()) added.label += variant.set.size() == 1 ? " with " : " and ";
      added.label += (is_word ? "" : join(split(key, '_'), " ") + ' ') + value_in_words(axis.key, value);
      added.set.push_back({axis.key, value});
    }
  }
  variants.keys.push_back(axis.key);
  variants.all = std::move(combined);
}

/// Work is counted in hours of the first pool's reference GPU, and jobs without a pool are stated for it.
void refuse_other_unit_of_work(const Scenario& base, const PreparedScenario& variant) {
  const auto& [name, first] = base.pools.front();
  const Pool& own = variant.layout.pools().front();
  if (own.name == name || lower(gpu_name(own.reference())) == lower(gpu_name(first.reference()))) return;
  throw InputError(variant.origins.locate(
      "pools", fmt::format("work is measured on the GPU of the first pool, so without {} the designs would not do the "
                           "same work. List first a pool that every variant keeps.",
                           quote(name))));
}

}  // namespace

std::vector<std::string> split_values(std::string_view list) {
  std::vector<std::string> values(1);
  int depth = 0;
  char open_quote = 0;
  for (const char c : list) {
    if (c == ',' && depth == 0 && open_quote == 0) {
      values.emplace_back();
      continue;
    }
    values.back() += c;
    if (open_quote != 0) {
      open_quote = c == open_quote ? '\0' : open_quote;
    } else if (c == '"' || c == '\'') {
      open_quote = c;
    } else {
      depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    }
  }
  for (std::string& value : values) value = std::string(trim(value));
  return values;
}

Overrides pin_arrivals(const LoadedScenario& base) {
  const Scenario& scenario = base.scenario;
  if (!scenario.draws_jobs()) return {};
  const int gpus = with_key_locations(base.origins, [&] { return Layout(scenario.pools).gpus(); });
  const auto has_load = [](const Named<TenantConfig>& entry) {
    return entry.value.arrivals && entry.value.arrivals->load;
  };
  Overrides pins;
  if (scenario.workload.load || std::ranges::any_of(scenario.tenants, has_load))
    pins.push_back({"workload.load_gpus", std::to_string(scenario.workload.load_gpus.value_or(gpus))});
  for (const auto& [name, tenant] : scenario.tenants) {
    if (!tenant.arrivals || !tenant.arrivals->max_gpus) continue;
    pins.push_back({"tenants." + name + ".arrivals.max_gpus", std::to_string(*tenant.arrivals->max_gpus)});
  }
  return pins;
}

Overrides overrides_of_variant(const LoadedScenario& base, const std::string& name) {
  std::vector<std::string> names;
  for (const auto& [known, set] : base.scenario.variants) {
    names.push_back(known);
    if (known != name) continue;
    Overrides all = pin_arrivals(base);
    all.push_back({"variants", "null"});
    all.insert(all.end(), set.begin(), set.end());
    return all;
  }
  throw InputError(fmt::format("command line: --variant: {} has no variant {}. {}", base.source.name, quote(name),
                               suggest(name, names)));
}

std::vector<UnusedSetting> own_unused_settings(const Variant& variant) {
  std::vector<UnusedSetting> own = variant.setup->unused();
  std::erase_if(own, [&](const UnusedSetting& unused) {
    return std::ranges::none_of(variant.set, [&](const Override& change) { return sets_key(change, unused.key); });
  });
  return own;
}

std::vector<std::string> default_fabrics() {
  std::map<int, std::string> by_column;
  for (const FabricKind& kind : Registry<FabricKind>::all()) {
    if (kind.column > 0) by_column.emplace(kind.column, kind.name);
  }
  std::vector<std::string> names;
  names.reserve(by_column.size());
  for (const auto& [column, name] : by_column) names.push_back(name);
  return names;
}

Variants prepare_variants(const LoadedScenario& base, const std::vector<std::string>& vary) {
  Variants variants{
      .base_scenario = base.resolved, .replaces_own = !vary.empty() && !base.scenario.variants.empty(), .vary = vary};
  for (const std::string& axis : vary) add_axis(variants, axis);
  if (vary.empty()) {
    for (const auto& [name, overrides] : base.scenario.variants) variants.all.push_back({name, overrides, name});
    if (variants.all.empty()) add_axis(variants, "fabric.kind=" + join(default_fabrics(), ","));
  }

  Overrides common = base.overrides;
  for (const Override& pin : pin_arrivals(base)) common.push_back(pin);
  common.push_back({"variants", "null"});
  std::vector<std::unique_ptr<PreparedScenario>> setups;
  for (const Variant& variant : variants.all) {
    Overrides overrides = common;
    overrides.insert(overrides.end(), variant.set.begin(), variant.set.end());
    try {
      setups.push_back(std::make_unique<PreparedScenario>(base.with_only(overrides), variants.cache));
      refuse_other_unit_of_work(base.scenario, *setups.back());
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} (In the variant {}.)", error.what(), quote(variant.name)));
    }
  }
  // If one variant changes a site that exists, all of them start from that site, whatever else they change.
  if (std::ranges::any_of(setups, [](const auto& setup) { return changes_a_site(setup->scenario); })) {
    const Bill existing = with_key_locations(base.origins, [&] { return existing_bill(base.scenario); });
    for (const auto& setup : setups) mark_owned(setup->bill, existing);
  }
  QuotedRates quoted_rates;
  for (std::size_t v = 0; v < setups.size(); ++v) {
    quoted_rates.add(*setups[v], variants.all[v].set);
    variants.all[v].setup = std::move(setups[v]);
  }
  return variants;
}

}  // namespace tenantsim
