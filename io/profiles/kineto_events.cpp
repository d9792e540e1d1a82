#include "io/profiles/kineto_events.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <istream>
#include <utility>

#include <fmt/core.h>

#include "io/text/json.hpp"
#include "io/text/words.hpp"
#include "metrics/table/checked_json.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim::kineto {
namespace {

constexpr std::size_t kDeepestTraceNesting = 64;
constexpr std::size_t kMaxListedRanks = 10'000'000;
/// Each call of a process group keeps several texts, so these have a limit of their own.
constexpr std::size_t kMaxGroupCalls = 1'000'000;

/// One event, while its keys arrive.
struct PendingEvent {
  std::string phase;
  std::string category;
  std::string name;
  std::optional<double> start;
  std::optional<double> length;
  std::int64_t pid = 0;
  std::int64_t tid = 0;
  std::int64_t correlation = -1;
  std::optional<std::int64_t> device;
  std::optional<std::int64_t> stream;
  SyncRecord sync;
  CollectiveArgs collective;
  std::optional<double> input_elements;  ///< Summed over the tensors of "Input Dims".
  std::string input_type;
};

std::int64_t whole_id(double number) { return std::abs(number) < 9e18 ? static_cast<std::int64_t>(number) : -1; }

RuntimeCall::Kind kind_of_call(std::string_view name) {
  using Kind = RuntimeCall::Kind;
  static constexpr auto kKinds = std::to_array<std::pair<std::string_view, Kind>>({
      {"StreamWaitEvent", Kind::kStreamWait},
      {"EventRecord", Kind::kEventRecord},
      {"StreamSynchronize", Kind::kStreamSync},
      {"EventSynchronize", Kind::kEventSync},
      {"DeviceSynchronize", Kind::kDeviceSync},
      {"CtxSynchronize", Kind::kDeviceSync},
      {"GraphLaunch", Kind::kGraphLaunch},
  });
  for (const auto& [part, kind] : kKinds) {
    if (has_substring(name, part)) return kind;
  }
  if (has_substring(name, "Async")) return Kind::kOther;
  if (has_substring(name, "Memcpy")) return Kind::kBlockingCopy;
  return name.ends_with("Free") ? Kind::kFree : Kind::kOther;
}

bool is_nccl_kernel(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  return name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("msccl");
}

bool communicates_without_nccl(std::string_view kernel) {
  static constexpr auto kMarks = std::to_array<std::string_view>(
      {"deep_ep::", "nvshmem", "userbuffers_", "cross_device_reduce", "multimem_all_", "_shot_all_reduce"});
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return has_substring(kernel, mark); });
}

/// Receives the parser's events, as nlohmann::json_sax describes them.
class EventCollector {
 public:
  explicit EventCollector(ProfileFile& file) : file_(file) {}

  Events finish() {
    if (has_events_) return std::move(events_);
    if (has_nodes_) {
      throw InputError(fmt::format(
          "{}: this is an execution trace in JSON. Give the profiler's trace of the same run instead, or link and "
          "convert the two with chakra_trace_link and chakra_converter.",
          file_.name()));
    }
    throw InputError(
        fmt::format("{}: this JSON has no traceEvents, so it is not a PyTorch profiler trace. Write one with "
                    "export_chrome_trace().",
                    file_.name()));
  }

  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return true; }
  bool number_integer(std::int64_t value) { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) { return number(value); }

  bool string(std::string& text) {
    file_.end_record();
    if (section_ == Section::kEvents) {
      if (depth_ == event_depth_) event_text(text);
      if (in_args()) argument_text(text);
    } else if (section_ == Section::kDevices && depth_ == 3 && keys_[3] == "name") {
      device_.name = text;
    } else if (in_group_list() && depth_ == 4 && keys_[4] == "pg_name") {
      group_name_ = text;
    }
    return true;
  }

  bool key(std::string& name) {
    file_.end_record();
    keys_[depth_] = name;
    if (depth_ > 1) return true;
    section_ = name == "deviceProperties" ? Section::kDevices : Section::kOther;
    if (name == "distributedInfo") section_ = Section::kDistributed;
    has_nodes_ = has_nodes_ || name == "nodes";
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    descend();
    if (section_ == Section::kEvents && depth_ == event_depth_) event_ = {};
    return true;
  }

  bool end_object() {
    if (section_ == Section::kEvents && depth_ == event_depth_) add_event();
    if (section_ == Section::kDevices && depth_ == 3) {
      count_event();
      events_.devices[std::exchange(device_id_, 0)] = std::exchange(device_, {});
    }
    if (in_group_list() && depth_ == 4) {
      count_event();
      events_.group_ranks[std::exchange(group_name_, {})] = std::exchange(group_ranks_, {});
    }
    --depth_;
    return true;
  }

  bool start_array(std::size_t /*size*/) {
    descend();
    if (depth_ == 1 || (depth_ == 2 && keys_[1] == "traceEvents")) {  // Chrome's format also allows a bare list.
      section_ = Section::kEvents;
      event_depth_ = depth_ + 1;
      has_events_ = true;
    }
    product_ = 1;
    return true;
  }

  bool end_array() {
    if (product_ && in_dimensions()) event_.input_elements = event_.input_elements.value_or(0) + *product_;
    product_.reset();
    --depth_;
    return true;
  }

  [[noreturn]] bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const std::exception& error) {
    if (file_.sgetc() == ProfileFile::traits_type::eof() && depth_ > 0)
      refuse("the trace is cut short. Copy the file again, or export the trace again.");
    std::string_view cause = json_error_text(error);
    cause = cause.substr(0, std::min<std::size_t>(cause.find("; last read"), 200));
    if (const std::size_t colon = cause.find(": "); colon != std::string_view::npos) cause.remove_prefix(colon + 2);
    refuse(fmt::format("this is not valid JSON: {}. Correct the line, or export the trace again.", printable(cause)));
  }

 private:
  enum class Section : std::uint8_t { kOther, kEvents, kDevices, kDistributed };

  [[noreturn]] void refuse(const std::string& message) const {
    throw InputError(fmt::format("{}:{}: {}", file_.name(), file_.line(), message));
  }

  void descend() {
    if (++depth_ == kDeepestTraceNesting) refuse("the JSON is nested too deeply for a trace. Check the file.");
    keys_[depth_].clear();
  }

  void count_event() {
    if (++count_ > kMaxProfileEvents)
      refuse(fmt::format("the trace is past the limit of {} events. {}", with_commas(kMaxProfileEvents),
                         kRecordFewerSteps));
  }

  bool in_args() const { return depth_ > event_depth_ && keys_[event_depth_] == "args"; }
  const std::string& argument() const { return keys_[event_depth_ + 1]; }
  bool in_dimensions() const {
    return section_ == Section::kEvents && depth_ > event_depth_ + 2 && in_args() &&
           is_one_of(argument(), {"Input Dims", "Input dims"});
  }
  bool in_group_list() const { return section_ == Section::kDistributed && depth_ >= 4 && keys_[2] == "pg_config"; }

  bool number(double value) {
    file_.end_record();
    if (section_ == Section::kEvents) {
      if (depth_ == event_depth_) event_number(value);
      if (depth_ == event_depth_ + 1 && in_args()) argument_number(value);
      if (product_ && in_dimensions()) *product_ *= value;
    } else if (section_ == Section::kDevices && depth_ == 3) {
      if (keys_[3] == "id") device_id_ = whole_id(value);
      if (keys_[3] == "totalGlobalMem") device_.memory_bytes = value;
    } else if (section_ == Section::kDistributed && depth_ == 2) {
      if (keys_[2] == "rank") events_.rank = whole_id(value);
      if (keys_[2] == "world_size") events_.world_size = whole_id(value);
    } else if (in_group_list() && depth_ == 5 && keys_[4] == "ranks") {
      if (++listed_ranks_ > kMaxListedRanks) refuse("the process groups list too many ranks. Check the file.");
      group_ranks_.push_back(whole_id(value));
    }
    return true;
  }

  void event_number(double value) {
    const std::string_view name = keys_[depth_];
    if (name == "ts") event_.start = value;
    if (name == "dur") event_.length = value;
    if (name == "pid") event_.pid = whole_id(value);
    if (name == "tid") event_.tid = whole_id(value);
  }

  void event_text(const std::string& text) {
    const std::string_view name = keys_[depth_];
    if (name == "ph") event_.phase = text;
    if (name == "cat") event_.category = lower(text);
    if (name == "name") event_.name = text;
  }

  void argument_number(double value) {
    const std::string_view name = argument();
    const std::int64_t whole = whole_id(value);
    CollectiveArgs& collective = event_.collective;
    if (name == "correlation") event_.correlation = whole;
    if (name == "device") event_.device = whole;
    if (name == "stream") event_.stream = whole;
    if (name == "wait_on_stream") event_.sync.on_stream = whole;
    if (name == "wait_on_cuda_event_record_corr_id") event_.sync.recorded_by = whole;
    if (name == "In msg nelems") collective.elements = value;
    if (name == "Group size") collective.group_size = whole;
    if (name == "Global rank start") collective.first_rank = whole;
    if (name == "Global rank stride") collective.rank_stride = whole;
    if (name == "Src Rank" || name == "Dst Rank") collective.peer = whole;
    if (name == "Rank") collective.rank_in_group = whole;
    if (name == "Seq") collective.sequence = whole;
    if (name == "Process Group Name") collective.group = std::to_string(whole);
  }

  void argument_text(const std::string& text) {
    const std::string_view name = argument();
    CollectiveArgs& collective = event_.collective;
    if (name == "Input type" && event_.input_type.empty()) event_.input_type = text;
    if (name == "Collective name") collective.name = text;
    if (name == "dtype") collective.type = text;
    if (name == "Process Group Name") collective.group = text;
    if (name == "Process Group Ranks") collective.group_ranks = text;
  }

  Interval interval() const {
    const double start = event_.start.value_or(NAN);
    const double length = event_.length.value_or(-1);
    if (!(std::abs(start) < 1e17 && length >= 0 && length < 1e15))
      refuse(fmt::format("the event {} has no valid ts and dur. Export the trace again.", quote(event_.name)));
    return {start, start + length};
  }

  void add_event() {
    count_event();
    if (event_.phase != "X") return;
    const std::string& category = event_.category;
    if (category == "kernel") {
      add_kernel();
    } else if (is_one_of(category, {"gpu_memcpy", "memcpy", "gpu_memset", "memset"})) {
      const bool with_host = has_substring(event_.name, "HtoD") || has_substring(event_.name, "DtoH");
      const auto copy = has_substring(event_.name, "Pageable") ? GpuOp::Kind::kPageableCopy : GpuOp::Kind::kHostCopy;
      add_op(with_host ? copy : GpuOp::Kind::kKernel);
    } else if (is_one_of(category, {"cuda_runtime", "cuda_driver", "runtime"})) {
      events_.calls.push_back({interval(), kind_of_call(event_.name), event_.correlation});
    } else if (category == "cuda_sync") {
      event_.sync.stream = event_.stream.value_or(-1);
      events_.syncs[event_.correlation] = event_.sync;
    } else if (is_one_of(category, {"user_annotation", "cpu_op", "operator"})) {
      add_host_event();
    }
  }

  void add_op(GpuOp::Kind kind) {
    events_.ops.push_back({interval(), kind, -1, event_.correlation, event_.device.value_or(event_.pid),
                           event_.stream.value_or(event_.tid)});
  }

  void add_kernel() {
    if (!is_nccl_kernel(event_.name)) {
      if (events_.other_communication.empty() && communicates_without_nccl(event_.name))
        events_.other_communication = event_.name;
      return add_op(GpuOp::Kind::kKernel);
    }
    add_op(GpuOp::Kind::kNccl);
    events_.ops.back().line = file_.line();
    if (event_.collective.name.empty()) return;
    check_group_calls();
    events_.ops.back().args = static_cast<int>(events_.kernel_args.size());
    events_.kernel_args.push_back(std::move(event_.collective));
  }

  void add_host_event() {
    const std::string& name = event_.name;
    if (name.starts_with("ProfilerStep")) events_.steps.push_back(interval());
    if (name.starts_with("Optimizer.step")) events_.optimizer_starts.push_back(interval().start);
    if (name.starts_with("gloo:") || name.starts_with("mpi:")) events_.other_communication = name;
    if (name.starts_with("nccl:")) {
      event_.collective = {.name = name.substr(5), .elements = event_.input_elements, .type = event_.input_type};
    } else if (name != "record_param_comms") {
      return;
    }
    check_group_calls();
    events_.group_calls.push_back({interval(), std::move(event_.collective)});
  }

  void check_group_calls() const {
    if (events_.group_calls.size() + events_.kernel_args.size() < kMaxGroupCalls) return;
    refuse(fmt::format("the trace is past the limit of {} events of collectives. {}", with_commas(kMaxGroupCalls),
                       kRecordFewerSteps));
  }

  ProfileFile& file_;
  Events events_;
  bool has_events_ = false;
  bool has_nodes_ = false;
  std::int64_t count_ = 0;

  std::size_t depth_ = 0;  ///< The number of open objects and lists.
  std::size_t event_depth_ = 0;
  std::array<std::string, kDeepestTraceNesting> keys_;  ///< The last key at each depth.
  Section section_ = Section::kOther;
  PendingEvent event_;
  std::optional<double> product_;  ///< Of the open list's numbers, unless it has lists in it.
  Device device_;
  std::int64_t device_id_ = 0;
  std::string group_name_;
  std::vector<std::int64_t> group_ranks_;
  std::size_t listed_ranks_ = 0;
};

}  // namespace

Events read_events(ProfileFile& file) {
  EventCollector collector(file);
  std::istream stream(&file);
  nlohmann::json::sax_parse(stream, &collector);
  return collector.finish();
}

}  // namespace tenantsim::kineto
