// A scatter_reduce without a plan, after its checks.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/columns.hpp>
#include <warpfit/indexed/detail/scatter_reduce/owned_cells.hpp>
#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/parts/write/atomic_sink.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {

/// Values become the output's type first, and are combined in it. Stored values are read as a
/// matrix, even if they are an array. On views, `Indices` is a checked_reader.
template <class Reader, class Tag, class Out, class Indices>
struct scatter_reduce_call {
  using value = reader_value_t<Reader>;
  using result = Out;
  using reducer = std::conditional_t<std::is_same_v<Tag, sum>, sum_reducer<Out>,
                                     extreme_reducer<Out, Out, std::is_same_v<Tag, maximum>>>;
  static constexpr bool has_views = !std::is_same_v<Indices, checked_indices>;
  static constexpr bool may_have_rows = Reader::is_matrix;
  static constexpr int pack_size = pack_items<value, Out>;

  const char* name;
  Reader in;
  Indices indices;
  atomic_sink<reducer, Out> sink;
  late_count count = {};
  std::uint64_t identity = 0;  // see sample_memo
  bool may_store = true;       // whether views may be stored for the sake of windows
  bool overwrites = false;     // if so, the output starts as `empty`
  Out empty = {};

  /// The route `grouped`. It is null on elements, so that those compile no kernels for bags.
  void (*by_groups)(gpu_call&, const scatter_reduce_call&) = nullptr;

  WARPFIT_HOST_DEVICE static Out as_output(const value& given) {
    return std::is_same_v<Tag, sum> ? detail::convert<Out>(given) : detail::saturate<Out>(given);
  }

  std::int64_t work() const { return in.size() * in.columns(); }
  std::int64_t out_bytes() const {
    return sink.out.rows * sink.columns() * std::int64_t{sizeof(Out)};
  }

  /// Whether the whole output fits a block's row_cache.
  bool fits_cache(const thresholds& card) const { return out_bytes() <= card.cache_bytes; }

  /// If so, it matters that entries near each other reach the output at about the same time.
  bool outgrows_l2(const thresholds& card) const { return out_bytes() > card.kept_in_l2_bytes; }

  /// Whether a thread takes a pack of columns. It must not send that to global memory value by
  /// value, which would touch each sector several times.
  bool takes_packs(const thresholds& card) const {
    return detail::reads_packs<pack_size>(in) && sink.template can_pack<pack_size>() &&
           (detail::has_wide_atomic<reducer>(card.architecture) || fits_cache(card));
  }

  /// Whether each of those packs is one atomic.
  bool sends_packs(const thresholds& card) const {
    return detail::has_wide_atomic<reducer>(card.architecture) && takes_packs(card);
  }

  /// Whether `in` is one element in memory, which stands for every entry.
  WARPFIT_HOST_DEVICE bool is_repeated() const {
    if constexpr (has_views) {
      return false;
    } else {
      return in.values.row_stride == 0 && in.columns() == 1;
    }
  }

  /// Whether a kernel may number the values of all rows in one sequence.
  bool has_dense_input() const {
    if constexpr (has_views) {
      return true;
    } else {
      return detail::is_dense(in.values) || is_repeated();
    }
  }

  /// Whether neighbouring threads should take neighbouring entries of one column.
  bool is_column_major() const {
    if constexpr (has_views) {
      return false;
    } else {
      return detail::is_column_major(in.values) && detail::is_column_major(sink.out);
    }
  }

  /// Whether both sides are plain arrays.
  bool has_elements() const {
    return in.columns() == 1 && has_dense_input() && sink.out.row_stride == 1;
  }

  /// The call without its types. It points at this object.
  scatter_column column() const {
    scatter_column described{this,         nullptr,       sizeof(value),  sizeof(Out),
                             in.columns(), is_repeated(), has_elements(), drifts<reducer>};
    if constexpr (!has_views) described.in = in.data();
    return described;
  }

  window_choice windows(const thresholds& card) const {
    if (has_views) return {};
    return scatter_columns{indices, count, identity, {column()}, 1}.windows(card);
  }

  bool prefers_memory(gpu_policy policy) const {
    return may_store && has_elements() && !count.is_set() &&
           suits_windows(policy, indices, {window_use::merge, sizeof(Out), sizeof(value)},
                         identity);
  }

  /// Grouping costs a fixed time, and each entry about as much as atomics on a short row. After it
  /// the rows are only read, and each row of the output is written once. That gains most where
  /// atomics would miss L2, or each touch a sector of their own.
  bool repays_grouping(const thresholds& card) const {
    using fit = fitted::scatter_reduce;
    const std::int64_t row_bytes = in.columns() * std::int64_t{sizeof(Out)};
    if (by_groups == nullptr || count.is_set() || row_bytes < fit::grouped_from_row_bytes)
      return false;
    const std::int64_t bytes = in.size() * row_bytes;
    const bool has_repeats = in.size() >= (overwrites ? 1 : 2) * sink.out.rows;
    if (detail::is_column_major(sink.out))
      return (has_repeats || !is_column_major()) && bytes >= card.grouped_bytes / 8;
    return has_repeats && bytes >= card.grouped_bytes / (outgrows_l2(card) ? 2 : 1);
  }

  /// Many wide rows into a large output repay the library's sort, as it visits DRAM in order.
  bool repays_sorting(const thresholds& card) const {
    const std::int64_t row_bytes = in.columns() * std::int64_t{sizeof(Out)};
    return row_bytes >= fitted::scatter_reduce::sorted_from_row_bytes && !count.is_set() &&
           std::min(in.size(), sink.out.rows) * row_bytes >= card.sorted_row_bytes;
  }

  /// For the route `one_block`, which writes the whole output.
  std::optional<owned_cells> cells_to_own(const thresholds& card) const {
    if (has_views || !overwrites) return {};
    return divide_output(card, in.size(), sink.out.rows, in.columns());
  }

  /// A view of elements has only the kernel for plain arrays, which counts rows in 32 bits.
  ranking rank(const thresholds& card) const {
    if (!may_have_rows && (!has_elements() || sink.out.rows > INT32_MAX)) return {};
    const ranking first = ranking{}
                              .prefer(routes::one_block, cells_to_own(card).has_value())
                              .prefer(routes::grouped, repays_grouping(card))
                              .prefer(routes::cub_sort, repays_sorting(card));
    return rank_scatters(first, windows(card)).then(routes::grouped, by_groups != nullptr);
  }

  std::string signature() const {
    return concat(has_views ? type_names<Reader, Indices>() : type_name<value>(), ",c",
                  in.columns(), ",t", bits_of(sink.out.rows), ',', reducer::name, ',',
                  type_name<Out>());
  }
};

template <class T, class Tag, class Out>
using stored_scatter_call = scatter_reduce_call<memory_reader<T, true>, Tag, Out, checked_indices>;

/// A histogram is such a scatter of ones.
template <class Out>
inline constexpr bool is_in_core<stored_scatter_call<std::int32_t, sum, Out>> =
    is_one_of<Out, std::int32_t, std::int64_t>;

template <class T, class Tag, class Out>
inline constexpr bool is_precompiled<stored_scatter_call<T, Tag, Out>> =
    is_in_core<stored_scatter_call<T, Tag, Out>> ||
    is_stock_reduction<T, bound_t<Tag, T, Out>, Out> ||
    is_listed<reduction<T, Tag, Out>, stock_bags>;

}  // namespace warpfit::detail
