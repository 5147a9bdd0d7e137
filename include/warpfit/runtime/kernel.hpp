// Fitting a launch to a kernel and a device, and explaining one.
#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include <warpfit/runtime/context.hpp>
#include <warpfit/sizing/fit.hpp>

namespace warpfit {
namespace detail {

/// The kernel that wf::fit and wf::explain are asked about. It converts implicitly from a
/// __global__ function, a cudaKernel_t, or the driver's CUfunction.
struct kernel_ref {
  enum class kind { symbol, kernel, function };

  template <class... Parameters>
  WARPFIT_IN_CALLER kernel_ref(void (*symbol)(Parameters...))
      : handle{reinterpret_cast<void*>(symbol)}, find{&cudaGetFuncBySymbol} {}
  kernel_ref(cudaKernel_t kernel) : handle{kernel}, is{kind::kernel} {}
  kernel_ref(cudaFunction_t function) : handle{function}, is{kind::function} {}

  void* handle;
  kind is = kind::symbol;

  /// Resolves a symbol in the CUDA runtime that it is registered with. The caller's program or
  /// shared library may have another runtime than the one that warpfit is linked to.
  decltype(&cudaGetFuncBySymbol) find = nullptr;
};

}  // namespace detail

/// wf::fit under the kernel's register and shared-memory limits on this device. The block is the
/// one that keeps the most threads resident; among equals, the one nearest to 256 threads.
launch_config fit(gpu_policy gpu, detail::kernel_ref kernel, const extents& domain,
                  const fit_options& options = {});

/// A few lines on a launch: its occupancy, what limits that, its waves and its idle threads.
std::string explain(gpu_policy gpu, detail::kernel_ref kernel, const launch_config& config);

/// The same, with the threads that fall outside the domain.
std::string explain(gpu_policy gpu, detail::kernel_ref kernel, const launch_config& config,
                    const extents& domain);

}  // namespace warpfit
