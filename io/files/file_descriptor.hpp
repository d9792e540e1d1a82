#pragma once

#include <array>
#include <cerrno>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace tenantsim {

/// Returns the result of a system call, or throws std::system_error with errno if the call failed.
template <class Status>
Status check_syscall(Status status) {
  if (status < 0) throw std::system_error(errno, std::generic_category());
  return status;
}

/// Owns an open file descriptor. All its methods throw std::system_error.
class FileDescriptor {
 public:
  FileDescriptor(const std::filesystem::path& path, int flags)
      : fd_(check_syscall(::open(path.c_str(), flags | O_CLOEXEC, 0666))) {
    if (fd_ > STDERR_FILENO) return;
    // The file took the number of a closed standard stream, and would get all that is printed.
    const int standard = std::exchange(fd_, ::fcntl(fd_, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    ::close(standard);
    check_syscall(fd_);
  }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() { ::close(fd_); }

  int fd() const { return fd_; }
  void write(std::string_view bytes) const {
    while (!bytes.empty())
      bytes.remove_prefix(static_cast<std::size_t>(check_syscall(::write(fd_, bytes.data(), bytes.size()))));
  }
  /// Reads to the end of the file, and calls `consume` with each block.
  template <class Consumer>
  void read(Consumer consume) const {
    std::array<char, 65'536> block{};
    while (const auto size = static_cast<std::size_t>(check_syscall(::read(fd_, block.data(), block.size()))))
      consume(std::string_view(block.data(), size));
  }

 private:
  int fd_;
};

}  // namespace tenantsim
