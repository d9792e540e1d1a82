#include "cuda/nccl.hpp"

#include <algorithm>
#include <exception>
#include <functional>
#include <stdexcept>
#include <utility>

#include <nccl.h>

namespace tenantsim::probe {

namespace {

void check_nccl(ncclResult_t result) {
  if (result != ncclSuccess)
    throw std::runtime_error(std::string("NCCL: ") + ncclGetErrorString(result) + ". Set NCCL_DEBUG=WARN for details.");
}

class NcclCommunicators : public Communicators {
 public:
  explicit NcclCommunicators(std::vector<CudaStream*> streams)
      : streams_(std::move(streams)), communicators_(streams_.size()) {
    std::vector<int> gpus(streams_.size());
    std::transform(streams_.begin(), streams_.end(), gpus.begin(), std::mem_fn(&CudaStream::gpu));
    check_nccl(ncclCommInitAll(communicators_.data(), ranks(), gpus.data()));
  }

  ~NcclCommunicators() override {
    // After a fault, a rank may be waiting for one that will never come.
    const auto close = std::uncaught_exceptions() > 0 ? ncclCommAbort : ncclCommDestroy;
    for (ncclComm_t communicator : communicators_) close(communicator);
  }

  void enqueue(int rank, const NcclCall& call) override { check_nccl(start(rank, call)); }

  void throw_if_failed() override {
    for (ncclComm_t communicator : communicators_) {
      ncclResult_t state = ncclSuccess;
      check_nccl(ncclCommGetAsyncError(communicator, &state));
      check_nccl(state);
    }
  }

 private:
  int ranks() const { return static_cast<int>(streams_.size()); }

  ncclResult_t start(int rank, const NcclCall& call) {
    ncclComm_t communicator = communicators_[rank];
    cudaStream_t stream = streams_[rank]->select();
    const auto& [collective, send, receive, count] = call;
    if (collective == Collective::kAllReduce)
      return ncclAllReduce(send, receive, count, ncclFloat, ncclSum, communicator, stream);
    if (collective == Collective::kAllGather)
      return ncclAllGather(send, receive, count, ncclFloat, communicator, stream);
    if (collective == Collective::kReduceScatter)
      return ncclReduceScatter(send, receive, count, ncclFloat, ncclSum, communicator, stream);
    if (collective == Collective::kBroadcast)
      return ncclBroadcast(send, receive, count, ncclFloat, 0, communicator, stream);

    check_nccl(ncclGroupStart());
    if (collective == Collective::kSendRecv) {
      check_nccl(ncclSend(send, count, ncclFloat, (rank + 1) % ranks(), communicator, stream));
      check_nccl(ncclRecv(receive, count, ncclFloat, (rank + ranks() - 1) % ranks(), communicator, stream));
    } else {
      for (int peer = 0; peer < ranks(); ++peer) {
        const std::int64_t offset = peer * count * bytes_of(Type::kFloat);
        check_nccl(ncclSend(send + offset, count, ncclFloat, peer, communicator, stream));
        check_nccl(ncclRecv(receive + offset, count, ncclFloat, peer, communicator, stream));
      }
    }
    return ncclGroupEnd();
  }

  std::vector<CudaStream*> streams_;
  std::vector<ncclComm_t> communicators_;
};

}  // namespace

std::string nccl_version() {
  int code = 0;
  check_nccl(ncclGetVersion(&code));
  // From 2.9 on, the minor version has two digits.
  const int major_unit = code < 20'900 ? 1'000 : 10'000;
  return std::to_string(code / major_unit) + "." + std::to_string(code % major_unit / 100) + "." +
         std::to_string(code % 100);
}

std::unique_ptr<Communicators> open_communicators(std::vector<CudaStream*> streams) {
  return std::make_unique<NcclCommunicators>(std::move(streams));
}

}  // namespace tenantsim::probe
