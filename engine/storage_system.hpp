#pragma once

#include <optional>
#include <vector>

#include "engine/inputs.hpp"
#include "models/storage/storage.hpp"

namespace tenantsim {

/// The networks other than the compute fabric, and the storage that they lead to.
class StorageSystem {
 public:
  /// Whether any job, service or repair uses it.
  static bool is_needed(const Inputs& inputs, const JobList& jobs);

  StorageSystem(EventQueue& events, const Inputs& inputs, std::span<const std::string> tenants,
                const TrafficPlan& traffic);

  Streams& streams() { return streams_; }
  const Planes& planes() const { return planes_; }
  Storage& storage() { return storage_; }

  /// Sets the checkpoint interval of each job that asks for Young's. Throws SettingError where that is undefined.
  void time_checkpoints(JobList& jobs) const;

 private:
  Duration young_interval(const Job& job) const;

  const Inputs& inputs_;
  std::vector<StorageOwner> owners_;
  Streams streams_;
  Planes planes_;
  Storage storage_;
};

}  // namespace tenantsim
