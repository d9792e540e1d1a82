#include "models/scheduler/slurm/blocks.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "models/cluster/node_names.hpp"
#include "models/scheduler/slurm/node_chooser.hpp"
#include "sim/error.hpp"

namespace tenantsim {
namespace {

/// The offers of at most `most` of the parts, if those have `nodes` in all: the emptiest parts, and last the fullest
/// one that has what is left.
SlurmBlocks::Offers offers_of_fewest_parts(std::vector<SlurmBlocks::Offers> parts, int nodes, int most) {
  const auto size = [](const SlurmBlocks::Offers& part) { return std::ssize(part); };
  SlurmBlocks::Offers chosen;
  for (; most > 0 && !parts.empty() && size(chosen) < nodes; --most) {
    const auto part = std::ranges::min_element(parts, {}, [&](const SlurmBlocks::Offers& each) {
      return size(chosen) + size(each) >= nodes ? std::pair(0, size(each)) : std::pair(1, -size(each));
    });
    chosen.insert(chosen.end(), part->begin(), part->end());
    parts.erase(part);
  }
  if (size(chosen) < nodes) chosen.clear();
  return chosen;
}

}  // namespace

SlurmBlocks::SlurmBlocks(const SlurmConfig& config, const Layout& layout, const NodeNames& names) {
  if (config.blocks.empty()) return;
  blocks_.assign(to_index(layout.nodes()), -1);
  int count = 0;
  int first_size = 0;
  for (const std::vector<std::string>& block : config.blocks) {
    const std::string key = fmt::format("blocks.{}", count);
    const std::vector<NodeId> nodes = names.resolve(block, key);
    for (const NodeId node : nodes) {
      if (std::exchange(blocks_[node.index()], count) >= 0)
        throw SettingError(key, fmt::format("node {} is in an earlier block too. Keep it in one.", node.value()));
    }
    if (first_size == 0) first_size = static_cast<int>(nodes.size());
    ++count;
  }
  sizes_ = config.block_sizes;
  constexpr int kDefaultLevels = 5;
  for (int level = 0; level < kDefaultLevels && config.block_sizes.empty(); ++level)
    sizes_.push_back(std::max(1, first_size) << level);
  for (std::size_t i = 1; i < sizes_.size(); ++i) {
    if (sizes_[i] <= sizes_[i - 1] || sizes_[i] % sizes_[0] != 0 ||
        !std::has_single_bit(to_index(sizes_[i] / sizes_[0]))) {
      throw SettingError(
          "block_sizes",
          "the sizes must rise, and each be the first times a power of two. Write, for example, [18, 36, 144].");
    }
  }
  int unlisted = 0;
  for (int& block : blocks_) {
    if (block < 0) block = count + unlisted++ / sizes_.front();
  }
}

bool SlurmBlocks::binds_job(const NodeRequest& request) {
  const Job& job = request.pending().job();
  return request.nodes() > 1 && job.gpus > 0 && job.pins.empty() && request.asker().own == nullptr &&
         job.segments.stated_gpus == 0 && job.segments.outer_gpus == 1;
}

SlurmBlocks::Offers SlurmBlocks::in_best_block(int nodes, const Offers& offers, const Fits& fits) const {
  const auto whole = std::ranges::lower_bound(sizes_, nodes);
  const int part_size = whole == sizes_.begin() ? sizes_.front() : *std::prev(whole);
  std::map<int, std::map<int, Offers>> blocks;
  for (const OfferedNode& offer : offers) {
    const int base = blocks_[offer.node.index()];
    const int block = whole == sizes_.end() ? 0 : base / (*whole / sizes_.front());
    blocks[block][base / (part_size / sizes_.front())].push_back(offer);
  }
  Offers best;
  std::size_t least_room = offers.size() + 1;
  for (auto& [block, by_part] : blocks) {
    std::vector<Offers> parts;
    std::size_t room = 0;
    for (auto& [part, own] : by_part) room += parts.emplace_back(std::move(own)).size();
    if (room >= least_room) continue;
    Offers chosen = offers_of_fewest_parts(std::move(parts), nodes, (nodes + part_size - 1) / part_size);
    if (chosen.empty() || !fits(chosen)) continue;
    best = std::move(chosen);
    least_room = room;
  }
  return best;
}

SlurmBlocks::Offers SlurmBlocks::narrow(const NodeRequest& request, const Offers& offers, const Fits& fits) const {
  Offers best = in_best_block(request.nodes(), offers, fits);
  if (!best.empty()) return best;
  const FreeNodes capacity = request.ever_free();
  Offers ever;
  capacity.each_with(capacity.gpus_per_node(), [&](NodeId node) {
    ever.push_back({node, capacity.gpus_per_node()});
    return true;
  });
  return in_best_block(request.nodes(), ever, fits).empty() && fits(offers) ? offers : best;
}

}  // namespace tenantsim
