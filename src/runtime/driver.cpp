#include "runtime/driver.hpp"

#include <warpfit/runtime/detail/cuda_check.hpp>

namespace warpfit::detail {
namespace {

template <class Function>
void fetch(Function& function, const char* name) {
  constexpr unsigned version = 12040;  // the first with all of these, as declared
  void* address = nullptr;
  check_cuda(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableLegacyStream),
             "context", name);
  if (address == nullptr) throw_cuda_error(cudaErrorCallRequiresNewerDriver, "context", name);
  function = reinterpret_cast<Function>(address);
}

driver_functions fetch_all() {
  driver_functions all{};
  fetch(all.current_context, "cuCtxGetCurrent");
  fetch(all.pointer_attributes, "cuPointerGetAttributes");
  fetch(all.kernel_function, "cuKernelGetFunction");
  fetch(all.get_attribute, "cuFuncGetAttribute");
  fetch(all.set_attribute, "cuFuncSetAttribute");
  fetch(all.function_name, "cuFuncGetName");
  fetch(all.parameter_info, "cuFuncGetParamInfo");
  fetch(all.resident_blocks, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  fetch(all.launch, "cuLaunchKernelEx");
  return all;
}

}  // namespace

void throw_cuda_error(cudaError_t code, const char* operation, const std::string& step) {
  cudaGetLastError();
  throw cuda_error{concat("wf::", operation, ": ", step, " failed: ", cudaGetErrorString(code),
                          " (", cudaGetErrorName(code), ")"),
                   code};
}

const driver_functions& driver() {
  static const driver_functions functions = fetch_all();
  return functions;
}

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
