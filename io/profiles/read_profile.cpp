#include "io/profiles/read_profile.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "io/profiles/chakra_trace.hpp"
#include "io/profiles/join_ranks.hpp"
#include "io/profiles/kineto_trace.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"
#include "sim/units.hpp"

namespace tenantsim {
namespace {

/// Of all the files together. A kernel takes about two nodes, and a node about 100 bytes while the files are joined.
constexpr std::size_t kMaxProfileNodes = 20'000'000;
constexpr std::size_t kMaxProfileEdges = 100'000'000;

/// A Chakra trace may begin with a brace too, as its first length. But its first bytes always have control characters.
RankTrace read_rank_trace(const std::string& path) {
  ProfileFile file(path);
  std::string_view head = file.head().substr(0, 256);
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff"))
    throw InputError(fmt::format("{}:1: this is not UTF-8 text. Save the file as UTF-8.", file.name()));
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r'; };
  if (std::ranges::any_of(head, is_control)) return read_chakra_trace(file);
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  head = trim(head);
  if (head.empty() || head.front() == '{' || head.front() == '[') return read_kineto_trace(file);
  throw InputError(fmt::format(
      "{}: this text is neither a PyTorch profiler trace nor a Chakra trace. Write one with export_chrome_trace().",
      file.name()));
}

/// The 3 of chakra.3.et or chakra.3.et.gz.
std::optional<int> rank_in_name(std::string_view path) {
  if (path.ends_with(".gz")) path.remove_suffix(3);
  if (!path.ends_with(".et")) return std::nullopt;
  path.remove_suffix(3);
  path.remove_prefix(path.rfind('.') + 1);
  int rank = 0;
  const auto [end, error] = std::from_chars(path.begin(), path.end(), rank);
  const bool is_rank = error == std::errc() && end == path.end() && rank >= 0 && rank < kMaxProfileRanks;
  return is_rank ? std::optional(rank) : std::nullopt;
}

/// A file that does not state its rank has that in its name, if all the names have different ones, or else its place.
void number_ranks(const std::vector<std::string>& paths, std::vector<RankTrace>& traces) {
  std::set<std::optional<int>> named;
  for (const std::string& path : paths) named.insert(rank_in_name(path));
  const bool by_name = named.size() == paths.size() && !named.contains(std::nullopt);
  for (std::size_t i = 0; i < traces.size(); ++i) {
    if (!traces[i].rank) traces[i].rank = by_name ? rank_in_name(paths[i]) : static_cast<int>(i);
  }
}

void note_recorded_step(const std::vector<RankTrace>& traces, std::vector<std::string>& notes) {
  const RankTrace& first = traces.front();
  if (!first.step_s) return;
  const auto [fastest, slowest] = std::ranges::minmax_element(traces, {}, &RankTrace::step_s);
  const std::string shortest = readable_seconds(fastest->step_s.value_or(0));
  const std::string longest = readable_seconds(slowest->step_s.value_or(0));
  std::string note = fmt::format("it has {}{}, of {}", counted(first.steps, "recorded step"),
                                 first.gpu.empty() ? "" : " on " + quote(first.gpu), shortest);
  if (shortest != longest) note += fmt::format(" to {}, since ranks that start early wait for the others", longest);
  double kernels_s = 0;
  for (const RankTrace::Node& node : first.nodes) kernels_s += node.kernel_s;
  notes.push_back(
      fmt::format("{}. Compute kernels ran for {} of a step.", note, readable_seconds(kernels_s / first.steps)));
}

}  // namespace

Profile read_profile(const std::vector<std::string>& paths, std::vector<std::string>& notes) {
  if (paths.empty()) throw ValueError("the list is empty. Name the trace of at least one rank.");
  std::vector<RankTrace> traces;
  std::size_t nodes = 0;
  std::size_t edges = 0;
  for (const std::string& path : paths) {
    const RankTrace& trace = traces.emplace_back(read_rank_trace(path));
    if (trace.step_s.has_value() != traces.front().step_s.has_value())
      throw ValueError("the files are of both formats. Give either the profiler's traces or the Chakra traces.");
    nodes += trace.nodes.size();
    edges += trace.edges.size();
    if (nodes > kMaxProfileNodes || edges > kMaxProfileEdges) {
      throw ValueError(
          fmt::format("together the files are past the limit of {} pieces of work or {} dependencies. Give fewer "
                      "ranks, since those without a file do as the first does.",
                      with_commas(kMaxProfileNodes), with_commas(kMaxProfileEdges)));
    }
  }
  number_ranks(paths, traces);
  std::vector<std::string> all;
  note_recorded_step(traces, all);
  for (const RankTrace& trace : traces) all.insert(all.end(), trace.notes.begin(), trace.notes.end());
  Profile profile = join_ranks(std::move(traces), all);
  for (std::string& note : all) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(std::move(note));
  }
  return profile;
}

}  // namespace tenantsim
