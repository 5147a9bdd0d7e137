#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/indexed/detail/scatter_reduce/columns.hpp>
#include <warpfit/parts/read/cells.hpp>
#include <warpfit/parts/read/row_sources.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

/// Without a plan. Values become the output's type first, and are combined in it.
/// On views, `In` is a cell reader and `Indices` a checked_reader, and the only route is `direct`.
template <class T, class Tag, class Out, class In = strided<const T>,
          class Indices = checked_indices>
struct scatter_reduce_call {
  using value = T;
  using result = Out;
  static constexpr bool has_views = !std::is_same_v<Indices, checked_indices>;
  using reducer = std::conditional_t<std::is_same_v<Tag, sum>, sum_reducer<Out>,
                                     extreme_reducer<Out, Out, std::is_same_v<Tag, maximum>>>;

  const char* name;
  In in;
  Indices indices;
  strided<Out> out;
  late_count count = {};
  std::uint64_t identity = 0;  // see sample_memo

  WARPFIT_HOST_DEVICE static Out as_output(const T& value) {
    return std::is_same_v<Tag, sum> ? detail::convert<Out>(value) : detail::saturate<Out>(value);
  }

  std::int64_t work() const { return in.rows * in.columns; }
  std::int64_t out_bytes() const { return out.rows * out.columns * std::int64_t{sizeof(Out)}; }
  bool fits_cache(const thresholds& card) const { return out_bytes() <= card.cache_bytes; }

  /// Then it matters that entries near each other reach the output at about the same time.
  bool outgrows_l2(const thresholds& card) const { return out_bytes() > card.kept_in_l2_bytes; }

  /// Whether the direct kernel takes whole packs. One that went to global memory value by value
  /// would touch each sector several times.
  bool takes_packs(const thresholds& card) const {
    constexpr int n = pack_items<T, Out>;
    bool reads_packs = false;
    if constexpr (has_views) {
      reads_packs = in.template can_pack<n>();
    } else {
      reads_packs = detail::rows_are_packs<n>(in);
    }
    return reads_packs && detail::rows_are_packs<n>(out) &&
           (detail::has_wide_atomic<reducer>(card.architecture) || fits_cache(card));
  }

  /// Whether each of those packs is one atomic.
  bool sends_packs(const thresholds& card) const {
    return detail::has_wide_atomic<reducer>(card.architecture) && takes_packs(card);
  }

  /// Whether `in` is one element in memory, that stands for every entry.
  WARPFIT_HOST_DEVICE bool is_repeated() const {
    if constexpr (has_views) {
      return false;
    } else {
      return in.row_stride == 0 && in.columns == 1;
    }
  }

  /// Whether a kernel may count the values in one sequence.
  bool has_dense_input() const {
    if constexpr (has_views) {
      return true;
    } else {
      return detail::is_dense(in) || is_repeated();
    }
  }

  bool has_elements() const { return in.columns == 1 && has_dense_input() && out.row_stride == 1; }

  static constexpr window_request windowed{window_use::merge, sizeof(Out), sizeof(T)};

  scatter_column column() const {
    scatter_column described{this,       nullptr,       sizeof(T),      sizeof(Out),
                             in.columns, is_repeated(), has_elements(), drifts<reducer>};
    if constexpr (!has_views) described.in = in.data;
    return described;
  }

  window_choice windows(const thresholds& card) const {
    return scatter_columns{indices, count, identity, {column()}, 1}.windows(card);
  }

  /// Many wide rows into a large output repay the library's sort, as it visits DRAM in order.
  bool repays_sorting(const thresholds& card) const {
    const std::int64_t row_bytes = in.columns * std::int64_t{sizeof(Out)};
    return row_bytes >= 512 && !count.is_set() &&
           lesser(in.rows, out.rows) * row_bytes >= card.sorted_row_bytes;
  }

  ranking rank(const thresholds& card) const {
    if (has_views) return ranking{}.then(routes::direct);
    return rank_scatters(windows(card), repays_sorting(card));
  }

  std::string signature() const {
    return concat(has_views ? type_names<In, Indices>() : type_name<T>(), ",c", in.columns, ",t",
                  bits_of(out.rows), ',', reducer::name, ',', type_name<Out>());
  }
};

template <class T, class Tag, class Out>
inline constexpr bool is_precompiled<scatter_reduce_call<T, Tag, Out>> =
    is_stock_reduction<T, bound_t<Tag, T, Out>, Out> ||
    is_listed<reduction<T, Tag, Out>, stock_bags>;

}  // namespace warpfit::detail
