#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tenantsim {

/// Splits options of sbatch into words, without quotes and comments. Throws ValueError for a quote that is not closed,
/// and for a word that is neither an option nor its value.
std::vector<std::string> sbatch_words(std::string_view options);

}  // namespace tenantsim
