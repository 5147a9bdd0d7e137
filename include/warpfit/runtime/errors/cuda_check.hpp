#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include <warpfit/core/error.hpp>

namespace warpfit::detail {

/// Throws cuda_error. If `code` is CUDA's last error, that is cleared, so that no later caller
/// takes it for its own.
[[noreturn]] void throw_cuda_error(cudaError_t code, const char* operation,
                                   const std::string& step);

inline void check_cuda(cudaError_t code, const char* operation, const char* step) {
  if (code != cudaSuccess) throw_cuda_error(code, operation, step);
}

}  // namespace warpfit::detail
