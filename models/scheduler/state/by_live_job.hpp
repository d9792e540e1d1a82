#pragma once

#include <memory>
#include <vector>

#include "models/workload/job.hpp"

namespace tenantsim {

/// A value for each job, from its submit until it is erased. A value's address never changes.
template <class Value>
class ByLiveJob {
 public:
  /// The jobs that have ever been added.
  std::size_t size() const { return values_.size(); }
  bool contains(JobId id) const { return values_[id.index()] != nullptr; }
  Value& operator[](JobId id) { return *values_[id.index()]; }
  const Value& operator[](JobId id) const { return *values_[id.index()]; }

  /// Jobs must be added in the order of their ids.
  template <class... Arguments>
  Value& add(Arguments&&... arguments) {
    return *values_.emplace_back(std::make_unique<Value>(std::forward<Arguments>(arguments)...));
  }
  void erase(JobId id) { values_[id.index()].reset(); }

 private:
  std::vector<std::unique_ptr<Value>> values_;
};

}  // namespace tenantsim
