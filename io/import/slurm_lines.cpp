#include "io/import/slurm_lines.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "io/import/site.hpp"
#include "io/text/slurm_memory.hpp"
#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::size_t kDeepestInclude = 16;

/// Removes and returns the first word. Double quotes let it contain spaces, and are dropped.
std::string take_word(std::string_view& text) {
  std::string word;
  for (bool quoted = false; !text.empty() && (quoted || kBlanks.find(text.front()) == std::string_view::npos);
       text.remove_prefix(1)) {
    if (text.front() == '"') {
      quoted = !quoted;
    } else {
      word += text.front();
    }
  }
  text = trim(text);
  return word;
}

/// Up to a # that no backslash escapes.
std::string without_comment(std::string_view line) {
  std::size_t end = line.find('#');
  while (end != std::string_view::npos && end > 0 && line[end - 1] == '\\') end = line.find('#', end + 1);
  return replace_all(std::string(line.substr(0, end)), "\\#", "#");
}

/// Removes and returns the first line, joined with its continuation lines.
std::string take_joined_line(std::string_view& rest, int& number) {
  std::string text;
  for (bool continues = true; continues && !rest.empty(); ++number) {
    const std::string part = without_comment(take_line(rest));
    text += text.ends_with(',') ? trim(part) : part;
    text.erase(text.find_last_not_of(kBlanks) + 1);
    continues = text.ends_with('\\');
    if (continues) text.pop_back();
  }
  return text;
}

class SlurmLineReader {
 public:
  SlurmLineReader(const TextFile& top, IncludeResolver& includes, const std::function<void(SlurmLine&)>& visit)
      : top_(top), includes_(includes), visit_(visit) {}

  void read_lines(const TextFile& file, std::size_t depth) {
    std::string_view rest = file.text;
    for (int number = 1; !rest.empty();) {
      const std::string place = fmt::format("{}:{}", file.name, number);
      const std::string text = take_joined_line(rest, number);
      try {
        if (const std::optional<std::string> path = included_path(text)) {
          include(*path, depth);
        } else if (SlurmLine line = parse_slurm_line(text); !line.pairs.empty()) {
          line.place = place;
          if (line.pairs.contains("clustername")) cluster_ = lower(line.pairs["clustername"].value);
          visit_(line);
        }
      } catch (const ValueError& error) {
        throw InputError(fmt::format("{}: {}", place, error.what()));
      }
    }
  }

 private:
  void include(const std::string& path, std::size_t depth) {
    if (depth == kDeepestInclude)
      throw ValueError(fmt::format("Include {}: the files include each other. Remove the loop.", quote(path)));
    if (cluster_.empty() && path.find("%c") != std::string::npos)
      throw ValueError(fmt::format(
          "Include {}: %c stands for the cluster's name, which is not set yet. Put ClusterName above this line.",
          quote(path)));
    read_lines(includes_.open(replace_all(path, "%c", cluster_), top_.name), depth + 1);
  }

  const TextFile& top_;
  IncludeResolver& includes_;
  const std::function<void(SlurmLine&)>& visit_;
  std::string cluster_;
};

}  // namespace

std::optional<std::string> SlurmLine::take(const std::string& key) {
  const auto node = pairs.extract(key);
  if (!node || node.mapped().value.empty() || node.mapped().value == "(null)") return std::nullopt;
  return node.mapped().value;
}

void SlurmLine::require_keys(const std::vector<std::string>& known, std::string_view of) const {
  if (!stray.empty()) {
    throw ValueError(fmt::format("{} is not Key=Value. Remove the space before it, or put its value in quotes.",
                                 quote(stray.front())));
  }
  for (const auto& [key, pair] : pairs) {
    if (std::ranges::any_of(known, [&own = key](const std::string& name) { return lower(name) == own; })) continue;
    throw ValueError(fmt::format("{} is not a key of {}. {}", quote(pair.key), of, suggest(pair.key, known)));
  }
}

std::string_view first_key(std::string_view line) {
  const std::size_t end = std::min(line.find_first_of(" \t=\"\xc2"), line.size());
  return trim(line.substr(end)).starts_with('=') ? line.substr(0, end) : std::string_view();
}

SlurmLine parse_slurm_line(std::string_view raw) {
  const std::string spaced = replace_all(std::string(raw), "\xc2\xa0", " ");
  SlurmLine line;
  for (std::string_view text = trim(spaced); !text.empty();) {
    const std::string key(first_key(text));
    if (key.empty()) {
      line.stray.push_back(take_word(text));
      continue;
    }
    text.remove_prefix(text.find('=') + 1);
    const bool has_space_after_equals = text.size() != trim(text).size();
    text = trim(text);
    // In "Nodes= Default=YES" it has no value, and in "SchedulerParameters = bf_window=60" it has.
    const bool is_empty_value = has_space_after_equals && !line.pairs.empty() && !first_key(text).empty();
    if (line.first.empty()) line.first = lower(key);
    SlurmLine::Pair pair{key, is_empty_value ? "" : take_word(text)};
    line.all.push_back(pair);
    line.pairs[lower(key)] = std::move(pair);
  }
  return line;
}

std::optional<std::string> included_path(std::string_view line) {
  constexpr std::string_view kWord = "include";
  line = trim(line);
  if (lower(line.substr(0, kWord.size())) != kWord) return std::nullopt;
  std::string_view rest = trim(line.substr(kWord.size()));
  if (rest.size() + kWord.size() == line.size()) return std::nullopt;
  return take_word(rest);
}

void for_each_slurm_line(const TextFile& file, IncludeResolver& includes,
                         const std::function<void(SlurmLine&)>& visit) {
  SlurmLineReader(file, includes, visit).read_lines(file, 0);
}

bool slurm_flag(std::string_view text, std::string_view key) {
  if (is_one_of(lower(text), {"yes", "up", "true", "1"})) return true;
  if (is_one_of(lower(text), {"no", "down", "false", "0"})) return false;
  throw ValueError(fmt::format("{}: {} is neither YES nor NO. Write one of them.", key, quote(text)));
}

std::int64_t slurm_number(std::string_view text, std::string_view key, double most) {
  constexpr std::string_view kSuffixes = "kmgtp";
  const std::size_t power = text.size() < 2 ? std::string_view::npos : kSuffixes.find(lower(text).back());
  const double unit = power == std::string_view::npos ? 0 : std::pow(1024.0, static_cast<double>(power + 1));
  const std::optional<double> number = unit > 0 ? to_number(text.substr(0, text.size() - 1)) : std::nullopt;
  return parse_whole_number(number && *number * unit <= most ? fmt::format("{}", *number * unit) : std::string(text),
                            key, most);
}

std::string slurm_choice(std::string_view text, std::string_view key, const std::vector<std::string>& known) {
  std::string name = lower(text.substr(text.find('/') + 1));
  if (std::ranges::count(known, name) > 0) return name;
  throw ValueError(fmt::format("{}: {} is not a known value. {}", key, quote(text), suggest(name, known)));
}

Duration slurm_time(std::string_view text, std::string_view key) {
  const std::size_t dash = text.find('-');
  const bool has_days = dash != std::string_view::npos;
  const std::vector<std::string> parts = split(text.substr(has_days ? dash + 1 : 0), ':');
  if (parts.size() > 3) throw ValueError(fmt::format("{}: {} is not a time. Write days-h:m:s.", key, quote(text)));
  constexpr std::array kUnits{kHour, kMinute, kSecond};
  Duration total = has_days ? kDay * parse_whole_number(text.substr(0, dash), key, 30'000) : Duration{};
  std::size_t unit = has_days || parts.size() == 3 ? 0 : 1;
  const double most = unit == 1 && parts.size() == 1 ? 5e7 : 1e5;
  for (const std::string& part : parts) total += kUnits.at(unit++) * parse_whole_number(part, key, most);
  return total;
}

bool is_slurm_unlimited(std::string_view text) {
  return is_one_of(lower(text), {"unlimited", "infinite", "none", "-1"});
}

std::optional<Duration> slurm_time_limit(std::string_view text, std::string_view key) {
  if (is_slurm_unlimited(text)) return std::nullopt;
  return kMinute * std::max<std::int64_t>(1, (slurm_time(text, key).ns + kMinute.ns - 1) / kMinute.ns);
}

Bytes slurm_memory(std::string_view text, std::string_view key) {
  if (const std::optional<Bytes> size = parse_slurm_memory(text)) return *size;
  throw ValueError(fmt::format("{}: {} is not a size. Write a number of MB, or one such as 64G.", key, quote(text)));
}

}  // namespace tenantsim
