// The driver's functions, fetched through the runtime so that programs start without a driver.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace warpfit::detail {

struct driver_functions {
  decltype(&cuCtxGetCurrent) current_context;
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuKernelGetFunction) kernel_function;
  decltype(&cuFuncGetAttribute) get_attribute;
  decltype(&cuFuncSetAttribute) set_attribute;
  decltype(&cuFuncGetName) function_name;
  decltype(&cuFuncGetParamInfo) parameter_info;
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) resident_blocks;
  decltype(&cuLaunchKernelEx) launch;
};

const driver_functions& driver();

/// The driver and the runtime number their errors alike.
inline cudaError_t runtime_code(CUresult result) { return static_cast<cudaError_t>(result); }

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
