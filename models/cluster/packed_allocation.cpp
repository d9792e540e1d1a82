// The bytes are numbers of variable length: the count of nodes, each node's entry, the tenant, and the part of a GPU.
// A node's entry has its number, its GPUs with two flags, and whatever those flags announce.

#include "models/cluster/packed_allocation.hpp"

#include <algorithm>
#include <bit>

namespace tenantsim {
namespace {

constexpr std::uint64_t kListsHost = 1;     ///< Its CPUs and memory differ from those of the node before.
constexpr std::uint64_t kListsDevices = 2;  ///< Its devices are not whole GPUs from number 0 on.
constexpr unsigned kHoldingFlagBits = 2;
constexpr HostUse kUsualHost{.jobs = 1};
constexpr unsigned kVarintBits = 7;
constexpr std::uint64_t kVarintContinues = 1U << kVarintBits;

void put_varint(std::string& bytes, auto number) {
  auto rest = static_cast<std::uint64_t>(number);
  for (; rest >= kVarintContinues; rest >>= kVarintBits) bytes.push_back(static_cast<char>(rest | kVarintContinues));
  bytes.push_back(static_cast<char>(rest));
}

template <class Number = std::uint64_t>
Number take_varint(const char*& next) {
  std::uint64_t number = 0;
  for (unsigned shift = 0;; shift += kVarintBits) {
    const std::uint64_t byte = static_cast<std::uint8_t>(*next++);
    number |= (byte % kVarintContinues) << shift;
    if (byte < kVarintContinues) return static_cast<Number>(number);
  }
}

/// The low bytes of a round number are zeros, so it is short with its bytes reversed.
void put_real(std::string& bytes, double number) {
  put_varint(bytes, __builtin_bswap64(std::bit_cast<std::uint64_t>(number)));
}
double take_real(const char*& next) { return std::bit_cast<double>(__builtin_bswap64(take_varint(next))); }

bool is_same_host_use(const HostUse& a, const HostUse& b) {
  return a.cpus == b.cpus && a.memory_bytes == b.memory_bytes && a.jobs == b.jobs &&
         a.exclusive_jobs == b.exclusive_jobs;
}

/// How many of the devices continue the numbers of the first, with its slices.
std::size_t device_run_length(std::span<const Device> devices) {
  const auto breaks = [](const Device& a, const Device& b) { return b.gpu != a.gpu + 1 || b.slices != a.slices; };
  const auto last = std::ranges::adjacent_find(devices, breaks);
  return last == devices.end() ? devices.size() : to_index(last - devices.begin()) + 1;
}

void put_device_runs(std::string& bytes, std::span<const Device> devices) {
  while (!devices.empty()) {
    const std::size_t length = device_run_length(devices);
    put_varint(bytes, devices.front().gpu);
    put_varint(bytes, length);
    put_varint(bytes, Device::kWhole - devices.front().slices);
    devices = devices.subspan(length);
  }
}

void add_device_run(std::vector<Device>& devices, int first, int length, std::uint8_t slices) {
  for (int gpu = first; gpu < first + length; ++gpu) devices.push_back({static_cast<std::int16_t>(gpu), slices});
}

void take_device_runs(const char*& next, int gpus, std::vector<Device>& devices) {
  while (gpus > 0) {
    const int first = take_varint<int>(next);
    const int length = take_varint<int>(next);
    add_device_run(devices, first, length, static_cast<std::uint8_t>(Device::kWhole - take_varint(next)));
    gpus -= length;
  }
}

}  // namespace

PackedAllocation::PackedAllocation(const Allocation& allocation) {
  put_varint(bytes_, allocation.holdings.size());
  const HostUse* before = &kUsualHost;
  allocation.for_each_node([&](const Holding& holding, std::span<const Device> devices) {
    const HostUse& host = holding.host;
    const bool lists_host = !is_same_host_use(host, *before);
    const bool lists_devices =
        !devices.empty() && (devices.front().gpu != 0 || devices.front().slices != Device::kWhole ||
                             device_run_length(devices) < devices.size());
    put_varint(bytes_, holding.node.value());
    put_varint(bytes_, devices.size() << kHoldingFlagBits | (lists_host ? kListsHost : 0) |
                           (lists_devices ? kListsDevices : 0));
    if (lists_host) {
      put_real(bytes_, host.cpus);
      put_real(bytes_, host.memory_bytes);
      put_varint(bytes_, host.jobs);
      put_varint(bytes_, host.exclusive_jobs);
    }
    if (lists_devices) put_device_runs(bytes_, devices);
    before = &host;
  });
  put_varint(bytes_, allocation.tenant.value() + 1);
  put_varint(bytes_, allocation.part.size);
  put_varint(bytes_, allocation.part.profile + 1);
}

std::size_t PackedAllocation::nodes() const {
  const char* next = bytes_.data();
  return take_varint(next);
}

NodeId PackedAllocation::first_node() const {
  const char* next = bytes_.data();
  take_varint(next);
  return NodeId(take_varint(next));
}

Allocation PackedAllocation::unpacked() const {
  Allocation allocation;
  unpack(allocation);
  return allocation;
}

void PackedAllocation::unpack(Allocation& allocation) const {
  if (bytes_.empty()) {
    allocation = {};
    return;
  }
  const char* next = bytes_.data();
  allocation.holdings.resize(take_varint(next));
  allocation.devices.clear();
  HostUse host = kUsualHost;
  for (Holding& holding : allocation.holdings) {
    const NodeId node(take_varint(next));
    const std::uint64_t flags = take_varint(next);
    if ((flags & kListsHost) != 0)
      host = {take_real(next), take_real(next), take_varint<int>(next), take_varint<int>(next)};
    holding = {node, static_cast<int>(flags >> kHoldingFlagBits), host};
    if ((flags & kListsDevices) != 0) {
      take_device_runs(next, holding.gpus, allocation.devices);
    } else {
      add_device_run(allocation.devices, 0, holding.gpus, Device::kWhole);
    }
  }
  allocation.tenant = TenantId(take_varint<int>(next) - 1);
  allocation.part.size = take_varint<int>(next);
  allocation.part.profile = static_cast<std::int8_t>(take_varint<int>(next) - 1);
}

}  // namespace tenantsim
