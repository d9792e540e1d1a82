// A job that held some GPUs in a run, and its step. Zoom reads them from stored results, and an audit from an outcome.

#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "models/cluster/cluster.hpp"
#include "models/workload/steps/program_factory.hpp"

namespace tenantsim {

/// An attempt of a job that communicates across nodes.
struct StoredAttempt {
  std::string job;
  std::string tenant;
  Comm comm;
  std::uint64_t key = 0;
  Time start;
  Time end;
  Allocation allocation;
  std::shared_ptr<const StepPlan> plan;
  /// Results store a profile's traffic without its kernels. This much computing is then added to each step.
  Duration missing_compute;

  /// One of its steps.
  Program step(ProgramFactory& programs, std::size_t tenant_number) const;
  /// Its collective, or the one of its plan that sends the most, with enough data to outlast `length` at any rate.
  Transfer transfer(ProgramFactory& programs, const Layout& layout, Duration length) const;
  /// Scales one of its transfers so that it outlasts `length` at any rate.
  void prolong(Transfer& transfer, const Layout& layout, Duration length) const;
};

/// Whether a job on these GPUs needs the fabric.
bool spans_domains(const Allocation& allocation, const Layout& layout);

/// What is left of a step after this much of its timeline.
Program rest_of_step(Program step, const Timeline& timeline, double elapsed_s);

/// When each phase of the step runs, if the job has the network to itself.
Timeline timeline_alone(const Program& step, LinkMap& links);

}  // namespace tenantsim
