// What the readers of squeue, scontrol and sbatch share: the fields that all three spell alike.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/snapshot/snapshot.hpp"
#include "sim/hostlist.hpp"

namespace tenantsim {

/// One record of a queue. `job` has the fields that need no parsing, and the other members are as Slurm prints them.
struct SlurmJobRecord {
  SnapshotJob job;
  std::vector<std::string> states;  ///< A base state, and any flags.
  std::string waiting_tasks;        ///< Of an array, such as 5-19:2%4.
  std::string nodes;
  std::string required_nodes;
  std::string excluded_nodes;
  std::vector<std::string> gres_on_nodes;

  std::string requested_tres;  ///< Such as cpu=8,mem=4G,gres/gpu=2.
  std::string allocated_tres;
  std::string gres_per_job;  ///< Such as gres/gpu:h100:8.
  std::string gres_per_node;
  std::string gres_per_socket;
  std::string gres_per_task;
  std::string cpus_per_gres;
  std::string megabytes_per_gres;
  std::optional<int> node_count;
  std::optional<int> cpus;
  std::optional<int> tasks;
  std::optional<int> cpus_per_task;
  std::optional<int> sockets_per_node;
  std::optional<double> memory_per_node_bytes;  ///< 0 asks for all of it.
  std::optional<double> memory_per_cpu_bytes;
};

inline constexpr double kSlurmMegabyte = 0x1p20;

/// Adds the job, or each of its waiting tasks. Throws ValueError.
void add_job_record(SlurmJobRecord record, Hostlists& hostlists, QueueSnapshot& queue);

/// Puts the jobs in the order in which they were submitted. Throws InputError for one that is listed twice.
void finish_queue(QueueSnapshot& queue);

/// An amount such as 62.50G, in megabytes unless it has a suffix. Throws ValueError.
double slurm_memory_bytes(std::string_view text, std::string_view key);

}  // namespace tenantsim
