// Scheduling parts that call Python objects. Each call takes the GIL, and only methods that the class has are called.

#include "python/core/parts.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <numeric>
#include <thread>
#include <tuple>
#include <unordered_map>

#include <pybind11/stl.h>

namespace py = pybind11;

namespace tenantsim::python {
namespace {

/// The way into Python for one run's thread.
class Interpreter {
 public:
  explicit Interpreter(std::shared_ptr<std::mutex> turn) : turn_(std::move(turn)) {}

  /// Calls `action` with the GIL. Threads that wait for the GIL itself swap it at every call, and the swaps take longer
  /// than the calls. So a thread first polls for its turn, which lets the one that has it make many calls in a row.
  auto with_gil(auto action) const {
    while (!turn_->try_lock()) std::this_thread::sleep_for(std::chrono::microseconds(500));
    const std::scoped_lock turn(std::adopt_lock, *turn_);
    const py::gil_scoped_acquire gil;
    return action();
  }

 private:
  std::shared_ptr<std::mutex> turn_;
  // These keep Python's state for the thread between calls. Each call would otherwise map and unmap a stack.
  py::gil_scoped_acquire thread_state_;
  py::gil_scoped_release released_;
};

/// What Python sees of the scheduler, until its run ends.
class PythonView {
 public:
  explicit PythonView(SchedulerView* const& view) : view_(&view) {}

  void close() { view_ = nullptr; }
  SchedulerView& get() const {
    if (view_ == nullptr || *view_ == nullptr)
      throw std::runtime_error("the view can be used only while its simulation is running");
    return **view_;
  }

  /// An account that has never had a job, and that the scenario does not list, is as a new one would be.
  const Account& account(const std::string& name) {
    const Accounts& accounts = get().accounts();
    for (; indexed_ < accounts.size(); ++indexed_)
      ids_.emplace(accounts[AccountId(indexed_)].name, AccountId(indexed_));
    const auto found = ids_.find(name);
    return found == ids_.end() ? unknown_ : accounts[found->second];
  }

 private:
  SchedulerView* const* view_;
  std::unordered_map<std::string, AccountId> ids_;
  std::size_t indexed_ = 0;
  Account unknown_;
};

/// Copies jobs into tenantsim.Job. A pass asks about the same jobs many times, so each copy is kept until it changes.
class JobCopies {
 public:
  py::object of(SchedulerView& view, const Job& job) const {
    return copy(view, {.job = &job, .queued_at = job.submit, .limit = job.limit}, nullptr);
  }
  py::object of(SchedulerView& view, const JobStatus& status, const RunningJob* running = nullptr) {
    const Job& job = *status.job;
    const State state{
        status.queued_at, status.done, status.attained, status.limit, running != nullptr ? running->start : kNever,
        job.pool,         job.gpus,    job.priority};
    auto& [known, object] = kept_[job.id.value()];
    if (!object || known != state || (running != nullptr && !nodes_of(*running).equal(object.attr("nodes"))))
      object = copy(view, status, running);
    known = state;
    return object;
  }
  py::object of(SchedulerView& view, const RunningJob& running) { return of(view, running, &running); }
  void forget(const Job& job) { kept_.erase(job.id.value()); }

 private:
  using State = std::tuple<Time, Duration, Duration, Duration, Time, PoolId, int, int>;

  /// They change when the job moves to a hot spare.
  static py::tuple nodes_of(const RunningJob& running) {
    py::list nodes;
    for (const Holding& holding : running.allocation.holdings)
      nodes.append(py::make_tuple(holding.node.value(), holding.gpus));
    return py::tuple(nodes);
  }

  py::object copy(SchedulerView& view, const JobStatus& status, const RunningJob* running) const {
    constexpr std::array kClasses{"batch", "interactive", "emergency", "replica"};
    const Job& job = *status.job;
    const bool runs = running != nullptr;
    return type_(job.name, view.tenant_name(job.tenant), job.user, job.project,
                 view.cluster().layout()[runs ? running->pool : job.pool].name, kClasses.at(to_index(job.job_class)),
                 job.gpus, job.fraction, py::tuple(py::cast(job.shape)), job.priority, job.submit.seconds(),
                 status.queued_at.seconds(), status.limit.seconds(), job.states_limit, job.runtime.seconds(),
                 status.attained.seconds(), status.done.seconds(), job.key,
                 runs ? std::optional(running->start.seconds()) : std::nullopt,
                 runs ? nodes_of(*running) : py::tuple());
  }

  py::object type_ = py::module_::import("tenantsim.scheduling").attr("Job");
  std::unordered_map<int, std::pair<State, py::object>> kept_;
};

py::list python_vacancies(const Vacancies& vacancies) {
  const py::object vacancy = py::module_::import("tenantsim.scheduling").attr("Vacancy");
  std::map<NodeId, int> free;
  for (int gpus = 1; gpus <= vacancies.nodes.gpus_per_node(); ++gpus)
    vacancies.nodes.each_with(gpus, [&](NodeId node) { return free.emplace(node, gpus).second; });
  py::list all;
  for (const auto& [node, gpus] : free) {
    const Locality where = vacancies.localities.empty() ? Locality{} : vacancies.localities[node.index()];
    all.append(vacancy(node.value(), gpus, vacancies.nodes.gpus_per_node(), where.group, where.pod));
  }
  return all;
}

/// It must be made with the GIL.
template <class Interface>
class PartAdapter : public Interface {
 public:
  PartAdapter(const py::object& object, std::shared_ptr<const Interpreter> interpreter)
      : interpreter_(std::move(interpreter)),
        view_(std::make_shared<PythonView>(this->view)),
        name_(py::str(py::type::of(object).attr("__name__"))),
        methods_(object.attr("_methods")().cast<Methods>()) {
    object.attr("view") = view_;
  }
  PartAdapter(const PartAdapter&) = delete;
  PartAdapter& operator=(const PartAdapter&) = delete;
  ~PartAdapter() override {
    const PyGILState_STATE state = PyGILState_Ensure();
    view_->close();
    methods_.clear();
    jobs_.reset();
    PyGILState_Release(state);
  }

  void before_pass() override { notify("before_pass"); }
  void started(const RunningJob& job) override { notify("started", job); }
  void stopped(const RunningJob& job) override {
    notify("stopped", job);
    interpreter_->with_gil([&] { jobs_->forget(*job.job); });
  }
  bool has(std::string_view method) const { return methods_.contains(method); }

 protected:
  /// `expected` describes a Result to the part's author.
  template <class Result>
  Result call(std::string_view method, const char* expected, const auto&... arguments) {
    return interpreter_->with_gil([&] {
      const py::object result = methods_.find(method)->second(to_python(arguments)...);
      try {
        return result.cast<Result>();
      } catch (const py::cast_error&) {
        throw py::type_error(py::str("{}.{} returned {!r}. Return {}.").format(name_, method, result, expected));
      }
    });
  }

  double number(const char* method, const auto& job) {
    const auto rank = call<double>(method, "one number", job);
    if (std::isnan(rank)) throw py::value_error(name_ + '.' + method + " returned NaN, and a rank must be a number.");
    return rank;
  }

 private:
  using Methods = std::map<std::string, py::object, std::less<>>;

  void notify(std::string_view method, const auto&... arguments) {
    if (has(method)) interpreter_->with_gil([&] { methods_.find(method)->second(to_python(arguments)...); });
  }
  py::object to_python(const auto& job) { return jobs_->of(*this->view, job); }
  static py::object to_python(const Vacancies& vacancies) { return python_vacancies(vacancies); }

  std::shared_ptr<const Interpreter> interpreter_;
  std::shared_ptr<PythonView> view_;
  std::string name_;
  Methods methods_;
  std::unique_ptr<JobCopies> jobs_ = std::make_unique<JobCopies>();
};

class PythonAdmission : public PartAdapter<Admission> {
 public:
  using PartAdapter::PartAdapter;
  std::optional<std::string> refusal(const Job& job) override {
    return has("refusal") ? call<std::optional<std::string>>("refusal", "a reason, or None", job) : std::nullopt;
  }
  bool holds(const JobStatus& job) override { return has("holds") && call<bool>("holds", "True or False", job); }
};

class PythonOrder : public PartAdapter<QueueOrder> {
 public:
  PythonOrder(const py::object& object, std::shared_ptr<const Interpreter> interpreter)
      : PartAdapter(object, std::move(interpreter)),
        keeps_order_(object.attr("keeps_order_within_account").cast<bool>()),
        weighs_priority_(object.attr("weighs_priority").cast<bool>()) {}

  double rank(const JobStatus& job) override { return has("rank") ? number("rank", job) : 0; }
  bool changes() const override { return has("current_rank"); }
  double current_rank(const JobStatus& job, double rank) override {
    return changes() ? number("current_rank", job) : rank;
  }
  bool keeps_order_within_account() const override { return keeps_order_; }
  bool weighs_priority() const override { return weighs_priority_; }
  std::optional<double> running_rank(const RunningJob& job) override {
    return has("running_rank") ? call<std::optional<double>>("running_rank", "one number, or None", job) : std::nullopt;
  }

 private:
  bool keeps_order_;
  bool weighs_priority_;
};

class PythonPlacement : public PartAdapter<Placement> {
 public:
  PythonPlacement(const py::object& object, std::shared_ptr<const Interpreter> interpreter)
      : PartAdapter(object, std::move(interpreter)), prefers_racks_(object.attr("prefers_racks").cast<bool>()) {}

  std::vector<NodeShare> place(const Job& job, Vacancies vacancies) override {
    std::vector<NodeShare> shares;
    for (const auto& [node, gpus] : call<std::vector<std::pair<int, int>>>(
             "place", "a list of pairs, each a vacancy's `node` and a whole number of GPUs", job, vacancies))
      shares.push_back({NodeId(node), gpus});
    return shares;
  }
  bool prefers_racks() const override { return prefers_racks_; }

 private:
  bool prefers_racks_;
};

class PythonVictims : public PartAdapter<VictimChoice> {
 public:
  using PartAdapter::PartAdapter;
  double rank(const RunningJob& job) override { return number("rank", job); }
  bool may_evict(const JobStatus& blocked, const RunningJob& victim) override {
    return call<bool>("may_evict", "True or False", blocked, victim);
  }
};

void install_parts(const py::dict& own, const std::shared_ptr<const Interpreter>& interpreter, bool under_slurm,
                   SchedulerParts& parts) {
  if (own.contains("name")) parts.name = own["name"].cast<std::string>();
  if (own.contains("admission")) parts.admission = std::make_unique<PythonAdmission>(own["admission"], interpreter);
  if (own.contains("placement")) parts.placement = std::make_unique<PythonPlacement>(own["placement"], interpreter);
  if (own.contains("order")) {
    auto order = std::make_unique<PythonOrder>(own["order"], interpreter);
    // Slurm's controller takes this as the sign of a plug-in's order, and would otherwise keep its own priorities.
    parts.order_preempts = order->has("running_rank") || under_slurm;
    parts.order = std::move(order);
  }
  if (own.contains("victims")) {
    auto victims = std::make_unique<PythonVictims>(own["victims"], interpreter);
    parts.victims_preempt = victims->has("may_evict");
    parts.victims = std::move(victims);
  }
}

int held_by(PythonView& view, const std::string& tenant) {
  const std::vector<int>& by_pool = view.account(tenant).used;
  return std::accumulate(by_pool.begin(), by_pool.end(), 0);
}

int free_in_pool(const PythonView& view, const std::string& pool) {
  const Cluster& cluster = view.get().cluster();
  return cluster.free_nodes(cluster.layout().pool_named(pool)).total();
}

}  // namespace

void bind_parts(py::module_& module) {
  using py::arg;
  using Name = const std::string&;
  py::class_<PythonView, std::shared_ptr<PythonView>>(
      module, "View", "What a part can see and ask for, as `self.view`, while its simulation is running.")
      .def_property_readonly(
          "now_s", [](const PythonView& view) { return view.get().now().seconds(); },
          "The simulated time, in seconds since the run began.")
      .def_property_readonly(
          "gpus", [](const PythonView& view) { return view.get().cluster().layout().gpus(); },
          "All the GPUs of the cluster.")
      .def_property_readonly(
          "free_gpus", [](const PythonView& view) { return view.get().cluster().free_gpus(); },
          "The GPUs that are neither allocated nor closed to new jobs, in all pools.")
      .def("free_gpus_in", free_in_pool, arg("pool"), "The free GPUs of the pool of this name.")
      .def("held_gpus", held_by, arg("tenant"), "The GPUs that the tenant's running jobs hold.")
      .def(
          "waiting_jobs", [](PythonView& view, Name tenant) { return view.account(tenant).waiting; }, arg("tenant"),
          "How many of the tenant's jobs are waiting.")
      .def(
          "usage", [](PythonView& view, Name tenant) { return view.account(tenant).usage; }, arg("tenant"),
          "The GPU-seconds that the tenant has used, decayed with scheduler.half_life.")
      .def(
          "share", [](PythonView& view, Name tenant) { return view.account(tenant).share; }, arg("tenant"),
          "The tenant's `share` in the scenario.")
      .def(
          "uplink_load", [](const PythonView& view, int group) { return view.get().uplink_load(group); }, arg("group"),
          "For the busiest leaf switch of a Vacancy's group: the traffic that running jobs send up, divided by its "
          "uplinks' capacity.")
      .def(
          "wake_at",
          [](const PythonView& view, double time_s) { view.get().wake_at(from_seconds(std::max(0.0, time_s))); },
          arg("time_s"), "Asks for a scheduling pass at a later time.");
}

OwnParts PythonCalls::parts_from(py::handle make) const {
  if (make.is_none()) return {};
  return [make, turn = turn_](const Scenario& scenario) -> SchedulerEdit {
    std::map<std::string, std::string> parameters;
    if (const auto& plugin = scenario.scheduler.plugin; plugin && plugin->file.path.empty()) {  // Or else a library's.
      for (const auto& [name, text] : plugin->parameters) parameters[name] = text;
    }
    return [make, turn, parameters, under_slurm = scenario.scheduler.slurm != nullptr](SchedulerParts& parts) {
      const auto interpreter = std::make_shared<const Interpreter>(turn);
      const py::gil_scoped_acquire gil;
      install_parts(make(parameters), interpreter, under_slurm, parts);
    };
  };
}

}  // namespace tenantsim::python
