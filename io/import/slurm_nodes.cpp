#include "io/import/slurm_nodes.hpp"

#include <climits>

#include <fmt/core.h>

#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// "gpu:h100:8(S:0,1),mps:400". Each item is name[:type][:no_consume][:count].
GpuCounts gpus_in_gres(std::string_view gres, std::set<std::string>& others) {
  std::string plain;
  int depth = 0;
  for (const char c : lower(gres)) {
    depth += c == '(' ? 1 : 0;
    if (depth == 0) plain += c;
    depth -= c == ')' && depth > 0 ? 1 : 0;
  }
  const auto refuse = [&] {
    throw ValueError(fmt::format("Gres: {} is not name:type:count. Write, for example, gpu:h100:8.", quote(gres)));
  };
  if (depth > 0 || plain.find_first_of(";=") != std::string::npos) refuse();
  GpuCounts counts;
  bool names_gpu = false;
  bool resembles_gpu = false;
  for (const std::string& item : split(plain, ',')) {
    std::vector<std::string> parts = split(trim(item), ':');
    std::erase(parts, "no_consume");
    if (parts.empty() || parts.front().empty()) continue;
    if (parts.front() != "gpu") {
      others.insert(parts.front());
      resembles_gpu = resembles_gpu || parts.front().starts_with("gpu");
      continue;
    }
    names_gpu = true;
    if (parts.size() > 3 || parts.back().empty()) refuse();
    const bool has_count = parts.size() == 3 || (parts.size() == 2 && parts.back().find_first_of("-0123456789") == 0);
    const std::int64_t count = has_count ? parse_whole_number(parts.back(), "Gres", kMaxGres) : 1;
    if (count > 0) counts[parts.size() > (has_count ? 2 : 1) ? parts[1] : ""] += count;
  }
  if (resembles_gpu && !names_gpu) refuse();
  return counts;
}

/// The number of CPUs in a list such as "0-3,64".
std::int64_t cpus_in_list(const std::string& list) {
  return list.empty() ? 0 : std::ssize(Hostlists().expand(fmt::format("[{}]", list)));
}

/// The CPUs that jobs can have: those that are not kept for the system. As in Slurm, their number is the product of
/// sockets, cores and threads, unless CPUs gives the number of sockets or cores instead.
std::optional<int> take_cpus(SlurmLine& line) {
  constexpr std::int64_t kMost = 1'000'000;
  bool any = false;
  const auto count = [&](const char* key) -> std::optional<std::int64_t> {
    const std::optional<std::string> text = line.take(lower(key));
    any = any || text;
    return text ? std::optional(std::max<std::int64_t>(1, slurm_number(*text, key, 65'535))) : std::nullopt;
  };
  if (const auto effective = count("CPUEfctv")) return *effective;
  const std::optional<std::int64_t> live = count("CPUTot");
  const std::optional<std::int64_t> stated = live ? live : count("CPUs");
  const std::int64_t boards = count("Boards").value_or(1);
  const std::optional<std::int64_t> on_board = count("SocketsPerBoard");
  const std::optional<std::int64_t> sockets = on_board ? boards * *on_board : count("Sockets");
  const std::int64_t cores =
      std::min(kMost, std::min(kMost, sockets.value_or(boards)) * count("CoresPerSocket").value_or(1));
  const std::int64_t threads = count("ThreadsPerCore").value_or(1);
  if (!any) return std::nullopt;
  const bool is_consistent = stated && (live || !sockets || stated == sockets || stated == cores);
  const std::int64_t cpus = is_consistent ? *stated : std::min(kMost, cores * threads);
  const std::int64_t kept_cores = slurm_number(line.take("corespeccount").value_or("0"), "CoreSpecCount", 65'535);
  const std::int64_t listed = cpus_in_list(line.take("cpuspeclist").value_or(""));
  return std::max<std::int64_t>(1, cpus - (listed > 0 ? listed : kept_cores * (cpus > cores ? threads : 1)));
}

/// Reads a state such as "MIXED+DRAIN" or "DOWN*".
void take_state(SlurmLine& line, SiteNode& node) {
  for (std::string flag : split(lower(line.take("state").value_or("")), '+')) {
    flag.erase(flag.find_last_not_of("*~#!%$@^-") + 1);
    node.future = node.future || flag == "future";
    node.down = node.down || is_one_of(flag, {"down", "drain", "drained", "draining", "fail", "failing"});
  }
}

}  // namespace

SiteNode take_node(SlurmLine& line, Site& site) {
  SiteNode node{gpus_in_gres(line.take("gres").value_or(""), site.other_gres), take_cpus(line)};
  if (const auto memory = line.take("realmemory")) {
    const std::int64_t real = parse_whole_number(*memory, "RealMemory");
    const std::int64_t kept = parse_whole_number(line.take("memspeclimit").value_or("0"), "MemSpecLimit");
    node.memory = Bytes{std::max<std::int64_t>(1, kept < real ? real - kept : real) << 20};
  }
  const std::string weight = line.take("weight").value_or("1");
  node.weight = static_cast<int>(
      std::min<std::int64_t>(is_slurm_unlimited(weight) ? INT_MAX : slurm_number(weight, "Weight", 0x1p32), INT_MAX));
  for (const char* key : {"features", "availablefeatures"}) {
    if (const auto features = line.take(key)) node.features = split_words(*features, ", ");
  }
  take_state(line, node);
  return node;
}

}  // namespace tenantsim
