#include "io/import/site.hpp"

#include <cmath>

#include <fmt/core.h>

#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {

std::vector<std::string> texts_of(const std::vector<Omission>& omissions) {
  std::vector<std::string> texts;
  texts.reserve(omissions.size());
  for (const Omission& omission : omissions) texts.push_back(omission.text);
  return texts;
}

std::string Site::scheduler_setting(std::vector<std::string> path) const {
  path.insert(path.begin(), "scheduler");
  const auto found = std::ranges::find(scheduler, path, &ImportedSetting::path);
  return found == scheduler.end() ? "" : found->yaml;
}

void Site::set_scheduler(std::vector<std::string> path, std::string yaml, std::string comment) {
  path.insert(path.begin(), "scheduler");
  std::erase_if(scheduler, [&](const ImportedSetting& earlier) { return earlier.path == path; });
  scheduler.push_back({std::move(path), std::move(yaml), std::move(comment)});
}

void Site::set_scheduler_section(const std::vector<std::string>& path, const SectionSettings& settings) {
  for (const auto& [key, yaml] : settings.empty() ? SectionSettings{{{}, "{}"}} : settings) {
    ImportedSetting& setting = scheduler.emplace_back(ImportedSetting{{"scheduler"}, yaml});
    setting.path.insert(setting.path.end(), path.begin(), path.end());
    setting.path.insert(setting.path.end(), key.begin(), key.end());
  }
}

void Site::leave_out(const std::string& file, const std::set<std::string>& items, Omission::Effect effect) {
  if (items.empty()) return;
  left_out.push_back({fmt::format("{}: {}.", file, printable(join({items.begin(), items.end()}, ", "))), effect});
}

std::string abbreviated_list(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 12;
  if (names.size() <= kShown) return printable(join(names, ", "));
  return fmt::format("{} and {} more", printable(join({names.begin(), names.begin() + kShown}, ", ")),
                     names.size() - kShown);
}

std::string node_list_note(const std::vector<std::string>& names, std::string_view what) {
  return fmt::format("{} {}: {}.", counted(std::ssize(names), "node"), what,
                     abbreviated_list(split(hostlist_of(names), ',')));
}

std::int64_t parse_whole_number(std::string_view text, std::string_view what, double most) {
  text = trim(text);
  // Reject 1.000, which means a thousand in many locales.
  const bool is_grouped = text.size() > 4 && text[text.size() - 4] == '.';
  const double number = is_grouped ? -1 : to_number(text).value_or(-1);
  if (number >= 0 && number <= most && number == std::floor(number)) return std::llround(number);
  throw ValueError(
      fmt::format("{}: {} is not a whole number from 0 to {:.0f}. Write digits only.", what, quote(text), most));
}

}  // namespace tenantsim
