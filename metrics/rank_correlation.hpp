#pragma once

#include <optional>
#include <span>

namespace tenantsim {

/// Spearman's, of two samples of the same size. Equal values share their mean rank. Nothing if a sample is constant.
std::optional<double> rank_correlation(std::span<const double> first, std::span<const double> second);

}  // namespace tenantsim
