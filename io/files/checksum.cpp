#include "io/files/checksum.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include "io/files/file_descriptor.hpp"

namespace tenantsim {
namespace {

uLong update_crc32(uLong sum, std::string_view bytes) {
  return crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string crc32_as_hex(uLong sum) { return fmt::format("{:08x}", sum); }

}  // namespace

std::string checksum(std::string_view bytes) { return crc32_as_hex(update_crc32(0, bytes)); }

std::string checksum_of_pieces(std::span<const std::string> pieces) {
  uLong sum = 0;
  for (const std::string& piece : pieces) sum = update_crc32(sum, piece);
  return crc32_as_hex(sum);
}

std::string checksum_of_file(const std::filesystem::path& path) {
  uLong sum = 0;
  FileDescriptor(path, O_RDONLY).read([&](std::string_view block) { sum = update_crc32(sum, block); });
  return crc32_as_hex(sum);
}

}  // namespace tenantsim
