#include "io/traces/trace.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim/error.hpp"

namespace tenantsim {

Trace read_trace(const TextFile& file, const TraceConfig& config) {
  const TraceFormat& format =
      config.format ? Registry<TraceFormat>::get(*config.format)
                    : *std::ranges::max_element(Registry<TraceFormat>::all(), {},
                                                [&](const TraceFormat& other) { return other.fit(file, config); });
  Trace trace = format.read(file, config);
  if (format.name != "sacct" && (config.delimiter || !config.fields.empty())) {
    trace.notes.push_back(fmt::format(
        "{}: read as {}, so `fields` and `delimiter` change nothing. They apply only to sacct's text output.",
        file.name, format.name));
  }
  if (format.name != "sacct" && format.name != "sacct-json" && config.shards_per_gpu) {
    trace.notes.push_back(
        fmt::format("{}: read as {}, so `shards_per_gpu` changes nothing. It applies only to sacct's output.",
                    file.name, format.name));
  }
  if (!config.keep_node_counts) {
    if (std::ranges::all_of(trace.jobs.kinds(), [](const JobRequest& job) { return job.shape.empty(); }))
      trace.notes.push_back(
          fmt::format("{}: no job has a node count, so `keep_node_counts` changes nothing.", file.name));
    trace.jobs.edit_each([](JobRequest& job) { job.shape.clear(); });
  }
  if (std::ranges::all_of(trace.jobs.kinds(), [](const JobRequest& job) { return job.gpus == 0; })) {
    std::string message = fmt::format("{}: the trace has no job that uses a GPU. Add at least one.", file.name);
    for (const std::string& note : trace.notes) message.append(" ").append(note);
    throw InputError(message);
  }
  return trace;
}

}  // namespace tenantsim
