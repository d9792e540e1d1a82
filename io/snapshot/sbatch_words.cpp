#include "io/snapshot/sbatch_words.hpp"

#include <utility>

#include <fmt/core.h>

#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "sim/text_file.hpp"

namespace tenantsim {
namespace {

/// Removes and returns the first word, with a shell's quotes and backslashes.
std::string take_sbatch_word(std::string_view& text) {
  std::string word;
  char open_quote = 0;
  for (; !text.empty() && (open_quote != 0 || trim(text.substr(0, 1)).size() == 1); text.remove_prefix(1)) {
    const char c = text.front();
    if (c == '\\' && open_quote != '\'' && text.size() > 1) {
      text.remove_prefix(1);
      word += text.front();
    } else if (open_quote == 0 ? c == '"' || c == '\'' : c == open_quote) {
      open_quote = open_quote == 0 ? c : '\0';
    } else {
      word += c;
    }
  }
  if (open_quote != 0) throw ValueError(fmt::format("the quote in {} is never closed. Close it.", quote(word)));
  return word;
}

/// As in "-N 2" and "--nodes 2".
bool may_precede_sbatch_value(std::string_view word) {
  return word.starts_with("--") ? !has_substring(word, "=") : word.starts_with('-') && word.size() == 2;
}

void require_sbatch_option(std::string_view word, std::string_view previous) {
  if (word.starts_with("\u2013") || word.starts_with("\u2014"))
    throw ValueError(fmt::format("{} begins with a typographic dash. Type two hyphens.", quote(word)));
  if (word.starts_with('-') || may_precede_sbatch_value(previous)) return;
  if (is_one_of(word, {"hetjob", "packjob", ":"}))
    throw ValueError("a heterogeneous job cannot be forecast. Ask about one job with the resources of all its parts.");
  throw ValueError(fmt::format(
      "{} is not an option. Write it as in --nodes=2, or put quotes around a value with spaces.", quote(word)));
}

}  // namespace

std::vector<std::string> sbatch_words(std::string_view options) {
  const std::string spaced = replace_all(std::string(options), "\u00a0", " ");
  std::vector<std::string> words;
  for (std::string_view rest = trim(spaced); !rest.empty(); rest = trim(rest)) {
    if (rest.starts_with('#')) {
      take_line(rest);
      continue;
    }
    std::string word = take_sbatch_word(rest);
    require_sbatch_option(word, words.empty() ? std::string_view() : words.back());
    words.push_back(std::move(word));
  }
  return words;
}

}  // namespace tenantsim
