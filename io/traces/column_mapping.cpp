#include "io/traces/column_mapping.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "io/text/dates.hpp"
#include "io/text/slurm_memory.hpp"
#include "io/text/words.hpp"
#include "models/cluster/pool.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {

ColumnMapping::ColumnMapping(TraceColumns format, TraceColumns user, std::string_view fix)
    : format_(std::move(format)), user_(std::move(user)), fix_(fix) {}

std::vector<std::string> ColumnMapping::all() const {
  constexpr std::array kNames{&TraceColumns::id,     &TraceColumns::tenant,  &TraceColumns::gpus,
                              &TraceColumns::submit, &TraceColumns::runtime, &TraceColumns::limit,
                              &TraceColumns::pool,   &TraceColumns::user,    &TraceColumns::project,
                              &TraceColumns::start,  &TraceColumns::nodes,   &TraceColumns::partition,
                              &TraceColumns::qos,    &TraceColumns::cpus,    &TraceColumns::memory};
  std::vector<std::string> names;
  names.reserve(kNames.size());
  for (const Name name : kNames) names.push_back((*this)[name]);
  return names;
}

std::size_t ColumnMapping::require(const CsvTable& table, Name name) const {
  return table.require((*this)[name],
                       (user_.*name).empty() ? std::string(fix_) : suggest(user_.*name, table.header().names));
}

std::optional<std::size_t> ColumnMapping::find(const CsvTable& table, Name name) const {
  return (user_.*name).empty() ? table.find(format_.*name) : require(table, name);
}

JobColumns::JobColumns(const CsvTable& table, const ColumnMapping& mapping, bool for_slurm)
    : table_(table),
      id_(mapping.find(table, &TraceColumns::id)),
      tenant_(mapping.find(table, &TraceColumns::tenant)),
      pool_(mapping.find(table, &TraceColumns::pool)),
      user_(mapping.find(table, &TraceColumns::user)),
      project_(mapping.find(table, &TraceColumns::project)),
      nodes_(mapping.find(table, &TraceColumns::nodes)),
      partition_(for_slurm ? mapping.find(table, &TraceColumns::partition) : std::nullopt),
      qos_(mapping.find(table, &TraceColumns::qos)),
      cpus_(mapping.find(table, &TraceColumns::cpus)),
      memory_(mapping.find(table, &TraceColumns::memory)) {
  if (!memory_) return;
  for (const std::string& word : split_words(lower(table.header().names[*memory_]), "_- ()[]")) {
    for (const char* unit : {"B", "kB", "MB", "GB", "TB", "KiB", "MiB", "GiB", "TiB"}) {
      if (word == lower(unit) || (word == "bytes" && lower(unit) == "b")) memory_unit_ = unit;
    }
  }
  if (!memory_unit_.empty() || mapping.is_users(&TraceColumns::memory)) return;
  for (std::size_t row = 0; row < table.rows() && !memory_lacks_unit_; ++row)
    memory_lacks_unit_ = to_number(table.cell(row, *memory_)).value_or(0) != 0;
  if (memory_lacks_unit_) memory_.reset();
}

std::optional<Bytes> JobColumns::memory_of(std::size_t row, std::size_t column) const {
  const std::string_view cell = table_.cell(row, column);
  const std::optional<double> bare = to_number(cell);
  if (is_missing_time(cell) || bare == 0) return std::nullopt;
  if (const std::optional<Bytes> size = bare ? std::nullopt : parse_slurm_memory(cell)) return size;
  try {
    return parse_bytes(bare ? std::string(cell) + memory_unit_ : std::string(cell));
  } catch (const ValueError& error) {
    table_.refuse(row, column, error.what());
  }
}

JobRequest JobColumns::job(const CellParser& cells, std::size_t row, int gpus) const {
  JobRequest request{.id = cells.name(row, id_),
                     .tenant = cells.name(row, tenant_),
                     .gpus = gpus,
                     .line = table_.line(row),
                     .pool = cells.name(row, pool_),
                     .user = cells.name(row, user_),
                     .project = cells.name(row, project_)};
  if (nodes_ && !is_missing_time(table_.cell(row, *nodes_))) {
    const auto nodes = static_cast<int>(cells.whole(row, *nodes_, kMaxNodes));
    if (nodes > 1 && gpus > 1) request.shape = split_gpus_evenly(gpus, nodes);
    if (nodes > 1 && gpus == 0) request.node_count = nodes;
  }
  request.traits.partition = cells.name(row, partition_);
  request.traits.qos = cells.name(row, qos_);
  if (cpus_ && !is_missing_time(table_.cell(row, *cpus_))) {
    if (const auto cpus = static_cast<int>(cells.whole(row, *cpus_, 1'000'000'000)); cpus > 0) request.cpus = cpus;
  }
  if (memory_) request.memory = memory_of(row, *memory_);
  return request;
}

void JobColumns::append_shared_cells(std::size_t row, std::string& text) const {
  for (const auto* column : {&tenant_, &pool_, &user_, &project_, &nodes_, &partition_, &qos_, &cpus_, &memory_}) {
    if (*column) text.append(table_.cell(row, **column)).push_back('\0');
  }
}

std::vector<int> split_gpus_evenly(int gpus, int nodes) {
  nodes = std::min(nodes, gpus);
  std::vector<int> shape(static_cast<std::size_t>(nodes), gpus / nodes);
  std::fill_n(shape.begin(), gpus % nodes, gpus / nodes + 1);
  return shape;
}

}  // namespace tenantsim
