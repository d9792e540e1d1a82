#pragma once

#include "io/files/file_bytes.hpp"
#include "io/results/hdf5_handle.hpp"

namespace tenantsim::hdf5 {

/// Access properties with which HDF5 creates a file in `bytes`, which are complete once the file is closed. HDF5's own
/// core driver would need one block of memory for the whole file. The caller must hold the library's mutex.
Hdf5Handle access_to_memory(FileBytes& bytes);

}  // namespace tenantsim::hdf5
