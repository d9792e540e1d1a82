// Slurm's gres.conf: a line for each device or range of devices. A line without NodeName applies to every node.

#include "io/import/format.hpp"
#include "io/import/slurm_nodes.hpp"
#include "sim/error.hpp"
#include "sim/registry.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

bool is_gres_conf_line(std::string_view line) {
  if (!is_one_of(first_key(line), {"nodename", "name", "autodetect", "type", "file", "count"})) return false;
  const SlurmLine parsed = parse_slurm_line(line.substr(0, line.find('#')));
  return parsed.pairs.contains("name") || parsed.pairs.contains("autodetect");
}

/// The number of devices on the line. A MIG instance's MultipleFiles count as one device.
std::int64_t take_device_count(SlurmLine& line, Site& site) {
  const std::optional<std::string> files = line.take("file");
  const std::int64_t devices = files ? std::ssize(site.hostlists.expand(*files)) : 1;
  const std::int64_t count = slurm_number(line.take("count").value_or(std::to_string(devices)), "Count", kMaxGres);
  if (files && count != devices)
    throw ValueError("Count differs from the number of devices in File, which Slurm also rejects. Remove Count.");
  return count;
}

void read_gres_conf(const TextFile& file, Site& site) {
  std::set<std::string> ignored;
  std::map<std::string, GpuCounts> own;
  for_each_slurm_line(file, site.includes, [&](SlurmLine& line) {
    line.require_keys({"NodeName", "Name", "Type", "File", "Files", "MultipleFiles", "Count", "AutoDetect", "Cores",
                       "CPUs", "Flags", "Link", "Links"},
                      "gres.conf");
    if (const auto files = line.take("files")) line.pairs["file"].value = *files;
    if (lower(line.take("autodetect").value_or("off")) != "off")
      ignored.insert("the GPUs that AutoDetect finds (import the output of `scontrol show node` for them)");
    const std::string name = lower(line.take("name").value_or(""));
    if (name.empty() && (line.pairs.contains("file") || line.pairs.contains("count")))
      throw ValueError("the line has no Name. Add Name=gpu, or the name of its resource.");
    if (!name.empty() && name != "gpu") ignored.insert("the resource " + name);
    if (name != "gpu") return;
    const std::string type = lower(line.take("type").value_or(""));
    const std::int64_t count = take_device_count(line, site);
    const std::optional<std::string> nodes = line.take("nodename");
    for (const std::string& node : nodes ? site.hostlists.expand(*nodes) : std::vector<std::string>(1)) {
      if (count > 0) own[node][type] += count;
    }
  });
  for (const auto& [node, counts] : own) {
    if (site.gres.try_emplace(node, counts).first->second == counts) continue;
    throw InputError(file.name +
                     ":1: another gres.conf gives the same nodes different GPUs. Import the output of `scontrol show "
                     "node` instead.");
  }
  site.leave_out(file.name, ignored);
}

const Registry<ImportFormat>::Add kGresConf(
    {.name = "gres.conf", .matches_line = is_gres_conf_line, .read = read_gres_conf, .is_slurms = true});

}  // namespace
}  // namespace tenantsim
