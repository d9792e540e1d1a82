#pragma once

#include <memory>
#include <mutex>

#include <pybind11/pybind11.h>

#include "studies/common/own_parts.hpp"

namespace tenantsim::python {

/// Adds the class View to the module.
void bind_parts(pybind11::module_& module);

/// Lets the runs of one command call parts that are written in Python.
class PythonCalls {
 public:
  /// For each simulation, `make` is given the parameters by name, and returns a dict of new parts by role. If it is
  /// None, the result is empty. The result may be called, copied and dropped without the GIL, as long as `make` lives.
  OwnParts parts_from(pybind11::handle make) const;

 private:
  std::shared_ptr<std::mutex> turn_ = std::make_shared<std::mutex>();  ///< Held by the run that is calling Python.
};

}  // namespace tenantsim::python
