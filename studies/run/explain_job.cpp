#include "studies/run/explain_job.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include <fmt/core.h>

#include "io/text/dates.hpp"
#include "models/scheduler/records.hpp"
#include "sim/error.hpp"
#include "sim/hostlist.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kCompetitorsShown = 5;
constexpr std::size_t kJobsSuggested = 3;
constexpr std::size_t kNodesShown = 16;
constexpr std::size_t kAttemptsShown = 20;
constexpr std::array<std::string_view, kWaitCauses.size()> kWaitCauseTexts{
    "at a ceiling or lending limit",
    "over budget",
    "for capacity: too few GPUs were free",
    "for fragmentation: enough GPUs were free, but not on the nodes that it needs",
    "for a reservation",
    "for queue order: it would have fitted, but other jobs were ahead of it",
    "for an outage: of nodes, of the control plane, or for maintenance",
    "for rack fragmentation: enough nodes were free, but too few in any NVLink rack for its segments",
    "on hold: for another job, its begin time, its array's throttle or the delay after a preemption"};

/// One row of a stored table. A column that the file lacks has no value.
class StoredRow {
 public:
  StoredRow(const Table& table, std::size_t row) : table_(&table), row_(row) {}

  std::string text(std::string_view name) const {
    const Column* column = find(name);
    return column == nullptr ? "" : printable(column->labels[static_cast<std::size_t>(column->integers[row_])]);
  }
  std::optional<std::int64_t> integer(std::string_view name) const {
    const Column* column = find(name);
    if (column == nullptr || column->integers[row_] == Column::kNoValue) return std::nullopt;
    return column->integers[row_];
  }
  double number(std::string_view name) const {
    const Column* column = find(name);
    return column == nullptr ? std::nan("") : column->numbers[row_];
  }
  double seconds(std::string_view name) const { return Duration{integer(name).value_or(0)}.seconds(); }
  std::string time(std::string_view name) const { return readable_seconds(seconds(name)); }

 private:
  const Column* find(std::string_view name) const {
    const auto found = std::ranges::find(table_->columns, name, &Column::name);
    return found == table_->columns.end() ? nullptr : &*found;
  }

  const Table* table_;
  std::size_t row_;
};

class JobExplainer {
 public:
  JobExplainer(const RunResults& run, std::string id)
      : run_(run), id_(std::move(id)), clock_(run.fact("keeps_dates") ? run.clock() : RunClock{}) {}

  std::string explain() {
    const std::vector<StoredRow> found = rows("jobs", "id");
    if (found.empty()) throw InputError(fmt::format("there is no job {}. {}", quote(id_), how_to_find_a_job()));
    const StoredRow& job = found.front();
    const double fraction = job.number("fraction");
    text_ = fmt::format(
        "{} of {}: {} for {}, submitted at {}.\n", printable(id_), job.text("tenant"),
        fraction > 0 ? fmt::format("{:.3g} of a GPU", fraction) : counted(job.integer("gpus").value_or(0), "GPU"),
        job.time("runtime_s"), moment(job, "submit_s"));
    add_waits(job);
    add_attempts();
    add_steps();
    add_losses(job);
    add_delays(job);
    const std::string state = job.text("state");
    const std::string reason = job.text("reason");
    if (state == "rejected") return text_ + "Rejected: it " + reason + ".\n";
    if (!job.integer("end_s")) return text_ + "Still " + state + " when the run ended.\n";
    return text_ + fmt::format("{} at {}, {} after it was submitted.\n",
                               reason.empty() ? "Completed" : "It " + reason + ", and ended", moment(job, "end_s"),
                               readable_seconds(job.seconds("end_s") - job.seconds("submit_s")));
  }

 private:
  std::string moment(const StoredRow& row, std::string_view column) const {
    if (!clock_.zero) return row.time(column);
    const Time steady = from_seconds(std::max(0.0, clock_.zero->seconds() + row.seconds(column)));
    return clock_text(std::llround(clock_reading(clock_.changes, steady).seconds()));
  }

  /// A host list if they all have names, and otherwise their numbers.
  std::string list_of_nodes(const std::vector<std::int64_t>& nodes) {
    if (!tables_.contains("nodes") && run_.has("nodes")) tables_["nodes"] = run_.table("nodes");
    const Table& table = tables_["nodes"];
    std::vector<std::string> names;
    for (const std::int64_t node : nodes) {
      if (node >= 0 && to_index(node) < table.rows()) names.push_back(StoredRow(table, to_index(node)).text("name"));
    }
    if (names.size() == nodes.size() && std::ranges::count(names, "") == 0) return hostlist_of(names);
    names.resize(std::min(nodes.size(), kNodesShown));
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(nodes[i]);
    if (nodes.size() > kNodesShown) names.back() = "...";
    return join(names, ", ");
  }

  /// A comparison has no table of jobs that the user could export.
  std::string how_to_find_a_job() const {
    if (!run_.is_variant()) return "To list the jobs, run `tenantsim export` on this folder with the table `jobs`.";
    const Table& table = tables_.at("jobs");
    if (table.rows() == 0) return "The variant has no jobs.";
    const auto name_worst = [&](std::string_view column, std::string_view words) {
      const auto seconds = [&](std::size_t row) { return StoredRow(table, row).seconds(column); };
      std::vector<std::pair<double, std::size_t>> order;
      for (std::size_t row = 0; row < table.rows(); ++row) {
        if (seconds(row) > 0) order.emplace_back(-seconds(row), row);
      }
      std::ranges::sort(order);
      std::vector<std::string> ids(std::min(kJobsSuggested, order.size()));
      for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = StoredRow(table, order[i].second).text("id");
      return ids.empty() ? "" : fmt::format(" {}: {}.", words, join(ids, ", "));
    };
    return fmt::format("The variant's first job is {}.{}{}", StoredRow(table, 0).text("id"),
                       name_worst("queued_s", "These queued longest"),
                       name_worst("contention_delay_s", "Other traffic delayed these most"));
  }

  std::vector<StoredRow> rows(const std::string& name, std::string_view column) {
    if (!run_.has(name)) return {};
    const Table& table = tables_[name] = run_.table(name);
    std::vector<StoredRow> found;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (StoredRow(table, row).text(column) == printable(id_)) found.emplace_back(table, row);
    }
    return found;
  }

  void add_waits(const StoredRow& job) {
    if (job.seconds("queued_s") == 0) return;
    text_ += fmt::format("It queued for {} in all:\n", job.time("queued_s"));
    for (std::size_t cause = 0; cause < kWaitCauses.size(); ++cause) {
      const std::string column = fmt::format("wait_{}_s", kWaitCauses[cause]);
      if (job.seconds(column) <= 0) continue;
      const std::string limits = cause == to_index(WaitCause::kCeiling) ? job.text("held_by") : "";
      text_ += fmt::format("  {:>9} {}\n", job.time(column),
                           limits.empty() ? std::string(kWaitCauseTexts[cause]) : "at a limit: " + limits);
    }
  }

  void add_attempts() {
    const std::vector<StoredRow> attempts = rows("attempts", "job");
    std::map<std::int64_t, std::vector<std::int64_t>> nodes;
    for (const StoredRow& span : rows("spans", "job")) {
      nodes[span.integer("attempt").value_or(0)].push_back(span.integer("node").value_or(0));
    }
    std::map<std::int64_t, std::string> ends;
    for (const StoredRow& stop : rows("evictions", "job")) {  // Older results have no column `attempt`: there, each
                                                              // attempt but the last ended in a preemption.
      ends.emplace(stop.integer("attempt").value_or(std::ssize(ends)),
                   fmt::format("  Preempted for {} ({}), losing {}.\n", stop.text("by"), stop.text("cause"),
                               stop.time("lost_s")));
    }
    for (const StoredRow& stop : rows("interruptions", "job")) {
      ends[stop.integer("attempt").value_or(0)] =
          fmt::format("  Interrupted by {} ({}), losing {}. It {}.\n", stop.text("place"), stop.text("kind"),
                      stop.time("lost_s"), stop.text("then") == "migrated" ? "moved to a hot spare" : "queued again");
    }
    for (std::size_t i = 0; i < attempts.size(); ++i) {
      if (i == kAttemptsShown && i + 2 < attempts.size()) {
        text_ += fmt::format("... and {} more times.\n", with_commas(std::ssize(attempts) - 1 - i));
        i = attempts.size() - 1;
      }
      const std::int64_t number = attempts[i].integer("attempt").value_or(0);
      const std::vector<std::int64_t>& held = nodes[number];
      text_ += fmt::format("It ran from {} to {} on {}: {}.\n{}", moment(attempts[i], "start_s"),
                           moment(attempts[i], "end_s"), counted(std::ssize(held), "node"), list_of_nodes(held),
                           ends[number]);
    }
  }

  void add_losses(const StoredRow& job) {
    constexpr auto kLosses = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"checkpoint_s", "blocked by its checkpoints"},
         {"input_stall_s", "waiting for its dataset"},
         {"lost_work_s", "of work that was not kept"},
         {"restart_s", "restarting, and reading checkpoints"},
         {"straggler_s", "to slow nodes, and to slow or failed links"},
         {"health_check_s", "stopped for health checks"}});
    std::string lines;
    for (const auto& [column, words] : kLosses) {
      if (job.seconds(column) > 0) lines += fmt::format("  {:>9} {}\n", job.time(column), words);
    }
    if (!lines.empty()) text_ += "While it had its GPUs, it lost:\n" + lines;
  }

  void add_steps() {
    for (const StoredRow& steps : rows("steps", "job")) {
      if (!(steps.number("steps") > 0)) continue;
      const double mfu = steps.number("mfu");
      text_ += fmt::format("As {}, it ran {} of {} each{}.\n", steps.text("model"),
                           counted(std::llround(steps.number("steps")), "step"),
                           readable_seconds(steps.number("mean_step_s")),
                           std::isnan(mfu) ? "" : fmt::format(", at an MFU of {:.1f}%", 100 * mfu));
    }
  }

  void add_delays(const StoredRow& job) {
    const double notable_s = 1e-3 * std::min(1.0, job.seconds("runtime_s"));
    if (const double delay_s = job.seconds("fabric_delay_s"); std::abs(delay_s) > notable_s) {
      text_ += fmt::format("The fabric {} {}, compared with an ideal fabric at the reference rate.\n",
                           delay_s > 0 ? "added" : "saved", readable_seconds(std::abs(delay_s)));
    }
    if (job.seconds("contention_delay_s") <= notable_s) return;
    if (job.number("fraction") > 0) {
      text_ += fmt::format("The jobs that shared its GPU added {}.\n", job.time("contention_delay_s"));
      return;
    }
    std::vector<StoredRow> competitors = rows("interference", "job");
    text_ += fmt::format("Other traffic added {}{}\n", job.time("contention_delay_s"),
                         competitors.empty() ? "." : ". The largest parts:");
    stable_sort_indirect(competitors, std::greater(), [](const StoredRow& row) { return row.seconds("delay_s"); });
    for (const StoredRow& competitor : std::span(competitors).first(std::min(kCompetitorsShown, competitors.size()))) {
      const bool blocked = tables_.at("interference").find("how") != nullptr && competitor.text("how") == "blocking";
      text_ += fmt::format(
          fmt::runtime(blocked ? "  {:>9} blocked by {}, whose queue backed up from {}\n" : "  {:>9} from {}, on {}\n"),
          competitor.time("delay_s"), competitor.text("by"), competitor.text("link"));
    }
  }

  const RunResults& run_;
  std::string id_;
  RunClock clock_;  ///< It has a `zero` if the jobs keep the dates of their trace.
  std::map<std::string, Table> tables_;
  std::string text_;
};

}  // namespace

Explanation explain_command(const ExplainRequest& request) {
  const RunResults run(request.run, request.progress);
  return {JobExplainer(run, request.job).explain(), {.notes = run.notes()}};
}

}  // namespace tenantsim
