#include "models/workload/job_list.hpp"

#include <bit>
#include <utility>

#include "sim/random.hpp"

namespace tenantsim {
namespace {

/// Two specs that differ only in what this leaves out are stored more often than they need be.
std::uint64_t hash_of_spec(const JobSpec& spec) {
  std::uint64_t hash = key_of(spec.user) + 3 * key_of(spec.project);
  const auto add = [&](std::uint64_t value) { hash = (std::rotl(hash, 23) ^ value) * 0x9e3779b97f4a7c15; };
  for (const void* shared :
       std::initializer_list<const void*>{spec.route.get(), spec.holds.get(), spec.plan.get(), spec.io.get()})
    add(std::bit_cast<std::uintptr_t>(shared));
  for (const double number : {spec.host.cpus, spec.host.memory_bytes, spec.comm.share, spec.fraction, spec.speed})
    add(std::bit_cast<std::uint64_t>(number));
  for (const std::optional<Duration>& time : {spec.idle_after, spec.checkpoint_every})
    add(static_cast<std::uint64_t>(time.value_or(kNever).ns));
  for (const int number :
       {spec.priority, spec.reservation, spec.states_limit ? 1 : 0, static_cast<int>(spec.job_class)})
    add(static_cast<std::uint64_t>(number));
  for (const int gpus : spec.shape) add(static_cast<std::uint64_t>(gpus));
  for (const NodeShare& pin : spec.pins) add(pin.node.index());
  return hash;
}

}  // namespace

const JobSpec& JobList::shared(JobSpec spec) {
  const JobSpec*& known = by_hash_[hash_of_spec(spec)];
  if (known == nullptr || *known != spec) known = &specs_.emplace_back(std::move(spec));
  return *known;
}

PackedJob JobList::pack(Job job) {
  return {std::move(static_cast<JobBasics&>(job)), &shared(std::move(static_cast<JobSpec&>(job)))};
}

void JobList::edit_each(const std::function<void(Job&)>& edit) {
  for (PackedJob& packed : jobs_) {
    Job job = packed.unpacked();
    edit(job);
    packed = pack(std::move(job));
  }
}

}  // namespace tenantsim
