#include "models/scheduler/slurm/pending_jobs.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tenantsim {

void PendingJobs::add(const PendingJob& job) {
  const std::size_t index = job.job().id.index();
  if (index >= of_jobs_.size()) of_jobs_.resize(index + 1);
  PendingJob* added = arrivals_.emplace_back(std::make_unique<PendingJob>(job)).get();
  added->in_other_partition = std::exchange(of_jobs_[index], added);
}

void PendingJobs::remove(JobId job) {
  for (PendingJob* each = std::exchange(of_jobs_[job.index()], nullptr); each != nullptr;
       each = each->in_other_partition) {
    each->is_gone = true;
    ++gone_;
  }
}

void PendingJobs::remove_gone() {
  const auto is_gone = [](const std::unique_ptr<PendingJob>& job) { return job->is_gone; };
  std::erase_if(ordered_, is_gone);
  std::erase_if(arrivals_, is_gone);
  gone_ = 0;
}

void PendingJobs::sort_in(bool all) {
  const auto order = [](const std::unique_ptr<PendingJob>& job) -> const PendingOrder& { return job->order; };
  if (all && !std::ranges::is_sorted(ordered_, {}, order)) std::ranges::sort(ordered_, {}, order);
  if (arrivals_.size() == 1) {
    const auto place = std::ranges::upper_bound(ordered_, arrivals_.front()->order, {}, order);
    ordered_.insert(place, std::move(arrivals_.front()));
  } else if (!arrivals_.empty()) {
    std::ranges::sort(arrivals_, {}, order);
    const auto first =
        ordered_.insert(ordered_.end(), std::move_iterator(arrivals_.begin()), std::move_iterator(arrivals_.end()));
    std::ranges::inplace_merge(ordered_, first, {}, order);
  }
  arrivals_.clear();
}

}  // namespace tenantsim
