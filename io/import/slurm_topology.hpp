// Switches and blocks, which topology.conf and topology.yaml both describe.

#pragma once

#include "io/import/site.hpp"

namespace tenantsim {

/// One of Slurm's topologies, as it is read.
class SlurmTopology {
 public:
  // These throw ValueError.
  void add_switch(const std::string& name, TreeSwitch own);
  void add_block(const std::string& name, TreeSwitch own);
  void add_block_size(std::string_view nodes);

  bool has_nodes() const;
  bool shares_nodes_with(const SwitchTree& other) const;
  /// Blocks become leaves under one spine. If any switch name is already in use, all the names get `prefix`.
  void add_to(Site& site, const std::string& file, const std::string& prefix);

 private:
  SwitchTree tree_;
  std::vector<std::string> blocks_;
  std::set<std::int64_t> block_sizes_;
};

}  // namespace tenantsim
