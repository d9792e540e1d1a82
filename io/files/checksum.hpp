#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace tenantsim {

/// zlib's CRC-32, as eight hexadecimal digits. It detects damage and edits, but not deliberate forgery.
std::string checksum(std::string_view bytes);
std::string checksum_of_pieces(std::span<const std::string> pieces);

/// The checksum of the file's contents. Throws std::system_error.
std::string checksum_of_file(const std::filesystem::path& path);

}  // namespace tenantsim
