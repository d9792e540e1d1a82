// What the parts of the generator share. Braced lists are evaluated from left to right, so each draws in the same order
// with any compiler. No other expression may draw twice, unless one draw is an argument of the other.

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/random.hpp"

namespace tenantsim::testing::drawing {

using Texts = std::vector<std::string>;

// These leave out the texts that are empty.
std::string lines_of(Texts lines);
std::string entries_of(Texts entries);
std::string map_of(Texts entries);
std::string list_of(Texts items);
/// "KEY: {ENTRIES}", or nothing if there are no entries.
std::string section(const std::string& key, Texts entries);
inline std::string when(bool condition, const std::string& text) { return condition ? text : ""; }

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed, "scenarios", 0) {}

  int number(int below);
  bool one_in(int count) { return number(count) == 0; }
  std::string one_in(int count, const std::string& text) { return when(one_in(count), text); }
  std::string any(const Texts& choices) { return choices[random_.below(choices.size())]; }
  /// Each entry with a chance of one in `count`.
  std::string some(int count, Texts entries);
  /// Likewise for the keys in and below a section of the schema that have a default or a list of values, apart from
  /// those named in `except`. A number is between half and twice its default.
  std::string settings(const std::string& key, int count, const Texts& except = {});
  /// One of the values that the schema lists for this key.
  std::string choice(const std::string& key);

 private:
  Random random_;
};

/// One scenario as it is drawn. Its sections are drawn in the order of draw_scenario(), and record here what later ones
/// must respect.
struct Draw : Dice {
  using Dice::Dice;

  std::string tenant() { return any({"Ann", "Bob", "Cat"}); }
  std::string node() { return std::to_string(number(nodes)); }
  std::string unless_packets(const std::string& text) const { return when(!packets, text); }
  /// At packet fidelity, a minute shrinks to 2 us, and a gigabyte to a kilobyte.
  std::string minutes(double count) const;
  std::string gigabytes(int count) const;
  /// Returns the name.
  std::string file(const std::string& name, std::string text);
  /// Whether jobs may have steps of milliseconds for their whole runtime.
  bool skips_steps() const { return !packets && !every_step; }

  bool packets = one_in(8);
  bool network = packets || !one_in(4);
  bool every_step = !packets && one_in(10);
  bool has_duration = packets || !one_in(6);
  bool drains = !has_duration || one_in(2);
  bool two_pools = one_in(2);
  bool classes = one_in(4);
  bool reserves = !packets && one_in(3);
  bool slurm = !packets && one_in(3);
  bool kueue = !slurm && one_in(3);
  bool quotas_by_pool = one_in(4);  ///< Kueue cannot mix them with quotas for all pools together.
  bool has_faults = !one_in(3);
  bool has_failures = has_faults && !packets && !one_in(3);  ///< Nodes fail at random.
  bool backlog = !packets && !drains && one_in(12);
  int nodes = 10 + 2 * number(4);  ///< Of the pool `main`. The pool `dev` has three more.
  std::string topology;
  std::string gpu = "h100";       ///< Of the pool `main`.
  Texts slices;                   ///< Its MIG instances.
  bool has_names = false;         ///< Its nodes are gpu01, gpu02 and so on.
  bool has_second_spine = false;  ///< Sizing from an oversubscription may give a pod only one.
  bool has_second_leaf = false;   ///< A single rail fits on one switch.
  bool has_planes = false;
  bool is_ethernet = true;
  std::map<std::string, std::string> files;
};

// Top-level sections.
std::string draw_hardware(Draw& d);
std::string draw_costs(Draw& d);
std::string draw_fabric(Draw& d);
std::string draw_scheduler(Draw& d);
std::string draw_tenants(Draw& d);
std::string draw_reservations(Draw& d);
std::string draw_storage(Draw& d);
std::string draw_faults(Draw& d);
std::string draw_services(Draw& d);
std::string draw_workload(Draw& d);

// Entries within them. Each may be empty.
std::string draw_slurm(Draw& d);
std::string draw_association(Draw& d);
std::string draw_slurm_request(Draw& d, bool fits_any_pool);
std::string draw_kueue(Draw& d);
std::string draw_cluster_queue(Draw& d);
std::string draw_checkpoint(Draw& d);
std::string draw_dataset(Draw& d);
std::string draw_model(Draw& d, bool has_experts);
/// The size and the work of a job whose steps are planned: from a model, a halo, a collective or a profile.
std::string draw_planned_job(Draw& d);
std::string draw_models_by_size(Draw& d);
std::string draw_job_trace(Draw& d);
std::string draw_flows(Draw& d);

}  // namespace tenantsim::testing::drawing
