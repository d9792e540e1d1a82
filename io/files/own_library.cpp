#include "io/files/own_library.hpp"

#include <dlfcn.h>

namespace tenantsim {

std::filesystem::path own_library() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&own_library), &library);
  return std::filesystem::weakly_canonical(library.dli_fname);
}

}  // namespace tenantsim
