#include "app/command.hpp"

#include <algorithm>
#include <ostream>
#include <utility>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "app/checked_output.hpp"
#include "app/exit_status.hpp"
#include "app/installed_folders.hpp"
#include "app/out_of_memory.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Suggests the nearest name for an unknown command or flag. CLI11 would only say that the word was not expected.
void reject_unknown_names(const CLI::App& app, const std::vector<std::string>& words) {
  if (words.empty() || words.front().starts_with('-')) return;
  std::vector<std::string> known;
  for (const CommandKind& kind : Registry<CommandKind>::all()) known.emplace_back(kind.name);
  if (std::ranges::count(known, words.front()) == 0) {
    throw InputError("there is no command " + quote(words.front()) + ". " + suggest(words.front(), known));
  }
  known.clear();
  for (const CLI::Option* option : app.get_subcommand(words.front())->get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  bool is_options_of_sbatch = false;
  for (const std::string& word : words) {
    if (word == "--") return;
    if (std::exchange(is_options_of_sbatch, word == "--submit")) continue;
    const std::string name = word.substr(0, word.find('='));
    if (name.starts_with("--") && std::ranges::count(known, name) == 0) {
      throw InputError(words.front() + " has no option " + quote(name) + ". " + suggest(name, known));
    }
  }
}

void declare_program(CLI::App& app) {
  app.description(std::string(kProgramHelp));
  app.name("tenantsim");
  app.set_version_flag("--version", "tenantsim " TENANTSIM_VERSION, "prints the version");
  const auto print_folder = [&](const std::string& name, std::string (*folder)(), const std::string& help) {
    app.add_flag_callback(name, [folder] { throw CLI::CallForVersion(folder(), 0); }, help);
  };
  print_folder("--docs-dir", docs_folder, "prints the folder of the manual, which has the examples beside it");
  print_folder("--include-dir", include_folder, "prints the folder of the headers for plug-ins");
}

int parse_and_run(std::vector<std::string>& words, const Console& console) {
  CLI::App app;
  declare_program(app);
  app.require_subcommand(1);
  std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> commands;
  for (const CommandKind& kind : Registry<CommandKind>::all()) {
    const auto& [parser, command] =
        commands.emplace_back(app.add_subcommand(std::string(kind.name), std::string(kind.help)), kind.make());
    Options options(*parser);
    command->declare(options);
  }
  if (words.empty()) {
    console.err << app.help();
    return kBadInput;
  }
  reject_unknown_names(app, words);
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error, console.out, console.err) == 0 ? 0 : kBadInput;
  }
  CheckedOutput checked(console.out);
  std::ostream out(&checked);
  for (const auto& [parser, command] : commands) {
    if (parser->parsed()) command->run({out, console.err, console.interactive});
  }
  if (!out.flush()) {
    const std::error_code cause = checked.cause();
    throw RunError("cannot write to standard output" + (cause ? ": " + cause.message() : "") + ". Send it elsewhere.");
  }
  return 0;
}

}  // namespace

void Options::argument(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->required()->type_name("");
}

void Options::arguments(const std::string& name, std::vector<std::string>& values, const std::string& help,
                        bool required) {
  app_.add_option(name, values, help)->required(required)->type_name("");
}

void Options::option(const std::string& name, const std::string& placeholder, std::optional<std::string>& value,
                     const std::string& help) {
  app_.add_option_function<std::string>(
          name, [&value](const std::string& text) { value = text; }, help)
      ->type_name(placeholder);
}

void Options::repeated(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
                       const std::string& help) {
  app_.add_option(name, values, help)->type_name(placeholder)->allow_extra_args(false);
}

void Options::number(const std::string& name, int& value, int least, int most, const std::string& help) {
  app_.add_option(name, value, help)->check(CLI::Range(least, most).description(""))->type_name("N");
}

void Options::flag(const std::string& name, bool& value, const std::string& help) { app_.add_flag(name, value, help); }

void Options::offer(std::vector<std::string> choices) { choices_[app_.get_options().size() - 1] = std::move(choices); }

DeclaredCommand Options::declared() const {
  DeclaredCommand command{.help = app_.get_description()};
  const std::vector<CLI::Option*> options = app_.get_options();
  for (std::size_t i = 0; i < options.size(); ++i) {
    const CLI::Option& option = *options[i];
    DeclaredOption declared{.name = option.get_name(/*positional=*/true),
                            .placeholder = option.get_items_expected_max() > 0 ? option.get_type_name() : "",
                            .help = option.get_description(),
                            .required = option.get_required(),
                            .repeats = option.get_expected_max() > 1,
                            .choices = choices_.contains(i) ? choices_.at(i) : std::vector<std::string>()};
    std::erase(declared.placeholder, ':');  // CLI11 puts one before the description of each range.
    if (option.get_positional()) command.options.push_back(declared);
    for (const std::string& name : option.get_lnames()) {
      declared.name = "--" + name;
      command.options.push_back(declared);
    }
  }
  return command;
}

std::vector<DeclaredCommand> declared_commands() {
  CLI::App program;
  declare_program(program);
  std::vector<DeclaredCommand> commands{Options(program).declared()};
  for (const CommandKind& kind : Registry<CommandKind>::all()) {
    const std::unique_ptr<Command> command = kind.make();
    CLI::App parser{std::string(kind.help)};
    Options options(parser);
    command->declare(options);
    commands.emplace_back(options.declared()).name = kind.name;
  }
  return commands;
}

int run_command_line(std::vector<std::string> words, const Console& console) {
  try {
    return parse_and_run(words, console);
  } catch (const CheckFailed& error) {
    console.out.flush();
    console.err << error.what() << '\n';
    return kCheckFailed;
  } catch (const InputError& error) {
    console.err << error.what() << '\n';
    return kBadInput;
  } catch (const RunError& error) {
    console.err << "could not finish: " << error.what() << '\n';
  } catch (const std::exception& error) {
    if (is_out_of_memory(error)) {
      console.err << kOutOfMemory;
    } else {
      console.err << "could not finish, because of a bug in tenantsim: " << error.what() << '\n';
    }
  }
  return kCouldNotFinish;
}

}  // namespace tenantsim
