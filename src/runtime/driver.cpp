#include "runtime/driver.hpp"

#include <warpfit/runtime/detail/cuda_check.hpp>

namespace warpfit::detail {
namespace {

template <class Function>
void fetch(Function& function, const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  constexpr unsigned version = 12040;  // the first with all of these, as declared
  check_cuda(cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableLegacyStream),
             "context", name);
#else
  check_cuda(cudaGetDriverEntryPoint(name, &address, cudaEnableLegacyStream), "context", name);
#endif
  if (address == nullptr) throw_cuda_error(cudaErrorCallRequiresNewerDriver, "context", name);
  function = reinterpret_cast<Function>(address);
}

driver_functions fetch_all() {
  driver_functions all{};
  fetch(all.current_context, "cuCtxGetCurrent");
  fetch(all.push_context, "cuCtxPushCurrent");
  fetch(all.pop_context, "cuCtxPopCurrent");
  fetch(all.context_device, "cuCtxGetDevice");
  fetch(all.stream_context, "cuStreamGetCtx");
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

const driver_functions& driver() {
  static const driver_functions functions = fetch_all();
  return functions;
}

}  // namespace warpfit::detail
