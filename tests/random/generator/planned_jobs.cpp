// Jobs whose steps follow from a model, a halo, a collective or a profile.

#include <string>

#include <fmt/core.h>

#include "tests/random/generator/draw.hpp"
#include "tests/support/profiles.hpp"

namespace tenantsim::testing::drawing {
namespace {

constexpr const char* kTraining = "workload.jobs.N.training";

/// For 16 GPUs.
std::string draw_parallelism(Draw& d, bool has_experts) {
  if (d.one_in(12)) return "layout: auto";
  const std::string pipeline =
      d.any({"", "pp: 2", "pp: 2, interleave: 2, schedule: 1f1b", "pp: 2, schedule: zero-bubble"});
  const std::string context = "cp: 2, context_exchange: " + d.choice(std::string(kTraining) + ".context_exchange");
  const bool splits_tensors = d.one_in(2);
  return entries_of(
      {d.one_in(4, "layout: stated"), when(splits_tensors, "tp: 2"), pipeline, d.one_in(4, context),
       when(has_experts, entries_of({"ep: 2", d.some(3, {"expert_tp: 1", "expert_skew: 1.5"})})),
       d.any({"", "zero: 0", "zero: 1", "zero: 2", when(pipeline.empty(), "zero: 3"), "zero: 1, shard_degree: 2"}),
       d.any({"", "micro_batches: 4", "micro_batch: 2, global_batch: 128"}),
       d.any({"", "recompute_layers: 2", "recompute: " + d.choice(std::string(kTraining) + ".recompute")})});
}

/// A number of steps, or a runtime that they fill.
std::string draw_length(Draw& d, const std::string& kind, const std::string& keys, const std::string& count) {
  if (!d.skips_steps() || d.one_in(3)) return section(kind, {keys, count + (d.skips_steps() ? ": 900" : ": 2")});
  return entries_of({"runtime: " + d.minutes(1 + d.number(30)), kind + ": {" + keys + '}'});
}

std::string draw_training(Draw& d) {
  const bool has_experts = d.one_in(3);
  const std::string keys = entries_of(
      {draw_model(d, has_experts), draw_parallelism(d, has_experts), d.one_in(8, "lora_rank: 8"),
       d.settings(kTraining, 5, {"model", "layout", "context_exchange", "expert_skew", "schedule", "recompute"})});
  return "gpus: 16, " + draw_length(d, "training", keys, "steps");
}

std::string draw_profile(Draw& d) {
  constexpr int kRanks = 8;
  KinetoTrace trace(0, kRanks);
  trace.step(0, 90'000).kernel(0, 0, 30'000);
  trace.collective(d.any({"allreduce", "_allgather_base", "all_to_all", "broadcast"}), 1e8, 10, 30'000, 9000);
  if (d.one_in(2)) trace.wait(20);
  trace.kernel(30, 40'000, 20'000);
  const std::string name = fmt::format("profile{}.json", d.files.size());
  const std::string keys = entries_of({"files: [" + d.file(name, trace.json()) + ']', d.one_in(3, "gpu: a100")});
  return fmt::format("gpus: {}, {}", kRanks, draw_length(d, "profile", keys, "steps"));
}

}  // namespace

std::string draw_model(Draw& d, bool has_experts) {
  if (d.one_in(3)) return has_experts ? "model: {name: gpt-oss-20b, seq: 1024, layers: 8}" : "model: llama3-8b";
  return section(
      "model",
      {"layers: 8, hidden: 2048, heads: 16",
       d.some(6, {"ffn: 4096", "seq: 4096", "vocab: 32000", "gated: true", "tied_embeddings: false", "dropout: false",
                  "sliding_window: 512, window_pattern: [1, 0]", "mtp_layers: 1"}),
       d.any({"", "kv_heads: 4, head_dim: 64", "kv_rank: 256, q_rank: 512, rope_dim: 32"}),
       when(has_experts, entries_of({"experts: 8", d.any({"", "dense_layers: 1", "expert_pattern: [0, 1]"}),
                                     d.some(3, {"active_experts: 3", "shared_experts: 1", "expert_ffn: 1024"})}))});
}

std::string draw_planned_job(Draw& d) {
  const int kind = d.number(d.packets ? 2 : 6);
  if (kind == 0) {
    const std::string keys = entries_of(
        {"compute: " + d.minutes(0.5), "face: " + d.gigabytes(2), d.some(3, {"dimensions: 2", "reductions: 5"})});
    return "gpus: 12, " + draw_length(d, "halo", keys, "steps");
  }
  if (kind == 1) {
    const std::string keys =
        entries_of({"op: " + d.choice("workload.jobs.N.collective.op"), "bytes: " + d.gigabytes(9)});
    return entries_of({d.any({"gpus: 8", "gpus: 12"}), draw_length(d, "collective", keys, "repeat")});
  }
  return kind == 2 ? draw_profile(d) : draw_training(d);
}

std::string draw_models_by_size(Draw& d) {
  return "training: [{min_gpus: 4, model: mpt-1b}, {min_gpus: 4, weight: 2, model: mpt-125m, zero: " +
         d.any({"1", "3"}) + "}]";
}

}  // namespace tenantsim::testing::drawing
