#include "tests/random/generator/generator.hpp"

#include <utility>

#include <fmt/core.h>

#include "sim/text.hpp"
#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing {
namespace drawing {
namespace {

std::string draw_run(Draw& d) {
  Texts lines{fmt::format("seed: {}", d.number(99)), d.one_in(3, "warmup: " + d.minutes(20)),
              d.one_in(4, "exposure: true"), "prices: {gpu_hour: 2, on_demand_gpu_hour: 3}"};
  if (d.has_duration) lines.push_back("duration: " + d.minutes(d.drains ? 180 : 300));
  if (d.has_duration && d.drains) lines.emplace_back("drain: true");
  if (!d.has_duration) lines[1].clear();  // The work might end within the warm-up.
  return lines_of(lines);
}

}  // namespace
}  // namespace drawing

DrawnScenario draw_scenario(std::uint64_t seed) {
  drawing::Draw d(seed);
  const drawing::Texts sections{drawing::draw_hardware(d),     drawing::draw_run(d),     drawing::draw_fabric(d),
                                drawing::draw_scheduler(d),    drawing::draw_storage(d), drawing::draw_tenants(d),
                                drawing::draw_services(d),     drawing::draw_faults(d),  drawing::draw_costs(d),
                                drawing::draw_reservations(d), drawing::draw_workload(d)};
  return {drawing::lines_of(sections) + '\n', std::move(d.files)};
}

}  // namespace tenantsim::testing
