// Streaming a reader through a block's threads, in packs.
#pragma once

#include <warpfit/parts/read/computed.hpp>
#include <warpfit/parts/read/mapped.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>
#include <warpfit/sizing/pack_split.hpp>

namespace warpfit::detail {

/// The packs of N values that a thread keeps in flight, within a budget of bytes.
template <class Reader, int N, class Where>
WARPFIT_HOST_DEVICE constexpr int packs_in_flight(int budget, int most) {
  const int bytes = Reader::item_bytes * N * (std::is_same_v<Where, shifted_at> ? 2 : 1);
  return static_cast<int>(within(budget / cuda::std::max<std::int64_t>(bytes, 1), 1, most));
}

/// values[p] = the pack at(p). All loads start before any is waited for.
template <int N, int Packs, class Reader, class Value, class At>
__device__ __forceinline__ void load_each(fragment<Value, N> (&values)[Packs], const Reader& reader,
                                          At at, const fault_reporter& faults) {
  decltype(reader.template start<N>(at(0), faults)) started[Packs];
#pragma unroll
  for (int p = 0; p < Packs; ++p) started[p] = reader.template start<N>(at(p), faults);
#pragma unroll
  for (int p = 0; p < Packs; ++p) values[p] = reader.template finish<N>(started[p], at(p), faults);
}

/// Whether a reader calls a functor of the user's, which may take any time.
template <class Reader>
inline constexpr bool has_functor = false;
template <class F, class T>
inline constexpr bool has_functor<computed_reader<F, T>> = true;
template <class F, class... Readers>
inline constexpr bool has_functor<mapped_reader<F, Readers...>> =
    (sizeof...(Readers) != 0 && !is_own_functor<F>) || (has_functor<Readers> || ...);

/// The values for each thread. A thread calls a functor for them one after another, so with one,
/// the device is filled first.
template <class Reader>
int items_for(const device_info& device, const Reader& reader, int pack, int usual) {
  if (!has_functor<Reader>) return usual;
  const std::int64_t filling = reader.size() / resident_threads(device);
  return filling == 0 ? 1 : static_cast<int>(within(filling / pack * pack, pack, usual));
}

struct own_packs {
  pack_split split;
  int per_thread;
  late_count count;
  fault_reporter faults;
};

/// Calls take(fragments, position, distance) for all of this thread's values, where `fragments` is
/// an array whose first values lie at position, position + distance, and so on. A thread's packs
/// lie a block's width apart, and it starts `Batch` loads before it waits for any. The first block
/// also takes the few values before the first pack and after the last, one at a time.
template <int N, int Batch, class Where, class Reader, class Take>
__device__ void load_own_tiles(const tile_schedule& schedule, const own_packs& packs,
                               const Reader& reader, Take take) {
  const fault_reporter& faults = packs.faults;
  // Cut again for each use, which keeps it out of the registers while the loads are in flight.
  const auto cut = [&] {
    return packs.count.is_set() ? packs.split.cut_to(packs.count.cut(packs.split.size), N)
                                : packs.split;
  };
  const int threads = static_cast<int>(blockDim.x);
  const int tile_packs = threads * packs.per_thread;
  for (const std::int64_t tile : own_tiles(schedule)) {
    const std::int64_t left = cut().packs - tile * tile_packs;
    if (left <= 0) break;
    const int count = static_cast<int>(cuda::std::min<std::int64_t>(tile_packs, left));
    const std::int64_t base = packs.split.head + tile * tile_packs * N;
    const auto at = [&](int pack) { return Where{base + pack * N}; };
    using values = decltype(detail::load<N>(reader, at(0)));
    int own = static_cast<int>(threadIdx.x);
    if constexpr (Batch > 1) {
#pragma unroll 1
      for (; own + (Batch - 1) * threads < count; own += Batch * threads) {
        values loaded[Batch];
        detail::load_each(loaded, reader, [&](int b) { return at(own + b * threads); }, faults);
        take(loaded, base + own * N, threads * N);
      }
    }
#pragma unroll 1
    for (; own < count; own += threads) {
      const values loaded[] = {detail::load<N>(reader, at(own), faults)};
      take(loaded, base + own * N, 0);
    }
  }
  if constexpr (N > 1) {
    if (blockIdx.x != 0) return;
    const pack_split split = cut();
#pragma unroll 1
    for (int k = static_cast<int>(threadIdx.x); k < split.edge_items(); k += threads) {
      const aligned_at edge{split.edge_position(k)};
      const decltype(detail::load<1>(reader, edge)) loaded[] = {
          detail::load<1>(reader, edge, faults)};
      take(loaded, edge.first, 0);
    }
  }
}

/// values[p] = those of the N values from first + p * distance on that wanted(p) has bits for.
/// `is_aligned` says whether the reader is so at `first`, which may lie outside it.
template <int N, int Packs, class Reader, class Value, class Wanted>
__device__ __forceinline__ void load_packs(fragment<Value, N> (&values)[Packs],
                                           const Reader& reader, bool is_aligned,
                                           std::int64_t first, int distance, Wanted wanted,
                                           const fault_reporter& faults) {
  if (N == 1 || (is_aligned && first >= 0 && first + (Packs - 1) * distance + N <= reader.size())) {
    detail::load_each(
        values, reader, [&](int p) { return aligned_at{first + p * distance, wanted(p)}; }, faults);
  } else if constexpr (N > 1) {
    detail::load_each(
        values, reader, [&](int p) { return masked_at{first + p * distance, wanted(p)}; }, faults);
  }
}

template <int N, class Where>
struct tile_access {
  static constexpr int items = N;
  using where = Where;
};

/// Calls launch(tile_access, split) with the widest access that the tiling and the alignment allow.
/// Packs of N start `head` values in, or a multiple of `period` later. `is_aligned` says whether
/// every array is aligned there, which is known to hold unless `MayShift`.
template <int N, bool MayShift, class Launch>
void with_tile_access(const tiling& chosen, std::int64_t size, std::int64_t head,
                      std::int64_t period, bool is_aligned, Launch launch) {
  if constexpr (N > 1) {
    if (chosen.items_per_thread % N == 0) {
      if constexpr (MayShift) {
        if (!is_aligned) {
          return launch(tile_access<N, shifted_at>{},
                        split_into_packs(size, N, head < N ? head + period : head, N));
        }
      }
      return launch(tile_access<N, aligned_at>{}, split_into_packs(size, N, head));
    }
  }
  launch(tile_access<1, aligned_at>{}, split_into_packs(size, 1, 0));
}

}  // namespace warpfit::detail
