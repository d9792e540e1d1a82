#include "engine/service_lifecycle.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "engine/service_models.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// Each decision adds an interval to the results. This many are over nine years of one a minute.
constexpr std::int64_t kMaxAutoscaleDecisions = 5'000'000;
// A trace's rate is constant within a step. A step must be short to keep the trace's bursts, and have many requests,
// since their chance variation would otherwise count twice: once in the rate, and once in the Poisson arrivals.
constexpr double kShortestTraceStepS = 30;
constexpr double kRequestsPerTraceStep = 128;
constexpr double kMaxTraceSteps = 1e6;

}  // namespace

ServiceLifecycle::ServiceLifecycle(std::size_t number, JobLifecycle& jobs, const Planes* planes, Outcome& outcome)
    : number_(number),
      context_(jobs.context()),
      planes_(planes),
      service_(context_.inputs.scenario.services[number]),
      setup_(context_.inputs.service_setups[number]),
      replicas_(number, service_.value.autoscale, service_.value.autoscale.max_replicas, jobs, outcome,
                [this] { close_interval(); }),
      tick_(context_.events, Stage::kArrival, [this] { tick(); }),
      open_(context_.events, Stage::kShare, [this] {
        close_interval();
        open_interval();
      }) {
  if (setup_.prefill && service_.value.prefill) {
    prefill_.emplace(*setup_.prefill, service_.value.autoscale, service_.value.prefill->max_replicas, jobs, outcome,
                     [this] { close_interval(); });
  }
  if (!service_.value.requests) return;
  if (context_.inputs.scenario.duration.value_or(Duration{}).ns / service_.value.autoscale.every.ns >
      kMaxAutoscaleDecisions) {
    throw SettingError(
        "services." + service_.name + ".autoscale.every",
        fmt::format("the autoscaler would make over {} decisions in the duration. Lengthen this interval.",
                    with_commas(kMaxAutoscaleDecisions)));
  }
  tick_.request();
}

void ServiceLifecycle::change_faults(std::span<const Unit> units, int sign) {
  replicas_.change_faults(units, sign);
  if (prefill_) prefill_->change_faults(units, sign);
}

void ServiceLifecycle::finish() {
  close_interval();
  replicas_.finish();
  if (prefill_) prefill_->finish();
}

Time ServiceLifecycle::end_of_trace() const {
  const std::optional<RequestTraceConfig>& trace = requests().trace;
  return setup_.trace && trace && !trace->repeat ? setup_.trace->length() : kNever;
}

Duration ServiceLifecycle::trace_step() const {
  const double longest_run_s = context_.inputs.scenario.duration.value_or(Duration{}).seconds();
  const double step_s = std::max(
      {kShortestTraceStepS, kRequestsPerTraceStep / setup_.trace->mean_rate(), longest_run_s / kMaxTraceSteps});
  return from_seconds(std::min(std::ceil(step_s), service_.value.autoscale.every.seconds()));
}

Time ServiceLifecycle::next_rate_change() const {
  if (!setup_.trace || now() >= end_of_trace()) return kNever;
  const Duration step = trace_step();
  return std::min(Time{now().ns / step.ns * step.ns} + step, end_of_trace());
}

double ServiceLifecycle::traced_rate(Time from, Time until, Time cycle_at) const {
  const RequestTrace& trace = *setup_.trace;
  const bool repeats = end_of_trace() == kNever;
  const double arrivals = trace.arrivals_before(until, repeats) - trace.arrivals_before(from, repeats);
  return arrivals / (until - from).seconds() / trace.mean_rate() * requests().rate_at(cycle_at);
}

double ServiceLifecycle::rate_at(Time time) const {
  if (!setup_.trace) return requests().rate_at(time);
  if (time >= end_of_trace()) return 0;
  const Duration step = trace_step();
  const Time from{time.ns / step.ns * step.ns};
  const Time end_of_run = std::max(time + Duration{1}, context_.inputs.scenario.cut());
  return traced_rate(from, std::min({from + step, end_of_trace(), end_of_run}), time);
}

void ServiceLifecycle::tick() {
  if (now().ns / service_.value.autoscale.every.ns > kMaxAutoscaleDecisions) {
    throw RunError(fmt::format(
        "the service {} has made {} autoscaling decisions, and the jobs have not ended. Set a duration, or lengthen "
        "autoscale.every.",
        quote(service_.name), with_commas(kMaxAutoscaleDecisions)));
  }
  close_interval();
  scale();
  tick_.set(now() + service_.value.autoscale.every);
}

void ServiceLifecycle::scale() {
  // The autoscaler cannot see ahead in a trace, so it goes by the requests since its last decision.
  const Duration every = service_.value.autoscale.every;
  const double rate = setup_.trace && now() >= every ? traced_rate(now() - every, now(), now()) : rate_at(now());
  const double load = service_.value.autoscale.load;
  if (!setup_.plan) return replicas_.scale(rate * requests().service_time.seconds() / (requests().concurrency * load));
  const auto scale_set = [&](ReplicaSet& set, const ReplicaModel& model) {
    set.scale(set.can_grow() ? rate / (load * model.rate_within_objectives()) : 0);
  };
  scale_set(replicas_, setup_.plan->replicas());
  if (prefill_) scale_set(*prefill_, setup_.plan->replicas(/*prefill=*/true));
}

void ServiceLifecycle::open_interval() {
  const std::vector<const Allocation*> serving = replicas_.serving();
  const std::vector<const Allocation*> prefill = prefill_ ? prefill_->serving() : std::vector<const Allocation*>();
  open_.set(std::min({replicas_.next_ready(), prefill_ ? prefill_->next_ready() : kNever, next_rate_change()}));
  const double rate = rate_at(now());
  interval_ = {.start = now(),
               .rate = rate,
               .replicas = static_cast<int>(serving.size()),
               .prefill_replicas = static_cast<int>(prefill.size()),
               .gain = replicas_.mean_gain()};
  moved_ = replicas_.moved();
  if (prefill_) {
    moved_prefill_ = prefill_->moved();
    prefill_gain_ = prefill_->mean_gain();
  }
  caches_per_step_ = 0;
  if (serving.empty() || (prefill_ && prefill.empty()) || rate == 0) return;
  if (requests().size.count > 0) send_requests(prefill_ ? prefill : serving, rate);
  if (context_.network == nullptr || requests().kv_cache.count == 0) return;
  send_caches(cache_traffic_of(context_.inputs, number_, serving, prefill),
              prefill_ ? setup_.plan->prefilled_rate(rate, static_cast<int>(prefill.size()), moved_prefill_) : rate);
}

void ServiceLifecycle::send_requests(std::span<const Allocation* const> replicas, double rate) {
  const std::uint64_t key = key_of(service_.name);
  std::map<NodeId, int> by_node;
  Clients clients{.gpus = static_cast<int>(replicas.size()), .key = key, .owner = service_owner(number_)};
  for (const Allocation* replica : replicas) {
    ++by_node[replica->holdings.front().node];
    for (const EndpointId nic : planes_->clients(*replica, key, /*only_first=*/true).nics) clients.nics.push_back(nic);
  }
  for (const auto& [node, count] : by_node) clients.nodes.push_back({node, static_cast<double>(count) / clients.gpus});
  StreamSpec spec = planes_->stream(Plane::kInBand, IoDirection::kRead, clients, kUnlimited);
  spec.cap = rate * requests().size.value();
  requests_.emplace(planes_->streams(), std::move(spec), nullptr);
}

void ServiceLifecycle::send_caches(CacheTraffic traffic, double rate) {
  Transfer& transfer = traffic.transfer;
  if (transfer.flows.empty() || rate == 0) return;
  cache_alone_s_ = transfer.sender_bytes / context_.network->links().fault_free_rate(transfer);
  caches_per_step_ = traffic.caches;
  // Two extra steps keep the program running past the interval.
  const double steps_per_s = rate / caches_per_step_;
  cache_steps_ = std::ceil(steps_per_s * service_.value.autoscale.every.seconds()) + 2;
  const Program program{{{.transfer = std::move(transfer)}},
                        static_cast<std::int64_t>(cache_steps_),
                        key_of(service_.name),
                        service_owner(number_)};
  caches_ = context_.network->for_jobs().start(program, [] {});
  context_.network->for_jobs().throttle(caches_, {.least_s = cache_steps_ / steps_per_s});
}

void ServiceLifecycle::close_interval() {
  if (!service_.value.requests) return;
  open_.set(now());
  if (!interval_) return;
  ServingInterval interval = *std::exchange(interval_, std::nullopt);
  interval.end = now();
  const double length_s = (interval.end - interval.start).seconds();
  const double sent = interval.rate * length_s;
  const double delivered =
      requests_ && sent > 0 ? std::min(1.0, requests_->moved() / requests().size.value() / sent) : 1;
  requests_.reset();
  if (caches_.valid()) {
    const Progress progress = context_.network->for_jobs().stop(std::exchange(caches_, {}));
    const double steps = progress.done * cache_steps_;
    interval.transfer_s = std::max(cache_alone_s_, steps > 0 ? (length_s - progress.input_stall_s) / steps : length_s);
  }
  if (length_s == 0) return;
  solve(interval, delivered);
  replicas_.record().intervals.push_back(interval);
  if (!prefill_) return;
  ServingInterval own{
      .start = interval.start, .end = interval.end, .replicas = interval.prefill_replicas, .gain = prefill_gain_};
  own.busy_replicas = interval.busy_prefill_replicas;
  prefill_->record().intervals.push_back(own);
}

void ServiceLifecycle::solve(ServingInterval& interval, double delivered) const {
  const double rate_at_start = interval.rate;
  interval.rate = rate_at(interval.start + from_seconds((interval.end - interval.start).seconds() / 2));
  if (!setup_.plan) {
    if (caches_per_step_ > 0) delivered = std::min(delivered, caches_per_step_ / (interval.transfer_s * rate_at_start));
    interval.attainment = delivered * requests().attainment(interval.rate * delivered, interval.replicas,
                                                            interval.transfer_s, interval.gain);
    interval.busy_replicas = interval.rate * interval.attainment * requests().service_time.seconds() / interval.gain /
                             requests().concurrency;
    return;
  }
  interval.transfer_s = std::max(interval.transfer_s, setup_.plan->least_transfer_s());
  ServingLoad load{interval.rate * delivered, interval.replicas, interval.prefill_replicas, interval.transfer_s};
  load.moved = moved_;
  load.moved_prefill = moved_prefill_;
  if (caches_per_step_ > 0) load.transfers_per_s = caches_per_step_ / interval.transfer_s;
  static_cast<ServiceLevel&>(interval) = setup_.plan->level_at(load);
  interval.attainment *= delivered;
  interval.served *= delivered;
}

}  // namespace tenantsim
