#include "models/workload/trace.hpp"

namespace tenantsim {

void TraceColumns::declare(Parameters& p) {
  p.add("id", id, "column of the job's name; without one, jobs are numbered");
  p.add("tenant", tenant, "column of the job's tenant");
  p.add("gpus", gpus, "column of the job's GPU count");
  p.add("submit", submit, "column of the job's submit time or date");
  p.add("runtime", runtime, "column of the job's runtime");
  p.add("limit", limit, "column of the job's time limit, which is the user's estimate of its runtime");
  p.add("pool", pool, "column of the job's pool");
  p.add("user", user, "column of the job's user");
  p.add("project", project, "column of the job's project");
  p.add("start", start,
        "column of the time or date at which the job really started, for comparing recorded and simulated waits");
  p.add("nodes", nodes, "column of the number of nodes over which the job's GPUs are spread");
  p.add("partition", partition, "under scheduler.slurm: column of the job's partition");
  p.add("qos", qos, "column of the job's QOS under scheduler.slurm, or of its priority class under scheduler.kueue");
  p.add("cpus", cpus, "column of the CPUs on all of the job's nodes together");
  p.add("memory", memory,
        "column of the memory on all of the job's nodes together, with a unit in each cell (64GiB, or Slurm's 64G) or "
        "in the column's name (memory_gb)");
}

void TraceConfig::declare(Parameters& p) {
  p.add("file", file, "the trace's file").required();
  p.add("format", format, "the file's format; by default recognised from the start of the file")
      .one_registered<TraceFormat>();
  p.add("columns", columns, "the file's column names, where they differ from the format's usual ones");
  p.add("time_unit", time_unit, "the unit of a number without one in a time column; by default a second")
      .at_least(Duration{1});
  p.add("date_format", date_format,
        "the format of submit dates, as for strptime (%s is Unix time); by default recognised from the file");
  numbers.declare(p);
  p.add(
      "recorded_on", recorded_on,
      "a scenario file of the cluster on which the trace was recorded; the slowdown that its fabric caused is "
      "removed from the runtimes. By default it is the scenario's own file, if that has scheduler.slurm and a network");
  p.add("fields", fields, "the fields of sacct output that has no header, in order");
  p.add("delimiter", delimiter, "what separates the fields of sacct output; by default as in the header, or |");
  p.add("keep_node_counts", keep_node_counts,
        "if true, each job is spread over as many nodes as it had in the trace; if false, it takes as few nodes as "
        "possible");
  p.add("shards_per_gpu", shards_per_gpu, "how many of Slurm's gres/shard or gres/mps make one GPU, as gres.conf says")
      .between(1, 1'000'000);
  p.add("from", from,
        "leaves out jobs submitted before this time on the trace's clock, or this date, which becomes time 0");
  p.add("until", until, "leaves out jobs submitted at or after this time on the trace's clock, or this date");
  p.add("load_factor", load_factor, "divides submit times, so that 2 offers twice the load").between(0.001, 1000);
  p.add("resample", resample, "whether each seed draws a new trace from this one")
      .one_of({{"none", "the trace as recorded"}, {"weekly", "whole weeks, drawn with replacement"}});
}

}  // namespace tenantsim
