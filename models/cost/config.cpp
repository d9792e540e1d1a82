#include "models/cost/config.hpp"

#include <algorithm>

#include "sim/error.hpp"

namespace tenantsim {

void ItemConfig::declare(Parameters& p) {
  p.add("usd", usd, "unit price; a node's price excludes its NICs on the compute fabric").between(0, 1e10);
  p.add("usd_per_m", usd_per_m, "for a cable, the price per metre, which is added to `usd`").between(0, 1e6);
  p.add("low_usd", low_usd, "if `usd` is an estimate, the price that it is above 19 times in 20; a quote is exact")
      .between(0.01, 1e10);
  p.add("high_usd", high_usd, "if `usd` is an estimate, the price that it is below 19 times in 20").between(0.01, 1e10);
  p.add("owned_usd", owned_usd,
        "the value of one that a site already has; by default the catalog's price, whatever `usd` is")
      .between(0, 1e10);
  p.add("power", power, "rated power; a node's includes its NICs and their optics").between(Power{}, Power{1e7});
  p.add("idle_power", idle_power, "a node's power while its GPUs are idle").between(Power{}, Power{1e7});
  p.add("height", height, "height in rack units").between(0, 1000);
  p.add("weight_kg", weight_kg, "weight in kilograms").between(0, 1e5);
  p.add("rate", rate,
        "the rate of the port, or of the whole switch, that these figures are for; they scale in proportion to other "
        "rates")
      .at_least(Rate{1e6});
  p.add("gpus", gpus, "the GPU count of the node that these figures are for; they scale in proportion to other counts")
      .between(1, 1024);
  p.add("rack_scale", rack_scale,
        "whether a node is sold only in whole liquid-cooled racks, each of which is one NVLink domain; by default true "
        "if `nvlink_gpus` is 72");
  p.add("title", title, "what a verdict calls the item");
  p.add("date", date, "date of the price, shown in the report");
  p.add("source", source, "source of the price, shown in the report");
}

void ItemConfig::check() const {
  if ((low_usd || high_usd) && usd.value_or(0) == 0)
    throw SettingError("usd", "a range needs the likeliest price too. Give `usd` a value above 0.");
  if (low_usd && *low_usd > *usd) throw SettingError("low_usd", "it is above `usd`. Lower it.");
  if (high_usd && *high_usd < *usd) throw SettingError("high_usd", "it is below `usd`. Raise it.");
}

void RacksConfig::declare(Parameters& p) {
  p.add("feed", feed, "continuous power that each feed of a rack can carry").at_least(Power{100});
  p.add("feeds", feeds,
        "power feeds per rack (2 is an A and a B feed); with more than 1, the rest must carry the load if one fails")
      .between(1, 16);
  p.add("cooling", cooling, "cooling capacity of a rack").at_least(Power{100});
  p.add("height", height, "height of a rack, in rack units").between(1, 1000);
  p.add("weight_kg", weight_kg, "maximum weight of the equipment in a rack").between(1, 1e5);
  p.add("per_row", per_row, "racks in a row; they are 0.6 m wide, and rows 2.4 m apart").between(1, 1000);
  p.add("copper_m", copper_m, "longest copper cable, in metres; longer links are optical").between(0, 1000);
}

Power RacksConfig::usable() const { return std::min(cooling, Power{feed.watts * std::max(1, feeds - 1)}); }

void ServerConfig::declare(Parameters& p) {
  p.add("write_rate", write_rate, "write bandwidth that one server adds to the shared file system").at_least(Rate{1e6});
  p.add("read_rate", read_rate, "read bandwidth that one server adds to the shared file system").at_least(Rate{1e6});
  p.add("capacity", capacity, "raw capacity of one server's drives, before redundancy").at_least(Bytes{1'000'000'000});
}

void CostsConfig::declare(Parameters& p) {
  constexpr std::string_view kHosted = "costs.hosting is hosted";
  p.add("items", items,
        "your own prices, by a product's name in the price catalog, or by an item's name in the bill that `tenantsim "
        "topo` prints, such as roce-switch or POOL-node; `compute`, `network`, `storage`, `management` and `equipment` "
        "are sums for several items, and `extras` is added to the rest");
  p.add("hosting", hosting, "where the cluster is housed")
      .one_of({{"on-premises", "in your own facility, whose construction counts as capital cost"},
               {"hosted", "in a colocation facility, rented by the kilowatt"}});
  p.add("years", years, "years over which the equipment is amortized").between(0.1, 100);
  p.add("interest", interest, "annual cost of capital, such as 0.08 for 8%").between(0, 1);
  p.add("support", support, "annual cost of maintenance and licences, as a fraction of the equipment's price")
      .between(0, 1);
  p.add("staff_usd_per_year", staff_usd_per_year, "annual cost of staff, and any other fixed operating cost")
      .between(0, 1e12);
  p.add("usd_per_kwh", usd_per_kwh, "the price of energy").between(0, 100);
  p.add("pue", pue, "power usage effectiveness: the facility's total power ÷ the IT load").between(1, 5);
  p.add("busy_power", busy_power, "power of a busy node, as a fraction of its rated power").between(0, 1);
  p.add("facility_usd_per_kw", facility_usd_per_kw, "cost to build space, power and cooling for a kilowatt of IT load")
      .between(0, 1e6)
      .unused_when(hosted(), kHosted);
  p.add("facility_years", facility_years, "years over which the facility is amortized")
      .between(0.1, 100)
      .unused_when(hosted(), kHosted);
  p.add("hosted_usd_per_kw_month", hosted_usd_per_kw_month, "monthly rent for a kilowatt of IT load, excluding energy")
      .between(0, 1e5)
      .unused_when(!hosted(), "costs.hosting is on-premises");
  p.add("racks", racks, "the power, cooling, height and weight limits of a rack, and the layout of rows");
  p.add("storage_server", storage_server,
        "one storage server's figures, from which the number of servers for `storage` is derived");
  p.add("management_servers", management_servers,
        "number of login, provisioning and monitoring servers; by default 1, plus 1 for every 64 nodes")
      .between(0, 100'000);
  p.add("control_servers", control_servers,
        "number of servers for the scheduler and fabric manager; by default 3, or none with up to 8 nodes")
      .between(0, 100'000);
  p.add(
      "backlog", backlog,
      "whether to simulate the jobs a second time with a full queue, to find the cost at full utilization; by default "
      "true in `compare`, and in `run` if the scenario has `costs`, unless every step or packet is simulated");
}

}  // namespace tenantsim
