#include <warpfit/runtime/device.hpp>

#include <warpfit/runtime/errors/cuda_check.hpp>

#include "runtime/context/state.hpp"

namespace warpfit {

int device_count() noexcept {
  int count = 0;
  if (cudaGetDeviceCount(&count) == cudaSuccess) return count;
  cudaGetLastError();
  return 0;
}

device_info detail::query_device(int ordinal) {
  const auto check = [](cudaError_t code) {
    detail::check_cuda(code, "context", "reading the device's properties");
  };
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, ordinal));
    return value;
  };
  cudaDeviceProp p{};
  check(cudaGetDeviceProperties(&p, ordinal));

  device_info info;
  info.ordinal = ordinal;
  info.name = p.name;
  info.compute_capability = p.major * 10 + p.minor;
  info.multiprocessors = p.multiProcessorCount;
  info.threads_per_multiprocessor = p.maxThreadsPerMultiProcessor;
  info.blocks_per_multiprocessor = p.maxBlocksPerMultiProcessor;
  info.l2_cache = byte_count{p.l2CacheSize};
  info.shared_per_block = byte_count{p.sharedMemPerBlockOptin};
  info.shared_per_multiprocessor = byte_count{p.sharedMemPerMultiprocessor};
  // The clock is in kHz, with two transfers in each cycle, and the bus width is in bits.
  info.peak_bytes_per_second =
      2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
  info.has_managed_memory = p.managedMemory != 0;
  info.reaches_host_memory = p.pageableMemoryAccess != 0;
  info.has_clusters = p.clusterLaunch != 0;
  info.limits = {p.maxThreadsPerBlock,
                 {p.maxThreadsDim[0], p.maxThreadsDim[1], p.maxThreadsDim[2]},
                 {p.maxGridSize[0], p.maxGridSize[1], p.maxGridSize[2]},
                 p.warpSize};
  return info;
}

}  // namespace warpfit
