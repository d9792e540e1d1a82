// `scontrol show` of nodes, partitions and reservations: a record for each, on several lines or, with -o, on one.

#include <fmt/core.h>

#include "io/import/format.hpp"
#include "io/import/slurm_nodes.hpp"
#include "io/import/slurm_partitions.hpp"
#include "io/import/slurm_reservations.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

constexpr std::string_view kNoReservations = "no reservations in the system";

/// Looks for keys that slurm.conf never has.
bool is_scontrol_line(std::string_view line) {
  if (first_key(line) == "reservationname" || line == kNoReservations) return true;
  if (first_key(line).empty()) return false;
  const SlurmLine parsed = parse_slurm_line(line.substr(0, line.find('#')));
  return parsed.pairs.contains("cputot") || parsed.pairs.contains("totalcpus");
}

/// A reservation's name may have spaces.
std::string with_quoted_reservation_name(std::string_view line) {
  constexpr std::string_view kKey = "ReservationName=";
  line = trim(line);
  const std::size_t end = line.find(" StartTime=");
  if (!line.starts_with(kKey) || end == std::string_view::npos) return std::string(line);
  return fmt::format("{}\"{}\"{}", kKey, line.substr(kKey.size(), end - kKey.size()), line.substr(end));
}

std::vector<SlurmLine> scontrol_records(const TextFile& file) {
  std::vector<SlurmLine> records;
  std::string_view rest = file.text;
  for (int number = 1; !rest.empty(); ++number) {
    const SlurmLine line = parse_slurm_line(with_quoted_reservation_name(take_line(rest)));
    // A reservation of single cores has a line for each node.
    if (is_one_of(line.first, {"nodename", "partitionname", "reservationname"}) &&
        (line.first != "nodename" || !line.pairs.contains("coreids")))
      records.push_back({fmt::format("{}:{}", file.name, number), line.first});
    if (records.empty()) continue;
    for (const SlurmLine::Pair& pair : line.all) {
      // These hold free text, and come after every key that is read.
      if (is_one_of(lower(pair.key), {"reason", "comment", "extra"})) break;
      records.back().pairs.try_emplace(lower(pair.key), pair);
    }
  }
  return records;
}

void require_scontrol_keys(const SlurmLine& record, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (!record.pairs.contains(lower(key)))
      throw ValueError(fmt::format("this record has no {}. Save the whole output of scontrol.", key));
  }
}

void add_scontrol_node(SlurmLine& record, Site& site) {
  require_scontrol_keys(record, {"CPUTot", "Gres", "State"});
  const std::string name = record.take("nodename").value_or("");
  SiteNode node = take_node(record, site);
  node.host = record.take("nodehostname").value_or("");
  if (name.empty() || !site.live_nodes.emplace(name, node).second)
    throw ValueError(
        fmt::format("the node name {} is empty or listed twice. Save the output of one run of scontrol.", quote(name)));
  for (const std::string& partition : site.hostlists.expand(record.take("partitions").value_or("")))
    site.partitions[partition].nodes.push_back(name);
}

void read_scontrol(const TextFile& file, Site& site) {
  std::vector<SlurmLine> records = scontrol_records(file);
  if (records.empty() && !has_substring(lower(file.text), kNoReservations))
    throw InputError(file.name + ":1: no record has a NodeName or a PartitionName. Save the whole output of scontrol.");
  std::set<std::string> ignored;
  std::set<std::string> of_the_moment;  // A snapshot has these from its queue.
  for (SlurmLine& record : records) {
    try {
      if (record.first == "nodename") {
        add_scontrol_node(record, site);
        of_the_moment.insert("the jobs that are running");
      } else if (record.first == "partitionname") {
        require_scontrol_keys(record, {"Nodes", "State"});
        take_partition(record, site);
      } else {
        require_scontrol_keys(record, {"StartTime", "Duration", "Nodes"});
        take_reservation(record, site, ignored);
      }
    } catch (const ValueError& error) {
      throw InputError(fmt::format("{}: {}", record.place, error.what()));
    }
  }
  site.leave_out(file.name, of_the_moment, Omission::Effect::kNone);
  site.leave_out(file.name, ignored);
}

const Registry<ImportFormat>::Add kScontrol({.name = "scontrol show node, partition or reservation",
                                             .matches_line = is_scontrol_line,
                                             .read = read_scontrol,
                                             .is_slurms = true});

}  // namespace
}  // namespace tenantsim
