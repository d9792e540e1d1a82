#include "io/import/slurm_reservations.hpp"

#include <numeric>

#include <fmt/core.h>

#include "io/text/dates.hpp"
#include "io/text/words.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

/// The names that a list lets in. One such as "-ana,-ben" lets in all others, and gives none.
std::vector<std::string> names_let_in(const std::optional<std::string>& list) {
  std::vector<std::string> names = split_words(list.value_or(""), ", ");
  std::erase_if(names, [](const std::string& name) { return name.starts_with('-'); });
  return names;
}

/// The tenants and tenant/user entries that may use the reservation. Its accounts stand for those below them too.
std::vector<std::string> users_of(const SiteReservation& reservation, const Site& site) {
  std::vector<std::string> names = reservation.accounts;
  for (std::size_t next = 0; next < names.size(); ++next) {
    for (const SiteAccount& account : site.accounts) {
      if (account.parent == names[next] && std::ranges::count(names, account.name) == 0) names.push_back(account.name);
    }
  }
  if (reservation.users.empty()) return names;
  std::vector<std::string> entries;
  for (const SiteAccount& account : site.accounts) {
    const std::size_t slash = account.name.find('/');
    if (slash != std::string::npos && std::ranges::count(reservation.users, account.name.substr(slash + 1)) > 0 &&
        (names.empty() || std::ranges::count(names, account.name.substr(0, slash)) > 0))
      entries.push_back(account.name);
  }
  return entries.empty() ? names : entries;
}

}  // namespace

void take_reservation(SlurmLine& record, Site& site, std::set<std::string>& lost) {
  SiteReservation reservation{.name = record.take("reservationname").value_or(""),
                              .date = record.take("starttime").value_or("")};
  if (reservation.name.empty() || std::ranges::count(site.reservations, reservation.name, &SiteReservation::name) > 0) {
    throw ValueError(
        fmt::format("the reservation name {} is empty or listed twice. Save the output of one run of scontrol.",
                    quote(reservation.name)));
  }
  if (!parse_date(reservation.date)) {
    throw ValueError(
        fmt::format("StartTime: {} is not a date such as 2026-03-01T08:00:00. Run scontrol without SLURM_TIME_FORMAT.",
                    quote(reservation.date)));
  }
  const std::string length = record.take("duration").value_or("");
  reservation.length = is_slurm_unlimited(length) ? kDay * 365 : std::max(kSecond, slurm_time(length, "Duration"));
  reservation.nodes = site.hostlists.expand(record.take("nodes").value_or(""));
  reservation.accounts = names_let_in(lower(record.take("accounts").value_or("")));
  reservation.users = names_let_in(record.take("users"));
  const std::map<std::string, std::string> flags = slurm_options(record.take("flags").value_or(""));
  if (record.pairs.contains("coreids") || flags.contains("time_float")) {
    lost.insert(
        fmt::format("the reservation {}, which {}", reservation.name,
                    flags.contains("time_float") ? "never begins (TIME_FLOAT)" : "has only some cores of its nodes"));
    return;
  }
  for (const auto& [flag, value] : flags) {
    if (is_one_of(flag, {"hourly", "daily", "weekday", "weekend", "weekly"})) {
      reservation.repeat = flag;
    } else if (is_one_of(flag, {"flex", "purge_comp", "replace"})) {
      lost.insert("the flag " + flag);
    }
  }
  if (record.take("maxstartdelay")) lost.insert("MaxStartDelay");
  site.reservations.push_back(std::move(reservation));
}

void add_reservation_settings(const SiteReservation& reservation, const Site& site,
                              const std::vector<std::string>& nodes, std::vector<ImportedSetting>& settings) {
  const auto set = [&](const char* key, std::string yaml) {
    settings.push_back({{"reservations", reservation.name, key}, std::move(yaml)});
  };
  std::vector<std::string> users = users_of(reservation, site);
  const std::string tenant = users.empty() ? "root" : users.front().substr(0, users.front().find('/'));
  std::erase_if(users, [&](const std::string& name) { return name.substr(0, name.find('/')) == tenant; });
  set("tenant", yaml_text(tenant));
  if (!users.empty()) set("open_to", yaml_list(users));
  set("nodes", yaml_list(nodes));
  set("date", yaml_text(reservation.date));
  set("length", to_text(reservation.length));
  if (!reservation.repeat.empty()) set("repeat", reservation.repeat);
}

std::vector<ImportedSetting> reservation_settings(Site& site, const SiteHardware& hardware) {
  std::vector<ImportedSetting> settings;
  std::vector<std::string> without_gpus;
  for (const SiteReservation& reservation : site.reservations) {
    std::vector<std::size_t> nodes = hardware.find_nodes(reservation.nodes);
    if (reservation.has_all_nodes()) {
      nodes.resize(hardware.nodes.size());
      std::iota(nodes.begin(), nodes.end(), 0);
    }
    if (nodes.empty() || !site.runs_slurm()) {
      without_gpus.push_back(reservation.name);
      continue;
    }
    add_reservation_settings(reservation, site, hardware.name_nodes(nodes), settings);
  }
  if (!without_gpus.empty())
    site.left_out.push_back(
        {fmt::format("the reservations that have none of the scenario's nodes: {}.", abbreviated_list(without_gpus))});
  if (!settings.empty())
    site.assumed.emplace_back(
        "each reservation is known from time 0, and its `date` is in the time zone of the trace's dates.");
  return settings;
}

}  // namespace tenantsim
