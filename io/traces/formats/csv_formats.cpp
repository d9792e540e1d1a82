#include "io/traces/csv_trace.hpp"

namespace tenantsim {
namespace {

TraceColumns native_columns() {
  return {"id",      "tenant", "gpus", "submit_s",  "runtime_s", "limit_s", "pool",  "user",
          "project", "",       "",     "partition", "qos",       "cpus",    "memory"};
}

TraceColumns philly_csv_columns() {
  return {.tenant = "cluster", .gpus = "num_gpus", .submit = "timestamp", .runtime = "duration"};
}

TraceColumns venus_columns() {
  return {.id = "job_id", .gpus = "gpu_count", .submit = "arrival_s", .runtime = "service_sec"};
}

TraceColumns helios_csv_columns() {
  return {.id = "job_id",
          .tenant = "vc",
          .gpus = "gpu_num",
          .submit = "submit_time",
          .runtime = "duration",
          .user = "user"};
}

/// These column names are common, so a file matches only if it has all the required ones, and the user has not named
/// the columns.
int fit_helios_csv(const TextFile& file, const TraceConfig& config) {
  const TraceColumns& user = config.columns;
  if (!user.gpus.empty() && !user.submit.empty() && !user.runtime.empty()) return kDoesNotFit;
  const int fit = fit_csv_trace(file, {}, helios_csv_columns());
  return fit > kFitsColumns ? fit : kDoesNotFit;
}

const Registry<TraceFormat>::Add kHeliosCsv(
    {.name = "helios-csv",
     .help = "job_id, vc, gpu_num, submit_time, duration: Helios's columns without the starts and ends",
     .fit = fit_helios_csv,
     .read = [](const TextFile& file, const TraceConfig& config) {
       return read_csv_trace(file, config, helios_csv_columns());
     }});
const Registry<TraceFormat>::Add kNative(
    csv_format<native_columns>("native",
                               "id, tenant, gpus, submit_s, runtime_s, and optionally limit_s, pool, user, project, "
                               "partition, qos, cpus, memory"));
const Registry<TraceFormat>::Add kPhillyCsv(csv_format<philly_csv_columns>(
    "philly-csv", "timestamp, duration, num_gpus, cluster: ElasticFlow's conversion of Philly"));
const Registry<TraceFormat>::Add kVenus(
    csv_format<venus_columns>("venus-csv", "job_id, arrival_s, service_sec, gpu_count: a conversion of Helios Venus"));

}  // namespace
}  // namespace tenantsim
