// Timing each block of a kernel from inside it.
#pragma once

#include <cstdint>
#include <vector>

#include <warpfit/core/span.hpp>
#include <warpfit/runtime/buffer.hpp>
#include <warpfit/sizing/index_range.hpp>

namespace warpfit {

/// Cycles are counted by each multiprocessor's own clock, so compare start and end only within one.
struct block_time {
  std::int64_t block;  ///< the linear index, with x fastest
  std::int64_t multiprocessor;
  std::int64_t start;
  std::int64_t end;

  std::int64_t cycles() const { return end - start; }
};

struct block_times {
  std::vector<block_time> blocks;  ///< those that called start() and stop(), in order
  std::int64_t min_cycles = 0;
  double mean_cycles = 0;
  std::int64_t max_cycles = 0;
};

/// What a kernel takes by value. Every thread of a block calls start(), and later stop().
class block_timer_view {
 public:
#ifdef __CUDACC__
  __device__ void start() const {
    if (block_time* slot = own_slot()) slot->start = clock64();
    __syncthreads();
  }

  __device__ void stop() const {
    __syncthreads();
    if (block_time* slot = own_slot()) {
      slot->end = clock64();
      unsigned multiprocessor = 0;
      asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
      slot->multiprocessor = multiprocessor;
      slot->block = detail::block_in_grid();
    }
  }

 private:
  /// Blocks past the timer's grid share the last slot, which read() reports as an error.
  __device__ block_time* own_slot() const {
    if (detail::thread_in_block() != 0) return nullptr;
    return &slots_[cuda::std::min<std::int64_t>(detail::block_in_grid(), slots_.size() - 1)];
  }
#endif

 private:
  friend class block_timer;

  explicit block_timer_view(span<block_time> slots) : slots_{slots} {}

  span<block_time> slots_;
};

class block_timer {
 public:
  /// Room for one launch of this grid. The context must outlive the timer.
  block_timer(gpu_policy gpu, const grid_dims& grid);

  block_timer_view view() { return block_timer_view{detail::span_of(slots_)}; }

  /// Waits, and returns each block's latest times.
  block_times read() const;

 private:
  gpu_policy gpu_;
  buffer<block_time> slots_;
};

}  // namespace warpfit
