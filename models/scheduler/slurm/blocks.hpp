// The rule of Slurm's topology/block plug-in. A job must lie within one block of the smallest size that can hold it,
// and there in as few blocks of the next smaller size as can hold it.

#pragma once

#include <functional>
#include <vector>

#include "models/scheduler/slurm/config.hpp"

namespace tenantsim {

class Layout;
class NodeNames;
class NodeRequest;
struct OfferedNode;

class SlurmBlocks {
 public:
  using Offers = std::vector<OfferedNode>;
  using Fits = std::function<bool(const Offers&)>;

  SlurmBlocks() = default;
  /// Nodes that no block lists, such as those that a variant adds, make further blocks. Throws SettingError with a key
  /// of the config.
  SlurmBlocks(const SlurmConfig& config, const Layout& layout, const NodeNames& names);

  /// Whether the rule binds the job. One that has segments or its own nodes is placed by those.
  bool bind(const NodeRequest& request) const { return !sizes_.empty() && binds_job(request); }
  /// The offers of the fullest block that has room and whose offers `fits` accepts; empty if there is none. A job that
  /// the blocks could never hold, since they have too few of its nodes, is not kept to them.
  Offers narrow(const NodeRequest& request, const Offers& offers, const Fits& fits) const;

 private:
  static bool binds_job(const NodeRequest& request);
  Offers in_best_block(int nodes, const Offers& offers, const Fits& fits) const;

  std::vector<int> blocks_;  ///< By node: its block of the smallest size.
  std::vector<int> sizes_;   ///< In nodes, ascending.
};

}  // namespace tenantsim
