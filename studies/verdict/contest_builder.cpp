#include "studies/verdict/contest_builder.hpp"

#include <algorithm>
#include <cmath>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "io/scenario/overrides.hpp"
#include "models/workload/machines.hpp"
#include "render/number_text.hpp"
#include "sim/random.hpp"
#include "sim/statistics.hpp"
#include "sim/text.hpp"
#include "studies/common/estimate.hpp"
#include "topologies/blocks.hpp"

namespace tenantsim {
namespace {

/// The deviation of the logarithm of a GPU's speed if nothing is known of it: a factor of two, or one generation.
constexpr double kUnknownSpeed = 0.7;
/// By how much an audit of many moments still misses the error of whole runs, as bench/audit.py measures it.
constexpr double kAuditMiss = 0.032;
constexpr std::size_t kMaxCorrectionsNamed = 4;

std::string power_text(double watts) {
  const double kw = watts / 1000;
  return kw < 1000 ? whole(kw) + " kW" : fmt::format("{:.2f} MW", kw / 1000);
}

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
  return {join(gpus, " and "), with_commas(setup.layout.nodes()), with_commas(std::ssize(setup.bill.racks)),
          join(fabric, ", "), power_text(setup.scenario.costing().pue * setup.bill.watts())};
}

bool sets_price(const Overrides& set, const std::string& key) {
  const std::string own = "costs.items." + key;
  return std::ranges::any_of(set, [&](const Override& change) {
    if (change.key == own || change.key.starts_with(own + '.')) return change.key == own || change.key.ends_with("usd");
    return sets_key(change, own);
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

/// What is known of the logarithm of a network's time as packets ÷ as flows.
struct KnownFlowError {
  double bias = 0;
  FlowError doubt;  ///< The deviations around the bias.
};

/// A few moments that happen to agree prove little, so their spread gets one more observation: the usual error, or a
/// moment without error if that is further off. The usual error also stays in force for the moments that could not be
/// replayed. The bias is the mean, shrunk by the part of it that noise would explain (the James-Stein estimate).
KnownFlowError error_after_audit(const FlowError& usual, const FoundError& found) {
  const double usual_variance = std::pow(usual.shared, 2) + std::pow(usual.own, 2);
  const double mean = mean_of(found.errors);
  double squares = std::max(usual_variance, mean * mean);
  for (const double error : found.errors) squares += std::pow(error - mean, 2);
  const auto replayed = static_cast<double>(found.errors.size());
  const double margin = std::sqrt(squares / replayed / replayed + (1 - replayed / found.drawn) * usual_variance);
  const double noise = std::hypot(margin, kAuditMiss);
  return {std::abs(mean) > noise ? mean - noise * noise / mean : 0, {kAuditMiss, margin}};
}

/// For a network that was not audited. It takes the part of the others' bias that networks of one fabric usually
/// share, and the rest of that bias is a doubt.
KnownFlowError error_beside_audit(const FlowError& usual, std::span<const FoundError> found,
                                  const std::string& fabric) {
  std::vector<double> biases;
  for (const FoundError& other : found) {
    if (other.network.starts_with(fabric + " (")) biases.push_back(error_after_audit(usual, other).bias);
  }
  if (biases.empty()) return {0, usual};
  const double shared = ratio(std::pow(usual.shared, 2), std::pow(usual.shared, 2) + std::pow(usual.own, 2));
  const double bias = mean_of(biases);
  return {shared * bias, {usual.shared, std::max(usual.own, std::abs(bias) * std::sqrt(1 - shared * shared))}};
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
  const auto [bias, doubt] = is_audited ? error_after_audit(model.flow_error, *found)
                                        : error_beside_audit(model.flow_error, contest.found, key);
  design.correction = 1 + network_part * std::expm1(bias);
  const double waiting = network_part * std::exp(bias) / design.correction;
  expose(contest, design, {key, "speed of " + title}, waiting * doubt.shared);
  const std::string place = title + (ratio.empty() ? "" : " at " + ratio);
  expose(contest, design,
         is_audited ? ContestError{design.network, "audit's margin on the network of " + design.label}
                    : ContestError{key + ' ' + ratio, "contention on " + place},
         waiting * doubt.own);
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

void apply_corrections(Contest& contest) {
  std::vector<std::string> changes;
  for (Contender& design : contest.contenders) {
    design.score *= design.correction;
    design.per_dollar *= design.correction;
    const double change = (contest.seeks_work ? 1 / design.correction : design.correction) - 1;
    if (const std::string size = percent(std::abs(change)); size != percent(0))
      changes.push_back(fmt::format("{}{} for {}", change > 0 ? '+' : '-', size, design.label));
  }
  if (changes.empty()) return;
  if (changes.size() > kMaxCorrectionsNamed) {
    const std::int64_t more = std::ssize(changes) - std::int64_t{kMaxCorrectionsNamed};
    changes.resize(kMaxCorrectionsNamed);
    changes.push_back("and " + counted(more, "more design"));
  }
  contest.definition +=
      fmt::format(" Unlike the other figures, these are corrected for what packets showed: {}.", join(changes, "; "));
}

std::string what_cost_covers(const Scenario& scenario) {
  return fmt::format("equipment, {}, energy and support", scenario.costing().hosted() ? "rent" : "building");
}

std::string power_limit_sentence(const Scenario& scenario) {
  if (!scenario.plan || !scenario.plan->limits.site_power) return "";
  return fmt::format(" The site's limit is {}, with cooling.", power_text(scenario.plan->limits.site_power->watts));
}

std::string useful_gpu_hour_definition(const Layout& layout) {
  return fmt::format(
      "A useful GPU-hour is the same work on every design: what one {} does in an hour on a perfect network, counting "
      "only work that is kept.",
      gpu_title(layout.pools().front().reference()));
}

}  // namespace tenantsim
