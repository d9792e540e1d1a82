#include "studies/run/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ostream>

#include <fmt/core.h>

#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"

namespace tenantsim {
namespace {

using OrderedJson = nlohmann::ordered_json;

struct TimelineSlice {
  double start_s = 0;
  double end_s = 0;
  std::string_view name;
  double gpus = 0;
};

/// The format's processes are groups of tracks, and its threads are tracks.
class TraceEventWriter {
 public:
  explicit TraceEventWriter(std::ostream& out) : out_(out) { out_ << R"({"displayTimeUnit":"ms","traceEvents":[)"; }

  void begin_group(std::string_view name) {
    ++group_;
    put({{"ph", "M"}, {"name", "process_name"}, {"args", {{"name", name}}}});
  }

  /// Slices of one track must not overlap, so each takes the lowest lane that is free.
  void add_track(std::string_view name, std::vector<TimelineSlice>& slices) {
    std::erase_if(slices, [](const TimelineSlice& slice) { return !(slice.end_s > slice.start_s); });
    std::ranges::stable_sort(slices, {}, &TimelineSlice::start_s);
    std::multimap<double, int> busy_until;
    std::vector<int> free;
    for (const TimelineSlice& slice : slices) {
      for (; !busy_until.empty() && busy_until.begin()->first <= slice.start_s; busy_until.erase(busy_until.begin())) {
        free.push_back(busy_until.begin()->second);
        std::ranges::push_heap(free, std::greater());
      }
      if (free.empty()) {
        free.push_back(++track_);
        put({{"ph", "M"}, {"name", "thread_name"}, {"tid", track_}, {"args", {{"name", name}}}});
      }
      std::ranges::pop_heap(free, std::greater());
      OrderedJson event{{"ph", "X"},
                        {"name", slice.name},
                        {"tid", free.back()},
                        {"ts", micros(slice.start_s)},
                        {"dur", micros(slice.end_s) - micros(slice.start_s)}};
      if (slice.gpus > 0) event["args"]["gpus"] = slice.gpus;
      put(std::move(event));
      busy_until.emplace(slice.end_s, free.back());
      free.pop_back();
    }
  }

  void add_count(std::string_view name, double time_s, OrderedJson values) {
    put({{"ph", "C"}, {"name", name}, {"ts", micros(time_s)}, {"args", std::move(values)}});
  }

  void finish() { out_ << "\n]}\n"; }

 private:
  static std::int64_t micros(double seconds) { return std::llround(seconds * 1e6); }

  void put(OrderedJson event) {
    event["pid"] = group_;
    out_ << std::exchange(separator_, ",\n") << compact_json(event);
  }

  std::ostream& out_;
  const char* separator_ = "\n";
  int group_ = 0;
  int track_ = 1000;  // Above the groups' numbers, since a thread with its process's number is its main one.
};

/// A group with a track for each value of a column. What has no end lasts until `end_s`.
void add_track_group(TraceEventWriter& events, std::string_view title, const Table* table,
                     const std::array<std::string_view, 4>& columns, double end_s) {
  if (table == nullptr || table->rows() == 0) return;
  const Column &track = (*table)[columns[0]], &name = (*table)[columns[1]];
  const Column &from = (*table)[columns[2]], &until = (*table)[columns[3]];
  const Column* gpus = table->find("gpus");
  const Column* states = table->find("state");
  std::map<std::int64_t, std::pair<std::size_t, std::vector<TimelineSlice>>> tracks;
  for (std::size_t row = 0; row < table->rows(); ++row) {
    if (states != nullptr && states->text(row) == "rejected") continue;
    auto& [example, slices] = tracks[track.integers[row]];
    example = row;
    slices.push_back({from.number(row), std::isnan(until.number(row)) ? end_s : until.number(row), name.text(row),
                      gpus != nullptr ? gpus->number(row) : 0});
  }
  events.begin_group(title);
  for (auto& [number, entry] : tracks) {
    events.add_track(track.kind == Column::Kind::kText ? std::string(track.text(entry.first))
                                                       : fmt::format("{} {}", track.name, number),
                     entry.second);
  }
}

}  // namespace

void write_timeline(std::span<const Table> tables, std::ostream& out) {
  double end_s = 0;
  const Table* spans = find_table(tables, "spans");
  for (std::size_t row = 0; spans != nullptr && row < spans->rows(); ++row)
    end_s = std::max(end_s, (*spans)["end_s"].number(row));
  TraceEventWriter events(out);
  add_track_group(events, "Nodes", spans, {"node", "job", "start_s", "end_s"}, end_s);
  add_track_group(events, "Waiting", find_table(tables, "jobs"), {"tenant", "id", "submit_s", "start_s"}, end_s);
  add_track_group(events, "Checkpoints", find_table(tables, "checkpoints"), {"tenant", "job", "start_s", "end_s"},
                  end_s);
  add_track_group(events, "Faults", find_table(tables, "faults"), {"kind", "place", "start_s", "end_s"}, end_s);
  if (const Table* pools = find_table(tables, "availability")) {
    events.begin_group("Pools");
    for (std::size_t row = 0; row < pools->rows(); ++row) {
      events.add_count(
          (*pools)["pool"].text(row), (*pools)["time_s"].number(row),
          {{"free GPUs", (*pools)["free_gpus"].number(row)}, {"waiting jobs", (*pools)["waiting_jobs"].number(row)}});
    }
  }
  events.finish();
}

}  // namespace tenantsim
