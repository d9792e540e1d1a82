#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "models/workload/job.hpp"
#include "sim/index_iterator.hpp"

namespace tenantsim {

/// A Job in a quarter of the memory, since it shares its JobSpec with others. A JobList owns that.
struct PackedJob : JobBasics {
  const JobSpec* spec = nullptr;

  Job unpacked() const { return {static_cast<const JobBasics&>(*this), *spec}; }
  // As in Job.
  bool spans_nodes(const Pool& in) const { return spec->spans_nodes(gpus, in); }
  double used_gpus() const { return gpus * spec->fraction; }
  double held_gpus() const { return spec->held_gpus(gpus); }
  double gpu_seconds() const { return used_gpus() * runtime.seconds(); }
};

/// Jobs that are stored as PackedJob. Iterating over the list itself unpacks a copy of each.
class JobList {
 public:
  JobList() = default;
  JobList(JobList&&) noexcept = default;
  JobList& operator=(JobList&&) noexcept = default;

  std::size_t size() const { return jobs_.size(); }
  bool empty() const { return jobs_.empty(); }
  Job operator[](std::size_t index) const { return jobs_[index].unpacked(); }
  IndexIterator<JobList, Job> begin() const { return {*this, 0}; }
  IndexIterator<JobList, Job> end() const { return {*this, size()}; }
  std::vector<Job> unpacked() const { return {begin(), end()}; }
  std::vector<PackedJob>& packed() { return jobs_; }
  const std::vector<PackedJob>& packed() const { return jobs_; }

  void push_back(Job job) { jobs_.push_back(pack(std::move(job))); }
  void edit_each(const std::function<void(Job&)>& edit);
  /// The result is valid for as long as the list, and is not added to it.
  PackedJob pack(Job job);

 private:
  const JobSpec& shared(JobSpec spec);

  std::vector<PackedJob> jobs_;
  std::deque<JobSpec> specs_;
  std::unordered_map<std::uint64_t, const JobSpec*> by_hash_;  ///< The latest with each hash.
};

}  // namespace tenantsim
