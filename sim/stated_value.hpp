// Keys that take a value, or a word that stands for it and can be looked up only once the scenario's files are read.
#pragma once

#include <string>
#include <string_view>

#include "sim/field.hpp"

namespace tenantsim {

/// A time of the run, or a date on the clock of its trace.
struct TimeOrDate {
  Time time;
  std::string date;  ///< Empty unless `time` has yet to be worked out from it.
};

/// A node's number, or one of its pool's `names`.
struct NumberOrName {
  int number = 0;
  std::string name;  ///< If it is not empty, it applies instead.
};

/// The field of such a key. It has the type of the value, so that a sweep can go through a range.
class ValueOrWordField : public Field {
 public:
  ValueOrWordField(Pointer value, std::string& word, bool (*is_word)(std::string_view));

  void parse(std::string_view text) override;
  std::string text() const override { return word_.empty() ? value_->text() : word_; }
  double magnitude() const override { return value_->magnitude(); }

 private:
  Pointer value_;
  std::string& word_;
  bool (*is_word_)(std::string_view);
};

Field::Pointer field_of(TimeOrDate& stated);
Field::Pointer field_of(NumberOrName& stated);

}  // namespace tenantsim
