#pragma once

#include <warpfit/append/detail/select_call.hpp>
#include <warpfit/parts/block/chain.cuh>
#include <warpfit/parts/read/tile_loader.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// A thread has a multiple of `step` packs, of which it loads `batch` at a time.
template <class Reader, class Choice>
struct select_shape {
  using value = reader_value_t<Reader>;
  static constexpr int pack_size = static_cast<int>(
      Choice::stages_values ? cuda::std::min<std::int64_t>(Reader::pack_size, pack_items<value>)
                            : cuda::std::min<std::int64_t>(Reader::pack_size, 4));
  static constexpr int step = static_cast<int>(
      Choice::stages_values ? within(cuda::std::min<std::int64_t>(
                                         64 / sizeof(pack<value, pack_size>), 32 / pack_size),
                                     1, 4)
                            : 1);
  static constexpr int batch = static_cast<int>(
      Choice::stages_values
          ? (sizeof(value) <= widest_access ? 2 : 1) * step
          : within(128 / cuda::std::max<std::int64_t>(Reader::item_bytes * pack_size, 1), 1, 8));
  static constexpr int most_packs = 4 * batch;
};

struct select_layout {
  int phase;  // a pack starts where position + phase is a multiple of the pack's size
  bool reads_packs;
  int packs;                 // of each thread
  int lead;                  // how many tiles ahead to prefetch
  unsigned long long* kept;  // the output's counter, for an unordered selection
};

/// Tests `Packs` packs in each lane, appends the kept values to the warp's list in input order, and
/// returns how many the warp kept. The counts of several packs lie side by side in one word, so one
/// warp scan serves them all. The whole warp calls it.
template <class Choice, class Value, int N, int Packs>
__device__ __forceinline__ int list_kept(const Choice& choice,
                                         const fragment<Value, N> (&values)[Packs], int offset,
                                         typename Choice::staged* list) {
  constexpr int bits = N * warp_lanes < 256 ? 8 : 16;
  constexpr int fields = 32 / bits;
  constexpr unsigned field = (1U << bits) - 1;
  int listed = 0;
#pragma unroll
  for (int first = 0; first < Packs; first += fields) {
    constexpr int most = fields * N;
    const int items = min(most, (Packs - first) * N);
    bool is_kept[most];
    unsigned own = 0;
#pragma unroll
    for (int i = 0; i < most; ++i) {
      if (i >= items) break;
      const fragment<Value, N>& pack = values[first + i / N];
      is_kept[i] = has_bit(pack.present, i % N) && choice.keep(pack.at[i % N]);
      if (is_kept[i]) own += 1U << i / N * bits;
    }
    const unsigned up_to = detail::warp_scan(sum_reducer<unsigned>{}, own, lane_in_warp());
    const unsigned all = __shfl_sync(all_lanes, up_to, warp_lanes - 1);
#pragma unroll
    for (int f = 0; f < fields; ++f) {
      if (first + f >= Packs) break;
      auto* next = list + listed + ((up_to - own) >> f * bits & field);
      listed += static_cast<int>(all >> f * bits & field);
#pragma unroll
      for (int k = 0; k < N; ++k) {
        if (is_kept[f * N + k])
          detail::overwrite(*next++, choice.stage(values[first + f].at[k],
                                                  offset + (first + f) * warp_lanes * N + k));
      }
    }
  }
  return listed;
}

/// Loads the positions from base + begin up to base + end, lists the kept values, and returns their
/// number. A pack must start at `base`. Full batches take a loop without bounds checks. The whole
/// warp calls it.
template <class Reader, class Choice>
__device__ __forceinline__ int list_between(const select_call<Reader, Choice>& call,
                                            bool reads_packs, std::int64_t base, int begin, int end,
                                            typename Choice::staged* list,
                                            const fault_reporter& faults) {
  using shape = select_shape<Reader, Choice>;
  constexpr int n = shape::pack_size;
  constexpr int distance = warp_lanes * n;
  const int own = own_thread() % warp_lanes * n;
  int listed = 0;
  int done = 0;
  if (reads_packs && begin == 0) {
#pragma unroll 1
    for (; done + shape::batch * distance <= end; done += shape::batch * distance) {
      fragment<typename shape::value, n> values[shape::batch];
      detail::load_each(
          values, call.judged, [&](int p) { return aligned_at{base + done + own + p * distance}; },
          faults);
      listed += detail::list_kept(call.choice, values, done + own, list + listed);
    }
  }
  constexpr auto few = static_cast<int>(cuda::ceil_div(shape::batch, 2));
#pragma unroll 1
  for (; done < end; done += few * distance) {
    const int first = done + own;
    fragment<typename shape::value, n> values[few];
    detail::load_packs(
        values, call.judged, reads_packs, base + first, distance,
        [&](int p) {
          return bits_between<n>(begin - first - p * distance, end - first - p * distance);
        },
        faults);
    listed += detail::list_kept(call.choice, values, first, list + listed);
  }
  return listed;
}

// A block takes one tile, and each warp a contiguous part of it. A warp reads its part in packs,
// and lists the values that it keeps in shared memory. The block then finds the tile's place in the
// output: from the chain of earlier tiles, or from one atomic if the order does not matter. Each
// warp writes its list with coalesced stores. So the input is read once, and no store is scattered.
template <class Reader, class Choice>
__global__ void __launch_bounds__(largest_block)
    select_kernel(const __grid_constant__ tile_chain<std::int64_t> chain, select_layout layout,
                  const __grid_constant__ select_call<Reader, Choice> call,
                  const __grid_constant__ fault_reporter faults) {
  using shape = select_shape<Reader, Choice>;
  constexpr int n = shape::pack_size;
  extern __shared__ uint4 tile_memory[];
  const int warp_items = layout.packs * warp_lanes * n;
  const int tile_size = static_cast<int>(blockDim.x) * layout.packs * n;
  const auto needed = [&] {
    return cuda::ceil_div(call.count.cut(call.judged.size()) + layout.phase, tile_size);
  };
  chain.for_each_tile(needed, [&](unsigned tile) {
    const int lane = own_thread() % warp_lanes;
    const int warp_offset = own_thread() / warp_lanes * warp_items;
    auto* list = reinterpret_cast<typename Choice::staged*>(tile_memory) + warp_offset;
    const std::int64_t base = std::int64_t{tile} * tile_size - layout.phase;
    const std::int64_t left = call.count.cut(call.judged.size()) - base;
    if (left <= 0 && tile != 0) return false;

    const int listed = detail::list_between(
        call, layout.reads_packs, base + warp_offset,
        tile == 0 && warp_offset == 0 ? layout.phase : 0,
        static_cast<int>(cuda::std::min<std::int64_t>(left - warp_offset, warp_items)), list,
        faults);

    // Prefetch a later tile, or DRAM would be idle while the block waits for the chain. The last
    // thread does it, because the first warp polls the chain.
    if (call.is_ordered && threadIdx.x == blockDim.x - 1 && (layout.lead + 1LL) * tile_size <= left)
      call.judged.prefetch(base + std::int64_t{layout.lead} * tile_size, tile_size);

    const sum_reducer<std::int64_t> adds;
    const std::int64_t place =
        detail::before_warp(adds, std::int64_t{listed}, [&](std::int64_t total) {
          if (!call.is_ordered)
            return lane == 0 && total != 0
                       ? static_cast<std::int64_t>(atomicAdd(layout.kept, total))
                       : 0;
          const std::int64_t before = chain.before(adds, tile, total);
          if (lane == 0 && left <= tile_size) call.matched.store(0, before + total);
          return before;
        });
    call.choice.emit(list, static_cast<int>(within(call.choice.room() - place, 0, listed)),
                     base + warp_offset, place, faults);
    return true;
  });
}

template <class Reader, class Choice>
void select_in_tiles(gpu_call& gpu, const select_call<Reader, Choice>& call) {
  using shape = select_shape<Reader, Choice>;
  constexpr int n = shape::pack_size;
  constexpr int least_items = shape::step * n;
  constexpr std::int64_t staged_bytes = sizeof(typename Choice::staged);
  constexpr std::int64_t static_shared = 1024;
  constexpr std::int64_t usual_tile_bytes = fitted::select::tile_bytes;
  const std::int64_t room = (gpu.device().shared_per_block.value() - static_shared) / staged_bytes;
  if (room < warp_lanes * least_items)
    refuse<path_refused>(call.name, "32 elements of ", staged_bytes,
                         " bytes do not fit in shared memory");
  const auto most_threads = static_cast<int>(
      cuda::std::min<std::int64_t>(room / least_items / warp_lanes * warp_lanes, largest_block));
  const int asked = gpu.policy().tiling().block_threads;
  const bool waits_with_wide_tile =
      call.is_ordered && staged_bytes >= 4 && staged_bytes <= widest_access;
  const int threads = asked != 0 ? asked : std::min(waits_with_wide_tile ? 128 : 256, most_threads);

  // Shorten the tiles of an input with few elements, so that there are enough tiles to fill the
  // device.
  const std::int64_t filling = call.judged.size() / (resident_threads(gpu.device()) / 4);
  const auto most_items =
      static_cast<int>(within(room / threads / least_items, 1, shape::most_packs / shape::step)) *
      least_items;
  const std::int64_t usual =
      cuda::std::min<std::int64_t>(filling, usual_tile_bytes / staged_bytes / threads);
  const auto items =
      static_cast<int>(within(usual / least_items * least_items, least_items, most_items));
  const tiling chosen =
      gpu.choose_tiling({{threads, items}, {warp_lanes, most_threads}, {least_items, most_items}});

  const int tile_size = chosen.block_threads * chosen.items_per_thread;
  const int phase = call.judged.template phase<n>();
  const tiled_launch tiled = size_chain(
      gpu, chosen, cuda::std::max<std::int64_t>(tiles_for(call.judged.size() + phase, chosen), 1),
      call.count.is_set(), byte_count{tile_size * staged_bytes});
  const tile_chain<std::int64_t> chain{gpu, tiled.schedule, call.is_ordered};
  select_layout layout{
      phase, detail::aligns_together<n>(call.judged), chosen.items_per_thread / n,
      lead_for(gpu, tile_size * cuda::std::max<std::int64_t>(
                                    Reader::item_bytes,
                                    Choice::stages_values ? 1 : call.choice.row_bytes())),
      nullptr};
  if (!call.is_ordered) layout.kept = reinterpret_cast<unsigned long long*>(gpu.zeroed_words(1));
  gpu.launch(select_kernel<Reader, Choice>, tiled.config, chain, layout, call, gpu.faults());
  if (!call.is_ordered) store_count(gpu, layout.kept, call.matched);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
