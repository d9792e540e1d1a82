#include "sim/stated_value.hpp"

#include <cctype>
#include <memory>
#include <string_view>
#include <utility>

namespace tenantsim {
namespace {

bool begins_with_year(std::string_view text) {
  return text.size() > 4 && text.find_first_not_of("0123456789") == 4 && text[4] == '-';
}

bool begins_with_letter(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0;
}

}  // namespace

ValueOrWordField::ValueOrWordField(Pointer value, std::string& word, bool (*is_word)(std::string_view))
    : Field(value->type()), value_(std::move(value)), word_(word), is_word_(is_word) {}

void ValueOrWordField::parse(std::string_view text) {
  word_ = is_word_(text) ? text : std::string_view();
  if (word_.empty()) value_->parse(text);
}

Field::Pointer field_of(TimeOrDate& stated) {
  return std::make_unique<ValueOrWordField>(field_of(stated.time), stated.date, begins_with_year);
}

Field::Pointer field_of(NumberOrName& stated) {
  return std::make_unique<ValueOrWordField>(field_of(stated.number), stated.name, begins_with_letter);
}

}  // namespace tenantsim
