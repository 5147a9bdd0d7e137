// The driver's functions, fetched through the runtime so that programs start without a driver.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace warpfit::detail {

struct driver_functions {
  decltype(&cuCtxGetCurrent) current_context;
  decltype(&cuCtxPushCurrent) push_context;
  decltype(&cuCtxPopCurrent) pop_context;
  decltype(&cuCtxGetDevice) context_device;
  decltype(&cuStreamGetCtx) stream_context;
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

}  // namespace warpfit::detail
