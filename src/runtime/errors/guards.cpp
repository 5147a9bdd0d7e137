#include "runtime/errors/guards.hpp"

#include "runtime/errors/driver.hpp"

namespace warpfit::detail {

// Errors are ignored here, because the CUDA calls that follow fail too, and report under their
// operation's name. driver() cannot throw, since a context has fetched its functions before any
// guard exists.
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

}  // namespace warpfit::detail
