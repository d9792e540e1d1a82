#include "models/scheduler/reservation.hpp"

#include "models/scheduler/parts.hpp"

namespace tenantsim {

void ReservationConfig::declare(Parameters& p) {
  p.add("tenant", tenant, "the tenant that pays for the reservation, and whose jobs may use it").required();
  p.add("open_to", open_to, "other tenants, or users as tenant/user, whose jobs may use it too");
  p.add("gpus", gpus, "GPUs to reserve, rounded up to whole nodes; omit it if you give `nodes`")
      .between(1, kMaxDevices)
      .required_unless(!nodes.empty())
      .unused_when(!nodes.empty(), "`nodes` lists the nodes");
  p.add("pool", pool, "the pool that the nodes come from; by default the first pool")
      .unused_when(!nodes.empty(), "`nodes` lists the nodes");
  p.add("nodes", nodes,
        "as an alternative to `gpus`: the pools, host lists, node numbers or ranges of numbers to reserve. Where two "
        "such reservations overlap, the one that begins later has the nodes");
  p.add("start", start, "when the reservation begins; with asked_at, the earliest time at which it may begin")
      .unused_when(date.has_value(), "`date` gives the start");
  p.add("date", date,
        "as an alternative to `start`, with a trace that has dates: when it begins, such as 2026-03-01T08:00:00");
  p.add("repeat", repeat,
        "with `date`: how it repeats from then on; the later windows are called NAME#2, NAME#3 and so on")
      .one_of({{"hourly", "every hour"},
               {"daily", "every day"},
               {"weekday", "from Monday to Friday"},
               {"weekend", "on Saturdays and Sundays"},
               {"weekly", "every week"}})
      .unused_when(!date, "there is no `date`");
  p.add("length", length, "how long the reservation lasts").at_least(kSecond).required();
  p.add("asked_at", asked_at,
        "when the tenant requests the reservation; it then gets the first window in which enough nodes are free");
  p.add("latest_start", latest_start, "the request is refused if no window begins by this time")
      .unused_when(!asked_at, "there is no asked_at");
  p.add("provisioning", provisioning, "setup time at the start, which the tenant pays for but cannot use");
  p.add("acceptance_test", acceptance_test, "test time after the provisioning, which is also paid for and unusable");
  p.add("policy", policy, "the scheduling policy for jobs inside the reservation; by default the cluster's")
      .one_registered<Policy>();
}

}  // namespace tenantsim
