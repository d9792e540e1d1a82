#include "io/results/hdf5_memory_driver.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

namespace tenantsim::hdf5 {
namespace {

constexpr std::size_t kPieceBytes = (1U << 16U) - 1;  // With its NUL, a piece takes 64 KiB.

struct MemoryFile : H5FD_t {
  std::vector<std::string>* pieces = nullptr;
  haddr_t allocated = 0;

  std::size_t size() const { return pieces->empty() ? 0 : (pieces->size() - 1) * kPieceBytes + pieces->back().size(); }

  void resize(std::size_t bytes) const {
    const std::size_t first = std::min(size(), bytes) / kPieceBytes;
    pieces->resize((bytes + kPieceBytes - 1) / kPieceBytes);
    for (std::size_t i = first; i < pieces->size(); ++i) {
      (*pieces)[i].reserve(kPieceBytes);
      (*pieces)[i].resize(std::min(kPieceBytes, bytes - i * kPieceBytes));
    }
  }

  /// Calls `copy` with each part of the range: where it is stored, how far into the range it starts, and its length.
  /// The file grows to include the range.
  herr_t each_part(haddr_t address, std::size_t length, auto copy) const {
    try {
      if (address + length > size()) resize(address + length);
    } catch (const std::bad_alloc&) {
      errno = ENOMEM;
      return -1;
    }
    for (std::size_t done = 0; done < length;) {
      const std::size_t within = (address + done) % kPieceBytes;
      const std::size_t part = std::min(length - done, kPieceBytes - within);
      copy(&(*pieces)[(address + done) / kPieceBytes][within], done, part);
      done += part;
    }
    return 0;
  }
};

struct MemoryDriverInfo {
  FileBytes* bytes = nullptr;
};

H5FD_t* open_memory_file(const char* /*name*/, unsigned flags, hid_t access, haddr_t /*largest*/) {
  if ((flags & H5F_ACC_CREAT) == 0) return nullptr;  // HDF5 first tries whether the file exists.
  auto* file = new (std::nothrow) MemoryFile{};
  if (file != nullptr) file->pieces = &static_cast<const MemoryDriverInfo*>(H5Pget_driver_info(access))->bytes->pieces;
  return file;
}

herr_t close_memory_file(H5FD_t* open) {
  const auto* file = static_cast<MemoryFile*>(open);
  const herr_t status = file->each_part(file->allocated, 0, [](char*, std::size_t, std::size_t) {});
  if (status == 0) file->resize(file->allocated);
  delete file;
  return status;
}

H5FD_class_t memory_driver_class() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = H5_VFD_RESERVED;  // The first of the numbers that are for private use.
#endif
  driver.name = "tenantsim";
  driver.maxaddr = std::numeric_limits<std::int64_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(MemoryDriverInfo);
  driver.open = open_memory_file;
  driver.close = close_memory_file;
  driver.query = [](const H5FD_t*, unsigned long* features) {
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA;
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return static_cast<const MemoryFile*>(file)->allocated; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    static_cast<MemoryFile*>(file)->allocated = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t {
    return static_cast<const MemoryFile*>(file)->size();
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t address, std::size_t length, void* into) {
    return static_cast<MemoryFile*>(file)->each_part(address, length,
                                                     [&](char* stored, std::size_t at, std::size_t part) {
                                                       std::memcpy(static_cast<char*>(into) + at, stored, part);
                                                     });
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t address, std::size_t length, const void* from) {
    return static_cast<MemoryFile*>(file)->each_part(address, length,
                                                     [&](char* stored, std::size_t at, std::size_t part) {
                                                       std::memcpy(stored, static_cast<const char*>(from) + at, part);
                                                     });
  };
  constexpr std::array<H5FD_mem_t, H5FD_MEM_NTYPES> kFreeLists{H5FD_FLMAP_DICHOTOMY};
  std::ranges::copy(kFreeLists, driver.fl_map);
  return driver;
}

}  // namespace

Hdf5Handle access_to_memory(FileBytes& bytes) {
  static const H5FD_class_t kDriverClass = memory_driver_class();
  static const hid_t kDriver = check_hdf5(H5FDregister(&kDriverClass));
  Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  const MemoryDriverInfo info{&bytes};
  check_hdf5(H5Pset_driver(access, kDriver, &info));
  return access;
}

}  // namespace tenantsim::hdf5
