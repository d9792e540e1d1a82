#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <ostream>
#include <string>
#include <vector>

#include "host/errors.hpp"
#include "host/profile_file.hpp"
#include "host/watchdog.hpp"

namespace tenantsim::probe {

/// What a measurement found, once its result has passed the check.
struct Finding {
  Timing timing;
  Fields more_fields = {};
};

/// Enters each measurement in the profile and the table, or else the reason why there is none. It saves the profile
/// after each, with the tests still to come as not measured, so that the file is true even if the probe is killed.
class Recorder {
 public:
  /// Throws BadUsage if the file cannot be written.
  Recorder(Profile profile, std::vector<std::string> tests, ProfileFile file, std::ostream& table, std::ostream& err,
           std::chrono::seconds longest_measurement);

  /// Runs the next of the tests. A fault ends it, as the rest of it would most likely meet the same one.
  void run_test(const std::function<void()>& body);
  /// Within a test. It goes on after a wrong result, and after one that this machine cannot measure.
  void measure(Fields fields, const std::function<Finding()>& take);
  void omit(const std::string& reason);

  /// Saves the profile and ends the process, from any thread. It is for work that cannot be interrupted.
  [[noreturn]] void abandon(const std::string& cause);
  /// Prints what was not measured.
  ExitStatus conclude();

 private:
  bool save() const;
  void end_test_early(const std::string& reason);

  std::recursive_mutex mutex_;
  Profile profile_;
  std::vector<std::string> to_come_;  ///< From the test at hand.
  Fields at_hand_;                    ///< Of the measurement that is being taken.
  ProfileFile file_;
  std::ostream& table_;
  std::ostream& err_;
  ExitStatus status_ = kDone;
  Watchdog watchdog_;  ///< Last, since its alarm uses the rest.
};

}  // namespace tenantsim::probe
