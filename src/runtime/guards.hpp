// The calling thread's current device and capture mode.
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

/// Allows, for a scope, the calls that a graph capture on any thread would otherwise forbid.
class relaxed_capture {
 public:
  relaxed_capture() noexcept { cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  relaxed_capture(relaxed_capture&&) = delete;
  relaxed_capture& operator=(relaxed_capture&&) = delete;
  ~relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

bool is_capturing(cudaStream_t stream, const char* operation);

}  // namespace warpfit::detail
