// Segments of elements.
#pragma once

#include <cub/block/block_scan.cuh>

#include <warpfit/reduce/detail/element_run.hpp>
#include <warpfit/reduce/detail/segment_carries.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Source, class Reducer>
struct element_tile_shape {
  using state = state_t<Reducer>;

  /// A power of two: up to 64 bytes of input and 128 bytes of states.
  static constexpr int items =
      1 << (bits_of(within(lesser(64 / Source::item_bytes, 128 / sizeof(state)), 1, 16)) - 1);
  static constexpr int threads = threads_that_hold<state>(items, 256);
  static constexpr int size = threads * items;
  static constexpr int resident = sizeof(state) * items <= 64 ? 4 : 3;
};

/// One tile's share of the segment ends. Positions count from `base`, where its first run starts.
template <int Threads>
struct tile_ends {
  static constexpr int batch = 4;
  static constexpr int empty = -1;

  std::int64_t first_segment;
  int segments;
  std::int64_t base;
  int begin;
  int end;

  /// The last position of the segments own, own + Threads, ...; `empty` where there is none.
  __device__ void locate(const segment_offsets& offsets, int own, int (&last)[batch], bool check,
                         const fault_reporter& faults) const {
    const auto segment = [&](int k) { return first_segment + min(own + k * Threads, segments - 1); };
    std::int64_t starts[batch];
    std::int64_t stops[batch];
    offsets.read(starts, segment);
    offsets.read(stops, [&](int k) { return segment(k) + 1; });
    bool all_valid = true;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      all_valid &= stops[k] >= starts[k] && stops[k] <= offsets.limit;
      const bool ends_here = stops[k] > starts[k] && stops[k] > base + begin && stops[k] <= base + end;
      last[k] = ends_here && own + k * Threads < segments ? static_cast<int>(stops[k] - 1 - base) : empty;
    }
    if (check && !all_valid) {
#pragma unroll 1
      for (int k = 0; k < batch; ++k) check_offset{offsets, faults}(segment(k) + 1);
    }
  }
};

/// Where the segment that is open at this thread's first position starts, counted from `base`.
template <int Threads, int Items>
__device__ std::int64_t open_segment_start(unsigned own_ends, std::int64_t first_start) {
  using scan = cub::BlockScan<int, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename scan::TempStorage storage;
  int start = own_ends == 0 ? 0 : static_cast<int>(threadIdx.x) * Items + 32 - __clz(static_cast<int>(own_ends));
  scan{storage}.ExclusiveScan(start, start, 0, cuda::maximum<>{});
  return start == 0 ? first_start : start;
}

// A block takes an equal stretch of the merge path, so its time does not depend on the lengths.
// Each thread loads one run of consecutive elements. The block marks the segment ends in shared
// memory, each thread folds its run and leaves a state at every end, a scan adds what earlier
// threads hold, and the results go out in order, coalesced. Nothing is reordered.
template <class Source, class Reducer, class Out>
__global__ void __launch_bounds__(element_tile_shape<Source, Reducer>::threads,
                                  element_tile_shape<Source, Reducer>::resident)
    segment_elements_kernel(tile_schedule schedule, segments_call<Source, Reducer, Out> call,
                            tile_carries<state_t<Reducer>> carries, fault_reporter faults) {
  using state = state_t<Reducer>;
  using shape = element_tile_shape<Source, Reducer>;
  constexpr int threads = shape::threads;
  constexpr int items = shape::items;
  constexpr int batch = tile_ends<threads>::batch;
  __shared__ unsigned end_bits[threads];
  __shared__ cub::Uninitialized<state> closed[shape::size + shape::size / warp_lanes];
  const auto closed_at = [&](int p) -> state& { return closed[p + p / warp_lanes].Alias(); };
  const Reducer& reducer = call.reducer;
  const int thread = static_cast<int>(threadIdx.x);
  const int first = thread * items;
  if (blockIdx.x == 0 && thread == 0) check_offset{call.offsets, faults}(0);

  end_bits[thread] = 0;
  __syncthreads();
  for (const std::int64_t tile : own_tiles(schedule)) {
    const segment_cut from = carries.cut(call.offsets, tile);
    const segment_cut to = carries.cut(call.offsets, tile + 1);
    const int begin = static_cast<int>(from.position + call.source.template phase<items>()) & (items - 1);
    const std::int64_t base = from.position - begin;
    const tile_ends<threads> ends{from.segment, static_cast<int>(lesser(to.segment - from.segment, INT32_MAX / 2)), base,
                                  begin, static_cast<int>(within(to.position - base, begin, shape::size))};
    const auto run = call.source.template run<items>(
        base + first, bits_between<items>(ends.begin - first, ends.end - first), faults);

    // Backwards, so that the first batch is still in `last` for the output.
    int last[batch];
    const int batches = (ends.segments - thread + batch * threads - 1) / (batch * threads);
#pragma unroll 1
    for (int b = batches - 1; b >= 0; --b) {
      ends.locate(call.offsets, thread + b * batch * threads, last, true, faults);
#pragma unroll
      for (const int p : last) {
        if (p != ends.empty) atomicOr(&end_bits[p / items], 1U << (p % items));
      }
    }
    __syncthreads();

    const unsigned own_ends = end_bits[thread];
    end_bits[thread] = 0;
    std::int64_t start = 0;
    if constexpr (uses_index<Reducer>) {
      start = open_segment_start<threads, items>(own_ends, call.offsets[from.segment] - base);
    }
    state open = reducer.identity();
#pragma unroll
    for (int k = 0; k < items; ++k) {
      if (has_bit(run.present, k)) open = reducer.take(open, run.at[k], first + k - start);
      if (has_bit(own_ends, k)) {
        closed_at(first + k) = open;
        open = reducer.identity();
        start = first + k + 1;
      }
    }
    const state prefix = open_prefix<threads>(reducer, open, own_ends != 0);
    if (own_ends != 0) {
      state& earliest = closed_at(first + __ffs(static_cast<int>(own_ends)) - 1);
      earliest = reducer.merge(prefix, earliest);
    }
    if (thread == threads - 1 && carries.tiles > 1) {
      carries.tails[tile] = own_ends != 0 ? open : reducer.merge(prefix, open);
    }
    __syncthreads();

#pragma unroll 1
    for (int b = 0; b < batches; ++b) {
      const int own = thread + b * batch * threads;
      if (b != 0) ends.locate(call.offsets, own, last, false, faults);
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const int s = own + k * threads;
        if (s >= ends.segments) break;
        const state result = last[k] == ends.empty ? reducer.identity() : closed_at(last[k]);
        if (s == 0 && tile != 0) {
          carries.heads[tile] = result;
        } else {
          call.sink.store(reducer, ends.first_segment + s, 0, result);
        }
      }
    }
  }
}

template <class Source, class Reducer, class Out>
void reduce_element_segments(gpu_call& gpu, const segments_call<Source, Reducer, Out>& call) {
  using shape = element_tile_shape<Source, Reducer>;
  const tiling chosen = gpu.choose_tiling(
      {{shape::threads, shape::items}, exactly(shape::threads), exactly(shape::items)});
  // An end is a quarter of an element's work. One run is kept spare for aligning the tile.
  const merge_path path{call.offsets, 2, shape::size - shape::items};
  with_carries(gpu, call, path, [&](const auto& carries) {
    gpu.launch(segment_elements_kernel<Source, Reducer, Out>, gpu.size_launch(chosen, carries.tiles),
               call, carries, gpu.faults());
  });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
