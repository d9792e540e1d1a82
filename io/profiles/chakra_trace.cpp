#include "io/profiles/chakra_trace.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "io/profiles/chakra_nodes.hpp"
#include "io/profiles/graph_order.hpp"
#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"
#include "sim/error.hpp"
#include "sim/ids.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace chakra {
namespace {

/// What each CollectiveCommType is timed as: ALL_REDUCE, REDUCE, ALL_GATHER, GATHER, SCATTER, BROADCAST, ALL_TO_ALL,
/// REDUCE_SCATTER, REDUCE_SCATTER_BLOCK and BARRIER.
constexpr std::array kTimedAs = {Op::kAllReduce,     Op::kBroadcast, Op::kAllGather, Op::kIncast,
                                 Op::kAllToAll,      Op::kBroadcast, Op::kAllToAll,  Op::kReduceScatter,
                                 Op::kReduceScatter, Op::kAllReduce};
constexpr std::int64_t kBarrierType = 9;

class GraphBuilder {
 public:
  GraphBuilder(Nodes read, RankTrace& trace) : read_(std::move(read)), trace_(trace) {}

  void build() {
    define_groups();
    const std::vector<GraphEdge> edges = stated_edges();
    const std::vector<std::uint32_t> order = topological_order(read_.nodes.size(), edges);
    if (order.size() < read_.nodes.size()) refuse("its nodes depend on each other in a cycle. Export the trace again.");
    main_stream_ = busiest_stream();
    const Adjacency inputs(read_.nodes.size(), edges, Adjacency::Way::kIncoming);
    std::vector<Index> end_of(read_.nodes.size());
    for (const std::uint32_t i : order) {
      const auto start = static_cast<Index>(trace_.nodes.size());
      end_of[i] = add(read_.nodes[i]);
      for (const std::uint32_t input : inputs[i]) trace_.edges.emplace_back(end_of[input], start);
    }
    if (read_.from_pytorch && !trace_.messages.empty()) {
      trace_.notes.emplace_back(
          "Chakra's converter drops most waits between streams, and the host's idle time, so the replay may be too "
          "fast. The PyTorch profiler's own trace has both.");
    }
  }

 private:
  using Index = RankTrace::NodeIndex;
  enum class Resource : std::uint8_t { kHost, kStream, kCompute, kNetwork };

  [[noreturn]] void refuse(const std::string& message) const {
    throw InputError(fmt::format("{}: {}", trace_.name, message));
  }

  /// PyTorch describes its groups in JSON, which the converter wraps in a list of Python strings.
  void define_groups() {
    for (const std::string& name : read_.group_names) trace_.groups.push_back({name, {}, /*is_only_named=*/true});
    const std::string& text = read_.group_definitions;
    const std::size_t first = text.find("[{");
    const std::size_t last = text.rfind("}]");
    if (first == std::string::npos || last == std::string::npos || last < first) return;
    const nlohmann::json list = try_parse_json(std::string_view(text).substr(first, last + 2 - first));
    if (!list.is_array()) return;
    std::map<std::string_view, RankTrace::ProcessGroup*> by_name;
    for (RankTrace::ProcessGroup& group : trace_.groups) by_name[group.name] = &group;
    by_name.erase("");
    for (const nlohmann::json& entry : list) {
      if (!entry.is_object()) continue;
      if (entry.contains("group_size")) trace_.ranks = std::max(trace_.ranks, rank_from(entry["group_size"]));
      if (!entry.contains("pg_name") || !entry["pg_name"].is_string() || !entry.contains("ranks")) continue;
      const auto named = by_name.find(entry["pg_name"].get_ref<const std::string&>());
      if (named == by_name.end()) continue;
      std::set<int> ranks;
      for (const nlohmann::json& rank : entry["ranks"]) ranks.insert(rank_from(rank));
      named->second->ranks.assign(ranks.begin(), ranks.end());
      named->second->is_only_named = false;
    }
  }

  int rank_from(const nlohmann::json& number) const {
    if (!number.is_number_unsigned() || number.get<std::uint64_t>() >= kMaxProfileRanks)
      refuse("a process group has a rank or a size that is not valid. Export the trace again.");
    return number.get<int>();
  }

  /// In a trace from PyTorch, a control dependency names the caller, which starts earlier and ends later. Such traces
  /// also name nodes that the converter removed.
  std::vector<GraphEdge> stated_edges() {
    std::vector<std::pair<std::uint64_t, std::uint32_t>> ids;
    ids.reserve(read_.nodes.size());
    for (const Node& node : read_.nodes) ids.emplace_back(node.id, ids.size());
    std::ranges::sort(ids);
    const auto id_of = [](const auto& entry) { return entry.first; };
    if (const auto twice = std::ranges::adjacent_find(ids, {}, id_of); twice != ids.end())
      refuse(fmt::format("two nodes have the id {}. Give each rank a file of its own.", twice->first));
    std::vector<Node> sorted;  // Ids are in the order in which the rank issued its work.
    std::vector<std::uint32_t> position(ids.size());
    sorted.reserve(ids.size());
    for (const auto& [id, index] : ids) {
      position[index] = static_cast<std::uint32_t>(sorted.size());
      sorted.push_back(read_.nodes[index]);
    }
    read_.nodes = std::move(sorted);

    std::vector<Nodes::Dependency> dependencies = std::move(read_.data_dependencies);
    if (!read_.from_pytorch)
      dependencies.insert(dependencies.end(), read_.control_dependencies.begin(), read_.control_dependencies.end());
    std::vector<GraphEdge> edges;
    edges.reserve(dependencies.size());
    for (const auto& [id, waiter] : dependencies) {
      const auto found = std::ranges::lower_bound(ids, id, {}, id_of);
      if (found != ids.end() && found->first == id) {
        edges.emplace_back(found - ids.begin(), position[waiter]);
      } else if (!read_.from_pytorch || found == ids.end()) {
        refuse(fmt::format(
            "node {} depends on node {}, which the file lacks. Copy the file again, or export the trace again.",
            read_.nodes[position[waiter]].id, id));
      }
    }
    return edges;
  }

  std::int64_t busiest_stream() const {
    std::map<std::int64_t, double> busy_s{{-1, 0}};
    for (const Node& node : read_.nodes) {
      if (!node.on_host && node.type == NodeType::kCompute) busy_s[node.stream] += node.duration_s;
    }
    return std::ranges::max_element(busy_s, {}, [](const auto& entry) { return entry.second; })->first;
  }

  /// Work that shares the host, a stream, or without streams the GPU or the network, runs one piece at a time.
  void run_on(Resource resource, std::int64_t stream, Index start, Index end) {
    if (stream >= 0) resource = Resource::kStream;
    const auto [last, added] = last_on_.try_emplace({resource, stream}, end);
    if (!added) trace_.edges.emplace_back(std::exchange(last->second, end), start);
  }

  /// Returns the node that ends it. The one that starts it is the first that it adds.
  Index add(const Node& node) {
    const bool communicates =
        node.type == NodeType::kCollective || node.type == NodeType::kSend || node.type == NodeType::kReceive;
    // Old converters give the type of a collective to the host's call too.
    if (communicates && !(node.on_host && (read_.from_pytorch || node.bytes < 0))) return add_message(node);
    if (node.on_host || node.type != NodeType::kCompute) {
      const Index added = trace_.add({.fixed_s = node.duration_s});
      if (node.on_host) run_on(Resource::kHost, -1, added, added);
      if (read_.from_pytorch) follow_role(node.role);
      return added;
    }
    const Index added =
        trace_.add(node.copies_with_host ? RankTrace::Node{node.duration_s} : RankTrace::Node{0, node.duration_s});
    run_on(Resource::kCompute, node.stream, added, added);
    if (node.stream == main_stream_) {
      for (const Index done : std::exchange(awaited_, {})) trace_.edges.emplace_back(done, added);
    }
    last_kernel_ = {added, node.stream};
    just_issued_ = false;
    return added;
  }

  /// A wait straight after a collective is for that one, on the stream that made its input. Others are for the oldest.
  void follow_role(Node::Role role) {
    if (role == Node::Role::kOptimizer) {
      awaited_.insert(awaited_.end(), open_.begin(), open_.end());
      open_.clear();
    }
    if (role != Node::Role::kWait || open_.empty()) return;
    if (!std::exchange(just_issued_, false)) {
      awaited_.push_back(open_.front());
      open_.pop_front();
    } else if (!last_kernel_ || last_kernel_->second == main_stream_) {
      awaited_.push_back(open_.back());
      open_.pop_back();
    }
  }

  Index add_message(const Node& node) {
    RankTrace::Message message{.bytes = static_cast<double>(node.bytes), .group = node.group + 1, .tag = node.tag};
    if (node.type == NodeType::kCollective) {
      if (node.collective < 0 || node.collective >= std::ssize(kTimedAs))
        refuse(fmt::format("the collective of node {} has no known comm_type. Export the trace again.", node.id));
      message.op = kTimedAs[to_index(node.collective)];
      if (node.collective == kBarrierType) message.bytes = 4;
    } else {
      const bool sends = node.type == NodeType::kSend;
      const std::int64_t peer = sends ? node.destination : node.source;
      if (peer < 0 || peer >= kMaxProfileRanks) {
        refuse(fmt::format(
            "node {} has no valid {}. Chakra's converter leaves it out, so give the PyTorch profiler's own trace.",
            node.id, sends ? "comm_dst" : "comm_src"));
      }
      message.kind = sends ? RankTrace::Message::Kind::kSend : RankTrace::Message::Kind::kReceive;
      message.peer = static_cast<int>(peer);
    }
    if (message.bytes < 0 || message.bytes > kLargestProfileMessage)
      refuse(fmt::format("node {} has no comm_size between 0 and 1 TiB. Export the trace again.", node.id));
    message.posted = trace_.add({});
    message.done = trace_.add({});
    trace_.edges.emplace_back(message.posted, message.done);
    trace_.messages.push_back(message);
    if (node.type != NodeType::kReceive) run_on(Resource::kNetwork, node.stream, message.posted, message.done);
    if (read_
            .from_pytorch) {  // The converter ties a collective to the host's call, and not to the kernel of its input.
      if (last_kernel_) trace_.edges.emplace_back(last_kernel_->first, message.posted);
      if (node.stream != main_stream_) open_.push_back(message.done);
      just_issued_ = node.stream != main_stream_;
    }
    return message.done;
  }

  Nodes read_;
  RankTrace& trace_;
  std::int64_t main_stream_ = -1;
  std::map<std::pair<Resource, std::int64_t>, Index> last_on_;
  std::optional<std::pair<Index, std::int64_t>> last_kernel_;  ///< With its stream.
  std::deque<Index> open_;                                     ///< Collectives that nothing has waited for yet.
  std::vector<Index> awaited_;                                 ///< Those that the main stream's next kernel waits for.
  bool just_issued_ = false;
};

}  // namespace
}  // namespace chakra

RankTrace read_chakra_trace(ProfileFile& file) {
  RankTrace trace{.name = file.name()};
  chakra::GraphBuilder(chakra::read_nodes(file), trace).build();
  return trace;
}

}  // namespace tenantsim
