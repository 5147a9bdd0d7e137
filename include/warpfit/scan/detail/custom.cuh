// The route `tiles` of the scans.
#pragma once

#include <warpfit/parts/block/chain.cuh>
#include <warpfit/scan/detail/call.hpp>
#include <warpfit/scan/detail/heads.cuh>
#include <warpfit/scan/detail/held_tile.cuh>
#include <warpfit/scan/detail/restarting.hpp>
#include <warpfit/scan/detail/tile_cuts.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

struct scan_layout {
  int phase;  // packs start where a position plus this divides by their size
  bool reads_packs;
  int lead;
};

/// One thread's consecutive values of a tile. It passes over them twice: for their total, and again
/// once it knows what lies before them. Masks have a bit for each value.
template <class Reader, class Reducer, class Output, bool Segmented>
struct scan_thread {
  using shape = scan_shape<Reader, Reducer, Output>;
  using tile = held_tile<shape>;
  using state = state_t<Reducer>;
  static constexpr int n = shape::pack_size;

  const scan_call<Reader, Reducer, Output, Segmented>& call;
  tile& held;
  unsigned present;
  unsigned heads;
  std::int64_t first_index;  // in its segment, unless the first value is a head

  __device__ static unsigned mask_between(int begin, int end) {
    const auto below = [](int place) {
      return (std::uint64_t{1} << min(max(place - tile::first_own(), 0), shape::items)) - 1;
    };
    return static_cast<unsigned>(below(end) & ~below(begin));
  }

  /// The whole block calls it. before_tile(total) is as for before_warp().
  template <class BeforeTile>
  __device__ __forceinline__ state find_start(BeforeTile before_tile) const {
    const Reducer& reducer = call.reducer;
    state total = reducer.identity();
    std::int64_t index = first_index;
#pragma unroll 2
    for (int p = 0; p < shape::packs; ++p) fold_pack(p, total, index, [](int, const auto&...) {});
    if constexpr (Segmented) {
      return detail::before_thread(restarting<Reducer>{reducer}, {total, heads != 0 ? 1U : 0U},
                                   before_tile)
          .open;
    } else {
      return detail::before_thread(reducer, total, before_tile);
    }
  }

  /// Replaces the values with their results. A place that is not present gets the total so far.
  __device__ __forceinline__ void finish(state total, const fault_reporter& faults) const {
    std::int64_t index = first_index;
#pragma unroll 1
    for (int p = 0; p < shape::packs; ++p) {
      typename shape::results results;
      [[maybe_unused]] const state start = total;
      fold_pack(p, total, index,
                [&](int k, const state& before, const state& after, const auto& /*value*/) {
                  detail::overwrite(results.at[k], call.result(before, after));
                });
      if constexpr (checks_lengths<Reducer>) {
        if (Reducer::fails(start, total)) report_failure(p, start, faults);
      }
      held.set_own_results(p, results);
    }
  }

 private:
  /// Calls visit(k, before, after, value) for each value of a pack.
  template <class Visit>
  __device__ __forceinline__ void fold_pack(int p, state& total, std::int64_t& index,
                                            Visit visit) const {
    const typename shape::values values = held.own_values(p);
    const unsigned own_heads = heads >> p * n;
    const unsigned own_present = present >> p * n;
#pragma unroll
    for (int k = 0; k < n; ++k, ++index) {
      if (Segmented && has_bit(own_heads, k)) {
        total = call.reducer.identity();
        index = 0;
      }
      const state before = total;
      if (has_bit(own_present, k)) total = call.reducer.take(total, values.at[k], index);
      visit(k, before, total, values.at[k]);
    }
  }

  __device__ __forceinline__ void report_failure(int p, state total,
                                                 const fault_reporter& faults) const {
    std::int64_t index = 0;
    int failing = 0;
    state start{};
    typename shape::value length{};
    fold_pack(p, total, index, [&](int k, const state& before, const state& after, auto value) {
      if (Reducer::fails(before, after)) failing = k, start = before, length = value;
    });
    Reducer::report(start, length, first_index + p * n + failing, faults);
  }
};

// A block reads a tile into shared memory, posts its total, gets what lies before it from the
// chain, and writes the results: one pass over memory. Meanwhile the tile `lead` further on is on
// its way to L2.
template <class Reader, class Reducer, class Output,
          class Shape = scan_shape<Reader, Reducer, Output>>
__global__ void __launch_bounds__(Shape::most_threads,
                                  detail::resident_at_most(Shape::resident, Shape::most_threads))
    scan_kernel(const __grid_constant__ tile_chain<state_t<Reducer>> chain, scan_layout layout,
                const __grid_constant__ scan_call<Reader, Reducer, Output, false> call,
                const __grid_constant__ fault_reporter faults) {
  using thread = scan_thread<Reader, Reducer, Output, false>;
  const int tile_size = static_cast<int>(blockDim.x) * Shape::items;
  const auto needed = [&] {
    return (call.offsets.late_entries.cut(call.in.size()) + layout.phase) / tile_size + 1;
  };
  chain.for_each_tile(needed, [&](unsigned tile) {
    const std::int64_t base = std::int64_t{tile} * tile_size - layout.phase;
    const std::int64_t left = call.offsets.late_entries.cut(call.in.size()) - base;
    if (left < 0) return false;
    const int begin = tile == 0 ? layout.phase : 0;
    const auto end = static_cast<int>(cuda::std::min<std::int64_t>(left, tile_size));
    held_tile<Shape> held;
    held.load(call.in, layout.reads_packs, base, begin, end, faults);
    if (threadIdx.x == 0 && (layout.lead + 1LL) * tile_size <= left)
      call.in.prefetch(base + std::int64_t{layout.lead} * tile_size, tile_size);
    const thread own{call, held, thread::mask_between(begin, end), 0, base + held.first_own()};
    own.finish(
        own.find_start([&](const auto& total) { return chain.before(call.reducer, tile, total); }),
        faults);
    held.store(call.out, base, begin, call.has_total() && end < tile_size ? end + 1 : end);
    return true;
  });
}

// The same on equal stretches of the merge path, so the time does not depend on the lengths. A
// block also marks where its segments start, and the state starts afresh there.
template <class Reader, class Reducer, class Output,
          class Shape = scan_shape<Reader, Reducer, Output>>
__global__ void __launch_bounds__(Shape::most_threads,
                                  detail::resident_at_most(Shape::resident, Shape::most_threads))
    scan_segments_kernel(const __grid_constant__ tile_chain<restarted<state_t<Reducer>>> chain,
                         scan_layout layout, const __grid_constant__ tile_cuts cuts,
                         const __grid_constant__ scan_call<Reader, Reducer, Output, true> call,
                         const __grid_constant__ fault_reporter faults) {
  using thread = scan_thread<Reader, Reducer, Output, true>;
  __shared__ tile_heads<Shape::most_threads> heads;
  await_earlier_kernel();
  const auto needed = [&] { return cuts.tiles_in_use(call.offsets.cut()); };
  chain.for_each_tile(needed, [&](unsigned tile) {
    const int tile_size = static_cast<int>(blockDim.x) * Shape::items;
    const segment_offsets offsets = call.offsets.cut();
    heads.clear();
    const auto [from, to] = cuts.around(offsets, tile);
    if (from.segment == offsets.count) return false;
    const auto begin = static_cast<int>((from.position + layout.phase) % thread::n);
    const std::int64_t base = from.position - begin;
    const auto end = static_cast<int>(within(to.position - base, begin, tile_size));
    held_tile<Shape> held;
    held.load(call.in, layout.reads_packs, base, begin, end, faults);
    if (threadIdx.x == blockDim.x - 1)
      cuts.prefetch(call.in, offsets, tile + layout.lead, tile_size);
    heads.mark(offsets, from.segment, to.segment, base, begin, end, faults);
    __syncthreads();
    const int first = held.first_own();
    thread own{call, held, thread::mask_between(begin, end), heads.from(first, Shape::items), 0};
    if constexpr (uses_index<Reducer>)
      own.first_index = heads.index_at(first, own.heads, offsets[from.segment] - base);
    own.finish(own.find_start([&](const auto& total) {
      return chain.before(restarting<Reducer>{call.reducer}, tile, total);
    }),
               faults);
    held.store(call.out, base, begin, end);
    return true;
  });
}

template <class Reader, class Reducer, class Output, bool Segmented>
void scan_in_tiles(gpu_call& gpu, const scan_call<Reader, Reducer, Output, Segmented>& call) {
  using shape = scan_shape<Reader, Reducer, Output>;
  constexpr int n = shape::pack_size;
  constexpr std::int64_t static_shared = 8 << 10;  // for the heads, and the warps' states
  const std::int64_t room = (gpu.device().shared_per_block.value() - static_shared) /
                            cuda::std::max<std::int64_t>(shape::shared_bytes, 1);
  const auto threads =
      static_cast<int>(within(room / warp_lanes * warp_lanes, warp_lanes, shape::most_threads));
  const tiling chosen =
      gpu.choose_tiling({{threads, shape::items}, {warp_lanes, threads}, exactly(shape::items)});
  const int tile_size = chosen.block_threads * shape::items;
  const byte_count shared{chosen.block_threads * shape::shared_bytes};
  // Packs start where the output is aligned, or else where the input is.
  int phase = 0;
  if constexpr (is_into<Output>) {
    phase = call.in.template phase<n>();
  } else {
    phase = memory_reader<value_of<Output>>{call.out.data(), call.out.size()}.template phase<n>();
  }
  // Many offsets make a tile slow, and what is asked for too early leaves L2 again.
  const std::int64_t offsets_in_tile =
      Segmented
          ? tile_size /
                cuda::std::max<std::int64_t>(
                    call.offsets.limit / cuda::std::max<std::int64_t>(call.offsets.count, 1), 1)
          : 0;
  const scan_layout layout{
      phase, call.in.template is_aligned<n>((n - phase) % n),
      lead_for(gpu, tile_size * cuda::std::max<std::int64_t>(Reader::item_bytes, 1) +
                        16 * offsets_in_tile)};
  if constexpr (Segmented) {
    if (call.offsets.count == 0) return check_offsets(gpu, call.offsets);
    // One pack is kept spare for aligning the tile, and an end is a quarter of a value's work.
    const merge_path path{call.offsets, 2, tile_size - n};
    const tiled_launch tiled =
        size_chain(gpu, chosen, path.tiles(), call.offsets.may_cover_little(), shared);
    span<std::uint64_t> to_clear;
    const tile_chain<restarted<state_t<Reducer>>> chain{
        gpu, tiled.schedule, true, tile_cuts::are_found_first(gpu, path) ? &to_clear : nullptr};
    const tile_cuts cuts{gpu, path, to_clear};
    gpu.overlapping().launch(scan_segments_kernel<Reader, Reducer, Output>, tiled.config, chain,
                             layout, cuts, call, gpu.faults());
  } else if (call.out.size() != 0) {
    const tiled_launch tiled = size_chain(gpu, chosen, tiles_for(call.out.size() + phase, chosen),
                                          call.offsets.is_late(), shared);
    gpu.launch(scan_kernel<Reader, Reducer, Output>, tiled.config,
               tile_chain<state_t<Reducer>>{gpu, tiled.schedule}, layout, call, gpu.faults());
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
