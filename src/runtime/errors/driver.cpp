#include "runtime/errors/driver.hpp"

#include <dlfcn.h>
#include <link.h>

#include <utility>

#include <warpfit/runtime/errors/cuda_check.hpp>

namespace warpfit::detail {
namespace {

/// The driver's library, or null if the process has not loaded it. This never loads it.
void* driver_library() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD); }

/// How many libraries the process has ever loaded.
unsigned long long libraries_loaded() {
  unsigned long long count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* to) {
        *static_cast<unsigned long long*>(to) = library->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

// A symbol keeps its signature in every driver, so these names hold for all from CUDA 12.0 on.
driver_functions fetch_driver_functions() {
  void* library = driver_library();
  const auto fetch_if_there = [&](auto& function, const char* name) {
    function = reinterpret_cast<std::decay_t<decltype(function)>>(dlsym(library, name));
  };
  const auto fetch = [&](auto& function, const char* name) {
    fetch_if_there(function, name);
    if (function == nullptr) throw_cuda_error(cudaErrorCallRequiresNewerDriver, "context", name);
  };
  driver_functions all{};
  fetch(all.current_context, "cuCtxGetCurrent");
  fetch(all.push_context, "cuCtxPushCurrent_v2");
  fetch(all.pop_context, "cuCtxPopCurrent_v2");
  fetch(all.context_device, "cuCtxGetDevice");
  fetch(all.context_id, "cuCtxGetId");
  fetch(all.stream_context, "cuStreamGetCtx");
  fetch(all.capture_info, "cuStreamGetCaptureInfo_v2");
  fetch(all.pointer_attributes, "cuPointerGetAttributes");
  fetch(all.allocate, "cuMemAlloc_v2");
  fetch(all.allocate_from_pool, "cuMemAllocFromPoolAsync");
  fetch(all.kernel_function, "cuKernelGetFunction");
  fetch(all.get_attribute, "cuFuncGetAttribute");
  fetch(all.set_attribute, "cuFuncSetAttribute");
  fetch(all.resident_blocks, "cuOccupancyMaxActiveBlocksPerMultiprocessor");
  fetch(all.launch, "cuLaunchKernelEx");
  fetch_if_there(all.function_name, "cuFuncGetName");
  fetch_if_there(all.parameter_info, "cuFuncGetParamInfo");
  return all;
}

}  // namespace

const driver_functions& driver() {
  static driver_functions functions = fetch_driver_functions();
  return functions;
}

// A failed dlopen searches the disk, which is slow. So it is repeated only after the process has
// loaded another library.
bool is_driver_loaded() {
  thread_local bool is_loaded = false;
  thread_local unsigned long long searched_at = 0;
  if (is_loaded) return true;
  const unsigned long long libraries = libraries_loaded();
  if (std::exchange(searched_at, libraries) != libraries) is_loaded = driver_library() != nullptr;
  return is_loaded;
}

}  // namespace warpfit::detail
