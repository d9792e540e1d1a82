#include <algorithm>

#include <fmt/core.h>

#include "models/workload/patterns/flow_pattern.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

EndpointId receiver(const FlowPattern& pattern) {
  return pattern.config.to ? EndpointId(*pattern.config.to) : pattern.nics.front();
}

int senders(const FlowPattern& pattern) {
  return pattern.config.senders.value_or(static_cast<int>(pattern.nics.size()) - 1);
}

double count(const FlowPattern& pattern) {
  if (!std::ranges::binary_search(pattern.nics, receiver(pattern))) {
    throw SettingError("to", fmt::format("NIC {} is not among those that the pattern runs among. Name one that is, "
                                         "such as {}.",
                                         receiver(pattern).value(), pattern.nics.front().value()));
  }
  if (const auto others = std::ssize(pattern.nics) - 1; senders(pattern) > others) {
    throw SettingError("senders", fmt::format("the pattern has only {} beside the receiver. Write at most {}.",
                                              counted(others, "NIC"), others));
  }
  return senders(pattern);
}

void draw(const FlowPattern& pattern, FlowDraw& flows) {
  std::vector<EndpointId> chosen = pattern.nics;
  std::erase(chosen, receiver(pattern));
  flows.random("incast").shuffle(chosen);
  chosen.resize(static_cast<std::size_t>(senders(pattern)));
  std::ranges::sort(chosen);
  for (const EndpointId source : chosen) flows.add(source, receiver(pattern));
}

const Registry<FlowPatternKind>::Add kIncast({"incast", "many NICs send to one", count, draw});

}  // namespace
}  // namespace tenantsim
