#pragma once

#include "bodies/kinds.hpp"
#include "bodies/slices.hpp"

namespace tenantsim::probe {

/// What a rank does to one chunk: it adds up what it reads, and writes the sum. Rank r owns chunk r. Every step but the
/// first handles the chunk that the previous rank handled one step earlier, and must wait for it.
struct RingStep {
  int chunk = 0;
  bool reads_input = false;
  bool reads_scratch = false;
  bool reads_output = false;
  bool writes_output = false;
  bool writes_next_scratch = false;
  bool writes_next_output = false;
};

/// Needs at least two ranks. A gather's last step moves nothing: it only waits for the last chunk.
PROBE_HOST_DEVICE int ring_steps(Collective collective, int ranks) {
  return collective == Collective::kAllReduce ? 2 * ranks - 1 : ranks;
}

/// A chunk's sum grows as it travels to its owner, and then the finished chunk travels on to everybody else.
PROBE_HOST_DEVICE RingStep ring_step(Collective collective, int ranks, int rank, int step) {
  const bool reduces = collective != Collective::kAllGather;
  const bool gathers = collective != Collective::kReduceScatter;
  const int hops_past_owner = reduces ? step - (ranks - 1) : step;
  const bool passes_result = gathers && hops_past_owner >= 0 && hops_past_owner < ranks - 1;

  RingStep action;
  action.chunk = around(rank - hops_past_owner, ranks);
  action.reads_input = hops_past_owner <= 0;
  action.reads_scratch = action.reads_input && step > 0;
  action.reads_output = passes_result && hops_past_owner > 0;
  action.writes_output = hops_past_owner == 0;
  action.writes_next_scratch = hops_past_owner < 0;
  action.writes_next_output = passes_result;
  return action;
}

}  // namespace tenantsim::probe
