#include "studies/step/serving_rows.hpp"

#include <charconv>

#include <fmt/core.h>

#include "io/text/json.hpp"
#include "metrics/table/checked_json.hpp"
#include "metrics/table/json_text.hpp"
#include "render/number_text.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr int kMaxClients = 65'536;
constexpr std::size_t kMaxConcurrencies = 100;
/// The clients of one benchmark × the iterations that each of their prompts takes. This many take some seconds.
constexpr double kMaxBenchmarkChunks = 1e7;

std::string replica_layout(const ReplicaModel& replica) {
  const ServedModel& model = replica.engine().model;
  std::string text = fmt::format("{} (tp {}", counted(replica.gpus(), "GPU"), model.tp);
  if (model.ep > 1) text += fmt::format(", ep {}", model.ep);
  if (replica.engines() > 1) text += fmt::format(", {} engines", replica.engines());
  return text + ')';
}

std::string replica_sentences(const ServingPlan& plan) {
  constexpr double kGiB = 1 << 30;
  const ReplicaModel& replica = plan.replicas();
  const InferenceEngine& engine = replica.engine();
  std::string text = fmt::format(
      "Requests have {} input and {} output tokens{}. Each GPU holds {:.1f} GiB of weights, and {:.1f} GiB of KV "
      "cache. A replica has memory for {} requests, and serves at most {:.3g} a second.",
      whole(plan.mix().mean_input), whole(plan.mix().mean_output), plan.mix().is_uniform() ? "" : " on average",
      engine.model.weight_bytes() / kGiB, engine.kv_bytes / kGiB, whole(replica.room()), replica.capacity());
  if (!plan.has_prefill()) return text;
  const ReplicaModel& prefill = plan.replicas(/*prefill=*/true);
  return text + fmt::format(
                    " A prefill replica of {} serves at most {:.3g} a second. The times above are for prompts that "
                    "find one idle.",
                    replica_layout(prefill), prefill.capacity());
}

}  // namespace

std::vector<int> parse_concurrency(const std::optional<std::string>& list) {
  if (!list) return {1, 4, 16, 64, 256};
  std::vector<int> values;
  for (const std::string& item : split(*list, ',')) {
    const std::string word(trim(item));
    int value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size() || value < 1 || value > kMaxClients) {
      throw InputError(
          fmt::format("command line: --concurrency: {} is not a number of clients from 1 to {}. Write, for "
                      "example, 1,16,64.",
                      quote(word), with_commas(kMaxClients)));
    }
    values.push_back(value);
  }
  if (values.empty() || values.size() > kMaxConcurrencies) {
    throw InputError(fmt::format("command line: --concurrency: it has {} values. Give from 1 to {}.", values.size(),
                                 kMaxConcurrencies));
  }
  return values;
}

std::vector<ServiceBenchmark> benchmark_services(const Inputs& inputs, std::span<const int> concurrency) {
  std::vector<ServiceBenchmark> services;
  for (std::size_t i = 0; i < inputs.scenario.services.size(); ++i) {
    const auto& [name, config] = inputs.scenario.services[i];
    const std::shared_ptr<const ServingPlan>& plan = inputs.service_setups[i].plan;
    if (!plan) continue;
    ServiceBenchmark& service = services.emplace_back(ServiceBenchmark{name, config.tenant, plan});
    service.rows.reserve(concurrency.size());
    for (const int clients : concurrency) {
      if (clients * plan->mix().mean_input / config.batch_tokens > kMaxBenchmarkChunks) {
        throw InputError(
            fmt::format("command line: --concurrency: the prompts of {} clients of the service {} would take too many "
                        "iterations to simulate. Give fewer clients, or raise its batch_tokens.",
                        clients, quote(name)));
      }
      service.rows.push_back({clients, plan->benchmark(clients)});
    }
  }
  return services;
}

void add_service_benchmarks(Body& body, std::span<const ServiceBenchmark> services) {
  for (const ServiceBenchmark& service : services) {
    const ReplicaModel& replica = service.plan->replicas();
    body.add(Subheading{fmt::format("{}: {} on {}, for the tenant {}", service.service, service.plan->description(),
                                    replica_layout(replica), service.tenant)});
    TextTable table{.text_columns = 0};
    table.add({"clients", "first token", "each token", "tokens/s",
               service.plan->has_prefill() ? "per decoding GPU" : "tokens/s per GPU"});
    for (const auto& [clients, result] : service.rows) {
      table.add({whole(clients), readable_seconds(result.ttft_s), readable_seconds(result.tpot_s),
                 whole(result.tokens_per_s), whole(result.tokens_per_s / replica.gpus())});
    }
    body.add(std::move(table));
    body.add(Paragraph{replica_sentences(*service.plan)});
  }
}

std::string with_service_rows(const std::string& jobs_json, std::span<const ServiceBenchmark> services) {
  if (services.empty()) return jobs_json;
  nlohmann::json list = parse_json(jobs_json);
  for (const ServiceBenchmark& service : services) {
    const ReplicaModel& replica = service.plan->replicas();
    const InferenceEngine& engine = replica.engine();
    for (const auto& [clients, result] : service.rows) {
      list.push_back({{"service", service.service},
                      {"tenant", service.tenant},
                      {"model", service.plan->description()},
                      {"gpus", replica.gpus()},
                      {"tp", engine.model.tp},
                      {"ep", engine.model.ep},
                      {"concurrency", clients},
                      {"ttft_s", result.ttft_s},
                      {"tpot_s", result.tpot_s},
                      {"tokens_per_s", result.tokens_per_s},
                      {"weight_bytes", engine.model.weight_bytes()},
                      {"kv_bytes", engine.kv_bytes},
                      {"kv_requests", replica.room()}});
    }
  }
  return text_of_json(list);
}

}  // namespace tenantsim
