#pragma once

#include <string>

#include "models/cluster/cluster.hpp"

namespace tenantsim {

/// An Allocation that is over, kept for the record. One of a few nodes needs no memory beyond this object.
class PackedAllocation {
 public:
  PackedAllocation() = default;
  explicit PackedAllocation(const Allocation& allocation);

  std::size_t nodes() const;
  /// It must have a node.
  NodeId first_node() const;
  Allocation unpacked() const;
  /// Reuses the memory of `allocation`.
  void unpack(Allocation& allocation) const;

 private:
  std::string bytes_;  ///< Empty for an empty allocation.
};

}  // namespace tenantsim
