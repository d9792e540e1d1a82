// Designs that compete, with everything that is uncertain about them: prices, seeds and the model. Cost is linear in
// prices, so any number of draws needs no new run. docs/concepts/verdict.md has the method, and render/page/verdict.js
// repeats it for prices that are edited on the page.

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "models/cost/config.hpp"

namespace tenantsim {

/// An entry of the price catalog or of costs.items, which one or more designs pay.
struct ContestPrice {
  std::vector<std::string> keys;  ///< Several if the catalog has one price under several names.
  std::string variant;            ///< The design that sets it for itself; empty if all designs share it.
  std::string title;
  ItemConfig entry;

  /// A cable may have only a price per metre.
  double usd() const { return entry.usd.value_or(0) > 0 ? *entry.usd : entry.usd_per_m.value_or(0); }
  /// The ends of its range, as factors.
  double low() const { return entry.low_usd.value_or(usd()) / usd(); }
  double high() const { return entry.high_usd.value_or(usd()) / usd(); }
};

/// One way in which the model may be wrong. Designs that have it in common are wrong together.
struct ContestError {
  std::string key;
  std::string title;
};

/// The errors of the flow model that an audit found on one network.
struct FoundError {
  std::string network;         ///< As in Contender.
  std::vector<double> errors;  ///< For each moment that was replayed, the logarithm of packets' time ÷ flows'.
  int drawn = 0;               ///< The moments, including those that were not replayed.
};

/// What a design is, for a reader who has not seen its scenario.
struct DesignWords {
  std::string gpus;
  std::string nodes;
  std::string racks;
  std::string fabric;
  std::string power;
};

struct Contender {
  struct Payment {
    std::size_t price = 0;
    double usd = 0;  ///< For all that is to be bought at that price.
  };
  struct Exposure {
    std::size_t error = 0;
    double deviation = 0;  ///< The standard deviation that this error gives the logarithm of the score.
  };

  std::string name;
  std::string label;  ///< Its name in a sentence.
  DesignWords words;
  double score = 0;       ///< The lowest wins. It is a cost, or the inverse of the work that the design can do.
  double per_dollar = 0;  ///< What one more dollar of equipment adds to the score.
  double correction = 1;  ///< The factor on the score for the error that an audit found in the flow model.
  double purchase_usd = 0;
  std::optional<double> budget_usd;
  /// Of the designs that can be built and afforded, only those of the lowest tier can win.
  int tier = 0;
  bool can_be_built = true;
  std::string shortcoming;  ///< Why its tier is not 0, as in "rejects more jobs".
  /// The same for designs whose networks differ in no setting. Empty if the flow model has no error to find.
  std::string network;
  std::vector<Payment> payments;
  std::vector<Exposure> exposures;
  std::vector<double> seed_noise;  ///< The logarithm of each seed's score, less their mean. Empty if it has none.
};

struct Contest {
  bool seeks_work = false;
  std::string unit;        ///< What follows a score in a sentence, as in "per useful GPU-hour".
  std::string definition;  ///< What that unit means.
  std::vector<ContestPrice> prices;
  std::vector<ContestError> errors;
  std::vector<FoundError> found;  ///< Set it before the contenders are added.
  std::vector<Contender> contenders;
  std::vector<std::string> features_off;  ///< For each fabric, what it was not set to do.

  /// The seeds that each contender with noise has.
  std::size_t seeds() const;
};

}  // namespace tenantsim
