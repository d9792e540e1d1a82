#include "studies/verdict/contest_builder.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "models/workload/machines.hpp"
#include "render/number_text.hpp"
#include "sim/random.hpp"
#include "sim/text.hpp"
#include "studies/common/estimate.hpp"
#include "topologies/blocks.hpp"

namespace tenantsim {
namespace {

/// The deviation of the logarithm of a GPU's speed if nothing is known of it: a factor of two, or one generation.
constexpr double kUnknownSpeed = 0.7;

void add_once(std::vector<std::string>& list, const std::string& text) {
  if (std::ranges::count(list, text) == 0) list.push_back(text);
}

std::string gpu_title(const NodeConfig& node) { return boost::to_upper_copy(gpu_name(node)); }
std::string fabric_title(const Scenario& scenario) { return Registry<FabricKind>::get(scenario.fabric.kind).words(); }

std::string oversubscription_text(const PreparedScenario& setup) {
  if (!setup.topology || setup.topology->is_mesh() || setup.topology->count(kSpineTier) == 0) return "";
  return fmt::format("{:.2g}:1", Blocks(*setup.topology).oversubscription());
}

DesignWords words_for(const PreparedScenario& setup) {
  std::vector<std::string> gpus;
  for (const Pool& pool : setup.layout.pools()) gpus.push_back(with_commas(pool.gpus()) + ' ' + gpu_title(pool.node));
  std::vector<std::string> fabric{fabric_title(setup.scenario)};
  if (const std::string ratio = oversubscription_text(setup); !ratio.empty()) fabric.push_back(ratio);
  if (setup.topology) {
    const SwitchConfig& switches = setup.scenario.topology.switch_config;
    const auto count = static_cast<std::int64_t>(setup.topology->switches());
    fabric.push_back(
        fmt::format("{} {} {}", with_commas(count), switches.leaf.title, count == 1 ? "switch" : "switches"));
    if (switches.leaf.name != switches.spine.name && count > setup.topology->count(kLeafTier)) {
      fabric.back() = fmt::format("{} {} and {} {}", setup.topology->count(kLeafTier), switches.leaf.title,
                                  count - setup.topology->count(kLeafTier), switches.spine.title);
    }
  }
  const double kw = setup.scenario.costing().pue * setup.bill.watts() / 1000;
  return {join(gpus, " and "), with_commas(setup.layout.nodes()), with_commas(std::ssize(setup.bill.racks)),
          join(fabric, ", "), kw < 1000 ? whole(kw) + " kW" : fmt::format("{:.2f} MW", kw / 1000)};
}

bool sets_price(const Overrides& set, const std::string& key) {
  const std::string own = "costs.items." + key;
  return std::ranges::any_of(set, [&](const Override& change) {
    if (change.key == own || change.key.starts_with(own + '.')) return change.key == own || change.key.ends_with("usd");
    return own.starts_with(change.key + '.') && change.value.find(key) != std::string::npos;
  });
}

void add_payment(Contest& contest, Contender& design, const Overrides& set, const BillLine& line) {
  const auto& [key, entry] = line.each.price;
  ContestPrice price{{key}, sets_price(set, key) ? design.name : "", entry.title, entry};
  if (key.empty() || line.purchase_usd() == 0) return;
  if (!entry.usd_per_m &&
      std::abs(line.each.usd / line.boxes - price.usd()) > kRounding * price.usd()) {  // It is scaled.
    price.title += entry.gpus ? fmt::format(" (per {} GPUs)", *entry.gpus)
                              : fmt::format(" (per {:g} Gb/s)", entry.rate.value_or(Rate{}).gbps());
  }
  if (!price.variant.empty()) price.title += " of " + design.label;
  auto known = std::ranges::find_if(contest.prices, [&](const ContestPrice& other) {
    const bool is_alias = other.entry.title == entry.title && price.low() < price.high() && other.low() == price.low();
    return (other.keys.front() == key || is_alias) && other.variant == price.variant && other.usd() == price.usd();
  });
  if (known == contest.prices.end()) {
    if (std::ranges::count(contest.prices, price.title, &ContestPrice::title) > 0) price.title += " (" + key + ')';
    known = contest.prices.insert(known, std::move(price));
  }
  add_once(known->keys, key);
  const std::size_t index = to_index(known - contest.prices.begin());
  auto payment = std::ranges::find(design.payments, index, &Contender::Payment::price);
  if (payment == design.payments.end()) payment = design.payments.insert(payment, {index});
  payment->usd += line.purchase_usd();
}

/// The error of a GPU applies to the jobs that run on it. Only its difference from the error of the reference GPU
/// counts, so designs that keep that GPU have none.
void expose_to_gpus(Contest& contest, Contender& design, const PreparedScenario& setup, double training_part) {
  const NodeConfig& unit = setup.layout.pools().front().reference();
  const Named<GpuSpec>* unit_gpu = find_gpu(setup.scenario.gpus, gpu_name(unit));
  for (const Pool& pool : setup.layout.pools()) {
    if (lower(gpu_name(pool.node)) == lower(gpu_name(unit))) continue;
    const double weight = static_cast<double>(pool.gpus()) / setup.layout.gpus();
    const std::string gpu = gpu_title(pool.node);
    const std::string pair = gpu + " against " + gpu_title(unit);
    if (unit_gpu == nullptr || find_gpu(setup.scenario.gpus, gpu_name(pool.node)) == nullptr) {
      expose(contest, design, {"speed " + pair, "unknown speed of the " + gpu}, weight * kUnknownSpeed);
      continue;
    }
    const GpuSpec& own = gpu_of(pool, setup.scenario.gpus);
    const GpuSpec& reference = unit_gpu->value;
    expose(contest, design, {"step " + pair, "training speed of the " + gpu},
           weight * training_part * std::hypot(own.errors.step, reference.errors.step));
    expose(contest, design, {"speed " + pair, "speed of other work on the " + gpu},
           own.speed ? 0 : weight * (1 - training_part) * std::hypot(own.errors.speed, reference.errors.speed));
  }
}

/// Includes the settings that only packets read, so that designs which flows cannot tell apart are audited separately.
std::uint64_t hash_of_network_settings(const Overrides& set) {
  std::uint64_t hash = 0;
  for (const Override& change : set) {
    const std::string& key = change.key;
    const std::string& value = change.value;
    const std::string section = key.substr(0, key.find('.'));
    if (section == "fabric" || section == "topology" || section == "pools" || section == "collectives" ||
        section == "calibration" || (section == "tenants" && (key + value).find("network") != std::string::npos))
      hash = mix(mix(hash, key_of(key)), key_of(value));
  }
  return hash;
}

/// The mean that an audit found, with its sign, is the part that designs with one fabric share. The doubt about that
/// mean is the network's own part. The usual error counts as one more observation of the moments' spread, so that a few
/// moments that happen to agree prove little, and it stays in force for the moments that could not be replayed.
FlowError error_after_audit(const FlowError& usual, const FoundError& found) {
  const double usual_variance = std::pow(usual.shared, 2) + std::pow(usual.own, 2);
  const double mean = mean_of(found.errors);
  double squares = usual_variance;
  for (const double error : found.errors) squares += std::pow(error - mean, 2);
  const auto replayed = static_cast<double>(found.errors.size());
  return {mean, std::sqrt(squares / replayed / replayed + (1 - replayed / found.drawn) * usual_variance)};
}

/// For a network that was not audited: the usual error, or a larger one that was found with the same fabric.
double shared_error_beside(std::span<const FoundError> found, const std::string& fabric, double usual) {
  double largest = 0;
  for (const FoundError& other : found) {
    const double mean = other.network.starts_with(fabric + " (") ? mean_of(other.errors) : 0;
    if (std::abs(mean) > std::abs(largest)) largest = mean;
  }
  return std::copysign(std::max(usual, std::abs(largest)), largest);
}

void expose_to_fabric(Contest& contest, Contender& design, const Overrides& set, const PreparedScenario& setup,
                      double network_part) {
  const FabricConfig& fabric = setup.scenario.fabric;
  if (!fabric.has_network()) return;
  const FabricModel model = fabric.model();
  const std::string title = fabric_title(setup.scenario);
  if (!model.features_off.empty()) {
    add_once(contest.features_off,
             fmt::format("{} on {}",
                         join(std::vector<std::string>(model.features_off.begin(), model.features_off.end()), " and "),
                         title));
  }
  if (fabric.simulates_packets()) return;
  const std::string key = title + ' ' + model.description;
  const std::string ratio = oversubscription_text(setup);
  if (model.mechanisms) design.network = fmt::format("{} ({} {:x})", key, ratio, hash_of_network_settings(set));
  const auto found = std::ranges::find(contest.found, design.network, &FoundError::network);
  const bool is_audited = found != contest.found.end();
  const FlowError error =
      is_audited ? error_after_audit(model.flow_error, *found)
                 : FlowError{shared_error_beside(contest.found, key, model.flow_error.shared), model.flow_error.own};
  expose(contest, design, {key, "speed of " + title}, network_part * error.shared);
  const std::string place = title + (ratio.empty() ? "" : " at " + ratio);
  expose(contest, design,
         is_audited ? ContestError{design.network, "audit's margin on " + design.label}
                    : ContestError{key + ' ' + ratio, "contention on " + place},
         network_part * error.own);
}

}  // namespace

std::size_t Contest::seeds() const { return contenders.empty() ? 0 : contenders.front().seed_noise.size(); }

void expose(Contest& contest, Contender& design, ContestError error, double deviation) {
  if (deviation == 0) return;
  auto known = std::ranges::find(contest.errors, error.key, &ContestError::key);
  if (known == contest.errors.end()) known = contest.errors.insert(known, std::move(error));
  design.exposures.push_back({to_index(known - contest.errors.begin()), deviation});
}

Contender& add_contender(Contest& contest, const std::string& name, const std::string& label, const Overrides& set,
                         const PreparedScenario& setup, std::span<const UnitCost> runs) {
  Contender& design = contest.contenders.emplace_back(Contender{name, label, words_for(setup)});
  design.purchase_usd = setup.bill.purchase_usd();
  if (setup.scenario.plan) design.budget_usd = setup.scenario.plan->limits.budget_usd;
  for (const BillLine& line : setup.bill.lines) add_payment(contest, design, set, line);
  double network_part = 0;
  double training_part = 0;
  for (const UnitCost& run : runs) {
    network_part += run.network_part / static_cast<double>(runs.size());
    training_part += run.training_part / static_cast<double>(runs.size());
  }
  expose_to_gpus(contest, design, setup, training_part);
  expose_to_fabric(contest, design, set, setup, network_part);
  return design;
}

void set_scores(Contender& contender, std::span<const double> by_seed, std::size_t most_seeds) {
  contender.score = mean_of(by_seed);
  std::vector<double>& noise = contender.seed_noise;
  for (const double score : by_seed) noise.push_back(std::log(score));
  const double mean = mean_of(noise);
  const auto pairs = [](std::size_t seeds) { return static_cast<double>(seeds * (seeds - 1)); };
  const double scale = noise.size() < 2 ? 1 : std::sqrt(pairs(most_seeds) / pairs(noise.size()));
  for (double& value : noise) value = scale * (value - mean);
  noise.resize(most_seeds);
}

std::string useful_gpu_hour_definition(const Layout& layout) {
  return fmt::format(
      "A useful GPU-hour is the same work on every design: what one {} does in an hour on a perfect network, counting "
      "only work that is kept.",
      gpu_title(layout.pools().front().reference()));
}

}  // namespace tenantsim
