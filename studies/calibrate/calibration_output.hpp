// A calibration for people, for programs, and as the file that scenarios use.

#pragma once

#include <span>
#include <string>

#include "io/scenario/calibration_file.hpp"
#include "render/document.hpp"
#include "studies/calibrate/calibration.hpp"

namespace tenantsim {

/// The constants, the errors by series and by node count, and with `shows_residuals` the error of every row.
Document calibration_document(const Calibration& calibration, std::span<const MeasurementFile> files,
                              bool shows_residuals);
std::string calibration_json(const Calibration& calibration, std::span<const MeasurementFile> files);

/// The file that a scenario names as its `calibration`.
std::string calibration_file(const Calibration& calibration, const std::string& gpu, const StoredCalibration& earlier);

}  // namespace tenantsim
