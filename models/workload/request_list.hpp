#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "models/workload/request.hpp"
#include "sim/packed_numbers.hpp"
#include "sim/packed_texts.hpp"

namespace tenantsim {

/// The requests of a trace, by column. Requests are of one kind if they differ only in their ids, lines and times.
/// Each kind is stored once. Iterating over the list unpacks a copy of each request.
class RequestList {
 public:
  /// What a request does not share with its kind. The kind says whether it has a limit and a recorded wait.
  struct Row {
    std::size_t kind = 0;
    std::string_view id;
    int line = 0;
    Time submit;
    Duration runtime;
    Duration limit;
    Duration recorded_wait;
  };

  RequestList() = default;
  RequestList(std::initializer_list<JobRequest> requests) : RequestList(std::vector(requests)) {}
  explicit RequestList(std::vector<JobRequest> requests);

  std::size_t size() const { return ids_.size(); }
  bool empty() const { return ids_.empty(); }
  JobRequest operator[](std::size_t index) const;
  IndexIterator<RequestList, JobRequest> begin() const { return {*this, 0}; }
  IndexIterator<RequestList, JobRequest> end() const { return {*this, size()}; }
  std::vector<JobRequest> unpacked() const { return {begin(), end()}; }

  Row row(std::size_t index) const;
  /// The first request of each kind, in their order. A kind may be there more than once.
  const std::deque<JobRequest>& kinds() const { return kinds_; }
  /// Of each request, in nanoseconds.
  const PackedIntegers& submits() const { return submits_; }

  /// Returns the request's kind.
  std::size_t push_back(JobRequest request);
  /// Adds another request of a kind that the list has.
  void add_row(const Row& row);
  void edit_each(const std::function<void(JobRequest&)>& edit);

 private:
  std::deque<JobRequest> kinds_;
  std::unordered_map<std::uint64_t, std::size_t> by_hash_;  ///< The latest kind with each hash.
  PackedTexts ids_;
  PackedIntegers kinds_of_rows_;
  PackedIntegers lines_;
  PackedIntegers submits_;
  PackedIntegers runtimes_;
  PackedIntegers limits_;
  PackedIntegers recorded_waits_;
};

}  // namespace tenantsim
