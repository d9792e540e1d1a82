// tenantsim._core: binds the functions that the command line calls too. The Python package converts their arguments.

#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <future>
#include <tuple>

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "io/files/generated_file.hpp"
#include "io/results/stored_paths.hpp"
#include "io/scenario/prepared_scenario.hpp"
#include "python/core/parts.hpp"
#include "studies/check/check_command.hpp"
#include "studies/check/findings_output.hpp"
#include "studies/compare/compare_command.hpp"
#include "studies/report/report.hpp"
#include "studies/run/run_command.hpp"
#include "studies/stored/read_results.hpp"
#include "studies/stored/report_command.hpp"
#include "studies/sweep/sweep_analysis.hpp"
#include "studies/sweep/sweep_command.hpp"

namespace py = pybind11;

namespace tenantsim::python {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;
using Path = std::optional<std::string>;

/// Not a std::exception, so that no handler records it as a failed run.
struct Interrupted {};

/// Runs `work` without the GIL, on another thread, while this one watches for Ctrl-C.
template <class Work>
auto interruptibly(Work work) {
  std::atomic<bool> stop = false;
  const ProgressCallback progress = [&](double) {
    if (stop) throw Interrupted{};
  };
  auto result = std::async(std::launch::async, [&] { return work(progress); });
  const auto has_ended = [&] {
    const py::gil_scoped_release released;
    return result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  while (!has_ended()) {
    if (PyErr_CheckSignals() == 0) continue;
    const py::error_already_set interrupt;
    stop = true;
    while (!has_ended()) {
    }
    throw py::error_already_set(interrupt);
  }
  return result.get();
}

ScenarioInput scenario_input(std::string path, std::optional<std::string> text, const Pairs& settings) {
  ScenarioInput input{std::move(path), std::move(text)};
  for (const auto& [key, value] : settings) input.overrides.push_back({key, value});
  return input;
}

OutputOptions output_options(Path folder, bool replace) {
  return {.folder = std::move(folder), .replace = replace, .returns_all_tables = true};
}

std::string write_report(const CommandResults& output, const std::string& path) {
  return GeneratedFile("write_report", path, kReportKind).write(report_of(without_paths(output.results)));
}

CommandResults run(const ScenarioInput& scenario, const OutputOptions& output, const py::object& parts) {
  return interruptibly([&, own = PythonCalls().parts_from(parts)](const ProgressCallback& progress) {
    return run_command({scenario, output, own, progress});
  });
}

CommandResults compare_variants(const ScenarioInput& scenario, const OutputOptions& output, const py::object& parts,
                                const std::map<std::string, py::object>& parts_of_variant,
                                const std::vector<std::string>& vary, int seeds, int threads, bool sensitivity,
                                std::optional<int> audit) {
  const PythonCalls calls;
  CompareRequest request{scenario, output, vary, seeds, threads, sensitivity, calls.parts_from(parts)};
  request.audit = audit.value_or(kAffordableMoments);
  for (const auto& [name, own] : parts_of_variant) request.own_parts_of_variant[name] = calls.parts_from(own);
  return interruptibly([&](const ProgressCallback& progress) {
    request.progress = progress;
    return compare_command(request);
  });
}

/// The results, unless other shards have yet to end; a message if runs failed; and notes on what this call did.
std::tuple<std::optional<CommandResults>, std::string, std::vector<std::string>> sweep(
    const ScenarioInput& scenario, const OutputOptions& output, const std::string& scratch_folder,
    const py::object& parts, const std::string& fingerprint, int threads, const std::optional<std::string>& shard) {
  return interruptibly([&, own = PythonCalls().parts_from(parts)](const ProgressCallback& progress) {
    SweepOutput swept = sweep_command({.scenario = scenario,
                                       .output = output,
                                       .scratch_folder = scratch_folder,
                                       .shard = shard,
                                       .threads = threads,
                                       .may_use_mpi = false,
                                       .own_parts = own,
                                       .scheduler_fingerprint = fingerprint,
                                       .progress_of_run = progress,
                                       .progress = [&](const SweepProgress&) { progress(0); }});
    return std::tuple{std::move(swept.results), swept.failure, swept.notes};
  });
}

/// The findings in each format.
std::map<std::string, std::string> check(const ScenarioInput& scenario, const Path& baseline, bool update,
                                         const py::object& parts, int seeds, int threads, const Path& junit,
                                         const Path& markdown) {
  return interruptibly([&, own = PythonCalls().parts_from(parts)](const ProgressCallback& progress) {
    const CheckOutput output = check_command({.scenario = scenario,
                                              .baseline = baseline,
                                              .update = update,
                                              .seeds = seeds,
                                              .threads = threads,
                                              .junit = junit,
                                              .markdown = markdown,
                                              .own_parts = own,
                                              .progress = progress});
    output.write();
    return std::map<std::string, std::string>{{"text", terminal_text(output.document)},
                                              {"json", output.json},
                                              {"markdown", findings_markdown(output.findings)},
                                              {"junit", findings_junit(output.findings)}};
  });
}

/// The number and its unit.
std::optional<std::pair<double, std::string_view>> number_with_unit(const std::string& text) {
  const std::optional<Quantity> quantity = quantity_of(text);
  return quantity ? std::optional(std::pair{quantity->value, quantity->unit}) : std::nullopt;
}

/// The mean and the two ends of its interval, with NaN for any that is missing. `design` returns a metric's values.
std::array<double, 3> estimate_with(const std::string& metric, const py::function& design) {
  const Estimate value =
      estimate(metric, [&](std::string_view name) { return design(name).cast<std::vector<double>>(); });
  const double none = std::nan("");
  return {value.empty ? none : value.mean, value.interval ? value.low() : none, value.interval ? value.high() : none};
}

std::vector<std::string> table_names_of(const CommandResults& output) {
  std::vector<std::string> names;
  names.reserve(output.results.tables.size());
  for (const Table& table : output.results.tables) names.push_back(table.name);
  return names;
}

/// For each column of a table: its name, kind, unit, values as bytes, and labels.
py::list columns_of(const CommandResults& output, const std::string& name) {
  const Table* table = find_table(output.results.tables, name);
  if (table == nullptr) throw py::key_error(name);
  py::list columns;
  for (const Column& column : table->columns) {
    const std::vector<std::string> labels(column.labels.begin(), column.labels.end());
    columns.append(py::make_tuple(column.name,
                                  std::array{"integer", "number", "time", "text"}.at(to_index(column.kind)),
                                  column.unit, py::bytes(column.raw_values()), labels));
  }
  return columns;
}

void bind(py::module_& module) {
  py::register_exception<InputError>(module, "InputError", PyExc_ValueError);
  py::register_exception<RunError>(module, "RunError", PyExc_RuntimeError);
  bind_parts(module);
  using WithoutGil = py::call_guard<py::gil_scoped_release>;
  py::class_<ScenarioInput>(module, "ScenarioInput").def(py::init(&scenario_input));
  py::class_<OutputOptions>(module, "OutputOptions").def(py::init(&output_options));
  py::class_<CommandResults>(module, "Stored")
      .def_property_readonly("command", [](const CommandResults& output) { return output.results.command; })
      .def_property_readonly("scenario", [](const CommandResults& output) { return output.results.scenario; })
      .def_property_readonly("summary", [](const CommandResults& output) { return output.results.summary; })
      .def_property_readonly("notes", [](const CommandResults& output) { return output.diagnostics.notes; })
      .def("table_names", table_names_of)
      .def("columns", columns_of)
      .def("text", &CommandResults::terminal_text)
      .def("markdown", [](const CommandResults& output) { return markdown_report(output.results); })
      .def("write_report", write_report)
      .def(
          "write", [](const CommandResults& output) { return output.folder ? write_results(output) : ""; },
          WithoutGil());
  module.attr("MAX_AUDIT_MOMENTS") = kMaxAuditMoments;
  module.def("quantity", number_with_unit);
  module.def("estimate", estimate_with);
  module.def("run", run).def("compare", compare_variants).def("sweep", sweep).def("check", check);
  module.def("read", [](const std::string& folder) { return CommandResults{read_results(folder)}; }, WithoutGil());
}

}  // namespace
}  // namespace tenantsim::python

PYBIND11_MODULE(_core, module) { tenantsim::python::bind(module); }  // NOLINT: pybind11's own expansion.
