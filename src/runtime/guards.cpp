#include "runtime/guards.hpp"

#include <warpfit/runtime/detail/cuda_check.hpp>

#include "runtime/driver.hpp"

namespace warpfit::detail {

// A failure here shows in the calls that follow, which report it with their own names. A context
// has fetched the driver's functions before any guard exists.
device_guard::device_guard(int device) noexcept {  // NOLINT(bugprone-exception-escape)
  int current = 0;
  if (cudaGetDevice(&current) != cudaSuccess) return;
  CUcontext bound = nullptr;  // a new thread has none, and the driver's calls need one
  driver().current_context(&bound);
  if (current != device || bound == nullptr) cudaSetDevice(device);
  if (current != device) previous_ = current;
}

device_guard::~device_guard() {
  if (previous_ >= 0) cudaSetDevice(previous_);
}

bool is_capturing(cudaStream_t stream, const char* operation) {
  cudaStreamCaptureStatus status{};
  check_cuda(cudaStreamIsCapturing(stream, &status), operation, "cudaStreamIsCapturing");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace warpfit::detail
