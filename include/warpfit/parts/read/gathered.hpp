// Table elements or rows chosen by indices, as the input of a segments_call.
#pragma once

#include <warpfit/parts/read/broadcast.hpp>
#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/parts/read/row_sources.hpp>

namespace warpfit::detail {

template <class T, class Weighting, bool Rows>
struct bag_source : finished_at_start {
  using value = typename Weighting::value;
  static constexpr bool has_columns = Rows;
  static constexpr int item_bytes = sizeof(value);
  static constexpr int resident_blocks = 3;
  static constexpr int pack_size = pack_items<T>;

  strided<const T> table;
  checked_indices indices;
  Weighting weighting;
  int last_row = static_cast<int>(table.rows - 1);
  unsigned highest_taken = indices.mode == bounds_mode::skip ? last_row : UINT32_MAX;

  /// Whether the route `teams` can work in 32 bits, and take the indices as signed.
  bool is_lean(int columns_each) const {
    const std::int64_t extent = table.rows * table.row_stride + table.columns * table.column_stride;
    return table.rows > 0 && table.rows <= INT32_MAX && table.row_stride <= INT32_MAX &&
           extent / columns_each <= UINT32_MAX && weighting.is_narrow() &&
           indices.values.width >= 4 &&
           (indices.values.is_signed || indices.mode != bounds_mode::clamp);
  }

  bool is_plain_lookup() const {
    return weighting.is_absent() && indices.mode != bounds_mode::skip;
  }
  bag_source<T, plain_lookup<T>, Rows> as_plain_lookup() const { return {{}, table, indices, {}}; }

  std::string signature() const { return concat(type_name<T>(), ",t", bits_of(table.rows)); }
  std::int64_t size() const { return indices.size(); }
  std::int64_t bytes() const {
    return row_source<T>{table}.bytes() + indices.values.size * indices.values.width;
  }

  template <int N>
  bool can_pack() const {
    return detail::rows_are_packs<N>(table) && weighting.can_pack(N);
  }

  WARPFIT_CALLS_EITHER_SIDE
  template <class R>
  WARPFIT_HOST_DEVICE state_t<R> take(const R& reducer, const state_t<R>& state,
                                      std::int64_t position, std::int64_t column,
                                      std::int64_t index, const fault_reporter& faults) const {
    const std::int64_t row = indices.at(position, faults);
    if (row == absent) return state;
    const auto factor = weighting.at(position, weighting.head_of(column));
    return reducer.take(state, Weighting::apply(factor, table(row, column)), index);
  }

  std::int64_t head_width() const { return table.columns / weighting.heads(); }

  template <class F>
  WARPFIT_LOCAL void on_host(const fault_reporter& faults, F f) const {
    indices.with_row_at(faults, [&](auto row_at) {
      const auto weighted_by = [&](auto factor_at) {
        f([row_at, factor_at, all = table](std::int64_t /*segment*/, std::int64_t position,
                                           std::int64_t column, auto take) {
          const std::int64_t row = row_at(position);
          if (row == absent) return;
          const auto factor = factor_at(position, column);
          take(Rows ? &all(row, column) : all.data + row, all.column_stride,
               [factor](const T& entry) { return Weighting::apply(factor, entry); });
        });
      };
      if constexpr (!Rows && std::is_arithmetic_v<typename Weighting::factor>) {
        if (const auto* plain = weighting.as_array())
          return weighted_by([plain](std::int64_t position, std::int64_t /*column*/) {
            return detail::convert<value>(plain[position]);
          });
      }
      weighted_by([all = weighting](std::int64_t position, std::int64_t column) {
        return all.at(position, Rows ? all.head_of(column) : 0);
      });
    });
  }

#ifdef __CUDACC__
  template <int N>
  __device__ int phase() const {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(indices.values.data) / 4 % N);
  }

  /// The table's own misses keep the memory busy, and L2 is better spent on it.
  __device__ void prefetch(std::int64_t /*first*/, int /*count*/) const {}

  template <int N>
  __device__ fragment<value, N> start(masked_at where, const fault_reporter& faults) const {
    const std::int64_t first = where.first;
    const unsigned wanted = where.wanted;
    fragment<value, N> values{};
    values.present = wanted;
    if constexpr (N >= 2 * 4 && std::is_arithmetic_v<value>) {
      if (__any_sync(all_lanes, wanted != 0) && load_by_warp(values.at, first)) return values;
    }
    if (wanted == 0) return values;
    // Positions that are not wanted repeat the nearest that is, and are dropped afterwards.
    const int low = __ffs(static_cast<int>(wanted)) - 1;
    const int high = 31 - __clz(static_cast<int>(wanted));
    const auto position = [&](int k) { return first + min(max(k, low), high); };
    constexpr int group = N < 4 ? N : 4;
    array_of<T, N> entries = {};
#pragma unroll
    for (int g = 0; g < N; g += group) {
      const auto rows =
          detail::load<group>(indices, [&](int k) { return position(g + k); }, faults);
#pragma unroll
      for (int k = 0; k < group; ++k) {
        if (rows.at[k] != absent) entries[g + k] = table.data[rows.at[k]];
        if (rows.at[k] == absent) values.present &= ~(1U << (g + k));
      }
    }
#pragma unroll
    for (int k = 0; k < N; ++k)
      values.at[k] = Weighting::apply(weighting.at(position(k), 0), entries[k]);
    return values;
  }

  __device__ void touch(std::int64_t position) const {
    detail::touch(indices.values.from(position).data);
  }

  /// One column of up to N entries that lie `step` apart, for any indices and any table.
  template <int N>
  __device__ fragment<value, N> load_column(std::int64_t first, int step, int count,
                                            std::int64_t column, std::int64_t head,
                                            const fault_reporter& faults) const {
    const auto position = [&](int k) { return first + min(k, count - 1) * step; };
    const auto rows = detail::load<N>(indices, position, faults);
    fragment<value, N> values{};
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k >= count || rows.at[k] == absent) continue;
      detail::overwrite(values.at[k], Weighting::apply(weighting.at(position(k), head),
                                                       table(rows.at[k], column)));
      values.present |= 1U << k;
    }
    return values;
  }

  /// The usual case: a whole warp's indices are aligned int32_t, and in range. The table's loads
  /// leave L2 no requests to spare, so the warp reads indices and weights coalesced, in groups of
  /// four, and shuffles the values into fragments afterwards.
  template <int N>
  __device__ bool load_by_warp(value (&values)[N], std::int64_t first) const {
    constexpr int groups = N / 4;
    const int lane = lane_in_warp();
    const std::int64_t warp_first = first - lane * N;
    if (!indices.values.is_usual(warp_first) || warp_first < 0 ||
        warp_first + warp_lanes * N > indices.size())
      return false;
    const auto place = [&](int g) { return 4 * (g * warp_lanes + lane); };
    pack<std::int32_t, 4> rows[groups];
    if (!__all_sync(all_lanes, indices.read_usual(rows, warp_first + place(0), 4 * warp_lanes)))
      return false;

    T entries[groups][4];
    typename Weighting::factor factors[groups][4];
#pragma unroll
    for (int k = 0; k < N; ++k)
      entries[k / 4][k % 4] = table.data[static_cast<unsigned>(rows[k / 4].at[k % 4])];
#pragma unroll
    for (int g = 0; g < groups; ++g) weighting.read_four(factors[g], warp_first + place(g));
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const value own = Weighting::apply(factors[k / 4][k % 4], entries[k / 4][k % 4]);
#pragma unroll
      for (int g = 0; g < groups; ++g) {
        const auto passed =
            static_cast<value>(__shfl_sync(all_lanes, own, (lane * groups + g) % warp_lanes));
        if (lane * groups / warp_lanes == k / 4) values[4 * g + k % 4] = passed;
      }
    }
    return true;
  }
#endif
};

template <class T, class Weighting, bool Rows>
inline constexpr bool has_indices<bag_source<T, Weighting, Rows>> = true;

}  // namespace warpfit::detail
