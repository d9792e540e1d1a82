#pragma once

#include <optional>
#include <span>
#include <string>

#include "models/cost/config.hpp"

namespace tenantsim {

/// The price, power and size of one piece of equipment, scaled to the size that a design needs.
struct Item {
  std::string name;     ///< Its role in the design, such as roce-switch.
  std::string product;  ///< The catalog's entry, such as tomahawk-5. Several roles may buy one product.
  std::optional<Rate> rate;
  double usd = 0;
  double catalog_usd = 0;
  double owned_usd = 0;  ///< What one that the site already has is worth.
  double watts = 0;
  double idle_watts = 0;
  double height = 0;
  double weight_kg = 0;
  std::optional<bool> rack_scale;
  bool quoted = false;  ///< The user gave its price.
  /// The entry that `usd` is in proportion to, and its key in costs.items. The key is empty if there is no such entry.
  Named<ItemConfig> price;

  /// The ends of the range of `usd`.
  double low_usd() const { return price.value.low_usd ? usd * *price.value.low_usd / *price.value.usd : usd; }
  double high_usd() const { return price.value.high_usd ? usd * *price.value.high_usd / *price.value.usd : usd; }
  bool is_nic() const { return name.ends_with("-nic"); }
  /// An optic, a fibre or a copper cable.
  bool is_cabling() const { return name == "fibre" || name.ends_with("-optic") || name.ends_with("-copper"); }
  /// `count` of them as one item.
  Item times(int count) const;
};

struct ItemSize {
  std::optional<Rate> rate;
  std::optional<int> gpus;
  double metres = 0;
};

/// The catalog's defaults and the user's quotes. Both must outlive the list.
class PriceList {
 public:
  PriceList(std::span<const Named<ItemConfig>> catalog, std::span<const Named<ItemConfig>> quotes)
      : catalog_(catalog), quotes_(quotes) {}

  bool has_default(std::string_view name) const;
  bool has_quote(std::string_view name) const;
  /// Each figure comes from the quote for `name`, or else from the quote for `product`, or else from the catalog's
  /// entry for `product`. By default the product has the item's own name.
  Item get(const std::string& name, ItemSize size = {}, std::string_view product = {}) const;

 private:
  std::span<const Named<ItemConfig>> catalog_;
  std::span<const Named<ItemConfig>> quotes_;
};

}  // namespace tenantsim
