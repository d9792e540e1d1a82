#include "studies/sweep/ranks.hpp"

#include <cstdlib>
#include <filesystem>

#include <dlfcn.h>

#include "io/files/own_library.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "sim/units.hpp"

namespace tenantsim {

std::unique_ptr<Ranks> join_ranks(bool has_shard) {
  const auto has_several = [](const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): the program never sets a variable.
    return value != nullptr && to_number(value) > 1;
  };
  // The variables that Open MPI's mpirun, MPICH's mpirun and srun set.
  const bool has_others = has_several("OMPI_COMM_WORLD_SIZE") || has_several("PMI_SIZE") ||
                          (!has_shard && has_several("SLURM_STEP_NUM_TASKS"));
  if (!has_others) return nullptr;
  const std::filesystem::path path = own_library().replace_filename("libtenantsim_mpi.so");
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);  // MPI's own modules need its symbols.
  if (module == nullptr) {
    const char* cause = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread.
    throw InputError("this tenantsim has no MPI (" + printable(cause) +
                     "). Build it where MPI is installed, or use --shard.");
  }
  std::unique_ptr<Ranks> ranks(reinterpret_cast<Ranks* (*)()>(dlsym(module, "tenantsim_join_ranks"))());
  if (ranks->count() > 1) return ranks;
  ranks->leave();
  throw InputError(
      "several tasks were started, and MPI finds only this one. Start them with mpirun or `srun --mpi=pmix`, or give "
      "each its own --shard.");
}

}  // namespace tenantsim
