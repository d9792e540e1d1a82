#include "io/scenario/yaml_writer.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <string_view>

#include <yaml-cpp/yaml.h>

#include "io/scenario/grouped_numbers.hpp"
#include "io/scenario/walk.hpp"
#include "sim/parameters.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// An empty optional and empty text are not written, since leaving the key out gives the same.
bool is_unset(Field& field) {
  Field::Pointer holder;
  const Field* value = present(field, holder);
  if (value == nullptr) return true;
  return (value->type() == Field::Type::kText || value->type() == Field::Type::kFile) && value->text().empty();
}

/// The emitter's own test of whether text needs quotes takes a third of the time to load a scenario. A key or a number
/// never needs them, so it is streamed as it is.
YAML::Emitter& write_scalar(YAML::Emitter& out, std::string_view text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
  const bool is_word = !text.empty() && std::ranges::all_of(text, is_plain) && text.front() != '.';
  return is_word && lower(text) != "null" ? out.WriteIntegralType(text) : out << std::string(text);
}

void write_field(YAML::Emitter& out, Field& field, const std::function<std::string(const std::string&)>& name_of) {
  switch (field.type()) {
    case Field::Type::kSection:
      out << YAML::BeginMap;
      for (const Parameter& parameter : Parameters(field)) {
        if (is_unset(*parameter.field)) continue;
        write_scalar(out, parameter.key);
        Field::Pointer holder;
        Field& value = *present(*parameter.field, holder);
        if (value.type() == Field::Type::kNumber) {
          write_scalar(out, unambiguous(parameter.key, value.type(), value.text()));
        } else {
          write_field(out, value, name_of);
        }
      }
      out << YAML::EndMap;
      break;
    case Field::Type::kOptional:
      write_field(out, *field.entries().front().value, name_of);
      break;
    case Field::Type::kList: {
      const std::vector<Named<Field::Pointer>> items = field.entries();
      out << (items.empty() || items.front().value->is_scalar() ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
      for (const auto& [index, item] : items) write_field(out << YAML::Flow, *item, name_of);
      out << YAML::EndSeq;
      break;
    }
    case Field::Type::kMap:
      out << YAML::BeginMap;
      for (const auto& [name, entry] : field.entries()) write_field(out << name, *entry, name_of);
      out << YAML::EndMap;
      break;
    case Field::Type::kOverrides:
      out << YAML::Flow << YAML::BeginMap;
      for (const Override& change : field.overrides()) out << change.key << YAML::Load(change.value);
      out << YAML::EndMap;
      break;
    case Field::Type::kFile:
      out << name_of(field.text());
      break;
    default:
      write_scalar(out, field.text());
  }
}

}  // namespace

std::string write_yaml(Field& root) {
  return write_yaml(root, [](const std::string& path) { return std::filesystem::absolute(path).string(); });
}

std::string write_yaml(Field& root, const std::function<std::string(const std::string&)>& name_of) {
  YAML::Emitter out;
  write_field(out, root, name_of);
  return std::string(out.c_str()) + '\n';
}

}  // namespace tenantsim
