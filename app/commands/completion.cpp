#include <algorithm>
#include <array>
#include <ostream>

#include "app/command.hpp"
#include "app/completions.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

struct ShellScript {
  std::string_view shell;
  std::string_view text;
};

// Each script asks the program, so it stays right when the program is upgraded.
constexpr auto kShellScripts = std::to_array<ShellScript>({
    {"bash", R"script(_tenantsim() {
  local line=${COMP_LINE:0:COMP_POINT} word help
  local typed=${line##* }
  local kept=${typed%"$2"} # Bash replaces only what follows the last = of a word.
  COMPREPLY=()
  while IFS=$'\t' read -r word help; do
    COMPREPLY+=("${word#"$kept"}")
    if [[ $word == *[.=] ]]; then compopt -o nospace; fi
  done < <("${1/#\~/$HOME}" completion bash --line="$line" 2>/dev/null)
}
complete -o default -F _tenantsim tenantsim
)script"},
    {"fish", R"script(function __tenantsim_complete
    set -l words (commandline -opc)
    set -g __tenantsim_found ($words[1] completion fish --line=(string join ' ' -- $words '')(commandline -ct) 2>/dev/null)
    set -q __tenantsim_found[1]
end
complete -c tenantsim -n __tenantsim_complete -f -a '$__tenantsim_found'
)script"},
    {"zsh", R"script(#compdef tenantsim
_tenantsim() {
  local -a found unfinished
  found=(${(f)"$(${~words[1]} completion zsh --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
  (($#found)) || { compset -P '*='; _files; return }
  found=("${(@)found/$'\t'/:}")
  unfinished=(${(M)found:#[^:]#[.=]:*})
  found=(${${found:|unfinished}%:})
  _describe tenantsim found -- unfinished -S ''
}
if [[ $funcstack[1] == _tenantsim ]]; then _tenantsim; else compdef _tenantsim tenantsim; fi
)script"},
});

std::vector<std::string> shell_names() {
  std::vector<std::string> names;
  names.reserve(kShellScripts.size());
  for (const ShellScript& script : kShellScripts) names.emplace_back(script.shell);
  return names;
}

class CompletionCommand : public Command {
 public:
  void declare(Options& options) override {
    options.argument("shell", shell_, join(shell_names(), ", "));
    options.offer(shell_names());
    options.option("--line", "TEXT", line_, "prints what the last word of this command line may become instead");
  }

  void run(const Console& console) override {
    const auto* script = std::ranges::find(kShellScripts, shell_, &ShellScript::shell);
    if (script == kShellScripts.end()) {
      throw InputError("command line: there is no completion for " + quote(shell_) + ". " +
                       suggest(shell_, shell_names()));
    }
    if (!line_) {
      console.out << script->text;
      return;
    }
    for (const auto& [word, help] : completions_of(*line_)) console.out << word << '\t' << help << '\n';
  }

 private:
  std::string shell_;
  std::optional<std::string> line_;
};

const Registry<CommandKind>::Add kCompletionCommand({"completion",
                                                     "Prints a script that completes commands, options and keys",
                                                     make_command<CompletionCommand>});

}  // namespace
}  // namespace tenantsim
