#include <ostream>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "app/command.hpp"
#include "app/declarations.hpp"
#include "app/exit_status.hpp"

namespace tenantsim {
namespace {

/// Text that roff prints as it is.
std::string roff_text(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string roff_name(const DeclaredOption& option) {
  if (option.is_argument()) return "\\fI" + boost::to_upper_copy(option.name) + "\\fR" + (option.repeats ? "..." : "");
  return "\\fB" + roff_text(option.name) + "\\fR" +
         (option.placeholder.empty() ? "" : " \\fI" + option.placeholder + "\\fR");
}

void write_roff_options(const DeclaredCommand& command, std::ostream& out) {
  for (const bool is_argument : {true, false}) {
    for (const DeclaredOption& option : command.options) {
      if (option.is_argument() != is_argument || option.name == "--help") continue;
      out << ".TP\n" << roff_name(option) << '\n' << roff_text(option.help) << '\n';
    }
  }
}

void write_roff_command(const DeclaredCommand& command, std::ostream& out) {
  out << ".SS tenantsim " << command.name;
  for (const DeclaredOption& option : command.options) {
    if (option.is_argument()) out << (option.required ? ' ' + roff_name(option) : " [" + roff_name(option) + ']');
  }
  out << '\n' << roff_text(command.help) << ".\n";
  write_roff_options(command, out);
}

constexpr std::string_view kManualStart = R"(.TH TENANTSIM 1 "" "tenantsim {}"
.ad l
.nh
.SH NAME
tenantsim \- simulator for shared GPU clusters
.SH SYNOPSIS
.B tenantsim
.IR COMMAND " [" ARGUMENT "]... [" OPTION ]...
.SH DESCRIPTION
{}
A scenario is a YAML file that describes the cluster, its fabric, its scheduler and its jobs.
Results go to standard output, and warnings and progress to standard error.
.SH OPTIONS
.TP
.B \-\-help
describes the program, or the command that it follows
)";

constexpr std::string_view kManualEnd = R"(.SH EXIT STATUS
.TP
0
Success.
.TP
{}
A check failed, or no design meets the objectives of a plan.
.TP
{}
Bad usage or input. The message gives the file, the line, the cause and the fix.
.TP
{}
The command could not finish, its results could not be written, or a check is inconclusive.
.SH EXAMPLES
Compare four fabrics on the same jobs, and write results/report.html:
.PP
.RS
.nf
tenantsim init cluster.yaml
tenantsim compare cluster.yaml \-\-out results
.fi
.RE
.SH SEE ALSO
The full manual is in the folder that
.B tenantsim \-\-docs\-dir
prints.
.B tenantsim schema \-\-markdown
lists every key of a scenario.
)";

class ManualCommand : public Command {
 public:
  void declare(Options& /*options*/) override {}

  void run(const Console& console) override {
    console.out << fmt::format(kManualStart, TENANTSIM_VERSION, kProgramHelp);
    for (const DeclaredCommand& command : declared_commands()) {
      if (command.name.empty()) {
        write_roff_options(command, console.out);
        console.out << ".SH COMMANDS\n";
      } else {
        write_roff_command(command, console.out);
      }
    }
    console.out << fmt::format(kManualEnd, kCheckFailed, kBadInput, kCouldNotFinish);
  }
};

const Registry<CommandKind>::Add kManualCommand({"manual", "Prints the manual page, for `man -l -`",
                                                 make_command<ManualCommand>});

}  // namespace
}  // namespace tenantsim
