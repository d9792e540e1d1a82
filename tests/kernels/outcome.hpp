#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "measure/program.hpp"

namespace tenantsim::probe {

/// Sizes that divide by nothing. The largest copy is longer than the inputs' period, and the GEMM than its rows'.
inline Plan small_plan() {
  Plan plan;
  plan.effort = plan.gemm_effort = {.warm_up_us = 0, .repeats = 2, .sample_us = 1};
  plan.types = {Type::kFloat, Type::kHalf, Type::kBfloat16};
  plan.copy_sizes = {12, 600'004};
  plan.collective_sizes = plan.nccl_sizes = {1004};
  plan.ranks_on_one_device = {3};
  plan.gemm_shapes = {{67, 63, 5}};
  plan.overlap_shapes = {{3, 4, 5}};
  plan.overlap_sms = {4};
  plan.overlap_collective_bytes = 1004;
  plan.round_trips_per_launch = 5;
  plan.patience_ns = 60'000'000'000;
  return plan;
}

inline std::string scratch_path() { return testing::TempDir() + "probe-" + std::to_string(getpid()) + ".json"; }

struct Outcome {
  ExitStatus status;
  std::string table;
  nlohmann::json profile;

  std::vector<nlohmann::json> values(const std::string& test, const std::string& key,
                                     const char* list = "measurements") const {
    std::vector<nlohmann::json> found;
    for (const nlohmann::json& entry : profile.at(list))
      if (entry.at("test") == test) found.push_back(entry.at(key));
    return found;
  }

  std::vector<std::string> reasons(const std::string& test) const {
    return nlohmann::json(values(test, "reason", "not_measured")).get<std::vector<std::string>>();
  }
};

inline Outcome outcome_of(Machine& machine, const std::vector<std::string>& only, const Plan& plan) {
  std::ostringstream out;
  const Options options{.out = scratch_path(), .only = only};
  const ExitStatus status = run_tests(machine, plan, options, out, out);
  const nlohmann::json profile = nlohmann::json::parse(std::ifstream(options.out));
  std::filesystem::remove(options.out);
  return {status, out.str(), profile};
}

}  // namespace tenantsim::probe
