#include "runtime/errors/guards.hpp"

#include "runtime/errors/driver.hpp"

namespace warpfit::detail {

// A failure here shows in the calls that follow, which report it with their own names. A context
// exists before any guard does, so the driver's functions can be fetched.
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
