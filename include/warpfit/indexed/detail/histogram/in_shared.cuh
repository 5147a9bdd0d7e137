// Counting indices in a block's shared memory.
#pragma once

#include <warpfit/parts/read/visit_indices.cuh>
#include <warpfit/parts/write/atomic_merge.cuh>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {

/// Zeroes every bin, or only the first `slots` if that count is set.
void clear_bins(gpu_call& gpu, const integer_output& counts, const late_count& slots);

inline namespace WARPFIT_ABI {

// One wave of blocks each count in bins of their own, and add those to the output at the end.
// Shared memory adds up a warp's increments of one word by itself, so hot bins cost nothing. But
// different words in one bank take turns, which narrow indices come fast enough to feel. So there
// may be 2^copy_shift copies of each bin, among which the lanes are spread.
template <class Indices, bool Narrow>
__global__ void __launch_bounds__(largest_block)
    histogram_kernel(const __grid_constant__ Indices indices, late_count count,
                     integer_output counts, int copy_shift,
                     const __grid_constant__ fault_reporter faults) {
  extern __shared__ unsigned own_bins[];
  const std::int64_t size = count.cut(indices.size());
  std::int64_t tile = blockDim.x * counted_items;
  if constexpr (Narrow)
    tile = within(cuda::round_up(size / gridDim.x + 1, 2 * tile), tile, 1 << 30);
  if (blockIdx.x * tile >= size) return;
  for (unsigned bin = threadIdx.x; bin < counts.size << copy_shift; bin += blockDim.x)
    own_bins[bin] = 0;
  const unsigned copies = 1U << copy_shift;
  unsigned* own_copy = own_bins + (threadIdx.x & (copies - 1));
  __syncthreads();
  for (std::int64_t first = blockIdx.x * tile; first < size; first += gridDim.x * tile) {
    const auto used = static_cast<int>(cuda::std::min<std::int64_t>(size - first, tile));
    const auto add = [&](std::int64_t row) {
      if (row != absent)
        atomicAdd(Narrow ? own_copy + (static_cast<unsigned>(row) << copy_shift)
                         : own_bins + static_cast<unsigned>(row),
                  1);
    };
    if constexpr (Narrow) {
      detail::visit_narrow(indices, first, used, faults, add);
    } else {
      detail::visit_indices(indices, first, used, faults, add);
    }
  }
  __syncthreads();
  for (unsigned bin = threadIdx.x; bin < counts.size; bin += blockDim.x) {
    unsigned sum = 0;
    for (unsigned k = 0; k < copies; ++k)
      sum += own_bins[(bin << copy_shift) + ((bin + k) & (copies - 1))];
    const auto add_to = [&](auto* bins) {
      using total = std::decay_t<decltype(*bins)>;
      detail::global_merge(sum_reducer<total>{}, bins + bin, total{sum});
    };
    if (sum == 0) continue;
    counts.width == 8 ? add_to(static_cast<std::uint64_t*>(counts.data))
                      : add_to(static_cast<std::uint32_t*>(counts.data));
  }
}

template <class Indices>
void count_in_shared(gpu_call& gpu, const Indices& indices, const late_count& count,
                     const integer_output& counts, const late_count& slots) {
  constexpr bool is_stored = std::is_same_v<Indices, checked_indices>;
  const bool is_narrow = is_stored && indices.values.width < 4;
  const auto kernel =
      is_narrow ? histogram_kernel<Indices, is_stored> : histogram_kernel<Indices, false>;
  const bool has_copies = is_narrow && counts.size <= 256 &&
                          indices.size() >= counted_items * resident_threads(gpu.device());
  const int copy_shift = has_copies ? bits_of(warp_lanes - 1) : 0;
  const byte_count shared = bytes_of<unsigned>(counts.size << copy_shift);
  const tiling chosen =
      gpu.choose_tiling({{counts.size > 4096 ? largest_block : 512, counted_items},
                         whole_warps,
                         exactly(counted_items)});
  const std::int64_t repaying =
      cuda::ceil_div(indices.size(), cuda::std::max<std::int64_t>(counts.size, 1));
  const launch_config config =
      gpu.size_launch(chosen, tiles_for(indices.size(), chosen),
                      cuda::std::min<std::int64_t>(
                          repaying, gpu.resident_blocks(kernel, chosen.block_threads, shared)),
                      shared)
          .config;
  if (indices.size() / cuda::std::max<std::int64_t>(config.grid.x, 1) > INT32_MAX)
    refuse<path_refused>(gpu.operation(), "a block counts up to ", INT32_MAX, " indices");
  clear_bins(gpu, counts, slots);
  gpu.launch(kernel, config, indices, count, counts, copy_shift, gpu.faults());
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
