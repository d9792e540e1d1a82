#include "host/buffer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "host/errors.hpp"
#include "host/numbers.hpp"

namespace tenantsim::probe {

namespace {

/// Each read from a device has a fixed cost, which this many bytes make small.
constexpr std::int64_t kReadBytes = 8 << 20;

/// Both arrays hold the part of a buffer that `place` names.
void expect_near(Type type, const std::byte* found, const std::byte* expected, Slice place, double tolerance) {
  for (std::int64_t i = 0; i < place.size(); i += bytes_of(type)) {
    const float actual = read_number(type, found + i);
    const float right = read_number(type, expected + i);
    if (std::abs(actual - right) <= tolerance) continue;
    std::ostringstream message;
    message << "element " << (place.begin + i) / bytes_of(type) << " is " << actual << ", but the CPU computed "
            << right;
    throw WrongResult(message.str());
  }
}

}  // namespace

Buffer::Buffer(Machine& machine, int device, std::int64_t bytes)
    : stream_(&machine.stream(device)), bytes_(bytes), memory_(machine.allocate(device, bytes)) {}

void Buffer::fill(const Tile& tile) {
  std::int64_t filled = std::min(static_cast<std::int64_t>(tile.size()), bytes_);
  stream_->copy(data(), tile.data(), filled);
  for (; filled < bytes_; filled *= 2) stream_->copy(data() + filled, data(), std::min(filled, bytes_ - filled));
  stream_->wait();
}

void Buffer::fill_with(std::byte value) { fill(Tile(std::min<std::int64_t>(bytes_, 1 << 20), value)); }

void Buffer::read(std::int64_t offset, std::int64_t bytes, void* to) const {
  stream_->copy(static_cast<std::byte*>(to), data() + offset, bytes);
  stream_->wait();
}

void Buffer::expect(Type type, Slice slice, const Tile& tile, std::int64_t tile_offset, double tolerance) const {
  const auto period = static_cast<std::int64_t>(tile.size());
  Tile expected(tile.size());
  std::rotate_copy(tile.begin(), tile.begin() + tile_offset % period, tile.end(), expected.begin());
  // Bytes that have passed. A result within the tolerance usually repeats too, and need not be decoded again.
  Tile passed = expected;
  const std::int64_t window = std::min(slice.size(), (kReadBytes / period + 1) * period);
  Tile found(window);
  for (std::int64_t done = 0; done < slice.size(); done += period) {
    if (done % window == 0) read(slice.begin + done, std::min(window, slice.size() - done), found.data());
    const std::byte* run = &found[done % window];
    const std::int64_t bytes = std::min(period, slice.size() - done);
    if (std::memcmp(run, passed.data(), bytes) == 0) continue;
    expect_near(type, run, expected.data(), {slice.begin + done, slice.begin + done + bytes}, tolerance);
    std::copy_n(run, bytes, passed.begin());
  }
}

Flags::Flags(Machine& machine, int device, int count) : buffer_(machine, device, count * sizeof(Flag)) {
  buffer_.zero();
}

std::uint64_t Flags::first_value() const {
  std::uint64_t value = 0;
  buffer_.read(0, sizeof value, &value);
  return value;
}

void WaitLimit::throw_if_exceeded() const {
  if (gave_up_.first_value() != 0)
    throw std::runtime_error("a kernel timed out waiting for its peer. Is another program using the GPUs?");
}

}  // namespace tenantsim::probe
