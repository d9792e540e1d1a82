#include "cuda/stream.hpp"

#include <string>

#include "cuda/check.hpp"
#include "cuda/kernels.hpp"

namespace tenantsim::probe {

namespace {

void check_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = std::string("cuBLAS: ") + cublasGetStatusString(status);
  if (status == CUBLAS_STATUS_ALLOC_FAILED || status == CUBLAS_STATUS_NOT_SUPPORTED ||
      status == CUBLAS_STATUS_ARCH_MISMATCH)
    throw Unmeasurable(message);
  throw std::runtime_error(message);
}

cudaDataType_t cuda_type(Type type) {
  if (type == Type::kFloat) return CUDA_R_32F;
  return type == Type::kHalf ? CUDA_R_16F : CUDA_R_16BF;
}

cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return event;
}

}  // namespace

CudaStream::CudaStream(int gpu, bool urgent) : gpu_(gpu) {
  select();
  load_kernels();
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest), "querying stream priorities");
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? greatest : least), "creating a stream");
  stream_.reset(stream);
  start_.reset(new_event());
  stop_.reset(new_event());
  void* releases = nullptr;
  check(cudaHostAlloc(&releases, sizeof(Flag), cudaHostAllocMapped), "allocating host memory");
  releases_.reset(static_cast<Flag*>(releases));
  release();
}

cudaStream_t CudaStream::select() const {
  select_device(gpu_);
  return stream_.get();
}

void CudaStream::copy(std::byte* to, const std::byte* from, std::int64_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, select()), "copying");
}

void CudaStream::launch_empty() { launch_empty_kernel(select()); }
void CudaStream::launch(const CopyLaunch& launch) { launch_kernel(launch, select()); }
void CudaStream::launch(const CollectiveLaunch& launch) { launch_kernel(launch, select()); }
void CudaStream::launch(const RoundTripLaunch& launch) { launch_kernel(launch, select()); }

void CudaStream::launch(const GemmLaunch& launch) {
  select();
  if (!cublas_) {
    cublasHandle_t handle = nullptr;
    check_cublas(cublasCreate(&handle));
    cublas_.reset(handle);
    check_cublas(cublasSetStream(handle, stream_.get()));
  }
  const float one = 1;
  const float zero = 0;
  const cudaDataType_t type = cuda_type(launch.type);
  const auto [m, n, k] = launch.shape;
  // cuBLAS is column-major, so it sees each matrix transposed: output (n by m) = weights (k by n)^T input (k by m).
  check_cublas(cublasGemmEx(cublas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, n, m, k, &one, launch.weights, type, k,
                            launch.input, type, k, &zero, launch.output, type, n, CUBLAS_COMPUTE_32F,
                            CUBLAS_GEMM_DEFAULT));
}

void CudaStream::hold(std::int64_t nanoseconds) {
  launch_kernel(HoldLaunch{releases_.get(), ++holds_, nanoseconds}, select());
}

void CudaStream::release() { __atomic_store_n(&releases_->value, holds_, __ATOMIC_RELEASE); }

void CudaStream::start_clock() { check(cudaEventRecord(start_.get(), select()), "recording an event"); }
void CudaStream::stop_clock() { check(cudaEventRecord(stop_.get(), select()), "recording an event"); }

double CudaStream::clock_us() {
  wait();
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading the time between two events");
  return milliseconds * 1e3;
}

bool CudaStream::busy() {
  const cudaError_t status = cudaStreamQuery(select());
  if (status == cudaErrorNotReady) return true;
  check(status, "running on the GPU");
  return false;
}

void CudaStream::wait() { check(cudaStreamSynchronize(select()), "running on the GPU"); }

}  // namespace tenantsim::probe
