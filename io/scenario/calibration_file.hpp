#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/field.hpp"
#include "sim/text_file.hpp"

namespace tenantsim {

inline constexpr int kCalibrationVersion = 1;

/// Whether the file looks like a calibration, of any version.
bool is_calibration(const TextFile& file);

struct StoredCalibration {
  std::vector<Named<Overrides>> gpus;  ///< The constants of each GPU, with keys relative to its entry in `gpus`.
  Overrides queue;                     ///< What was fitted to a job log, with the scenario's full keys.
};

/// Throws InputError.
StoredCalibration read_calibration(const TextFile& file);

/// The pool of a key `pools.NAME.spares`, and "" for any other key.
std::string pool_of_spares_key(std::string_view key);

struct CalibratedValue {
  std::string key;
  std::string value;
  std::string remark;
};

/// A calibration of this GPU, or of the queue. It keeps what `earlier` has of the other kind.
std::string write_gpu_calibration(const std::string& gpu, const std::vector<CalibratedValue>& values,
                                  const StoredCalibration& earlier);
std::string write_queue_calibration(const std::vector<CalibratedValue>& values, const StoredCalibration& earlier);

}  // namespace tenantsim
