#pragma once

#include <warpfit/append/detail/select_call.hpp>
#include <warpfit/parts/tiles/block_scan.cuh>
#include <warpfit/parts/tiles/hand_over.cuh>
#include <warpfit/parts/tiles/work_queue.cuh>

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
  unsigned long long* kept;  // unordered only
  unsigned* next_tile;       // ordered only, like the statuses
  posted_words statuses;
};

/// Selects from the tile at `base`, which is below 0 where the input starts inside a pack.
template <class T, class Keep, bool Ordered>
__device__ void select_tile(select_call<T, Keep, Ordered>& call, std::int64_t tile,
                            std::int64_t base, bool is_last, const select_progress& progress) {
  using shape = select_shape<T>;
  constexpr int n = shape::pack_size;
  extern __shared__ uint4 tile_memory[];
  __shared__ std::int64_t tile_start;
  T* staged = reinterpret_cast<T*>(tile_memory);
  const int threads = static_cast<int>(blockDim.x);
  const int thread = static_cast<int>(threadIdx.x);
  const auto position = [&](int p) {
    return base + n * (Ordered ? thread * shape::packs + p : p * threads + thread);
  };

  fragment<T, n> values[shape::packs];
  unsigned kept = 0;
  const auto load_and_judge = [&](auto where) {
#pragma unroll
    for (int p = 0; p < shape::packs; ++p) values[p] = detail::load<n>(call.in, where(position(p)));
#pragma unroll
    for (int k = 0; k < shape::items; ++k) {
      const fragment<T, n>& own = values[k / n];
      kept |= (has_bit(own.present, k % n) && call.keep(own.at[k % n]) ? 1U : 0U) << k;
    }
  };
  if (base >= 0 && base + threads * shape::items <= call.in.size()) {
    load_and_judge([](std::int64_t first) { return aligned_at{first}; });
  } else {
    load_and_judge([&](std::int64_t first) {
      return masked_at{first, bits_between<n>(-first, call.in.size() - first)};
    });
  }
  auto [rank, total] = count_in_block(__popc(kept));

  std::int64_t start = 0;
  if (Ordered && thread < warp_lanes) start = look_back(progress.statuses, tile, total);
  if (!Ordered && thread == 0 && total != 0)
    start = static_cast<std::int64_t>(atomicAdd(progress.kept, total));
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
  work_queue queue{progress.next_tile};
  const bool draws = Ordered && schedule.blocks() < schedule.tiles();
  for (std::int64_t tile : own_tiles(schedule)) {
    if (draws) tile = queue.draw();
    const int size = static_cast<int>(blockDim.x) * select_shape<T>::items;
    if (Ordered && threadIdx.x == blockDim.x - 1 && tile + lead + 1 < schedule.tiles()) {
      call.in.prefetch((tile + lead) * size - phase, size);
    }
    detail::select_tile(call, tile, tile * size - phase, tile + 1 == schedule.tiles(), progress);
  }
}

template <class T, class Keep, bool Ordered>
void select_in_tiles(gpu_call& gpu, const select_call<T, Keep, Ordered>& call) {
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

  const int phase = call.in.template phase<shape::pack_size>();
  const std::int64_t tiles = call.in.size() == 0 ? 0 : tiles_for(call.in.size() + phase, chosen);
  const std::int64_t words = Ordered ? tiles + 1 : 1;
  const auto [memory] = gpu.scratch(room_for<std::uint64_t>{words});
  gpu.zero(memory, bytes_of<std::uint64_t>(words));
  const select_progress progress{reinterpret_cast<unsigned long long*>(memory),
                                 reinterpret_cast<unsigned*>(memory),
                                 {memory + 1}};
  const byte_count shared{chosen.block_threads / warp_lanes * warp_bytes};
  gpu.launch(select_kernel<T, Keep, Ordered>, gpu.size_launch(chosen, tiles, largest_count, shared),
             phase, gpu.device().multiprocessors, call, progress);
  if (!Ordered || tiles == 0) store_count(gpu, progress.kept, call.count);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
