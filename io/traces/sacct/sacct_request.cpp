#include "io/traces/sacct/sacct_request.hpp"

#include <algorithm>
#include <cmath>

#include "io/text/words.hpp"
#include "io/traces/sacct/sacct_resources.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Whether an option of sbatch, srun or salloc that is written without its value takes the next word for it.
bool takes_next_word(std::string_view option) {
  if (!option.starts_with("--")) return option.size() == 2 && !has_substring("hHIkKlOQsuvVWXZ", option.substr(1));
  return !has_substring(option, "=") && !option.starts_with("--no-") &&
         !is_one_of(option, {"--contiguous",    "--exact",      "--exclusive",  "--get-user-env",  "--hold",
                             "--immediate",     "--label",      "--nice",       "--overcommit",    "--overlap",
                             "--oversubscribe", "--parsable",   "--pty",        "--quiet",         "--reboot",
                             "--requeue",       "--spread-job", "--unbuffered", "--use-min-nodes", "--verbose",
                             "--wait",          "--x11"});
}

/// Visits each option of one component of a command line, with its value. The options end at the script's name, or at
/// --wrap.
void each_submit_option(std::string_view command, int component, auto visit) {
  const std::vector<std::string> words = split_words(command, " \t\n");
  for (std::size_t at = 1; at < words.size() && component >= 0; ++at) {
    const std::string_view word = words[at];
    component -= word == ":" ? 1 : 0;
    if (word == ":") continue;
    if (!word.starts_with('-') || word.starts_with("--wrap")) return;
    const std::string_view name = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
    std::string_view value = word.substr(std::min(word.size(), name.size() + (word.starts_with("--") ? 1 : 0)));
    if (takes_next_word(word) && at + 1 < words.size() && !words[at + 1].starts_with("--")) value = words[++at];
    if (component == 0) visit(name, value);
  }
}

void apply_submit_option(std::string_view name, std::string_view value, JobRequest& job) {
  constexpr int kDefaultNice = 100;
  const std::optional<double> number = to_number(value);
  if (name == "--exclusive" && value.empty()) job.traits.exclusive = true;
  if (name == "--nice" && (value.empty() || std::abs(number.value_or(3e9)) <= 2e9))
    job.traits.nice = static_cast<int>(number.value_or(kDefaultNice));
  if (name == "--segment" && number >= 1 && number < static_cast<double>(job.shape.size()))
    job.traits.segment_gpus = static_cast<int>(number.value_or(1)) * job.shape.front();
  // sacct has only the partition in which the job ran.
  if ((name == "-p" || name == "--partition") && has_substring(value, ",")) {
    std::vector<std::string> others = split_words(value, ",");
    if (std::erase(others, job.traits.partition) > 0 && !others.empty())
      job.traits.partition += ',' + join(others, ",");
  }
}

}  // namespace

SacctRequestColumns::SacctRequestColumns(const CsvTable& table)
    : table_(table),
      priority_(table.header().column("Priority")),
      node_list_(table.header().column("NodeList")),
      reservation_(table.header().column("Reservation")),
      requested_(table.header().column("ReqTRES")),
      constraints_(table.header().column("Constraints")),
      command_(table.header().column("SubmitLine")) {}

std::string_view SacctRequestColumns::cell(std::size_t row, std::optional<std::size_t> column) const {
  const std::string_view text = column ? table_.cell(row, *column) : std::string_view();
  return text.ends_with('+') && column != command_ ? std::string_view() : text;
}

void SacctRequestColumns::read_record(std::size_t row, SlurmRecord& record) const {
  record.priority = to_number(cell(row, priority_));
  if (const std::string_view nodes = cell(row, node_list_); !nodes.starts_with("None")) record.nodes = nodes;
}

void SacctRequestColumns::read_request(std::size_t row, int component, JobRequest& job) const {
  job.reservation = cell(row, reservation_);
  job.traits.gpu_type = gpu_type_in(cell(row, requested_));
  job.traits.constraint = cell(row, constraints_);
  each_submit_option(cell(row, command_), component,
                     [&](std::string_view name, std::string_view value) { apply_submit_option(name, value, job); });
}

}  // namespace tenantsim
