// A queue order that lets short jobs go first, without starving long ones. deadline.py is the same rule in Python.

#include "models/scheduler/plugin.hpp"

namespace {

using namespace tenantsim;

class Deadline : public QueueOrder {
 public:
  explicit Deadline(double stretch) : stretch_(stretch) {}

  double rank(const JobStatus& status) override {
    return status.job->submit.seconds() + stretch_ * status.limit.seconds();
  }

 private:
  double stretch_;
};

}  // namespace

TENANTSIM_PLUGIN(plugin) { plugin.use(std::make_unique<Deadline>(plugin.parameter("stretch", 1.0))); }
