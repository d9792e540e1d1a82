#include "studies/compare/compare_command.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "io/text/unicode.hpp"
#include "studies/compare/comparison_results.hpp"
#include "studies/compare/comparison_rows.hpp"

namespace tenantsim {

namespace {

/// The terminal lists only the baseline's largest tenants, and the intervals of a thousand others would take longer
/// than the runs. The tenants are chosen as VariantView::tenants orders them.
void drop_unlisted_tenants(Comparison& comparison) {
  constexpr std::string_view kGroup = "tenants.";
  constexpr std::string_view kOfEachTenant = ".jobs.submitted";
  const Runs& baseline = comparison.runs.front();
  std::vector<std::tuple<double, double, std::string>> largest;
  for (const auto& entry : baseline.metrics) {
    const std::string& metric = entry.first;
    if (!metric.starts_with(kGroup) || !metric.ends_with(kOfEachTenant)) continue;
    const std::string path = metric.substr(0, metric.size() - kOfEachTenant.size());
    largest.emplace_back(-baseline.mean(path + ".gpu_hours"), -baseline.mean(path + ".wait_s.mean"), path);
  }
  std::ranges::sort(largest);
  largest.resize(std::min(largest.size(), kMaxTenantsCompared));
  for (Runs& runs : comparison.runs) {
    std::erase_if(runs.metrics, [&](const auto& entry) {
      const std::string& metric = entry.first;
      if (metric.starts_with("recorded.tenants.")) return true;
      return metric.starts_with(kGroup) && std::ranges::none_of(largest, [&](const auto& tenant) {
               const auto& path = std::get<std::string>(tenant);
               return metric.starts_with(path) && metric[path.size()] == '.';
             });
    });
  }
}

}  // namespace

CommandResults compare_command(const CompareRequest& request) {
  std::optional<ResultsFolder> folder = request.output.results_folder(request.scenario.files());
  Variants variants = prepare_variants(request.scenario.load(), request.vary);
  ComparisonOptions options{.seeds = request.seeds,
                            .threads = request.threads,
                            .sensitivity = request.sensitivity,
                            .audit = request.audit,
                            .details = request.output.needs_all_tables(),
                            .progress = request.progress};
  for (const Variant& variant : variants.all) {
    const auto own = std::ranges::find(request.own_parts_of_variant, composed_name(variant.name),
                                       [](const auto& entry) { return composed_name(entry.first); });
    const OwnParts& parts = own == request.own_parts_of_variant.end() ? request.own_parts : own->second;
    options.schedulers.push_back(scheduler_edit(parts, variant.setup->scenario));
  }
  Comparison comparison = compare(std::move(variants), options);
  CommandResults output{.diagnostics = diagnostics_of(comparison), .folder = std::move(folder)};
  if (request.output.needs_all_tables() || request.output.as_json)
    output.results = comparison_results(comparison, output.diagnostics);
  if (!request.output.as_json) {
    drop_unlisted_tenants(comparison);
    output.brief = comparison_results(comparison, output.diagnostics);
  }
  return output;
}

}  // namespace tenantsim
