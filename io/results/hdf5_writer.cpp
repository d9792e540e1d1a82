#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "io/files/checksum.hpp"
#include "io/results/hdf5_file.hpp"
#include "io/results/hdf5_handle.hpp"
#include "io/results/hdf5_memory_driver.hpp"

namespace tenantsim {
namespace {

using hdf5::check_hdf5;
using hdf5::Hdf5Handle;

constexpr std::size_t kMinRowsForFillValue = 8;
constexpr std::size_t kLargestCompact = 60'000;  // A message in a header has at most 64 KiB.
constexpr std::size_t kChunkBytes = 1U << 18U;

/// Creation properties without timestamps, so that equal runs give identical files.
Hdf5Handle properties_without_timestamps(hid_t kind) {
  Hdf5Handle properties(H5Pcreate(kind));
  check_hdf5(H5Pset_obj_track_times(properties, false));
  return properties;
}

Hdf5Handle make_group(hid_t parent, const std::string& name) {
  const Hdf5Handle properties = properties_without_timestamps(H5P_GROUP_CREATE);
  check_hdf5(H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
  return Hdf5Handle(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, properties, H5P_DEFAULT));
}

void write_attribute(hid_t object, const char* name, hid_t type, const void* value) {
  const Hdf5Handle attribute(
      H5Acreate2(object, name, type, Hdf5Handle(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  check_hdf5(H5Awrite(attribute, type, value));
}

void write_attribute(hid_t object, const char* name, const std::string& text) {
  write_attribute(object, name, hdf5::text_type(std::max<std::size_t>(1, text.size())), text.c_str());
}

Hdf5Handle make_dataset(hid_t group, const std::string& name, hid_t on_disk, hsize_t count, hid_t properties) {
  return Hdf5Handle(H5Dcreate2(group, name.c_str(), on_disk, Hdf5Handle(H5Screate_simple(1, &count, nullptr)),
                               H5P_DEFAULT, properties, H5P_DEFAULT));
}

/// A small dataset is stored in its object header, which has a checksum. A larger one is split into equal chunks, each
/// with its own checksum.
Hdf5Handle write_dataset(hid_t group, const std::string& name, hid_t on_disk, hid_t in_memory, hsize_t count,
                         const void* values) {
  const std::size_t bytes = count * H5Tget_size(in_memory);
  const Hdf5Handle properties = properties_without_timestamps(H5P_DATASET_CREATE);
  if (bytes > kLargestCompact) {
    const hsize_t chunks = (bytes + kChunkBytes - 1) / kChunkBytes;
    const hsize_t each = (count + chunks - 1) / chunks;
    check_hdf5(H5Pset_chunk(properties, 1, &each));
    check_hdf5(H5Pset_fletcher32(properties));
  } else if (count > 0) {
    check_hdf5(H5Pset_layout(properties, H5D_COMPACT));
  }
  Hdf5Handle dataset = make_dataset(group, name, on_disk, count, properties);
  if (count > 0) check_hdf5(H5Dwrite(dataset, in_memory, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  if (bytes > kLargestCompact)
    write_attribute(dataset, hdf5::kChecksumName, checksum({static_cast<const char*>(values), bytes}));
  return dataset;
}

/// Most columns of a plain run hold one value. That is stored once, as the fill value of a dataset that is not written.
template <class Value>
Hdf5Handle write_column_values(hid_t group, const std::string& name, hid_t on_disk, hid_t in_memory,
                               const PackedNumbers<Value>& cells, std::string& buffer) {
  if (cells.size() < kMinRowsForFillValue || !cells.is_constant()) {
    buffer.resize(std::max(buffer.size(), cells.size() * sizeof(Value)));
    cells.unpack(buffer.data());
    return write_dataset(group, name, on_disk, in_memory, cells.size(), buffer.data());
  }
  const Hdf5Handle properties = properties_without_timestamps(H5P_DATASET_CREATE);
  const Value value = cells[0];
  check_hdf5(H5Pset_fill_value(properties, in_memory, &value));
  return make_dataset(group, name, on_disk, cells.size(), properties);
}

void write_text_dataset(hid_t group, const std::string& name, const auto& texts, std::string& buffer) {
  std::size_t width = 1;
  for (const std::string_view text : texts) width = std::max(width, text.size());
  buffer.resize(std::max(buffer.size(), width * texts.size()));
  std::fill_n(buffer.begin(), width * texts.size(), '\0');
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i].copy(&buffer[i * width], width);
  const Hdf5Handle type = hdf5::text_type(width);
  write_dataset(group, name, type, type, texts.size(), buffer.data());
}

/// Escapes slashes, which would start a group. A time column is stored in nanoseconds, so its suffix _s becomes _ns.
std::string dataset_name(const Column& column) {
  std::string name;
  for (const char c : column.name) name += c == '/' || c == '%' ? fmt::format("%{:02X}", c) : std::string(1, c);
  if (column.kind == Column::Kind::kTime) name.insert(name.size() - 1, "n");
  return name;
}

void write_table_group(hid_t tables, hid_t labels, const Table& table, std::string& buffer) {
  static constexpr std::array kKinds{"integer", "number", "time", "text"};
  const Hdf5Handle group = make_group(tables, table.name);
  const Hdf5Handle label_group = make_group(labels, table.name);
  for (const Column& column : table.columns) {
    const std::string name = dataset_name(column);
    const Hdf5Handle dataset =
        column.kind == Column::Kind::kNumber
            ? write_column_values(group, name, H5T_IEEE_F64LE, H5T_NATIVE_DOUBLE, column.numbers, buffer)
            : write_column_values(group, name, H5T_STD_I64LE, H5T_NATIVE_INT64, column.integers, buffer);
    write_attribute(dataset, "name", column.name);
    write_attribute(dataset, "kind", kKinds[static_cast<std::size_t>(column.kind)]);
    write_attribute(dataset, "unit", column.unit);
    if (column.kind == Column::Kind::kText) write_text_dataset(label_group, name, column.labels, buffer);
  }
}

void write_results_groups(hid_t file, const Results& results) {
  write_attribute(file, "format", hdf5::kFormatName);
  write_attribute(file, "format_version", H5T_NATIVE_INT, &kFormatVersion);
  write_attribute(file, "program_version", TENANTSIM_VERSION);
  write_attribute(file, "command", results.command);
  write_attribute(file, "seed", H5T_NATIVE_UINT64, &results.seed);
  std::string buffer;  // For one dataset after another.
  write_text_dataset(file, "scenario", std::span(&results.scenario, 1), buffer);
  write_text_dataset(file, "summary", std::span(&results.summary, 1), buffer);
  const Hdf5Handle tables = make_group(file, "tables");
  const Hdf5Handle labels = make_group(file, "labels");
  for (const Table& table : results.tables) write_table_group(tables, labels, table, buffer);
}

}  // namespace

FileBytes hdf5_image(const Results& results) {
  FileBytes image;
  const std::scoped_lock lock(hdf5::library_mutex());
  hdf5::prepare_for_errors();
  const Hdf5Handle access = hdf5::access_to_memory(image);
  // The first version whose metadata all has checksums.
  check_hdf5(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  {
    const Hdf5Handle file(
        H5Fcreate("results.h5", H5F_ACC_TRUNC, properties_without_timestamps(H5P_FILE_CREATE), access));
    write_results_groups(file, results);
    check_hdf5(H5Fflush(file, H5F_SCOPE_GLOBAL));
  }
  return image;
}

}  // namespace tenantsim
