#include "io/text/unicode.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include <utf8proc.h>

#include "models/workload/request.hpp"

namespace tenantsim {

std::string composed_name(std::string_view name) {
  const auto is_ascii = [](unsigned char c) { return c < 0x80; };  // As nearly every cell of a trace is.
  if (name.size() > kLongestName || std::ranges::all_of(name, is_ascii)) return std::string(name);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &bytes, UTF8PROC_COMPOSE);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(bytes, std::free);
  return size < 0 ? std::string(name) : std::string(bytes, bytes + size);
}

}  // namespace tenantsim
