#include "io/files/file_start.hpp"

#include <fstream>

#include "sim/text.hpp"

namespace tenantsim {

TextFile read_file_start(const std::string& path) {
  constexpr std::streamsize kBytes = 1'000'000;
  TextFile file{printable(path), std::string(kBytes, '\0')};
  file.text.resize(
      static_cast<std::size_t>(std::ifstream(path, std::ios::binary).read(file.text.data(), kBytes).gcount()));
  return file;
}

}  // namespace tenantsim
