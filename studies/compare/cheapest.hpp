// Which variant of a comparison does the same work for the least, and what would change that.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "studies/common/metric_kinds.hpp"
#include "studies/compare/comparison.hpp"
#include "studies/verdict/verdict.hpp"

namespace tenantsim {

/// How much more a variant's equipment may cost before a useful GPU-hour costs as much as in the winner, or for the
/// winner as in the runner-up.
struct BreakEven {
  std::size_t against = 0;
  Estimate usd;
};

struct Cheapest {
  std::string_view metric;
  Verdict verdict;
  std::vector<BreakEven> break_evens;  ///< By variant, if several can win.
  std::optional<double> flip;        ///< A simulated factor on the stated communication at which another variant wins.
  std::vector<std::string> caveats;  ///< What would change the answer.
};

/// The contest behind cheapest_of().
std::optional<Contest> contest_of(const Comparison& comparison);

/// With a full backlog where all variants have one. Nothing if some run did no useful work.
std::optional<Cheapest> cheapest_of(const Comparison& comparison);

}  // namespace tenantsim
