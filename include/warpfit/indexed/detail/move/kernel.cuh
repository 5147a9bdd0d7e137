// The direct kernel of gather, scatter and gather_lists, for stored arguments and for views.
//
// It sees the entries as one sequence of packs, and runs a `Move` on each thread's share.
// A Move has
//   position                          the type that it counts packs in
//   take<Batch>(packs, faults)        moves the packs at those positions
//   repeats_for_tails                 whether a second copy of take(), for whole batches, pays
#pragma once

#include <warpfit/indexed/detail/move/request.hpp>
#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/parts/windows/windows.hpp>
#include <warpfit/parts/write/memory_sink.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {

/// The `Targets` of a gather, whose indices are part of its reader.
struct in_order {};

template <direction Way, class Indices>
auto targets_of([[maybe_unused]] const Indices& indices) {
  if constexpr (Way == direction::gather) {
    return in_order{};
  } else {
    return indices;
  }
}

/// Row i of `from` goes to row targets[i] of `to`, in packs of N.
///
/// With `HasRows`, a side that is an array stands for dense rows, and is addressed by the number of
/// the pack alone. That spares it a division and two multiplications.
template <int N, class Position, bool HasRows, class Reader, class Targets, class Sink>
struct move_packs {
  using position = Position;
  static constexpr bool repeats_for_tails = true;

  Reader from;
  Targets targets;
  Sink to;
  divider<Position> by_packs;  // in a row

  template <int Batch, class Packs>
  __device__ __forceinline__ void take(Packs packs, const fault_reporter& faults) const {
    if constexpr (HasRows) {
      const rows_of_packs<Packs, Position> rows{packs, by_packs};
      take<Batch>(packs, rows, [&](int k) { return rows.place_in_row(k) * N; }, faults);
    } else {
      take<Batch>(packs, packs, [](int /*k*/) { return 0; }, faults);
    }
  }

 private:
  template <int Batch, class Packs, class Rows, class ColumnOf>
  __device__ __forceinline__ void take(Packs packs, Rows rows, ColumnOf column_of,
                                       const fault_reporter& faults) const {
    pack<typename Sink::value, N> values[Batch];
    const auto read = [&] {
      if constexpr (Reader::is_matrix) {
        detail::read_packs(values, from, rows, column_of, faults);
      } else {
        detail::read_packs(values, from, packs, column_of, faults);
      }
    };
    if constexpr (std::is_same_v<Targets, in_order>) {
      read();
#pragma unroll
      for (int k = 0; k < Batch; ++k) {
        if (packs.has(k)) to.put(Sink::is_matrix ? rows(k) : packs(k), column_of(k), values[k]);
      }
    } else {
      // Indices of a type that is known only at run time are waited for as soon as they start, so
      // values go first, unless their addresses would keep too many registers meanwhile.
      constexpr bool reads_first = std::is_same_v<Targets, checked_indices> && !Reader::is_matrix;
      if constexpr (reads_first) read();
      const auto started = targets.template start<Batch>(rows, faults);
      if constexpr (!reads_first) read();
      const auto chosen = targets.template finish<Batch>(started, rows, faults);
#pragma unroll
      for (int k = 0; k < Batch; ++k) {
        if (packs.has(k) && chosen.at[k] != absent) to.put(chosen.at[k], column_of(k), values[k]);
      }
    }
  }
};

/// What a kernel needs in order to loop over tiles.
struct move_tiles {
  tile_schedule schedule;
  int items;  // of each thread, in a tile
  late_count count;
  window_gate gate;
  integer_array indices;  // for the gate
  bound_check check;
};

/// In place of that: each thread has one batch. A small call's time is the length of one thread's
/// path, and rows of narrow words are bound by instructions, so both gain from having no loop.
struct one_batch {};

inline namespace WARPFIT_ABI {

// Neighbouring threads take neighbouring packs, across the ends of rows. So every warp is full and
// coalesced at any width and alignment. A thread's packs lie a block's width apart, and it loads
// the indices of a whole batch, then its values, and only then stores.
template <int Batch, class Move, class Tiles>
__global__ void __launch_bounds__(largest_block, 1)
    move_kernel(typename Move::position size, const __grid_constant__ Move move,
                const __grid_constant__ fault_reporter faults,
                const __grid_constant__ Tiles tiles) {
  using position = typename Move::position;
  const auto threads = static_cast<int>(blockDim.x);
  await_earlier_kernel();
  if constexpr (std::is_same_v<Tiles, one_batch>) {
    const spaced_at<int> packs{0, static_cast<int>(blockIdx.x * threads * Batch + threadIdx.x),
                               threads, size};
    if (Batch > 1 && packs.has(Batch - 1))
      return move.template take<Batch>(whole_at<int>{packs.own, threads}, faults);
    if (packs.has(0)) move.template take<Batch>(packs, faults);
  } else {
    tiles.check(faults);
    if (tiles.gate.is_closed(tiles.indices)) return;
    const int tile_size = threads * tiles.items;
    for (const std::int64_t tile : own_tiles(tiles.schedule)) {
      const auto first = static_cast<position>(tile) * tile_size;
      const auto count = static_cast<int>(within(tiles.count.cut(size) - first, 0, tile_size));
      if (count == 0) return;
#pragma unroll 1
      for (int own = static_cast<int>(threadIdx.x); own < count; own += Batch * threads) {
        const spaced_at<position> packs{first, own, threads, count};
        if constexpr (Move::repeats_for_tails) {
          if (packs.has(Batch - 1)) {
            move.template take<Batch>(whole_at<position>{first + own, threads}, faults);
            continue;
          }
        }
        move.template take<Batch>(packs, faults);
      }
    }
  }
}

/// Moves `size` packs, or as many as `count` says.
template <int Batch, class Move>
void launch_move(gpu_call& gpu, const Move& move, std::int64_t size, const fitted::move_loop& loop,
                 const late_count& count, const window_gate& gate = {},
                 const integer_array& indices = {}) {
  const tiling chosen =
      gpu.choose_tiling({{loop.threads, items_to_fill(gpu.device(), size, loop.items)}});
  const auto [config, schedule] =
      size_gated_launch(gpu, chosen, tiles_for(size, chosen), gate, count);
  gpu.overlapping_if_short(size).launch(
      move_kernel<Batch, Move, move_tiles>, config, static_cast<typename Move::position>(size),
      move, gpu.faults(),
      move_tiles{schedule, chosen.items_per_thread, count, gate, indices, gpu.carry_check()});
}

/// The same with no loop, for a call that has no count, no gate and no tiling.
template <int Batch, class Move>
void launch_one_batch(gpu_call& gpu, const Move& move, std::int64_t size, int threads) {
  const tiling chosen = gpu.choose_tiling({{threads, Batch}});
  gpu.overlapping_if_short(size).launch(move_kernel<Batch, Move, one_batch>,
                                        gpu.size_launch(chosen, tiles_for(size, chosen)).config,
                                        static_cast<int>(size), move, gpu.faults(), one_batch{});
}

}  // namespace WARPFIT_ABI

}  // namespace warpfit::detail
