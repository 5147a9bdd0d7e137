// Scratch is the temporary device memory of one call. A route asks its gpu_call for it.
#pragma once

#include <cstdint>
#include <string>

#include <warpfit/core/error.hpp>
#include <warpfit/runtime/errors/cuda_check.hpp>

namespace warpfit::detail {

/// A call's scratch up to this size comes from the context itself, and cannot fail.
inline constexpr std::int64_t fixed_workspace_bytes = 1 << 20;

/// Scratch was refused by the cap or by the allocator. Nothing has been written yet.
class scratch_exhausted : public cuda_error {
 public:
  explicit scratch_exhausted(const std::string& message)
      : cuda_error{message, cudaErrorMemoryAllocation} {}
};

/// A request for `count` elements of scratch.
template <class T>
struct room_for {
  std::int64_t count;
};

}  // namespace warpfit::detail
