// Inference services, with and without a model.

#include <string>

#include <fmt/core.h>

#include "tests/random/generator/draw.hpp"

namespace tenantsim::testing::drawing {
namespace {

std::string draw_autoscaler(Draw& d) {
  return section("autoscale", {"max_replicas: 4", "every: 20m", d.settings("services.NAME.autoscale", 4, {"every"})});
}

std::string draw_request_trace(Draw& d) {
  std::string rows = "arrival_s,input_tokens,output_tokens\n";
  for (int row = 0; row < 12; ++row) {
    const Texts cells{std::to_string(row * 600 + d.number(600)), d.any({"100", "3000"}), d.any({"1", "400"})};
    rows += fmt::format("{},{},{}\n", cells[0], cells[1], cells[2]);
  }
  return section("trace", {"file: " + d.file("requests.csv", rows), d.some(2, {"repeat: true", "time_unit: 2s"})});
}

/// Its load never falls to nothing, so in a run that drains, added replicas could keep a job waiting for ever.
std::string draw_served_model(Draw& d) {
  const bool has_experts = d.one_in(3);
  const std::string prefill =
      "prefill: " + map_of({d.some(3, {"gpus: 2", when(!d.drains, "replicas: 1, max_replicas: 2"), "tp: 1", "ep: 1",
                                       when(d.two_pools, "pool: dev")})});
  return entries_of(
      {"gpus: 2", draw_model(d, has_experts), "max_batch: " + d.any({"4", "32"}),
       d.settings("services.NAME", 3, {"model", "prefill", "requests", "autoscale", "replicas", "ep", "max_batch"}),
       d.some(3, {"tp: 1", when(has_experts, "ep: 2"), when(d.topology != "rail-only", prefill),
                  when(!d.drains, draw_autoscaler(d))}),
       section("requests", {"per_second: " + d.any({"0.5", "20", "400"}),
                            d.one_in(4) ? draw_request_trace(d)
                                        : d.some(3, {"daily_swing: 0.5", "input_tokens: 3000", "output_tokens: 40",
                                                     "length_spread: 0.7"}),
                            d.some(3, {"objective: 200ms", "token_objective: 9ms"})})});
}

std::string draw_stated_service(Draw& d) {
  return entries_of(
      {"gpus: 3, replicas: 2", draw_autoscaler(d),
       section("requests", {"per_second: 0.02, daily_swing: 1, peak_hour: 1, service_time: 2h, concurrency: 70",
                            "objective: 9s", d.some(2, {"kv_cache: 90GB", "size: 1GB", "first_response: 2s"})})});
}

}  // namespace

std::string draw_services(Draw& d) {
  if (!d.one_in(3)) return "";
  std::string service = entries_of({"gpus: 2", when(d.two_pools, d.one_in(4, "pool: dev"))});
  if (!d.packets && d.has_duration && d.one_in(2))
    service = d.skips_steps() && d.one_in(6) ? draw_served_model(d) : draw_stated_service(d);
  return "services: {chat: {tenant: Cat, " + service + "}}";
}

}  // namespace tenantsim::testing::drawing
