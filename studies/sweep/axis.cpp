#include "studies/sweep/axis.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "io/scenario/grouped_numbers.hpp"
#include "io/scenario/path_list.hpp"
#include "io/scenario/walk.hpp"
#include "sim/error.hpp"
#include "sim/ids.hpp"
#include "sim/text.hpp"
#include "studies/common/variants.hpp"
#include "studies/sweep/sweep_analysis.hpp"

namespace tenantsim {
namespace {

using Type = Field::Type;

constexpr int kDefaultSteps = 4;
constexpr int kSampledDigits = 3;   // Sampled values are rounded, so that they are easy to read and to type.
constexpr int kSteppedDigits = 12;  // So that 0.1 + 0.2 is 0.3.

/// The type of the parameter, list entry or map entry that a dotted key names.
Type type_of_key(const std::string& key, Scenario& scenario) {
  Type type = Type::kSection;
  walk_parameters(*field_of(scenario), "", [&](const Parameter& parameter, const std::string& own) {
    Field::Pointer holder;
    Field* field = present(*parameter.field, holder);
    if (field == nullptr) return;
    if (own == key) type = field->type();
    if (!key.starts_with(own + '.') || (field->type() != Type::kList && field->type() != Type::kMap)) return;
    for (const auto& [name, entry] : field->entries()) type = dotted(own, name) == key ? entry->type() : type;
  });
  return type;
}

/// Only the plug-in knows a parameter's type, so a range of one has the type that its own text shows.
Type type_of_written_range(std::string_view range, const std::string& high) {
  const std::optional<Quantity> end = quantity_of(high);
  if (!end) return Type::kText;
  const std::size_t dots = range.find("..");
  const bool has_fractions =
      range.find('.') != dots || range.rfind('.') != dots + 1 || range.find("e-") != std::string_view::npos;
  return end->type == Type::kNumber && !has_fractions ? Type::kInteger : end->type;
}

}  // namespace

SweepAxis::SweepAxis(Override given, const LoadedScenario& base) : given_(std::move(given)) {
  if (key() == "seed" || key().starts_with("study"))
    refuse("`seed` and the keys of `study` cannot be varied. To run several seeds, give --seeds.");
  std::string text = given_.value;
  if (text.size() > 2 && text.front() == text.back() && (text.front() == '"' || text.front() == '\''))
    text = text.substr(1, text.size() - 2);
  const bool in_brackets = text.starts_with('[') && text.ends_with(']');
  if (in_brackets) text = text.substr(1, text.size() - 2);
  const std::size_t first_digit = text.starts_with('-') ? 1 : 0;
  const bool is_range = text.size() > first_digit && std::isdigit(static_cast<unsigned char>(text[first_digit])) != 0 &&
                        text.find("..") != std::string::npos && text.find(',') == std::string::npos;
  if (is_range) {
    read_range(text, base);
    return;
  }
  listed_ = split_values(text);
  std::ranges::replace(listed_, std::string("~"), std::string("null"));  // As YAML's writer spells it.
  if (std::set(listed_.begin(), listed_.end()).size() < listed_.size() || std::ranges::count(listed_, "") > 0)
    refuse("a value is empty or repeated. Write KEY=A,B.");
  std::string first_error;
  for (const std::string& value : listed_) {
    try {
      LoadedScenario loaded = base.with({setting(value)});
      const Type type = type_of_key(key(), loaded.scenario);
      is_file_ = type == Type::kFile;
      may_name_files_ = is_file_ || type >= Type::kSection;
      return;
    } catch (const InputError& error) {
      if (first_error.empty()) first_error = error.what();
    }
  }
  throw InputError(first_error);
}

std::string SweepAxis::portable() const {
  return is_file_ ? absolute_path_list(listed_, std::filesystem::path(given_.file).parent_path()) : given_.value;
}

void SweepAxis::refuse(std::string_view message) const {
  const std::string place =
      given_.file.empty() ? "command line" : fmt::format("{}:{}", printable(given_.file), given_.line);
  throw InputError(fmt::format("{}: {}: {}", place, printable(key()), message));
}

void SweepAxis::read_range(const std::string& text, const LoadedScenario& base) {
  const std::size_t dots = text.find("..");
  const std::size_t colon = std::min(text.find(':', dots), text.size());
  const std::string low(trim(text.substr(0, dots)));
  const std::string high(trim(text.substr(dots + 2, colon - dots - 2)));
  base.with({setting(low)});
  LoadedScenario loaded = base.with({setting(high)});
  type_ = key().starts_with("scheduler.plugin.parameters.") ? type_of_written_range(text, high)
                                                            : type_of_key(key(), loaded.scenario);
  low_ = number_in(low);
  high_ = number_in(high);
  if (high_ <= low_) refuse("a range must go upwards, as in 16..64. Swap its ends.");
  if (colon == text.size()) return;
  const std::string_view step = trim(std::string_view(text).substr(colon + 1));
  if (step.starts_with('x')) {
    factor_ = to_number(step.substr(1));
    if (factor_.value_or(0) <= 1 || low_ <= 0)
      refuse("a factor must be over 1, on a range that starts above 0. Write 1..64:x2.");
  } else if (step_ = number_in(step); *step_ <= 0) {
    refuse("the step must be above 0, as in 16..64:16.");
  }
}

double SweepAxis::number_in(std::string_view text) const {
  try {
    if (type_ == Type::kDuration) return parse_duration(text).seconds();
    if (type_ == Type::kSize) return parse_bytes(text).value();
    if (type_ == Type::kRate) return parse_rate(text).bytes_per_s;
    if (type_ == Type::kPower) return parse_power(text).watts;
  } catch (const ValueError& error) {
    refuse(error.what());
  }
  const std::optional<double> number = to_number(text);
  if (type_ != Type::kInteger && type_ != Type::kNumber)
    refuse("this key is not numeric, so it cannot take a range. List its values, as in KEY=A,B.");
  if (!number) refuse(fmt::format("{} is not a number. Write 16..64:16.", quote(text)));
  return *number;
}

std::string SweepAxis::text_of(double number, int digits) const {
  if (type_ == Type::kInteger) return std::to_string(std::llround(number));
  // A narrow range needs more digits to tell its values apart.
  digits += static_cast<int>(std::max(0.0, std::log10(std::abs(high_) / (high_ - low_))));
  if (low_ < 0 && std::abs(number) < 1e-12 * (high_ - low_)) number = 0;  // So that -0.3 + 3 * 0.1 is 0.
  const bool stays_whole = type_ == Type::kSize && digits >= kSteppedDigits;
  if (!stays_whole) number = std::clamp(std::stod(fmt::format("{:.{}g}", number, digits)), low_, high_);
  if (type_ == Type::kDuration) return to_text(from_seconds(number));
  if (type_ == Type::kSize) return to_text(Bytes{std::llround(number)});
  if (type_ == Type::kRate) return to_text(Rate{number});
  return type_ == Type::kPower ? to_text(Power{number})
                               : unambiguous(key().substr(key().rfind('.') + 1), type_, fmt::format("{}", number));
}

std::vector<std::string> SweepAxis::values() const {
  if (!listed_.empty()) return listed_;
  const double step = step_.value_or(type_ == Type::kInteger ? 1 : (high_ - low_) / kDefaultSteps);
  const double steps =
      std::floor((factor_ ? std::log(high_ / low_) / std::log(*factor_) : (high_ - low_) / step) + 1e-9);
  if (steps >= kMaxSweepPoints)
    refuse(fmt::format("the range has over {} values. Give it a larger step.", with_commas(kMaxSweepPoints)));
  std::vector<std::string> all;
  for (int i = 0; i <= steps; ++i)
    all.push_back(text_of(factor_ ? low_ * std::pow(*factor_, i) : low_ + i * step, kSteppedDigits));
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

std::string SweepAxis::at(double fraction) const {
  if (!listed_.empty()) return listed_[to_index(fraction * static_cast<double>(listed_.size()))];
  if (factor_) return text_of(low_ * std::pow(high_ / low_, fraction), kSampledDigits);
  if (!step_ && type_ != Type::kInteger) return text_of(std::lerp(low_, high_, fraction), kSampledDigits);
  const double step = step_.value_or(1);
  return text_of(low_ + step * std::floor(fraction * (std::floor((high_ - low_) / step + 1e-9) + 1)), kSteppedDigits);
}

}  // namespace tenantsim
