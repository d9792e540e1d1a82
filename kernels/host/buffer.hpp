#pragma once

#include <cstddef>
#include <cstdint>

#include "host/machine.hpp"
#include "host/reference.hpp"

namespace tenantsim::probe {

/// Memory that the CPU can fill and check. Each method has finished with the device when it returns.
class Buffer {
 public:
  Buffer(Machine& machine, int device, std::int64_t bytes);

  std::byte* data() const { return memory_.get(); }
  void fill(const Tile& tile);
  /// Makes every element NaN in every type, so that one which is never written fails its check.
  void poison() { fill_with(std::byte{0xff}); }
  void zero() { fill_with(std::byte{0}); }

  /// Throws WrongResult unless the slice holds the repeated tile, starting at `tile_offset`.
  void expect(Type type, Slice slice, const Tile& tile, std::int64_t tile_offset = 0, double tolerance = 0) const;
  void read(std::int64_t offset, std::int64_t bytes, void* to) const;
  std::int64_t size() const { return bytes_; }

 private:
  void fill_with(std::byte value);

  Stream* stream_;
  std::int64_t bytes_;
  Memory memory_;
};

/// Flags that start at zero.
class Flags {
 public:
  Flags(Machine& machine, int device, int count);

  Flag* data() const { return reinterpret_cast<Flag*>(buffer_.data()); }
  std::uint64_t first_value() const;

 private:
  Buffer buffer_;
};

/// Bounds the waits of one device's kernels.
class WaitLimit {
 public:
  WaitLimit(Machine& machine, int device, std::int64_t nanoseconds)
      : gave_up_(machine, device, 1), nanoseconds_(nanoseconds) {}

  Patience patience() const { return {nanoseconds_, gave_up_.data()}; }
  void throw_if_exceeded() const;

 private:
  Flags gave_up_;
  std::int64_t nanoseconds_;
};

}  // namespace tenantsim::probe
