// Counting indices in a block's shared memory.
#pragma once

#include <cuda/std/bit>

#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/parts/write/atomic_merge.cuh>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {

/// Zeroes every bin, or only the first `slots` if that count is set.
void clear_bins(gpu_call& gpu, const integer_output& counts, const late_count& slots);

inline namespace WARPFIT_ABI {

inline constexpr int counted_items = 8;  // of each thread, in one tile

/// Narrow indices are bound by instructions, so a thread takes
/// 16 bytes at a time, and loads its next ones meanwhile.
template <class Narrow, class Visit>
__device__ __forceinline__ void visit_narrow_as(const checked_indices& indices, std::int64_t first,
                                                int size, const fault_reporter& faults,
                                                Visit visit) {
  constexpr int n = pack_items<Narrow>;
  const Narrow* from = indices.values.as<Narrow>() + first;
  const int head = min((n - detail::misalignment<n>(from) / int{sizeof(Narrow)}) % n, size);
  const int end = head + (size - head) / n * n;
  const auto limit = static_cast<unsigned>(
      cuda::std::min<std::int64_t>(indices.limit, indices.values.largest() + 1));
  const int step = static_cast<int>(blockDim.x) * n;
  int at = head + own_thread() * n;
  const bool skips = indices.mode == bounds_mode::skip;
  bool are_valid = true;
  pack<unsigned, 4> next{};
  const auto fetch = [&](int place) {
    if (place < end) next = detail::load_once<4>(reinterpret_cast<const unsigned*>(from + place));
  };
#pragma unroll 1
  for (fetch(at); at < end; at += step) {
    const auto held = cuda::std::bit_cast<pack<Narrow, n>>(next);
    fetch(at + step);
#pragma unroll
    for (const unsigned row : held.at) {
      if (row < limit) visit(row);
      if (row >= limit && skips) visit(absent);
      are_valid &= row < limit;
    }
  }

  // What is left: the few around the packs, and those out of range.
  const int around = own_thread() < head ? own_thread() : own_thread() - head + end;
  if (around < size) visit(indices.at(first + around, faults));
  if (are_valid || skips) return;
#pragma unroll 1
  for (at = head + own_thread() * n; at < end; at += step) {
#pragma unroll 1
    for (int k = at; k < at + n; ++k) {
      if (from[k] >= limit) visit(indices.at(first + k, faults));
    }
  }
}

/// Like visit_indices, but faster for those of one or two bytes, and for any number of them.
template <class Visit>
__device__ __forceinline__ void visit_narrow(const checked_indices& indices, std::int64_t first,
                                             int size, const fault_reporter& faults, Visit visit) {
  indices.values.width == 1
      ? detail::visit_narrow_as<std::uint8_t>(indices, first, size, faults, visit)
      : detail::visit_narrow_as<std::uint16_t>(indices, first, size, faults, visit);
}

/// The whole block calls it. It calls visit(row) for the `size` indices from `first` on, which are
/// at most a tile. The row may be `absent`.
template <class Indices, class Visit>
__device__ __forceinline__ void visit_indices(const Indices& indices, std::int64_t first, int size,
                                              const fault_reporter& faults, Visit visit) {
  const auto threads = static_cast<int>(blockDim.x);
  if constexpr (std::is_same_v<Indices, checked_indices>) {
    pack<std::int32_t, 4> rows[counted_items / 4];
    // A warp stays together, since the ways share out its indices differently.
    const std::int64_t of_warp = first + warp_in_block() * warp_lanes * counted_items;
    if (size == threads * counted_items && indices.values.is_usual(first) &&
        __all_sync(all_lanes,
                   indices.read_usual(rows, of_warp + 4 * lane_in_warp(), 4 * warp_lanes))) {
#pragma unroll
      for (int k = 0; k < counted_items; ++k) visit(rows[k / 4].at[k % 4]);
      return;
    }
  }
  constexpr int batch = std::is_same_v<Indices, checked_indices> ? 4 : counted_items;
#pragma unroll 1
  for (int done = 0; done < counted_items; done += batch) {
    const spaced_at<std::int64_t> where{
        first, (warp_in_block() * counted_items + done) * warp_lanes + lane_in_warp(), warp_lanes,
        size};
    const auto rows = detail::load<batch>(indices, where, faults);
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (where.has(k)) visit(rows.at[k]);
    }
  }
}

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
