#pragma once

#include <cub/warp/warp_scan.cuh>

#include <warpfit/append/detail/select_call.hpp>
#include <warpfit/core/pack.hpp>
#include <warpfit/parts/tiles/look_back.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class T>
struct select_shape {
  static constexpr int pack_size = pack_items<T>;
  static constexpr int packs =
      static_cast<int>(within(lesser(64 / sizeof(pack<T, pack_size>), 32 / pack_size), 1, 4));
  static constexpr int items = packs * pack_size;
};

/// In scratch, and zero at the start.
struct select_progress {
  std::int64_t* drawn;     // ordered: the tiles taken; else: the elements kept
  std::int64_t* statuses;  // ordered only
};

__device__ inline std::int64_t draw(std::int64_t* counter, int amount) {
  return static_cast<std::int64_t>(
      atomicAdd(reinterpret_cast<unsigned long long*>(counter), amount));
}

/// Selects from the tile at `base`, which is below 0 where the input starts inside a pack.
template <class T, class Keep, bool Ordered>
__device__ void select_tile(select_call<T, Keep, Ordered>& call, std::int64_t tile,
                            std::int64_t base, bool is_last, const select_progress& progress) {
  using shape = select_shape<T>;
  using scan = cub::WarpScan<int>;
  constexpr int n = shape::pack_size;
  extern __shared__ uint4 tile_memory[];
  __shared__ scan::TempStorage scan_storage[largest_block / warp_lanes];
  __shared__ int warp_counts[largest_block / warp_lanes];
  __shared__ std::int64_t tile_start;
  T* staged = reinterpret_cast<T*>(tile_memory);
  const int threads = static_cast<int>(blockDim.x);
  const int thread = static_cast<int>(threadIdx.x);
  const int warp = thread / warp_lanes;
  const auto position = [&](int p) {
    return base + n * (Ordered ? thread * shape::packs + p : p * threads + thread);
  };

  pack<T, n> values[shape::packs];
  unsigned kept = 0;
  if (base >= 0 && base + threads * shape::items <= call.in.size()) {
#pragma unroll
    for (int p = 0; p < shape::packs; ++p)
      values[p] = load_aligned<n>(call.in.data() + position(p));
#pragma unroll
    for (int k = 0; k < shape::items; ++k)
      kept |= (call.keep(values[k / n].at[k % n]) ? 1U : 0U) << k;
  } else {
#pragma unroll
    for (int k = 0; k < shape::items; ++k) {
      const std::int64_t i = position(k / n) + k % n;
      if (i < 0 || i >= call.in.size()) continue;
      values[k / n].at[k % n] = call.in[i];
      kept |= (call.keep(values[k / n].at[k % n]) ? 1U : 0U) << k;
    }
  }

  int rank = 0;
  int total = 0;
  scan{scan_storage[warp]}.ExclusiveSum(__popc(kept), rank, total);
  if (thread % warp_lanes == 0) warp_counts[warp] = total;
  __syncthreads();
  int warp_start =
      thread % warp_lanes < threads / warp_lanes ? warp_counts[thread % warp_lanes] : 0;
  scan{scan_storage[warp]}.ExclusiveSum(warp_start, warp_start, total);
  rank += __shfl_sync(all_lanes, warp_start, warp);

  std::int64_t start = 0;
  if (Ordered && warp == 0) start = look_back(progress.statuses, tile, total);
  if (!Ordered && thread == 0 && total != 0) start = draw(progress.drawn, total);
#pragma unroll
  for (int k = 0; k < shape::items; ++k) {
    if ((kept >> k & 1) != 0) staged[rank++] = values[k / n].at[k % n];
  }
  if (thread == 0) tile_start = start;
  if (Ordered && thread == 0 && is_last) call.count.store(0, start + total);
  __syncthreads();

  // Starting at a multiple of 32 keeps each warp's store within whole sectors.
  start = tile_start;
  const int fits = static_cast<int>(within(call.out.size() - start, 0, total));
  for (int i = thread - static_cast<int>(start & (warp_lanes - 1)); i < fits; i += threads) {
    if (i >= 0) call.out[start + i] = staged[i];
  }
}

// A block reads a tile in 16-byte packs, compacts it in shared memory, and writes it coalesced. Its
// place in the output comes from one atomic, or, to keep the order, from looking back at the tiles
// before it. Blocks that take several ordered tiles draw them, so that none waits for a tile that
// no running block holds. While they wait, the tile `lead` further on is on its way to L2.
template <class T, class Keep, bool Ordered>
__global__ void __launch_bounds__(largest_block)
    select_kernel(tile_schedule schedule, int phase, int lead, select_call<T, Keep, Ordered> call,
                  select_progress progress) {
  __shared__ std::int64_t drawn_tile;
  const bool draws = Ordered && schedule.blocks() < schedule.tiles();
  for (std::int64_t tile : own_tiles(schedule)) {
    if (draws) {
      if (threadIdx.x == 0) drawn_tile = draw(progress.drawn, 1);
      __syncthreads();
      tile = drawn_tile;
    }
    const int size = static_cast<int>(blockDim.x) * select_shape<T>::items;
    if (Ordered && threadIdx.x == blockDim.x - 1 && tile + lead + 1 < schedule.tiles()) {
      prefetch_to_l2(call.in.data() + (tile + lead) * size - phase, size * int{sizeof(T)});
    }
    select_tile(call, tile, tile * size - phase, tile + 1 == schedule.tiles(), progress);
  }
}

template <class T, class Keep, bool Ordered>
void run_custom(gpu_call& gpu, const select_call<T, Keep, Ordered>& call) {
  using shape = select_shape<T>;
  constexpr std::int64_t static_shared = 1024;
  constexpr std::int64_t warp_bytes = warp_lanes * shape::items * std::int64_t{sizeof(T)};
  const std::int64_t warps = (gpu.device().shared_per_block.value() - static_shared) / warp_bytes;
  if (warps == 0) {
    refuse<path_refused>(call.name, "32 elements of ", sizeof(T),
                         " bytes do not fit in shared memory");
  }
  const auto most_threads = static_cast<int>(lesser(warps * warp_lanes, largest_block));
  const tiling chosen =
      gpu.choose_tiling({{std::min(Ordered ? largest_block : 256, most_threads), shape::items},
                         {warp_lanes, most_threads},
                         exactly(shape::items)});
  if (Ordered && chosen.loop == loop::block_stride) {
    refuse<path_refused>(call.name,
                         "ordered tiles wait for those before them, so the kernel accepts only ",
                         loop::grid_stride, ", not ", chosen.loop);
  }

  const int phase = misalignment<shape::pack_size>(call.in.data()) / static_cast<int>(sizeof(T));
  const std::int64_t tiles = call.in.empty() ? 0 : tiles_for(call.in.size() + phase, chosen);
  const std::int64_t words = Ordered ? tiles + 1 : 1;
  const auto [progress] = gpu.scratch(room_for<std::int64_t>{words});
  gpu.zero(progress, bytes_of<std::int64_t>(words));
  const byte_count shared{chosen.block_threads / warp_lanes * warp_bytes};
  gpu.launch(select_kernel<T, Keep, Ordered>, gpu.size_launch(chosen, tiles, largest_count, shared),
             phase, gpu.device().multiprocessors, call, select_progress{progress, progress + 1});
  if (!Ordered || tiles == 0) store_count(gpu, progress, call.count);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
