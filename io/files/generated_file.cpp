#include "io/files/generated_file.hpp"

#include <utility>

#include <fmt/core.h>

#include "io/files/checksum.hpp"
#include "io/files/paths.hpp"
#include "io/files/read_error.hpp"
#include "io/files/safe_files.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestGeneratedFile = 100'000'000;

std::string footer_prefix(const GeneratedFileKind& kind) {
  return fmt::format("{} tenantsim {}, checksum ", kind.opening, kind.name);
}

std::string checksum_footer(std::string_view text, const GeneratedFileKind& kind) {
  return fmt::format("{}{}{}\n", footer_prefix(kind), checksum(text), kind.closing);
}

}  // namespace

GeneratedFile::GeneratedFile(std::string_view option, fs::path path, const GeneratedFileKind& kind)
    : option_(option), path_(std::move(path)), kind_(&kind) {
  require_writable(path_);
  if (const std::string cause = conflict(scan()); !cause.empty()) throw InputError(cause);
}

GeneratedFile::State GeneratedFile::scan() const {
  std::string text;
  try {
    if (fs::exists(path_)) text = bytes_of_file(path_, kLargestGeneratedFile);
  } catch (const std::system_error& error) {
    throw_read_error(path_, error.code());
  }
  if (text.empty()) return State::kAbsent;
  const std::size_t footer = text.rfind(footer_prefix(*kind_));
  if (footer == std::string::npos) return kind_->recognises(text) ? State::kNoFooter : State::kForeign;
  return text.substr(footer) == checksum_footer(std::string_view(text).substr(0, footer), *kind_) ? State::kUnedited
                                                                                                  : State::kEdited;
}

std::string GeneratedFile::conflict(State found) const {
  if (found != State::kEdited && found != State::kForeign) return "";
  return fmt::format("{} {}: {}. Name another file, or move this one away.", option_, printable(path_.string()),
                     found == State::kEdited
                         ? "it was edited after tenantsim wrote it"
                         : fmt::format("it exists, and is not a {} that tenantsim wrote", kind_->name));
}

std::string GeneratedFile::write(std::string_view text) const {
  try {
    const fs::path target = resolved_path(path_);
    StagingFile staged(target);
    const State found = scan();
    if (const std::string cause = conflict(found); !cause.empty()) throw RunError(cause);
    staged.write(std::string(text) + checksum_footer(text, *kind_));
    std::string note;
    if (found == State::kNoFooter && kind_->backs_up_footerless) {
      const std::string earlier = bytes_of_file(target, kLargestGeneratedFile);
      if (earlier == text) return "";
      const fs::path backup = next_numbered_path(target.string() + ".earlier", 1);
      create_file(backup, earlier);
      note = fmt::format("the earlier {} is kept as {}.", kind_->name, printable(backup.filename().string()));
    }
    staged.commit();
    return note;
  } catch (const std::system_error& error) {
    throw_write_error(path_, error);
  }
}

void GeneratedFile::remove() const {
  try {
    const State found = scan();
    if (found == State::kUnedited || (found == State::kNoFooter && !kind_->backs_up_footerless))
      fs::remove(fs::canonical(path_));
  } catch (const std::system_error& error) {
    throw_write_error(path_, error);
  }
}

}  // namespace tenantsim
