#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "models/cluster/layout.hpp"
#include "models/storage/config.hpp"

namespace tenantsim {

/// A tenant, or a department whose limits its tenants share. In a list, the tenants come first and in their order.
struct StorageOwner : TenantStorage {
  TenantId above;  ///< In that list; invalid at the top.
};

/// The room that checkpoints take in the shared file system, the object store and tenants' volumes.
class Space {
 public:
  struct Fill {
    double capacity = 0;
    double used = 0;
    double peak = 0;
  };

  Space(const StorageConfig& config, std::span<const StorageOwner> owners);

  /// Makes room for a job's next checkpoint, if need be from its own older ones, but never from its last. Says whether
  /// there is room.
  bool begin(int job, TenantId tenant, Tier tier, double bytes, Time now);
  /// Leaves the job at most `keep`, which include the one begun if it is `whole`.
  void end(int job, bool whole, int keep);
  /// The job has ended, and its checkpoints stay until then.
  void expire_at(int job, Time time);

  /// With protection.
  const Fill& of(Tier tier) const { return tiers_[static_cast<std::size_t>(tier)]; }
  const std::vector<Fill>& volumes() const { return volumes_; }

 private:
  struct Stored {
    TenantId tenant;
    Tier tier = Tier::kShared;
    double bytes = 0;
    int count = 0;
  };

  /// Says whether all that is then stored fits.
  bool change(Stored& stored, int by);

  const StorageConfig& config_;
  std::span<const StorageOwner> owners_;
  std::array<Fill, 2> tiers_;
  std::vector<Fill> volumes_;
  std::map<int, Stored> jobs_;
  std::multimap<Time, Stored> expiring_;
};

}  // namespace tenantsim
