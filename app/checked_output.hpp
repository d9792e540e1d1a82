#pragma once

#include <cerrno>
#include <ostream>
#include <streambuf>
#include <system_error>

namespace tenantsim {

/// Passes text on to a stream, and keeps the system's reason if that fails. A stream keeps only that it failed,
/// and later calls overwrite errno.
class CheckedOutput final : public std::streambuf {
 public:
  explicit CheckedOutput(std::ostream& target) : target_(target) {}

  /// Empty if no write has failed, or if the system gave no reason.
  std::error_code cause() const { return cause_; }

 protected:
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    errno = 0;
    return succeeded(target_.write(text, size)) ? size : 0;
  }
  int sync() override {
    errno = 0;
    return succeeded(target_.flush()) ? 0 : -1;
  }
  int_type overflow(int_type letter) override {
    if (letter == traits_type::eof()) return traits_type::not_eof(letter);
    const char byte = traits_type::to_char_type(letter);
    return xsputn(&byte, 1) == 1 ? letter : traits_type::eof();
  }

 private:
  bool succeeded(const std::ostream& stream) {
    if (!stream && !cause_) cause_ = {errno, std::generic_category()};
    return !stream.fail();
  }

  std::ostream& target_;
  std::error_code cause_;
};

}  // namespace tenantsim
