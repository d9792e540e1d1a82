#include <algorithm>
#include <array>
#include <fstream>

#include <fmt/core.h>

#include "io/files/checksum.hpp"
#include "io/files/read_error.hpp"
#include "io/results/hdf5_file.hpp"
#include "io/results/hdf5_handle.hpp"
#include "sim/error.hpp"
#include "sim/text.hpp"

namespace tenantsim {
namespace {

using hdf5::check_hdf5;
using hdf5::Hdf5Handle;

/// A dataset larger than this can only come from a damaged size field, in a file without checksums.
constexpr std::size_t kLargestDataset = std::size_t{1} << 33U;

void require_intact(bool condition) {
  if (!condition) throw hdf5::Failure();
}

Hdf5Handle open_attribute(hid_t object, const char* name) {
  Hdf5Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  require_intact(H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(attribute))) == 1);
  return attribute;
}

std::string read_text_attribute(hid_t object, const char* name) {
  const Hdf5Handle attribute = open_attribute(object, name);
  std::string text(H5Tget_size(Hdf5Handle(H5Aget_type(attribute))), '\0');
  check_hdf5(H5Aread(attribute, hdf5::text_type(text.size()), text.data()));
  return text.substr(0, text.find('\0'));
}

/// Reads a dataset into a string or a vector, in which each value takes `width` elements.
template <class Values>
Values read_dataset(hid_t dataset, hid_t type, std::size_t width = 1) {
  const auto count =
      static_cast<std::size_t>(check_hdf5(H5Sget_simple_extent_npoints(Hdf5Handle(H5Dget_space(dataset)))));
  require_intact(count <= kLargestDataset / H5Tget_size(type));
  Values values(count * width, {});
  if (count > 0) check_hdf5(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  if (check_hdf5(H5Aexists(dataset, hdf5::kChecksumName)) > 0) {
    require_intact(read_text_attribute(dataset, hdf5::kChecksumName) ==
                   checksum({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])}));
  }
  return values;
}

PackedTexts read_text_dataset(hid_t file, const std::string& path) {
  const Hdf5Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  const std::size_t width = H5Tget_size(Hdf5Handle(H5Dget_type(dataset)));
  const auto padded = read_dataset<std::string>(dataset, hdf5::text_type(width), width);
  PackedTexts texts;
  for (std::size_t at = 0; at < padded.size(); at += width) {
    const std::string_view text = std::string_view(padded).substr(at, width);
    texts.push_back(text.substr(0, text.find('\0')));
  }
  return texts;
}

/// A group's members, in order of creation. It avoids H5Literate, which in HDF5 1.10 crashes on a wrong checksum.
std::vector<std::string> group_members(hid_t file, const std::string& path) {
  const Hdf5Handle group(H5Gopen2(file, path.c_str(), H5P_DEFAULT));
  H5G_info_t info{};
  check_hdf5(H5Gget_info(group, &info));
  std::vector<std::string> names;
  for (hsize_t i = 0; i < info.nlinks; ++i) {
    const auto get_name = [&](char* into, std::size_t room) {
      return check_hdf5(H5Lget_name_by_idx(group, ".", H5_INDEX_CRT_ORDER, H5_ITER_INC, i, into, room, H5P_DEFAULT));
    };
    std::string& name = names.emplace_back(static_cast<std::size_t>(get_name(nullptr, 0)), '\0');
    get_name(name.data(), name.size() + 1);
  }
  return names;
}

void read_column(hid_t file, Table& table, const std::string& dataset_name) {
  static constexpr std::array<std::string_view, 4> kKinds{"integer", "number", "time", "text"};
  const std::string path = table.name + '/' + dataset_name;
  const Hdf5Handle dataset(H5Dopen2(file, ("tables/" + path).c_str(), H5P_DEFAULT));
  const auto* kind = std::ranges::find(kKinds, read_text_attribute(dataset, "kind"));
  require_intact(kind != kKinds.end());
  Column& column = table.add(read_text_attribute(dataset, "name"), static_cast<Column::Kind>(kind - kKinds.begin()),
                             read_text_attribute(dataset, "unit"));
  if (column.kind == Column::Kind::kNumber) {
    column.numbers = PackedNumbers<double>(read_dataset<std::vector<double>>(dataset, H5T_NATIVE_DOUBLE));
  } else {
    column.integers = PackedIntegers(read_dataset<std::vector<std::int64_t>>(dataset, H5T_NATIVE_INT64));
  }
  if (column.kind == Column::Kind::kText) {
    column.labels = read_text_dataset(file, "labels/" + path);
    require_intact(
        std::ranges::all_of(column.integers, [&](std::int64_t i) { return i >= 0 && i < std::ssize(column.labels); }));
  }
  require_intact(column.size() == table.rows());
}

template <class Action>
auto with_hdf5_read_errors(const std::string& name, Action action) {
  const std::scoped_lock lock(hdf5::library_mutex());
  hdf5::prepare_for_errors();
  try {
    return action();
  } catch (const hdf5::Failure&) {
    throw InputError(fmt::format(
        "{} is damaged, or is not a results file of tenantsim. Run the scenario again, into a new folder.", name));
  }
}

}  // namespace

struct ResultsFile::Open {
  Hdf5Handle file;
};

ResultsFile::ResultsFile(const std::filesystem::path& path) : name_(printable(path.string())) {
  const std::scoped_lock lock(hdf5::library_mutex());
  if (!std::ifstream(path)) throw_read_error(path);  // HDF5 would not say why.
  int version = 0;
  with_hdf5_read_errors(name_, [&] {
    // Results never change in place, and many cluster file systems refuse the lock that HDF5 would take.
    const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
    check_hdf5(H5Pset_file_locking(access, /*use_file_locking=*/false, /*ignore_when_disabled=*/true));
    open_ = std::make_unique<Open>(Open{Hdf5Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access))});
    require_intact(read_text_attribute(open_->file, "format") == hdf5::kFormatName);
    check_hdf5(H5Aread(open_attribute(open_->file, "format_version"), H5T_NATIVE_INT, &version));
  });
  if (version > kFormatVersion) {
    throw InputError(fmt::format("{} has format version {}, and this tenantsim reads up to {}. Use a newer tenantsim.",
                                 name_, version, kFormatVersion));
  }
}

ResultsFile::~ResultsFile() {
  const std::scoped_lock lock(hdf5::library_mutex());
  open_.reset();
}

std::vector<std::string> ResultsFile::table_names() const {
  return with_hdf5_read_errors(name_, [&] { return group_members(open_->file, "tables"); });
}

Table ResultsFile::table(const std::string& name) const {
  return with_hdf5_read_errors(name_, [&] {
    Table table{name};
    for (const std::string& dataset : group_members(open_->file, "tables/" + name))
      read_column(open_->file, table, dataset);
    return table;
  });
}

Results ResultsFile::all(const std::function<bool(const std::string&)>& wanted) const {
  Results results{.scenario = document("scenario"), .summary = document("summary")};
  with_hdf5_read_errors(name_, [&] {
    results.command = read_text_attribute(open_->file, "command");
    check_hdf5(H5Aread(open_attribute(open_->file, "seed"), H5T_NATIVE_UINT64, &results.seed));
  });
  for (const std::string& name : table_names())
    results.tables.push_back(!wanted || wanted(name) ? table(name) : Table{name});
  return results;
}

std::string ResultsFile::document(const std::string& name) const {
  return with_hdf5_read_errors(name_, [&] { return std::string(read_text_dataset(open_->file, name).characters()); });
}

}  // namespace tenantsim
