// nlohmann-json, with a check of range in each conversion to an integer. The library only casts, which is undefined for
// a number such as 3e94. Every file includes this header in place of the library's, so that all convert alike.

#pragma once

#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <utility>

#include <nlohmann/json.hpp>

template <std::integral Integer>
  requires(sizeof(Integer) > 1)  // Neither bool nor char.
struct nlohmann::adl_serializer<Integer> {
  /// Drops a fraction. Throws nlohmann::json::exception.
  template <class Json>
  static void from_json(const Json& json, Integer& value) {
    constexpr int kNumberOverflow = 406;  // The library's code for it.
    if (!fits(json)) throw Json::out_of_range::create(kNumberOverflow, "a whole number is out of range", nullptr);
    nlohmann::from_json(json, value);
  }

  template <class Json>
  static void to_json(Json& json, Integer value) noexcept {
    nlohmann::to_json(json, value);
  }

 private:
  template <class Json>
  static bool fits(const Json& json) {
    if (json.is_number_unsigned()) return std::in_range<Integer>(*json.template get_ptr<const std::uint64_t*>());
    if (json.is_number_integer()) return std::in_range<Integer>(*json.template get_ptr<const std::int64_t*>());
    const double* number = json.template get_ptr<const double*>();
    return number == nullptr || (*number >= static_cast<double>(std::numeric_limits<Integer>::min()) &&
                                 *number < std::ldexp(1.0, std::numeric_limits<Integer>::digits));
  }
};
