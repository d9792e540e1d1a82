#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "host/machine.hpp"
#include "host/statistics.hpp"

namespace tenantsim::probe {

/// One thing that sets a measurement apart from others of its test.
struct Field {
  Field(std::string key, std::string word) : name(std::move(key)), text(std::move(word)) {}
  Field(std::string key, int value) : Field(std::move(key), std::int64_t{value}) {}
  Field(std::string key, std::int64_t value) : name(std::move(key)), text(std::to_string(value)), number(value) {}
  Field(std::string key, double value) : name(std::move(key)), text(std::to_string(value)), number(value) {}

  std::string name;
  std::string text;
  std::optional<double> number;
};

using Fields = std::vector<Field>;

struct Measurement {
  std::string test;
  Fields fields;
  Timing timing;
};

struct Omission {
  std::string test;
  std::string reason;
};

struct Profile {
  Hardware gpu;
  Software software;
  std::vector<Measurement> measurements;
  std::vector<Omission> not_measured;
};

constexpr std::string_view kProfileOpening = R"({"format": "tenantsim-probe",)";

/// What `tenantsim calibrate` reads.
std::string json_of(const Profile& profile);

}  // namespace tenantsim::probe
