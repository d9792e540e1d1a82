#include "io/import/format.hpp"

#include <filesystem>
#include <span>

#include <fmt/core.h>

#include "io/files/file_start.hpp"
#include "io/files/read_file.hpp"
#include "io/import/slurm_lines.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

struct DetectedFormat {
  const ImportFormat* format = nullptr;
  int line = 1;
};

DetectedFormat detect_format(const TextFile& file) {
  for (const ImportFormat& format : Registry<ImportFormat>::all()) {
    if (format.matches_file != nullptr && format.matches_file(file)) return {&format};
  }
  DetectedFormat weak_match;
  std::string_view rest = file.text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string line = lower(trim(take_line(rest)));
    if (line.empty() || line.starts_with('#')) continue;
    for (const ImportFormat& format : Registry<ImportFormat>::all()) {
      if ((format.is_weak_match && weak_match.format != nullptr) || !format.matches_line(line)) continue;
      if (!format.is_weak_match) return {&format, number};
      weak_match = {&format, number};
    }
  }
  return weak_match;
}

/// A log of jobs may be larger than the other files, since the scenario only refers to it.
TextFile read_file_to_import(const std::string& path) {
  std::error_code no_size;
  if (std::filesystem::file_size(path, no_size) > kLargestImport && !no_size) {
    TextFile start = read_file_start(path);
    if (const ImportFormat* format = detect_format(start).format; format != nullptr && format->is_job_log) return start;
  }
  return read_text_file(path, kLargestImport);
}

bool has_include(const TextFile& file) {
  for (std::string_view rest = file.text; !rest.empty();) {
    if (included_path(take_line(rest))) return true;
  }
  return false;
}

}  // namespace

void import_file(const TextFile& file, Site& site) {
  const auto [format, line] = detect_format(file);
  if (format == nullptr) {
    std::vector<std::string> names;
    for (const ImportFormat& known : Registry<ImportFormat>::all()) {
      if (known.read != nullptr) names.emplace_back(known.name);
    }
    throw InputError(
        fmt::format("{}:1: {}. The formats that can be imported are: {}. Save the file exactly as its tool writes it, "
                    "including the header.",
                    file.name, trim(file.text).empty() ? "the file is empty" : "the file's format is not recognised",
                    join(names, "; ")));
  }
  if (format->read == nullptr && !format->is_skipped)
    throw InputError(
        fmt::format("{}:{}: this is {}, which cannot be imported. {}", file.name, line, format->name, format->advice));
  site.sources.push_back(fmt::format("{} ({})", file.name, format->name));
  if (format->is_skipped)
    return site.leave_out(file.name, {fmt::format("the whole file, since it is {}, {}", format->name, format->advice)},
                          Omission::Effect::kNone);
  const std::size_t before = site.includes.opened().size();
  format->read(file, site);
  site.has_slurm_files = site.has_slurm_files || format->is_slurms;
  for (const std::string& path : std::span(site.includes.opened()).subspan(before))
    site.sources.push_back(fmt::format("{} (included by {})", printable(path), file.name));
}

Site import_files(const std::vector<std::string>& paths) {
  std::vector<TextFile> files;
  IncludeResolver included(paths);
  for (const std::string& path : paths) {
    const TextFile& file = files.emplace_back(read_file_to_import(path));
    if (!has_include(file) || included.has_opened(path)) continue;
    const IncludeResolver before = included;
    try {
      for_each_slurm_line(file, included, [](SlurmLine&) {});
    } catch (const InputError&) {
      included = before;  // If the file is Slurm's, its reader gives the error.
    }
  }
  Site site;
  site.includes = IncludeResolver(paths);
  for (std::size_t i = 0; i < files.size(); ++i) {
    const bool is_repeat = std::ranges::count(std::span(files).first(i), files[i].text, &TextFile::text) > 0;
    if (!is_repeat && !included.has_opened(paths[i])) import_file(files[i], site);
    if (site.job_log == files[i].name) site.job_log = paths[i];
  }
  return site;
}

std::set<std::string> column_names(std::string_view line) {
  if (line.find_first_of("=:") != std::string_view::npos) return {};
  const std::vector<std::string> names = split_words(line, "|,;\t \"#");
  return {names.begin(), names.end()};
}

}  // namespace tenantsim
