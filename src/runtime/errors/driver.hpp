// The driver's functions. They are looked up at run time, so that programs start without a driver.
// Unlike the runtime's, they leave the caller's cudaGetLastError() alone when they fail.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace warpfit::detail {

struct driver_functions {
  decltype(&cuCtxGetCurrent) current_context;
  decltype(&cuCtxPushCurrent) push_context;
  decltype(&cuCtxPopCurrent) pop_context;
  decltype(&cuCtxGetDevice) context_device;
  decltype(&cuCtxGetId) context_id;
  decltype(&cuStreamGetCtx) stream_context;
  CUresult (*capture_info)(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                           const CUgraphNode**, std::size_t*);
  decltype(&cuPointerGetAttributes) pointer_attributes;
  decltype(&cuMemAlloc) allocate;
  decltype(&cuMemAllocFromPoolAsync) allocate_from_pool;
  decltype(&cuKernelGetFunction) kernel_function;
  decltype(&cuFuncGetAttribute) get_attribute;
  decltype(&cuFuncSetAttribute) set_attribute;
  decltype(&cuOccupancyMaxActiveBlocksPerMultiprocessor) resident_blocks;
  decltype(&cuLaunchKernelEx) launch;

  // Null with a driver before CUDA 12.4.
  decltype(&cuFuncGetName) function_name;
  decltype(&cuFuncGetParamInfo) parameter_info;
};

/// The CUDA runtime must have started.
const driver_functions& driver();

/// Whether the process has loaded the driver. Asking does not start CUDA, which a process that
/// forks must not have done.
bool is_driver_loaded();

/// The driver and the runtime number their errors alike.
inline cudaError_t runtime_code(CUresult result) { return static_cast<cudaError_t>(result); }

}  // namespace warpfit::detail
