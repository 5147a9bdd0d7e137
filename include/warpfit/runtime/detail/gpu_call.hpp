// What an operation's routes work with: the stream, scratch, sizing and launching.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>

#include <warpfit/runtime/buffer.hpp>
#include <warpfit/runtime/detail/cuda_check.hpp>
#include <warpfit/runtime/detail/fault.hpp>
#include <warpfit/runtime/detail/route.hpp>
#include <warpfit/runtime/detail/thresholds.hpp>
#include <warpfit/runtime/launch.hpp>
#include <warpfit/sizing/tile_schedule.hpp>
#include <warpfit/sizing/tiling_rules.hpp>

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

/// A launch over tiles, and the schedule that its kernel takes as its first argument.
struct tiled_launch {
  launch_config config;
  tile_schedule schedule;
};

inline std::int64_t resident_threads(const device_info& device) {
  return std::int64_t{device.multiprocessors} * device.threads_per_multiprocessor;
}

/// `usual` items for each thread, but fewer where that would leave part of the device idle.
inline int items_to_fill(const device_info& device, std::int64_t size, int usual) {
  return static_cast<int>(within(size / (resident_threads(device) / 4), 1, usual));
}

class gpu_call {
 public:
  /// Work that has no choice of route needs neither of the last two.
  gpu_call(gpu_policy policy, const char* operation, const route& way = routes::tiles,
           const thresholds& card = {});
  gpu_call(const gpu_call&) = delete;
  gpu_call& operator=(const gpu_call&) = delete;
  gpu_call(gpu_call&&) = delete;
  gpu_call& operator=(gpu_call&&) = delete;
  ~gpu_call() = default;

  const char* operation() const { return operation_; }
  gpu_policy policy() const { return policy_; }
  const device_info& device() const { return policy_.device(); }
  const thresholds& card() const { return card_; }
  bool takes(const route& way) const { return way_->is(way.name); }
  cudaStream_t stream() const;
  fault_reporter faults() const { return faults_; }

  void check(cudaError_t code, const char* step) const { check_cuda(code, operation_, step); }

  /// One pointer for each request, to memory that holds garbage and is the call's own until it
  /// ends. Throws scratch_exhausted, so ask before anything is written to the caller's memory.
  template <class... Ts>
  std::tuple<Ts*...> scratch(room_for<Ts>... requests) {
    const auto padded = [](byte_count bytes) {
      return round_up(bytes.value(), allocation_alignment);
    };
    std::byte* next = scratch_block(byte_count{(padded(bytes_of<Ts>(requests.count)) + ...)});
    // Braces evaluate from left to right.
    return {
        reinterpret_cast<Ts*>(std::exchange(next, next + padded(bytes_of<Ts>(requests.count))))...};
  }

  /// A copy of host values in the scratch. They travel as kernel arguments, so a graph keeps its
  /// own.
  const std::byte* upload(span<const std::byte> values);

  /// Like scratch(): words that are 0, and that the call must leave at 0. The first few thousand
  /// cost nothing to clear.
  std::uint64_t* zeroed_words(std::int64_t count);

  /// The policy's tiling, completed from the defaults; it becomes the one that the call reports.
  tiling choose_tiling(const tiling_rules& rules);

  /// The block sizes that a kernel's registers allow, for one without launch bounds.
  accepted_values blocks_of(kernel_ref kernel) const;

  /// The blocks of this kernel that the whole device holds at once.
  std::int64_t resident_blocks(kernel_ref kernel, int block_threads, byte_count shared = {});

  /// The tiling's grid if it names one; else a block for each tile, up to `most_blocks`.
  tiled_launch size_launch(const tiling& chosen, std::int64_t tiles,
                           std::int64_t most_blocks = largest_count, byte_count shared = {});

  /// Makes a launch without a tiling the one that the call reports.
  const launch_config& as_main(const launch_config& config);

  /// Says that another route does the work.
  void hand_to(const route& way);

  /// Says that a kernel will choose. If it posts the second route, the call reports that route's
  /// as_main launch.
  verdict_slot let_device_choose(const route& first, const route& second);

  /// A thread for each of `count` items, for the small kernels around a main one.
  launch_config one_thread_each(std::int64_t count, int block_threads) const;

  template <class Kernel, class... Arguments>
  WARPFIT_IN_CALLER void launch(Kernel kernel, const tiled_launch& tiled,
                                const Arguments&... arguments) {
    launch(kernel, tiled.config, tiled.schedule, arguments...);
  }

  template <class Kernel, class... Arguments>
  WARPFIT_IN_CALLER void launch(Kernel kernel, const launch_config& config,
                                const Arguments&... arguments) {
    warpfit::launch(policy_, kernel, config, arguments...);
  }

  void zero(void* memory, byte_count bytes) const {
    if (bytes.value() == 0) return;
    check(cudaMemsetAsync(memory, 0, static_cast<std::size_t>(bytes.value()), stream()),
          "cudaMemsetAsync");
  }

 private:
  std::byte* scratch_block(byte_count bytes);

  gpu_policy policy_;
  const char* operation_;
  const route* way_;
  thresholds card_;
  fault_reporter faults_;
  std::int64_t workspace_used_ = 0;
  std::int64_t zeroed_used_ = 0;
};

#ifdef __CUDACC__
/// The tiles of the calling block.
__device__ inline index_range own_tiles(const tile_schedule& schedule) {
  return schedule.of_block(blockIdx.x);
}
#endif

}  // namespace warpfit::detail
