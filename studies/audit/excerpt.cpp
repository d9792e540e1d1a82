#include "studies/audit/excerpt.hpp"

#include <algorithm>
#include <queue>
#include <tuple>
#include <utility>

#include "models/network/flow/link_map.hpp"
#include "models/network/sharing/rule.hpp"

namespace tenantsim {
namespace {

double bytes_in(const Transfer& transfer) {
  double all = 0;
  transfer.for_each_sender([&](EndpointId, double bytes) { all += bytes; });
  return all;
}

class ExcerptChooser {
 public:
  ExcerptChooser(const Topology& topology, std::span<const Transfer> transfers)
      : transfers_(transfers),
        map_(topology, {.routing = Routing::kPooled, .pools_a_mesh = true}, 0),
        links_(map_.capacities().size()),
        pieces_of_(transfers.size()),
        distances_(transfers.size(), kUnreached) {
    for (std::size_t i = 0; i < transfers.size(); ++i) divide(i);
  }

  Excerpt choose(double allowance) {
    find_distances();
    double load = 0;
    for (Piece& piece : pieces_) {
      piece.is_kept = distances_[piece.transfer] != kUnreached;
      load += piece.is_kept ? piece.load : 0;
    }
    if (load <= allowance) return kept();
    for (Piece& piece : pieces_) piece.is_kept = false;
    keep_fullest_links(allowance);
    return kept();
  }

 private:
  static constexpr int kUnreached = -1;

  /// A flow, or a group of an all-to-all.
  struct Piece {
    std::size_t transfer = 0;
    std::span<const Flow> flows;
    std::span<const Mesh::Member> members;
    std::vector<Use> uses;
    double hops_per_byte = 0;
    double load = 0;  ///< In bytes a second over all its links, if its transfer is alone.
    bool is_kept = false;
  };
  struct SharedLink {
    std::vector<std::size_t> pieces;
    double fullness = 0;  ///< The demand on it ÷ its capacity, if each transfer went as fast as it does alone.
  };

  Transfer emptied(std::size_t index) const {
    const Transfer& all = transfers_[index];
    return {.key = all.key, .sender_bytes = all.sender_bytes, .lockstep = all.lockstep, .tenant = all.tenant};
  }

  static void append(Transfer& transfer, const Piece& piece) {
    transfer.flows.insert(transfer.flows.end(), piece.flows.begin(), piece.flows.end());
    transfer.mesh.members.insert(transfer.mesh.members.end(), piece.members.begin(), piece.members.end());
  }

  void divide(std::size_t index) {
    const Transfer& transfer = transfers_[index];
    double rate = kUnlimited;
    for (const Use& use : map_.uses(transfer))
      rate = std::min(rate, map_.capacities()[use.resource.index()] / use.amount);
    for (const Flow& flow : transfer.flows) add({.transfer = index, .flows = {&flow, 1}}, rate);
    transfer.mesh.for_each_part(
        [&](std::span<const Mesh::Member> part) { add({.transfer = index, .members = part}, rate); });
  }

  void add(Piece piece, double rate) {
    Transfer alone = emptied(piece.transfer);
    append(alone, piece);
    for (const Use& use : map_.uses(alone)) {
      SharedLink& link = links_[piece.uses.emplace_back(use).resource.index()];
      link.pieces.push_back(pieces_.size());
      link.fullness += use.amount * rate / map_.capacities()[use.resource.index()];
      piece.hops_per_byte += use.amount;
    }
    piece.load = piece.hops_per_byte * rate;
    pieces_of_[piece.transfer].push_back(pieces_.size());
    pieces_.push_back(std::move(piece));
  }

  void for_each_link_of(std::size_t transfer, auto visit) const {
    for (const std::size_t piece : pieces_of_[transfer]) {
      for (const Use& use : pieces_[piece].uses) visit(use.resource.index());
    }
  }

  /// How many shared links lie between the first transfer and each other.
  void find_distances() {
    if (map_.topology().is_mesh()) {  // The pooled links do not show what passes through a switch of a mesh.
      std::ranges::fill(distances_, 1);
      distances_.front() = 0;
      return;
    }
    std::vector<bool> seen(links_.size());
    std::vector<std::size_t> reached{0};
    distances_.front() = 0;
    for (std::size_t next = 0; next < reached.size(); ++next) {
      const std::size_t from = reached[next];
      for_each_link_of(from, [&](std::size_t link) {
        if (seen[link]) return;
        seen[link] = true;
        for (const std::size_t piece : links_[link].pieces) {
          const std::size_t other = pieces_[piece].transfer;
          if (distances_[other] == kUnreached) distances_[reached.emplace_back(other)] = distances_[from] + 1;
        }
      });
    }
  }

  /// Whether several connections meet on it.
  bool is_shared(const SharedLink& link) const {
    return link.pieces.size() > 1 || pieces_[link.pieces.front()].flows.empty();
  }

  void keep_fullest_links(double allowance) {
    std::priority_queue<std::tuple<bool, double, std::size_t>> candidates;
    std::vector<bool> is_offered(transfers_.size());
    const auto offer_links_of = [&](std::size_t transfer) {
      if (is_offered[transfer]) return;
      is_offered[transfer] = true;
      for_each_link_of(transfer, [&](std::size_t link) {
        candidates.emplace(is_shared(links_[link]), links_[link].fullness / (1 + distances_[transfer]), link);
      });
    };
    offer_links_of(0);
    for (double load = 0; !candidates.empty();) {
      const SharedLink& link = links_[std::get<std::size_t>(candidates.top())];
      candidates.pop();
      double more = 0;
      for (const std::size_t piece : link.pieces) more += pieces_[piece].is_kept ? 0 : pieces_[piece].load;
      if (load > 0 && (!is_shared(link) || (more > 0 && load + more > allowance))) return;
      load += more;
      for (const std::size_t piece : link.pieces) {
        pieces_[piece].is_kept = true;
        offer_links_of(pieces_[piece].transfer);
      }
    }
  }

  Excerpt kept() const {
    Excerpt excerpt;
    for (std::size_t i = 0; i < transfers_.size(); ++i) {
      if (distances_[i] == kUnreached) continue;
      Excerpt::Entry entry{i, emptied(i)};
      for (const std::size_t index : pieces_of_[i]) {
        const Piece& piece = pieces_[index];
        excerpt.is_whole = excerpt.is_whole && piece.is_kept;
        if (!piece.is_kept) continue;
        append(entry.transfer, piece);
        entry.hops_per_byte += piece.hops_per_byte;
      }
      entry.part = bytes_in(entry.transfer) / bytes_in(transfers_[i]);
      if (entry.hops_per_byte > 0) excerpt.entries.push_back(std::move(entry));
    }
    return excerpt;
  }

  std::span<const Transfer> transfers_;
  LinkMap map_;
  std::vector<Piece> pieces_;
  std::vector<SharedLink> links_;
  std::vector<std::vector<std::size_t>> pieces_of_;  ///< By transfer.
  std::vector<int> distances_;                       ///< By transfer.
};

}  // namespace

Excerpt excerpt_of(const Topology& topology, std::span<const Transfer> transfers, double allowance) {
  return ExcerptChooser(topology, transfers).choose(allowance);
}

}  // namespace tenantsim
