// The direct gather and scatter of one column, where the indices or the values are a view.
#pragma once

#include <warpfit/core/word.hpp>
#include <warpfit/indexed/detail/move/request.hpp>
#include <warpfit/parts/read/cells.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

/// Row i of `from` goes to row targets[i] of `to`. A gather's indices are part of `from`.
template <class Cells, class Targets, class T, bool Rows>
struct viewed_move {
  const char* name;
  Cells from;
  Targets targets;
  strided<T> to;
  late_count count;

  std::int64_t work() const { return from.rows; }
  ranking rank(const thresholds& /*card*/) const { return ranking{}.then(routes::direct); }
  std::string signature() const { return concat(type_names<Cells, Targets>(), ",c", to.columns); }
};

template <direction Way, class From, class Indices, class T>
auto viewed_move_of(const char* name, const From& from, const Indices& indices, bounds_mode mode,
                    const strided<T>& to, [[maybe_unused]] const T* fill, const late_count& count) {
  const auto call = [&](const auto& cells, const auto& targets) {
    return viewed_move<std::decay_t<decltype(cells)>, std::decay_t<decltype(targets)>, T,
                       has_rows<From>>{name, cells, targets, to, count};
  };
  if constexpr (Way == direction::scatter) {
    return call(detail::cells_of(from), detail::checked_reader_of(indices, to.rows, mode));
  } else {
    const auto chosen = detail::checked_reader_of(indices, from.size(), mode);
    loose_items<T, 1> filled{};
    if (fill != nullptr) detail::overwrite(filled.at[0], *fill);
    const own_rows in_order{{}, {}, to.rows};
    if constexpr (has_rows<From>) {
      return call(
          chosen_rows<T, std::decay_t<decltype(chosen)>>{from, chosen, filled, to.rows, to.columns},
          in_order);
    } else {
      using reader = gathered_reader<T, reader_t<Indices>>;
      return call(one_column<T, reader>{{from.data(), chosen, filled}, to.rows}, in_order);
    }
  }
}

inline namespace WARPFIT_ABI {

template <class T, int N>
inline constexpr int viewed_batch =
    static_cast<int>(within(32 / sizeof(pack<T, N>), sizeof(T) <= 16 ? 4 : 1, 8));

// Neighbouring threads take neighbouring packs, across the ends of rows, and each has several in
// flight.
template <int N, class Cells, class Targets, class T, bool Rows>
__global__ void __launch_bounds__(largest_block)
    viewed_move_kernel(tile_schedule schedule, int items, divider<std::int64_t> by_packs,
                       const __grid_constant__ viewed_move<Cells, Targets, T, Rows> call,
                       const __grid_constant__ fault_reporter faults) {
  constexpr int batch = viewed_batch<T, N>;
  const int threads = static_cast<int>(blockDim.x);
  const std::int64_t all = call.count.cut(call.from.rows) * (Rows ? by_packs.divisor() : 1);
  for (const std::int64_t tile : own_tiles(schedule)) {
    const std::int64_t base = tile * threads * items;
    if (base >= all) return;
    const int size = static_cast<int>(lesser(threads * items, all - base));
#pragma unroll 1
    for (int own = static_cast<int>(threadIdx.x); own < size; own += batch * threads) {
      const auto item = [&](int k) { return base + own + k * threads; };
      const auto column = [&](int k) { return Rows ? by_packs.divide(item(k)).remainder * N : 0; };
      const auto move = [&](int count) {
        const listed_at entry{
            [&](int k) { return Rows ? by_packs.divide(item(k)).quotient : item(k); }, count};
        const auto started = call.targets.template start<batch>(entry, faults);
        pack<T, N> values[batch];
        call.from.read(values, entry, column, faults);
        const auto rows = call.targets.template finish<batch>(started, entry, faults);
#pragma unroll
        for (int k = 0; k < batch; ++k) {
          if (entry.has(k) && rows.at[k] != absent)
            detail::store_whole(call.to.data + rows.at[k] * call.to.row_stride +
                                    column(k) * (N == 1 ? call.to.column_stride : 1),
                                values[k]);
        }
      };
      own + (batch - 1) * threads < size ? move(batch) : move((size - own + threads - 1) / threads);
    }
  }
}

template <class Cells, class Targets, class T, bool Rows>
struct runner<viewed_move<Cells, Targets, T, Rows>> {
  using call_type = viewed_move<Cells, Targets, T, Rows>;

  static void on_gpu(gpu_call& gpu, const call_type& call) {
    if constexpr (Rows) {
      constexpr int n = pack_items<T>;
      if (call.from.template can_pack<n>() && detail::rows_are_packs<n>(call.to))
        return launch<n>(gpu, call);
    }
    launch<1>(gpu, call);
  }

  template <int N>
  static void launch(gpu_call& gpu, const call_type& call) {
    const std::int64_t packs = call.to.columns / N;
    const std::int64_t size = call.from.rows * packs;
    const tiling chosen =
        gpu.choose_tiling({{128, items_to_fill(gpu.device(), size, viewed_batch<T, N>)}});
    gpu.launch(viewed_move_kernel<N, Cells, Targets, T, Rows>,
               gpu.size_launch(chosen, tiles_for(size, chosen),
                               most_blocks(gpu.device(), call.count, chosen.block_threads)),
               chosen.items_per_thread, divider<std::int64_t>{packs}, call, gpu.faults());
  }
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
