// Chooses the part of a moment's traffic that a replay can afford.

#pragma once

#include <span>
#include <vector>

#include "models/network/transfer.hpp"

namespace tenantsim {

struct Excerpt {
  struct Entry {
    std::size_t source = 0;  ///< Its position among the moment's transfers.
    Transfer transfer;
    double part = 1;           ///< Of that transfer's bytes.
    double hops_per_byte = 0;  ///< The bytes that cross links for each byte of its busiest sender.
  };

  std::vector<Entry> entries;  ///< The first is of the first transfer.
  bool is_whole = true;        ///< Nothing that can affect the first transfer was left out.
};

/// The first transfer, and all those that are joined to it by shared links. If they would load the links with more than
/// `allowance`, in bytes a second summed over all links, it keeps only the traffic of some links: the first transfer's
/// fullest, whatever that takes, and then the next fullest nearby while the allowance lasts. Equal paths count as one
/// link, and a group of an all-to-all is never divided.
Excerpt excerpt_of(const Topology& topology, std::span<const Transfer> transfers, double allowance);

}  // namespace tenantsim
