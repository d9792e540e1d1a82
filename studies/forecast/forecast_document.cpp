#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include <fmt/core.h>

#include "io/import/site.hpp"
#include "io/snapshot/site_clock.hpp"
#include "metrics/table/checked_json.hpp"
#include "render/number_text.hpp"
#include "sim/sorting.hpp"
#include "sim/text.hpp"
#include "studies/report/report.hpp"
#include "studies/report/sections.hpp"

namespace tenantsim {
namespace {

constexpr std::size_t kStartsOnTerminal = 30;
constexpr std::size_t kStartsOnPage = 1000;
constexpr std::size_t kObstaclesListed = 10;
constexpr double kAfterHorizon = std::numeric_limits<double>::infinity();

/// A job of the summary. Its times are in seconds from the snapshot.
struct ShownStart {
  const nlohmann::json* job = nullptr;
  double early = 0;
  double median = 0;
  double late = 0;
  std::optional<double> unchanged;

  std::string text(const char* key) const { return job->value(key, ""); }
};

double start_quantile_in(const nlohmann::json& range, const char* key) {
  return range.at(key).is_null() ? kAfterHorizon : range.at(key).get<double>();
}

/// A wait in the units of a clock: "45 s", "12 min", "3 h 20 min", "2 d 5 h".
std::string wait_text(double seconds) {
  const std::int64_t minutes = std::llround(seconds / 60);
  const std::int64_t hours = std::llround(seconds / 3600);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (minutes < 60) return fmt::format("{} min", minutes);
  if (minutes < 600 && minutes % 60 != 0) return fmt::format("{} h {} min", minutes / 60, minutes % 60);
  if (hours < 48) return fmt::format("{} h", hours);
  return hours % 24 == 0 ? fmt::format("{} d", hours / 24) : fmt::format("{} d {} h", hours / 24, hours % 24);
}

std::string cause_text(const std::string& cause) {
  static const std::map<std::string, std::string> kTexts{{"ceiling", "a limit"},
                                                         {"budget", "its budget"},
                                                         {"capacity", "free GPUs"},
                                                         {"fragmentation", "nodes that fit"},
                                                         {"rack_fragmentation", "a rack that fits"},
                                                         {"reservation", "a reservation"},
                                                         {"queue_order", "jobs ahead"},
                                                         {"outage", "maintenance"},
                                                         {"dependency", "other jobs"},
                                                         {"array_throttle", "its throttle"},
                                                         {"begin_time", "its begin time"},
                                                         {"required_nodes", "its nodes"},
                                                         {"hold", "its other parts"}};
  return kTexts.contains(cause) ? kTexts.at(cause) : cause;
}

class ForecastWriter {
 public:
  explicit ForecastWriter(const nlohmann::json& summary)
      : summary_(summary),
        now_s_(parse_stated_time(summary.value("at", "")).value_or(StatedTime{}).clock_s),
        horizon_s_(summary.at("horizon_s")) {
    for (const nlohmann::json& job : summary.at("jobs")) {
      const nlohmann::json& start = job.at("start_s");
      ShownStart shown{&job, start_quantile_in(start, "p10"), start_quantile_in(start, "p50"),
                       start_quantile_in(start, "p90")};
      if (job.contains("unchanged_start_s")) shown.unchanged = start_quantile_in(job["unchanged_start_s"], "p50");
      is_what_if_ = shown.unchanged.has_value();
      (job.contains("no_forecast") ? blocked_ : starts_).push_back(shown);
    }
    stable_sort_indirect(starts_, {}, &ShownStart::median);
  }

  Document write() const {
    Document document{.title = title(), .answer = answer()};
    if (!starts_.empty()) add_starts(document.body);
    if (starts_.size() > kStartsOnTerminal) add_accounts(document.body);
    add_limits(document.body);
    add_windows(document.body);
    if (!blocked_.empty()) add_blocked(document.body);
    return document;
  }

 private:
  /// With the weekday unless it is the snapshot's day, and with the date from the sixth day on.
  std::string clock(double seconds) const {
    if (seconds == kAfterHorizon) return "later";
    const std::int64_t time_s = now_s_ + std::llround(std::clamp(seconds, -kNever.seconds(), kNever.seconds())) +
                                (seconds < 120 ? 0 : 30);  // Rounded as waits are.
    const std::int64_t day_s = kDay.ns / kSecond.ns;
    const std::int64_t days = time_s / day_s - now_s_ / day_s;
    if (days == 0) return clock_text(time_s, "%R");
    return clock_text(time_s, days < 6 ? "%a %R" : "%d %b %R");
  }
  std::string wait(double seconds) const {
    return seconds == kAfterHorizon ? "over " + wait_text(horizon_s_) : wait_text(seconds);
  }
  std::string range(const ShownStart& start) const {
    if (start.early == kAfterHorizon) return "-";
    if (start.late == kAfterHorizon) return "from " + clock(start.early);
    return clock(start.early) == clock(start.late) ? clock(start.late)
                                                   : fmt::format("{} to {}", clock(start.early), clock(start.late));
  }
  static std::string change(const ShownStart& start) {
    const double before = start.unchanged.value_or(start.median);
    if (before == start.median) return "none";
    const char* way = start.median > before ? "later" : "earlier";
    if (std::max(before, start.median) == kAfterHorizon) return way;
    return fmt::format("{} {}", wait_text(std::abs(start.median - before)), way);
  }

  std::string title() const {
    const nlohmann::json& snapshot = summary_.at("snapshot");
    const std::int64_t closed = snapshot.at("closed_nodes");
    const std::vector<std::string> changes = summary_.at("set");
    return fmt::format("Forecast from {}: {} running on {} of {}, {} waiting{}.{}", clock_text(now_s_, "%a %F %R"),
                       counted(snapshot.at("running"), "job"), with_commas(snapshot.at("busy_gpus")),
                       counted(snapshot.at("gpus"), "GPU"), with_commas(snapshot.at("waiting")),
                       closed > 0 ? fmt::format(", {} down or drained", counted(closed, "node")) : "",
                       changes.empty() ? "" : fmt::format(" With {}.", join(changes, " and ")));
  }

  static std::string subject(const ShownStart& start) {
    return start.text("id") == "new" ? "Submitted now, the job" : "The job " + start.text("id");
  }

  std::string answer_for_one(const ShownStart& start) const {
    const std::string compared =
        is_what_if_ ? fmt::format(" Without the change, its wait would be {}.", wait(start.unchanged.value_or(0))) : "";
    if (start.median == kAfterHorizon) {
      return fmt::format("{} has a {} chance to start within {}. --horizon looks further ahead.{}", subject(start),
                         percent(start.job->value("chance_by_horizon", 0.0)), wait_text(horizon_s_), compared);
    }
    if (start.late == 0) return fmt::format("{} can start at once.{}", subject(start), compared);
    const std::string bounds = start.late == kAfterHorizon
                                   ? fmt::format("a 90% chance of at least {}", wait(start.early))
                                   : fmt::format("an 80% chance of {} to {}", wait(start.early), wait(start.late));
    return fmt::format("{} should start at about {}, after a wait of {}, with {}.{}", subject(start),
                       clock(start.median), wait(start.median), bounds, compared);
  }

  std::string answer() const {
    if (starts_.empty() && blocked_.size() == 1)
      return fmt::format("{} has no forecast: it {}.", subject(blocked_.front()), blocked_.front().text("no_forecast"));
    if (starts_.empty() && blocked_.empty())
      return summary_.at("snapshot").at("waiting") == 0 ? "No job is waiting." : "No job of that user is waiting.";
    if (starts_.empty()) return "None of the jobs has a forecast.";
    if (starts_.size() == 1 && blocked_.empty()) return answer_for_one(starts_.front());
    const auto late = std::ranges::count(starts_, kAfterHorizon, &ShownStart::median);
    const double half = starts_[(starts_.size() - 1) / 2].median;
    std::string text = fmt::format("Of {} with a forecast, ", counted(std::ssize(starts_), "job"));
    if (half < kAfterHorizon)
      text +=
          half == 0 ? "half should start at once, and " : fmt::format("half should start within {}, and ", wait(half));
    text += late > 0 ? fmt::format("{} should still wait after {}.", with_commas(late), wait_text(horizon_s_))
                     : fmt::format("the last in {}, at about {}.", wait(starts_.back().median),
                                   clock(starts_.back().median));
    return is_what_if_ ? text + ' ' + effect_of_change() : text;
  }

  std::string effect_of_change() const {
    std::int64_t later = 0;
    std::int64_t earlier = 0;
    for (const ShownStart& start : starts_) {
      const double before = start.unchanged.value_or(0);
      constexpr double kNoticeable = 1.1;
      later += start.median > before * kNoticeable ? 1 : 0;
      earlier += start.median * kNoticeable < before ? 1 : 0;
    }
    const auto stopped = std::ranges::count_if(
        blocked_, [](const ShownStart& start) { return start.unchanged.value_or(kAfterHorizon) < kAfterHorizon; });
    return fmt::format("The change lengthens {} by over 10%, and shortens {}.{}", counted(later, "wait"),
                       with_commas(earlier),
                       stopped > 0 ? fmt::format(" It keeps {} from starting.", counted(stopped, "job")) : "");
  }

  /// An array is shown by the tasks that start first and last.
  std::vector<const ShownStart*> without_inner_tasks() const {
    const auto array_of = [](const ShownStart& start) {
      return start.text("id").substr(0, start.text("id").find('_'));
    };
    std::map<std::string, std::pair<const ShownStart*, const ShownStart*>> ends;
    for (const ShownStart& start : starts_)
      ends.try_emplace(array_of(start), &start, &start).first->second.second = &start;
    std::vector<const ShownStart*> kept;
    for (const ShownStart& start : starts_) {
      const auto& [first, last] = ends[array_of(start)];
      if (starts_.size() <= kStartsOnTerminal || &start == first || &start == last) kept.push_back(&start);
    }
    return kept;
  }

  TextTable table_of(std::span<const ShownStart* const> shown, std::size_t most) const {
    TextTable table{.text_columns = 3, .detail_columns = {2, 4}};
    table.add(
        {"job", "user", "account", "GPUs", "limit", "start", "in", "80% range", is_what_if_ ? "change" : "waits for"});
    for (const ShownStart* start : shown.first(std::min(most, shown.size()))) {
      const nlohmann::json& job = *start->job;
      table.add({start->text("id"), start->text("user"), start->text("account"), with_commas(job.at("gpus")),
                 job.contains("limit_s") ? wait_text(job["limit_s"]) : "-", clock(start->median), wait(start->median),
                 range(*start), is_what_if_ ? change(*start) : cause_text(job.value("waits_for", "-"))});
    }
    add_row_of_omitted(table, table.rows.size() - 1, starts_.size());
    return table;
  }

  Chart chart_of(std::span<const ShownStart* const> shown) const {
    shown = shown.first(std::min(kStartsOnTerminal, shown.size()));
    double longest_s = 1;
    for (const ShownStart* start : shown) longest_s = std::max(longest_s, std::min(start->late, horizon_s_));
    const DisplayUnit unit = display_unit(longest_s);
    Chart chart{.kind = Chart::Kind::kRanges,
                .title = "When each job starts, with a chance of 80%",
                .x_label = fmt::format("{} from the snapshot", unit.name),
                .series = {{.name = "before its median", .colour = 1}, {.name = "after its median", .colour = 0}}};
    for (const ShownStart* start : shown) {
      chart.categories.push_back(start->text("id"));
      const auto at = [&](double seconds) { return std::min(seconds, horizon_s_) / unit.size; };
      chart.series[0].x.push_back(at(start->early));
      chart.series[0].y.push_back(at(start->median));
      chart.series[1].x.push_back(at(start->median));
      chart.series[1].y.push_back(at(start->late));
    }
    return chart;
  }

  void add_starts(Body& body) const {
    const std::vector<const ShownStart*> shown = without_inner_tasks();
    body.add(Heading{"Expected starts"});
    body.add(chart_of(shown));
    body.add_for_terminal(table_of(shown, kStartsOnTerminal));
    body.add_detail(table_of(shown, kStartsOnPage));
    body.add(Caption{fmt::format(
        "Each start is the median of {}, in the site's time.{}", counted(summary_.at("seeds"), "simulation"),
        starts_.size() > kStartsOnTerminal
            ? " An array is shown by its first and last task. --user and --job choose jobs, and --json lists all."
            : "")});
  }

  void add_accounts(Body& body) const {
    std::map<std::string, std::vector<const ShownStart*>> of_accounts;
    for (const ShownStart& start : starts_) of_accounts[start.text("account")].push_back(&start);
    if (of_accounts.size() < 2) return;
    std::vector<std::vector<const ShownStart*>> largest;
    largest.reserve(of_accounts.size());
    for (auto& [account, jobs] : of_accounts) largest.push_back(std::move(jobs));
    stable_sort_indirect(largest, std::greater(),
                         [](const std::vector<const ShownStart*>& jobs) { return jobs.size(); });
    largest.resize(std::min(largest.size(), kMaxTenantsListed));
    TextTable table;
    table.add({"account", "waiting jobs", "first in", "half within", "last in"});
    for (const std::vector<const ShownStart*>& jobs : largest) {
      table.add({jobs.front()->text("account"), with_commas(std::ssize(jobs)), wait(jobs.front()->median),
                 wait(jobs[(jobs.size() - 1) / 2]->median), wait(jobs.back()->median)});
    }
    add_row_of_omitted(table, largest.size(), of_accounts.size());
    body.add(Heading{"By account"});
    body.add(std::move(table));
  }

  void add_limits(Body& body) const {
    std::map<std::string, std::vector<std::string>> jobs;
    for (const ShownStart& start : starts_) {
      if (start.job->contains("held_by")) jobs[start.text("held_by")].push_back(start.text("id"));
    }
    BulletList list;
    for (const auto& [limit, ids] : jobs)
      list.items.push_back(fmt::format("{} holds back {}.", limit, abbreviated_list(ids)));
    add_short_list(body, "Limits:", std::move(list));
  }

  void add_windows(Body& body) const {
    BulletList list;
    for (const nlohmann::json& window : summary_.value("windows", nlohmann::json::array())) {
      list.items.push_back(fmt::format("{} to {}: {}, on {}.", clock(window.at("start_s")), clock(window.at("end_s")),
                                       window.value("name", ""), counted(window.at("nodes"), "node")));
    }
    add_short_list(body, "Nodes that are set aside:", std::move(list));
  }

  static void add_short_list(Body& body, const char* heading, BulletList list) {
    constexpr std::size_t kListed = 5;
    if (list.items.empty()) return;
    if (list.items.size() > kListed) {
      list.items[kListed - 1] = fmt::format("{} more, which --json lists.", list.items.size() - kListed + 1);
      list.items.resize(kListed);
    }
    body.add(Subheading{heading});
    body.add(std::move(list));
  }

  void add_blocked(Body& body) const {
    if (starts_.empty() && blocked_.size() == 1) return;  // The answer says it.
    std::vector<std::string> reasons;
    std::map<std::string, std::vector<std::string>> jobs;
    for (const ShownStart& start : blocked_) {
      std::vector<std::string>& alike = jobs[start.text("no_forecast")];
      if (alike.empty()) reasons.push_back(start.text("no_forecast"));
      alike.push_back(start.text("id"));
    }
    BulletList list;
    for (const std::string& reason : std::span(reasons).first(std::min(kObstaclesListed, reasons.size()))) {
      const std::vector<std::string>& ids = jobs[reason];
      list.items.push_back(ids.size() == 1 ? fmt::format("{} {}.", ids.front(), reason)
                                           : fmt::format("{} {}. The same holds for {} more.", ids.front(), reason,
                                                         with_commas(std::ssize(ids) - 1)));
    }
    if (reasons.size() > kObstaclesListed) list.items.emplace_back("--json has the reasons of the other jobs.");
    body.add(Heading{"Jobs without a forecast"});
    body.add_for_terminal(Subheading{fmt::format("No forecast for {}:", counted(std::ssize(blocked_), "job"))});
    body.add(std::move(list));
  }

  const nlohmann::json& summary_;
  std::int64_t now_s_;
  double horizon_s_;
  bool is_what_if_ = false;
  std::vector<ShownStart> starts_;  ///< By median.
  std::vector<ShownStart> blocked_;
};

Document forecast_document(const nlohmann::json& summary, const Results& /*results*/) {
  return ForecastWriter(summary).write();
}

std::vector<std::string> forecast_options(const nlohmann::json& summary) { return summary.at("options"); }

const Registry<ReportKind>::Add kForecastReport({"forecast", forecast_document, forecast_options});

}  // namespace
}  // namespace tenantsim
