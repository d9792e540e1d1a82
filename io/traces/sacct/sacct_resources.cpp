#include "io/traces/sacct/sacct_resources.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "io/site/mig_name.hpp"
#include "io/text/slurm_memory.hpp"
#include "io/text/words.hpp"
#include "models/cluster/gpu_part.hpp"
#include "models/cluster/pool.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

std::optional<int> parse_tres_count(std::string_view text) {
  int count = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  return end == text.data() + text.size() && count >= 0 && count <= kLargestTresCount ? std::optional(count)
                                                                                      : std::nullopt;
}

/// The part of a GPU that one device of a type such as nvidia_a100_1g.10gb is.
struct MigShare {
  bool is_mig = false;
  double fraction = 0;  ///< Of the GPU's compute; 0 if the type gives no size.
  std::string slice;
};

MigShare mig_share_of(std::string_view type) {
  const std::optional<MigName> mig = parse_mig_name(type);
  if (!mig || !mig->is_delimited) return {std::ranges::count(split_words(type, kMigSeparators), "mig") > 0, 0, {}};
  if (mig->is_of_a30()) return {true, mig->compute_slices / 4.0, {}};
  const double fraction = mig_compute(mig->profile()).value_or(0);
  if (mig->used_slices > 0 && mig->used_slices < mig->compute_slices)
    return {true, fraction * mig->used_slices / mig->compute_slices, {}};
  return {true, fraction, mig->profile()};
}

/// An amount that cannot be read, such as the -2 that stands for an unknown one, is left unstated.
void read_host_resource(std::string_view name, std::string_view amount, SacctResources& resources) {
  if (name == "mem") {
    resources.memory = parse_slurm_memory(amount).value_or(Bytes{});
  } else {
    resources.cpus = parse_tres_count(amount).value_or(0);
  }
}

}  // namespace

std::string gpu_type_in(std::string_view list) {
  constexpr std::string_view kTyped = "gres/gpu:";
  const std::size_t at = list.find(kTyped);
  if (at == std::string_view::npos || list.find(kTyped, at + 1) != std::string_view::npos) return "";
  list.remove_prefix(at + kTyped.size());
  return lower(list.substr(0, list.find('=')));
}

SacctResources read_tres_list(const CsvTable& table, std::size_t row, std::size_t column) {
  SacctResources plain;
  SacctResources typed;
  if (table.cell(row, column).empty()) return plain;
  for (const std::string& resource : split(lower(table.cell(row, column)), ',')) {
    const std::size_t equals = resource.find('=');
    const std::string_view name = trim(std::string_view(resource).substr(0, equals));
    const std::string_view kind = name.substr(0, name.find(':'));
    if (equals != std::string_view::npos && (name == "cpu" || name == "mem")) {
      read_host_resource(name, std::string_view(resource).substr(equals + 1), plain);
      continue;
    }
    int SacctResources::* total = nullptr;
    if (kind == "gres/gpu") total = &SacctResources::devices;
    if (kind == "gres/shard" || kind == "gres/mps") total = &SacctResources::shards;
    if (name == "node") total = &SacctResources::nodes;
    if (equals != std::string_view::npos && total == nullptr) continue;
    const std::optional<int> count =
        equals == std::string_view::npos ? std::nullopt : parse_tres_count(resource.substr(equals + 1));
    if (!count || *count > (name == "node" ? kMaxNodes : kLargestTresCount - typed.*total)) {
      table.refuse(
          row, column,
          fmt::format(
              "{} is not a resource with its count, such as gres/gpu=8. Correct it, or check the order of the fields.",
              quote(resource)));
    }
    if (name == kind) {
      plain.*total = *count;
      continue;
    }
    typed.*total += *count;
    MigShare mig = kind == "gres/gpu" && *count > 0 ? mig_share_of(name.substr(kind.size())) : MigShare{};
    if (!mig.is_mig) continue;
    plain.slices += *count;
    plain.sliced_gpus += *count * mig.fraction;
    plain.unsized_slices += mig.fraction == 0 ? *count : 0;
    plain.slice = std::move(mig.slice);
  }
  plain.devices = std::max(plain.devices > 0 ? plain.devices : typed.devices, plain.slices);
  if (plain.shards == 0) plain.shards = typed.shards;
  return plain;
}

}  // namespace tenantsim
