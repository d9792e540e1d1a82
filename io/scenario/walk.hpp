#pragma once

#include <functional>
#include <span>
#include <string>

#include "sim/parameters.hpp"

namespace tenantsim {

using ParameterVisitor = std::function<void(Parameter& parameter, const std::string& key)>;

/// Visits each parameter of each section that exists inside a field, outer ones first, with its dotted key.
void walk_parameters(Field& field, const std::string& key, const ParameterVisitor& visit);

/// The field itself, or the value of an optional one; null if that has none. `holder` keeps it alive.
Field* present(Field& field, Field::Pointer& holder);

/// Gives `to` the value of `from`, a field of the same C++ type. Whatever has one of the dotted keys `left_out` is not
/// copied, where `key` is that of `from`.
void copy_field(Field& from, Field& to, std::span<const std::string> left_out = {}, const std::string& key = {});

}  // namespace tenantsim
