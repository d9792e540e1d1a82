#include "io/scenario/walk.hpp"

#include <algorithm>
#include <utility>

#include "io/scenario/key_locations.hpp"

namespace tenantsim {

void walk_parameters(Field& field, const std::string& key, const ParameterVisitor& visit) {
  if (field.is_scalar() || field.type() == Field::Type::kOverrides) return;
  if (field.type() != Field::Type::kSection) {
    for (const auto& [name, entry] : field.entries()) walk_parameters(*entry, dotted(key, name), visit);
    return;
  }
  for (Parameter& parameter : Parameters(field)) {
    const std::string inner = dotted(key, parameter.key);
    visit(parameter, inner);
    walk_parameters(*parameter.field, inner, visit);
  }
}

Field* present(Field& field, Field::Pointer& holder) {
  if (field.type() != Field::Type::kOptional) return &field;
  std::vector<Named<Field::Pointer>> entries = field.entries();
  holder = entries.empty() ? nullptr : std::move(entries.front().value);
  return holder.get();
}

void copy_field(Field& from, Field& to, std::span<const std::string> left_out, const std::string& key) {
  if (from.is_scalar()) return to.parse(from.text());
  const auto is_kept = [&](std::string_view name) { return std::ranges::count(left_out, dotted(key, name)) == 0; };
  if (from.type() == Field::Type::kOverrides) {
    to.overrides() = from.overrides();
  } else if (from.type() == Field::Type::kSection) {
    Parameters targets(to);
    for (const Parameter& source : Parameters(from)) {
      if (is_kept(source.key))
        copy_field(*source.field, *targets.find(source.key)->field, left_out, dotted(key, source.key));
    }
  } else {
    to.clear();
    for (const auto& [name, entry] : from.entries()) {
      if (is_kept(name)) copy_field(*entry, *to.insert(name), left_out, dotted(key, name));
    }
  }
}

}  // namespace tenantsim
