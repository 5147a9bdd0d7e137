// Where a context's device memory comes from.
#pragma once

#include <cuda_runtime_api.h>

#include <warpfit/core/count.hpp>

namespace warpfit::detail {

/// In stream order where the device has memory pools. Some virtual GPUs have none, and there a free
/// waits for the device.
struct device_heap {
  bool has_pools;

  cudaError_t allocate(void** memory, byte_count bytes, cudaStream_t stream) const {
    const auto size = static_cast<std::size_t>(bytes.value());
    return has_pools ? cudaMallocAsync(memory, size, stream) : cudaMalloc(memory, size);
  }

  void free(void* memory, cudaStream_t stream) const noexcept {
    if ((has_pools ? cudaFreeAsync(memory, stream) : cudaFree(memory)) != cudaSuccess)
      cudaGetLastError();
  }
};

}  // namespace warpfit::detail
