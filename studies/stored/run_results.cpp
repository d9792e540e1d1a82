#include "studies/stored/run_results.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "io/results/folder.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "studies/stored/stored_variant.hpp"

namespace tenantsim {

RunResults::RunResults(const RunSource& source, const ProgressCallback& progress)
    : name_(printable(source.folder)),
      file_(std::make_unique<ResultsFile>(results_file_in(source.folder))),
      tables_(file_->table_names()) {
  if (has("designs")) {
    throw InputError(fmt::format(
        "{} holds a plan, which does not store individual jobs. Run the design.yaml in that folder with `run --out "
        "DIR`, and name DIR instead.",
        name_));
  }
  if (!has("variants")) {
    if (!has("jobs")) {
      throw InputError(
          fmt::format("{} does not hold a run. Name a folder that `run --out` or `compare --out` wrote.", name_));
    }
    if (!source.variant && source.input_folders.empty()) return;
    throw InputError(fmt::format("command line: {}: {} holds a single run, not a comparison. Leave this option out.",
                                 source.variant ? "--variant" : "--inputs", name_));
  }
  simulated_ = simulate_stored_variant(*file_, source, progress);
  file_.reset();
  tables_.clear();
  for (const Table& own : simulated_.tables) tables_.push_back(own.name);
  name_ += fmt::format(" (variant {})", quote(*source.variant));
  notes_.push_back(fmt::format(
      "this is seed {} of the variant {}, the comparison's first. It was simulated again, and gave the stored metrics.",
      simulated_.seed, quote(*source.variant)));
}

bool RunResults::has(const std::string& table) const { return std::ranges::count(tables_, table) > 0; }

RunClock RunResults::clock() const {
  constexpr std::size_t kMostChanges = 200;  // Two a year.
  RunClock clock;
  if (const std::optional<double> zero_s = fact("time_zero_s")) clock.zero = from_seconds(std::max(0.0, *zero_s));
  while (clock.zero && clock.changes.size() < kMostChanges) {
    const std::optional<double> at_s = fact(fmt::format("clock_change_{}_at_s", clock.changes.size()));
    const std::optional<double> by_s = fact(fmt::format("clock_change_{}_by_s", clock.changes.size()));
    if (!at_s || !by_s) break;
    clock.changes.push_back({kSecond * std::llround(std::clamp(*at_s, 0.0, kNever.seconds())),
                             from_seconds(std::clamp(*by_s, -kDay.seconds(), kDay.seconds()))});
  }
  return clock;
}

std::optional<double> RunResults::fact(std::string_view name) const {
  if (!has("overview")) return std::nullopt;
  const Table facts = table("overview");
  const Column* names = facts.find("name");
  const Column* numbers = facts.find("number");
  if (names == nullptr || numbers == nullptr || names->kind != Column::Kind::kText ||
      numbers->kind != Column::Kind::kNumber)
    return std::nullopt;
  for (std::size_t row = 0; row < facts.rows(); ++row) {
    if (names->text(row) == name && std::isfinite(numbers->numbers[row])) return numbers->numbers[row];
  }
  return std::nullopt;
}

Table RunResults::table(const std::string& name) const {
  if (file_) return file_->table(name);
  if (const Table* found = find_table(simulated_.tables, name)) return *found;
  throw InputError(fmt::format("{} has no table {}.", name_, quote(name)));
}

}  // namespace tenantsim
