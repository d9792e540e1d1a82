#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <new>

#include <unistd.h>
#ifdef TENANTSIM_MIMALLOC
#include <mimalloc.h>
#endif

#include "app/command_line.hpp"
#include "app/exit_status.hpp"
#include "app/out_of_memory.hpp"

namespace {

/// Exits at once, from any thread. Throwing would be worse: streams and C libraries would carry on with part of their
/// data. No file needs closing, since every write leaves either the old file or the new one.
[[noreturn]] void exit_out_of_memory() {
  static std::atomic<bool> is_reported = false;
  while (is_reported.exchange(true)) ::pause();
  [[maybe_unused]] const auto written =
      ::write(STDERR_FILENO, tenantsim::kOutOfMemory.data(), tenantsim::kOutOfMemory.size());
  std::_Exit(tenantsim::kCouldNotFinish);
}

std::terminate_handler default_terminate = nullptr;

/// For an exception that nothing can catch, as on one of oneTBB's own threads.
[[noreturn]] void on_terminate() {
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    if (tenantsim::is_out_of_memory(error)) exit_out_of_memory();
  }
  default_terminate();
  std::abort();
}

}  // namespace

int main(int argc, char** argv) {
  std::set_new_handler(exit_out_of_memory);
  default_terminate = std::set_terminate(on_terminate);
#ifdef TENANTSIM_MIMALLOC
  mi_option_set_enabled_default(mi_option_large_os_pages, true);  // Page faults took a quarter of a short run.
  mi_register_error(
      [](int error, void*) {
        if (error == ENOMEM) exit_out_of_memory();  // mimalloc's operator new would abort instead.
      },
      nullptr);
#endif
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size then fails the write, like a full disk.
  return tenantsim::run_command_line({argv + 1, argv + argc}, {std::cout, std::cerr, isatty(STDERR_FILENO) != 0});
}
