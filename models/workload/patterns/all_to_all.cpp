#include "models/workload/patterns/flow_pattern.hpp"

namespace tenantsim {
namespace {

double count(const FlowPattern& pattern) {
  const auto nics = static_cast<double>(pattern.nics.size());
  return nics * (nics - 1);
}

/// Each sender begins with the NIC after it, or all would begin with the same one.
void draw(const FlowPattern& pattern, FlowDraw& flows) {
  const std::vector<EndpointId>& nics = pattern.nics;
  for (std::size_t from = 0; from < nics.size(); ++from) {
    for (std::size_t ahead = 1; ahead < nics.size(); ++ahead) flows.add(nics[from], nics[(from + ahead) % nics.size()]);
  }
}

const Registry<FlowPatternKind>::Add kAllToAll({"all-to-all", "each NIC sends a flow to each other", count, draw});

}  // namespace
}  // namespace tenantsim
