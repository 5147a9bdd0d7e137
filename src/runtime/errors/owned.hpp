// CUDA's handles, with owners.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include <warpfit/runtime/errors/cuda_check.hpp>

namespace warpfit::detail {

template <class Handle, auto Destroy>
struct destroy_with {
  void operator()(Handle* handle) const noexcept { Destroy(handle); }
};

template <class Handle, auto Destroy>
using owned = std::unique_ptr<Handle, destroy_with<Handle, Destroy>>;

using owned_event = owned<CUevent_st, cudaEventDestroy>;
using owned_stream = owned<CUstream_st, cudaStreamDestroy>;

inline owned_event make_event(const char* operation, unsigned flags) {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreateWithFlags(&event, flags), operation, "cudaEventCreate");
  return owned_event{event};
}

}  // namespace warpfit::detail
