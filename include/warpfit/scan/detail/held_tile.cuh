// Where a scan's tile waits for the tiles before it.
//
// That wait is most of a block's life, so a scan is as fast as the bytes that a multiprocessor can
// hold meanwhile, and shared memory holds more than the registers have to spare. It also turns the
// tile around: a warp reads and writes global memory coalesced, and each thread scans consecutive
// values.
#pragma once

#include <warpfit/core/into.hpp>
#include <warpfit/parts/read/tile_loader.cuh>
#include <warpfit/parts/reducers/reducer_traits.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// A thread has `packs` of `pack_size` values: up to 128 bytes, and up to 32 values.
template <class Reader, class Reducer, class Output>
struct scan_shape {
  using value = reader_value_t<Reader>;
  using result = value_of<Output>;
  static constexpr int pack_size =
      static_cast<int>(cuda::std::min<std::int64_t>(Reader::pack_size, pack_items<result>));
  using values = pack<value, pack_size>;
  using results = pack<result, pack_size>;

  /// Holds a pack's values, and later its results.
  static constexpr std::size_t slot_bytes =
      cuda::std::max<std::int64_t>(sizeof(values), sizeof(results));
  using word = std::conditional_t<slot_bytes % 4 == 0, std::uint32_t, std::uint8_t>;
  struct alignas(cuda::std::min<std::int64_t>(slot_bytes & -slot_bytes, widest_access)) slot {
    word words[slot_bytes / sizeof(word)];
  };

  /// Large states leave no room in shared memory. A single pack stays in registers.
  static constexpr int packs = static_cast<int>(
      sizeof(state_t<Reducer>) > 256
          ? 1
          : within(cuda::std::min<std::int64_t>(128 / sizeof(slot), 32 / pack_size), 1, 8));
  static constexpr int items = packs * pack_size;
  static constexpr int shared_bytes = packs == 1 ? 0 : packs * sizeof(slot);  // for each thread

  static constexpr int most_threads = fitted::scan::most_threads;
  static constexpr int resident = fitted::scan::resident(sizeof(state_t<Reducer>));
};

/// A warp's consecutive part of a tile. Places count from the tile's first pack, and the tile's
/// values lie from `begin` to `end`. The whole warp calls each function.
template <class Shape>
class held_tile {
 public:
  static constexpr int n = Shape::pack_size;
  using slot = typename Shape::slot;
  using values = typename Shape::values;
  using results = typename Shape::results;

  template <class Reader>
  __device__ __forceinline__ void load(const Reader& reader, bool is_aligned, std::int64_t base,
                                       int begin, int end, const fault_reporter& faults) {
    constexpr int batch = Shape::packs == 8 ? 4 : Shape::packs;  // more would cost occupancy
    const int own = first_coalesced();
#pragma unroll 1
    for (int p = 0; p < Shape::packs; p += batch) {
      const int first = own + p * distance;
      fragment<typename Shape::value, n> loaded[batch];
      detail::load_packs(
          loaded, reader, is_aligned, base + first, distance,
          [&](int b) { return wanted(first + b * distance, begin, end); }, faults);
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        values whole;
#pragma unroll
        for (int k = 0; k < n; ++k) detail::overwrite(whole.at[k], loaded[b].at[k]);
        put(coalesced(p + b), whole);
      }
    }
    __syncwarp();
  }

  /// The place of the thread's first value, and its packs from there on.
  __device__ static int first_own() { return own_thread() * Shape::items; }
  __device__ values own_values(int p) { return get<values>(consecutive(p)); }
  __device__ void set_own_results(int p, const results& done) { put(consecutive(p), done); }

  /// Place 0 is the output's position `base`, where it is aligned.
  template <class Out>
  __device__ __forceinline__ void store(span<Out> output, std::int64_t base, int begin, int end) {
    __syncwarp();
    Out* out = output.data() + base;
    const int own = first_coalesced();
    if (own >= begin && own + (Shape::packs - 1) * distance + n <= end) {
#pragma unroll
      for (int p = 0; p < Shape::packs; ++p)
        detail::store_aligned(out + own + p * distance, get<results>(coalesced(p)));
      return;
    }
#pragma unroll 1
    for (int p = 0, first = own; p < Shape::packs && first < end; ++p, first += distance) {
      const auto done = get<results>(coalesced(p));
      const unsigned kept = wanted(first, begin, end);
      if (kept == (1U << n) - 1) {
        detail::store_aligned(out + first, done);
        continue;
      }
#pragma unroll
      for (int k = 0; k < n; ++k) {
        if (has_bit(kept, k)) detail::overwrite(out[first + k], done.at[k]);
      }
    }
  }

  /// A functor gets one result at a time, so neighbouring lanes take neighbouring results and not
  /// packs. What it reads and writes by position is then coalesced.
  template <class Out, class F>
  __device__ __forceinline__ void store(const into_output<Out, F, false>& out, std::int64_t base,
                                        int begin, int end) {
    __syncwarp();
    const int of_warp = warp_in_block() * warp_lanes * Shape::items;
#pragma unroll(n < 4 ? 4 : n)
    for (int k = 0; k < Shape::items; ++k) {
      const int place =
          Shape::packs == 1 ? first_own() + k : of_warp + k * warp_lanes + lane_in_warp();
      if (place < begin || place >= end) continue;
      const auto number = static_cast<unsigned>(place);
      const auto* bytes = reinterpret_cast<const char*>(&at(number / n));
      pack<Out, 1> done;
      ::memcpy(static_cast<void*>(&done),
               bytes + (Shape::packs == 1 ? k : number % n) * sizeof(Out), sizeof done);
      out.put(base + place, 0, done.at[0]);
    }
  }

  /// A bit for each value of the pack at `first` that is one of the tile's.
  __device__ static unsigned wanted(int first, int begin, int end) {
    return bits_between<n>(begin - first, end - first);
  }

 private:
  static constexpr int distance = warp_lanes * n;

  __device__ static int first_coalesced() {
    const int thread = own_thread();
    return thread / warp_lanes * warp_lanes * Shape::items + thread % warp_lanes * n;
  }

  __device__ slot& coalesced(int p) {
    return at((warp_in_block() * Shape::packs + p) * warp_lanes + lane_in_warp());
  }
  __device__ slot& consecutive(int p) { return at(threadIdx.x * Shape::packs + p); }

  /// Each eight slots are shuffled, so that neither order meets a bank twice.
  __device__ slot& at(unsigned number) {
    extern __shared__ uint4 tile_memory[];
    if constexpr (Shape::packs == 1) {
      return only_;
    } else {
      return reinterpret_cast<slot*>(tile_memory)[number ^ (number / 8 % 8)];
    }
  }

  template <class Pack>
  __device__ static Pack get(const slot& from) {
    const slot words = from;
    Pack held;
    ::memcpy(static_cast<void*>(&held), &words, sizeof held);
    return held;
  }

  template <class Pack>
  __device__ static void put(slot& to, const Pack& held) {
    slot words{};
    ::memcpy(&words, &held, sizeof held);
    to = words;
  }

  slot only_;
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
