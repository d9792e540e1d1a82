#include "io/files/read_file.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include "io/files/read_error.hpp"
#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The byte-order mark, which joined files also have in the middle, and the zero-width space of web pages.
constexpr std::array<std::string_view, 2> kInvisibleMarks{"\ufeff", "\u200b"};

void require_utf8(const TextFile& file) {
  namespace utf = boost::locale::utf;
  for (auto at = file.text.begin(); at != file.text.end();) {
    if (const auto byte = static_cast<unsigned char>(*at); byte > 0 && byte < 0x80) {  // Most of a trace is ASCII.
      ++at;
      continue;
    }
    const auto begin = at;
    const utf::code_point code = utf::utf_traits<char>::decode(at, file.text.end());
    if (code != utf::illegal && code != utf::incomplete && code != 0) continue;
    throw InputError(fmt::format("{}:{}: this is not UTF-8 text. Save the file as UTF-8.", file.name,
                                 std::count(file.text.begin(), begin, '\n') + 1));
  }
}

}  // namespace

TextFile read_text_file(const std::string& path, std::uintmax_t largest) {
  std::error_code no_size;  // A pipe has no size, so the limit is also checked while reading.
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  bool too_large = !no_size && size > largest;
  TextFile file{printable(path), {}};
  if (!no_size && !too_large) file.text.reserve(size);
  std::ifstream stream(path, std::ios::binary);
  for (std::array<char, 65'536> block{}; stream && !too_large; too_large = file.text.size() > largest) {
    file.text.append(block.data(), static_cast<std::size_t>(stream.read(block.data(), block.size()).gcount()));
  }
  if (too_large) {
    throw ValueError(fmt::format("{} is larger than the limit of {} MB. Split it into smaller files.", file.name,
                                 largest / 1'000'000));
  }
  if (!stream.eof()) throw_read_error(path);
  require_utf8(file);
  for (const std::string_view mark : kInvisibleMarks) {
    if (has_substring(file.text, mark)) file.text = replace_all(std::move(file.text), mark, "");
  }
  return file;
}

}  // namespace tenantsim
