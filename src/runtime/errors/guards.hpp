// The calling thread's current device.
#pragma once

#include <cuda_runtime_api.h>

namespace warpfit::detail {

/// Makes a device current for a scope.
class device_guard {
 public:
  explicit device_guard(int device) noexcept;
  device_guard(const device_guard&) = delete;
  device_guard& operator=(const device_guard&) = delete;
  device_guard(device_guard&&) = delete;
  device_guard& operator=(device_guard&&) = delete;
  ~device_guard();

 private:
  int previous_ = -1;
};

}  // namespace warpfit::detail
