#include "app/completions.hpp"

#include <algorithm>
#include <utility>

#include "app/declarations.hpp"
#include "io/scenario/schema.hpp"
#include "io/scenario/yaml_reader.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using Completions = std::vector<Completion>;

bool has_entries(const SchemaNode& node) { return node.type == Field::Type::kMap || node.type == Field::Type::kList; }

/// Null if there is no such key. Any name stands for an entry of a map or a list.
const SchemaNode* schema_at(const SchemaNode& root, std::string_view key) {
  const SchemaNode* node = &root;
  if (key.empty()) return node;
  for (const std::string& name : split(key, '.')) {
    const auto child =
        has_entries(*node) ? node->children.begin() : std::ranges::find(node->children, name, &SchemaNode::name);
    if (child == node->children.end()) return nullptr;
    node = &*child;
  }
  return node;
}

Completions keys_after(const SchemaNode& root, const std::string& section) {
  const SchemaNode* node = schema_at(root, section.substr(0, section.rfind('.')));
  if (node == nullptr || has_entries(*node)) return {};
  Completions keys;
  for (const SchemaNode& child : node->children) {
    const bool takes_name = !child.catalog.empty();
    if (!child.children.empty()) keys.push_back({section + child.name() + '.', child.help});
    if (child.children.empty() || takes_name) keys.push_back({section + child.name() + '=', child.help});
  }
  return keys;
}

Completions values_of_key(const SchemaNode* node, const std::string& before) {
  if (node == nullptr) return {};
  if (node->type == Field::Type::kBoolean) return {{before + "false"}, {before + "true"}};
  Completions values;
  for (const Choice& choice : node->choices) {
    values.push_back({before + std::string(choice.name), std::string(choice.help)});
  }
  if (node->catalog.empty()) return values;
  for (const std::string& name : catalog_names(node->catalog)) values.push_back({before + name});
  return values;
}

/// For KEY=VALUE and KEY=A,B.
Completions settings_like(const std::string& typed) {
  const SchemaNode root = scenario_schema();
  const std::size_t equals = typed.find('=');
  if (equals == std::string::npos) return keys_after(root, typed.substr(0, typed.rfind('.') + 1));
  return values_of_key(schema_at(root, typed.substr(0, equals)), typed.substr(0, typed.find_last_of("=,") + 1));
}

Completions values_of_option(const DeclaredOption& option, const std::string& typed) {
  if (option.placeholder.starts_with("KEY=")) return settings_like(typed);
  Completions values;
  for (const std::string& choice : option.choices) values.push_back({choice});
  return values;
}

/// `words` are those between the command's name and the word that is being typed.
Completions inside_command(const DeclaredCommand& command, const std::vector<std::string>& words,
                           const std::string& typed) {
  const DeclaredOption* awaits_value = nullptr;
  std::size_t arguments = 0;
  for (const std::string& word : words) {
    if (std::exchange(awaits_value, nullptr) != nullptr) continue;
    const auto option = std::ranges::find(command.options, word, &DeclaredOption::name);
    if (!word.starts_with('-')) {
      ++arguments;
    } else if (option != command.options.end() && !option->placeholder.empty()) {
      awaits_value = &*option;
    }
  }
  if (awaits_value != nullptr) return values_of_option(*awaits_value, typed);
  Completions names;
  for (const DeclaredOption& option : command.options) {
    if (const std::string joined = option.name + '='; typed.starts_with(joined)) {
      Completions values = values_of_option(option, typed.substr(joined.size()));
      for (Completion& value : values) value.word.insert(0, joined);
      return values;
    }
    if (typed.starts_with('-')) {
      names.push_back({option.name, option.help});
    } else if (option.is_argument() && arguments-- == 0) {
      return values_of_option(option, typed);
    }
  }
  return names;
}

Completions candidates_after(const std::vector<std::string>& words, const std::string& typed) {
  const std::vector<DeclaredCommand> commands = declared_commands();
  if (words.size() > 1) {
    const auto command = std::ranges::find(commands, words[1], &DeclaredCommand::name);
    if (command == commands.end()) return {};
    return inside_command(*command, {words.begin() + 2, words.end()}, typed);
  }
  if (typed.starts_with('-')) return inside_command(commands.front(), {}, typed);
  Completions names;
  for (const DeclaredCommand& command : commands) {
    if (!command.name.empty()) names.push_back({command.name, command.help});
  }
  return names;
}

}  // namespace

std::vector<Completion> completions_of(std::string_view line) {
  const std::size_t last = line.rfind(' ') + 1;
  const std::string typed(line.substr(last));
  std::vector<std::string> words = split(line.substr(0, last), ' ');
  std::erase(words, "");
  Completions found = candidates_after(words, typed);
  std::erase_if(found, [&](const Completion& candidate) { return !candidate.word.starts_with(typed); });
  return found;
}

}  // namespace tenantsim
