#include "models/scheduler/state/scheduler_state.hpp"

#include <utility>

#include <fmt/core.h>

#include "sim/error.hpp"

namespace tenantsim {

SchedulerState::SchedulerState(const EventQueue& event_queue, SchedulerSetup scheduler_setup,
                               SchedulerParts scheduler_parts, PassTimer& pass_timer, SchedulerView& view)
    : events(event_queue),
      timer(pass_timer),
      setup(std::move(scheduler_setup)),
      parts(std::move(scheduler_parts)),
      inventory(setup),
      quotas(setup, inventory.free_gpus(), events),
      calendar(setup, inventory.capacity()),
      jobs(setup.layout.pools().size()),
      queues(setup, parts, calendar.reservations(), quotas, view),
      selector(setup, parts, inventory, calendar, jobs),
      admission(parts) {
  for (const Reservation& reservation : calendar.reservations()) {
    for (AccountId id = quotas.account_named(reservation.config.tenant); id.valid(); id = accounts()[id].parent) {
      const Account& account = accounts()[id];
      if (reservation.config.length <= account.max_reservation.value_or(kNever)) continue;
      std::string reason = fmt::format("it is longer than the max_reservation of {}", account.name);
      if (!reservation.config.asked_at)
        throw SettingError("reservations." + reservation.name + ".length", reason + ". Shorten it.");
      calendar.refuse(reservation, std::move(reason));
    }
  }
  for (const auto& [name, service] : setup.services) quotas.account_named(service.tenant);
}

}  // namespace tenantsim
