// Where this copy of tenantsim keeps its other files, whether it is a checkout, an installation or a Python package.

#pragma once

#include <string>

namespace tenantsim {

/// The folder that a plug-in's compiler needs on its include path. Throws InputError if it is missing.
std::string include_folder();

/// The manual, which has the folder `examples` beside it. Throws InputError if it is missing.
std::string docs_folder();

}  // namespace tenantsim
