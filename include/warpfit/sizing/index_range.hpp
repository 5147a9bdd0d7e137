// Loops for kernels that stride. They count in 64 bits and cannot overflow.
//
//   for (std::int64_t i : wf::grid_stride(n)) out[i] = 2 * in[i];
//
// This header includes no host header, so NVRTC can compile it.
#pragma once

#include <cuda/std/cstdint>

#include <warpfit/core/config.hpp>

namespace warpfit {

enum class axis { x, y, z };

namespace detail {

/// first, first + step, ... below `end`. Unsigned arithmetic holds any count plus any step.
class index_range {
 public:
  using count = cuda::std::int64_t;
  using position = cuda::std::uint64_t;

  struct iterator {
    position at;
    position step;

    WARPFIT_HOST_DEVICE count operator*() const { return static_cast<count>(at); }
    WARPFIT_HOST_DEVICE iterator& operator++() {
      at += step;
      return *this;
    }
    WARPFIT_HOST_DEVICE bool operator!=(const iterator& end) const { return at < end.at; }
  };

  WARPFIT_HOST_DEVICE index_range(position first, position end, position step)
      : first_{first}, end_{end}, step_{step} {}

  WARPFIT_HOST_DEVICE iterator begin() const { return {first_, step_}; }
  WARPFIT_HOST_DEVICE iterator end() const { return {end_, step_}; }

 private:
  position first_;
  position end_;
  position step_;
};

/// Where a thread stands on one axis of a launch.
struct thread_place {
  index_range::position thread, threads, block, blocks;
};

WARPFIT_HOST_DEVICE inline index_range::position at_least_zero(index_range::count n) {
  return n < 0 ? 0 : static_cast<index_range::position>(n);
}

WARPFIT_HOST_DEVICE inline index_range grid_stride_range(index_range::count n, thread_place at) {
  return {at.block * at.threads + at.thread, at_least_zero(n), at.blocks * at.threads};
}

/// Each block's share is a multiple of the block's size, which keeps a warp's accesses aligned.
WARPFIT_HOST_DEVICE inline index_range block_stride_range(index_range::count n, thread_place at) {
  const auto total = at_least_zero(n);
  const auto everyone = at.blocks * at.threads;
  const auto share = (total + everyone - 1) / everyone * at.threads;
  const auto end = (at.block + 1) * share;
  return {at.block * share + at.thread, end < total ? end : total, at.threads};
}

#ifdef __CUDACC__
__device__ inline thread_place this_thread_on(axis along) {
  if (along == axis::x) return {threadIdx.x, blockDim.x, blockIdx.x, gridDim.x};
  if (along == axis::y) return {threadIdx.y, blockDim.y, blockIdx.y, gridDim.y};
  return {threadIdx.z, blockDim.z, blockIdx.z, gridDim.z};
}

__device__ inline unsigned thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

__device__ inline index_range::count block_in_grid() {
  return (index_range::count{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
#endif

}  // namespace detail

#ifdef __CUDACC__
/// This thread's indices below n, with the whole grid moving along the axis together.
__device__ inline auto grid_stride(cuda::std::int64_t n, axis along = axis::x) {
  return detail::grid_stride_range(n, detail::this_thread_on(along));
}

/// This thread's indices below n, with one contiguous share of the axis for each block.
__device__ inline auto block_stride(cuda::std::int64_t n, axis along = axis::x) {
  return detail::block_stride_range(n, detail::this_thread_on(along));
}
#endif

}  // namespace warpfit
