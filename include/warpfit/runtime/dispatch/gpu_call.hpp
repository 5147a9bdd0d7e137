// What an operation's routes work with: the stream, scratch, sizing and launching.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cuda/std/type_traits>
#include <functional>
#include <tuple>
#include <utility>

#include <warpfit/core/detail/late_count.hpp>
#include <warpfit/runtime/buffer.hpp>
#include <warpfit/runtime/errors/count_check.hpp>
#include <warpfit/runtime/errors/cuda_check.hpp>
#include <warpfit/runtime/errors/fault.hpp>
#include <warpfit/runtime/launch.hpp>
#include <warpfit/runtime/memory/scratch.hpp>
#include <warpfit/runtime/tuning/route.hpp>
#include <warpfit/runtime/tuning/thresholds.hpp>
#include <warpfit/sizing/tile_schedule.hpp>
#include <warpfit/sizing/tiling_rules.hpp>

namespace warpfit::detail {

/// A launch over tiles, and the schedule that its kernel takes as its first argument.
struct tiled_launch {
  launch_config config;
  tile_schedule schedule;
};

/// The work of launch_in_slices: tiles along the grid's x axis, and strips of columns along y.
struct tile_plane {
  std::int64_t tiles;
  std::int64_t strips;
  byte_count shared = {};  // of each block
};

struct first_block {
  std::int64_t x;
  std::int64_t y;
};

inline std::int64_t resident_threads(const device_info& device) {
  return std::int64_t{device.multiprocessors} * device.threads_per_multiprocessor;
}

/// `usual` items for each thread, but fewer where that would leave part of the device idle.
inline int items_to_fill(const device_info& device, std::int64_t size, int usual) {
  return static_cast<int>(within(size / (resident_threads(device) / 4), 1, usual));
}

/// A grid of four waves, for a kernel that may find nothing to do. So few blocks exit quickly.
inline std::int64_t few_waves(const device_info& device, int block_threads) {
  return 4 * resident_threads(device) / block_threads;
}

/// The cap on a grid. With a count on the device it is two waves, so that the kernel's time
/// follows the count and not its bound.
inline std::int64_t most_blocks(const device_info& device, const late_count& count, int threads) {
  return count.is_set() ? 2 * resident_threads(device) / threads : largest_count;
}

class graph_memory;

class gpu_call {
 public:
  gpu_call(gpu_policy policy, const char* operation, const route& way, const thresholds& card);

  /// For work that has no choice of route.
  gpu_call(gpu_policy policy, const char* operation);
  gpu_call(const gpu_call&) = delete;
  gpu_call& operator=(const gpu_call&) = delete;
  gpu_call(gpu_call&&) = delete;
  gpu_call& operator=(gpu_call&&) = delete;
  ~gpu_call();

  const char* operation() const { return operation_; }
  gpu_policy policy() const { return policy_; }
  const device_info& device() const { return policy_.device(); }
  const thresholds& card() const { return card_; }
  bool is_captured() const { return graph_ != nullptr; }
  bool takes(const route& way) const {
    return way_ == &way || (way_->name[0] == way.name[0] && way_->is(way.name));
  }

  /// For queueing work that does not go through launch().
  cudaStream_t stream();
  fault_reporter faults() const { return faults_; }

  void check(cudaError_t code, const char* step) const { check_cuda(code, operation_, step); }

  /// Returns a pointer for each request, to uninitialised memory that is the call's own until it
  /// ends. It may throw scratch_exhausted, so ask before anything is written to the caller's
  /// memory. A step that makes a gpu_call of its own reuses that memory, unless keep_scratch() has
  /// been called.
  template <class... Ts>
  std::tuple<Ts*...> scratch(room_for<Ts>... requests) {
    const auto padded = [](byte_count bytes) {
      return cuda::round_up(bytes.value(), allocation_alignment);
    };
    std::byte* next = scratch_block(byte_count{(padded(bytes_of<Ts>(requests.count)) + ...)});
    // Braces evaluate from left to right.
    return {
        reinterpret_cast<Ts*>(std::exchange(next, next + padded(bytes_of<Ts>(requests.count))))...};
  }

  /// Keeps the scratch taken so far from the context's later calls, until release_kept_scratch.
  void keep_scratch();

  /// Copies host values into scratch. They travel as kernel arguments, so a captured graph keeps
  /// its own copy of them.
  const std::byte* upload(span<const std::byte> values);

  /// The address that a copy from `in` to `out` should read. That is `in`, except during a capture,
  /// where pageable memory is replaced by a snapshot that the graph owns.
  const std::byte* source_of_copy(span<const std::byte> in, const std::byte* out);

  /// Like scratch(), but the words are 0, and the call's kernels must leave them at 0. Thanks to
  /// that rule the first few thousand need no memset.
  std::uint64_t* zeroed_words(std::int64_t count);

  /// One of the call's counts, for a kernel of this route to check against its bound. That spares
  /// the launch that would otherwise follow the route; see room_check.hpp.
  bound_check carry_check();
  const bound_check& carried_check() const { return carried_; }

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

  /// Records that a kernel will choose between two routes, and returns where it posts its choice.
  /// If it chooses the second, last_call() reports the launch that was passed to as_main().
  verdict_slot let_device_choose(const route& first, const route& second);

  /// Says that an earlier call's sample chose this route.
  void hand_to_recalled(const route& way);

  /// A thread for each of `count` items, for the small kernels around a main one.
  launch_config one_thread_each(std::int64_t count, int block_threads) const;

  template <class Kernel, class... Arguments>
  WARPFIT_IN_CALLER void launch(Kernel kernel, const tiled_launch& tiled,
                                const Arguments&... arguments) {
    launch(kernel, tiled.config, tiled.schedule, arguments...);
  }

  /// The arguments have the types of the kernel's parameters, or convert to them.
  template <class... Parameters>
  WARPFIT_IN_CALLER void launch(void (*kernel)(Parameters...), const launch_config& config,
                                const cuda::std::type_identity_t<Parameters>&... arguments) {
    void* pointers[] = {const_cast<void*>(static_cast<const void*>(&arguments))...};
    launch_own(kernel, config, pointers);
  }

  /// Lets the next launch begin while this call's previous kernel is still being wound up, which
  /// saves about a microsecond. Its kernel must call await_earlier_kernel() before it touches
  /// memory. Only code for Hopper and later can wait, so other code is launched in the usual way.
  /// The kernel may inherit the earlier one's split of shared memory and L1, which would cost the
  /// windowed kernels up to a sixth.
  gpu_call& overlapping() {
    overlaps_ = follows_kernel_;
    return *this;
  }

  /// The same for a kernel of so many values, which are too few for that split to matter. It may
  /// then also follow another call's kernel, or the user's, as it waits for all that came before.
  gpu_call& overlapping_if_short(std::int64_t values) {
    overlaps_ = values <= card_.short_call_values;
    return *this;
  }

  /// For a kernel that cannot afford a loop over tiles: a block takes one tile of one strip,
  /// counted from the kernel's first argument. A smaller grid is launched as often as it takes.
  template <class Kernel, class... Arguments>
  WARPFIT_IN_CALLER void launch_in_slices(Kernel kernel, const tiling& chosen,
                                          const tile_plane& plane, const Arguments&... arguments) {
    const auto [tiles, strips, shared] = plane;
    launch_config config = size_launch(chosen, tiles, largest_count, shared).config;
    const std::int64_t most = config.grid.x;
    for (first_block first{}; first.y < strips; first.y += config.grid.y) {
      config.grid.y = cuda::std::min<std::int64_t>(device().limits.max_grid.y, strips - first.y);
      for (first.x = 0; first.x < tiles; first.x += most) {
        config.grid.x = cuda::std::min<std::int64_t>(most, tiles - first.x);
        launch(kernel, config, first, arguments...);
      }
    }
  }

  void zero(void* memory, byte_count bytes) {
    if (bytes.value() == 0) return;
    check(cudaMemsetAsync(memory, 0, static_cast<std::size_t>(bytes.value()), stream()),
          "cudaMemsetAsync");
  }

 private:
  std::byte* scratch_block(byte_count bytes);
  void launch_own(kernel_ref kernel, const launch_config& config, void** arguments);

  gpu_policy policy_;
  const char* operation_;
  const route* way_;
  thresholds card_;
  graph_memory* graph_;  // null outside a capture
  fault_reporter faults_;
  std::int64_t workspace_used_;
  std::int64_t zeroed_used_ = 0;
  bound_check carried_;
  bool follows_kernel_ = false;
  bool overlaps_ = false;
};

/// One resident wave of a kernel's blocks, or one for each of `units` if that is fewer.
inline launch_config one_wave(gpu_call& gpu, kernel_ref kernel, int threads,
                              std::int64_t shared_bytes = 0, std::int64_t units = largest_count) {
  const byte_count shared{shared_bytes};
  return {
      grid_dims{cuda::std::min<std::int64_t>(units, gpu.resident_blocks(kernel, threads, shared))},
      block_dims{threads}, shared};
}

/// These two bracket an operation's use of scratch. Pairs may nest, and every gpu_call makes one.
/// The scratch is free for other operations when the outermost pair ends.
void start_keeping_scratch(gpu_policy policy) noexcept;
void release_kept_scratch(gpu_policy policy) noexcept;

/// Runs `work` as a step ahead of an operation, on the policy's device, and keeps its scratch.
void run_ahead(gpu_policy policy, const char* operation,
               const std::function<void(gpu_call&)>& work);

/// Runs other operations as a step of the current one. They take the library path if the policy
/// does, and the automatic one otherwise. They do not change what last_call() reports.
void run_aside(gpu_policy policy, const std::function<void(gpu_policy)>& work);

template <class Work>
void run_aside(host_policy policy, Work work) {
  work(policy);
}

#ifdef __CUDACC__
/// See gpu_call::overlapping. No kernel of ours executes griddepcontrol.launch_dependents: the next
/// one on the stream may be another library's, and some of CUB's start early and never wait.
__device__ inline void await_earlier_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// The tiles of the calling block.
__device__ inline index_range own_tiles(const tile_schedule& schedule) {
  return schedule.of_block(blockIdx.x);
}
#endif

}  // namespace warpfit::detail
