// A dot_each_row after its checks.
#pragma once

#include <warpfit/parts/read/column_range.hpp>
#include <warpfit/reduce/detail/lines.hpp>

namespace warpfit::detail {

/// Stored indices of any type. Without any, row i is row i of the table.
struct optional_indices : checked_indices {
  WARPFIT_HOST_DEVICE bool are_given() const { return values.data != nullptr; }

  std::int64_t at(std::int64_t position, const fault_reporter& faults) const {
    return are_given() ? checked_indices::at(position, faults) : position;
  }

#ifdef __CUDACC__
  template <int N, class Where>
  __device__ fragment<std::int64_t, N> start(Where where, const fault_reporter& faults) const {
    if (are_given()) return checked_indices::start<N>(where, faults);
    fragment<std::int64_t, N> rows{{}, (1U << N) - 1};
#pragma unroll
    for (int k = 0; k < N; ++k) rows.at[k] = where(k);
    return rows;
  }
#endif
};

/// Rows of floats in memory, gathered or not. One set of kernels serves every mix of those.
using float_rows = gathered_reader<memory_reader<float, true>, optional_indices>;

template <class Reader>
Reader as_operand(const Reader& reader) {
  return reader;
}

inline float_rows as_operand(const memory_reader<float, true>& rows) {
  return {rows, {{{nullptr, rows.size()}, rows.size()}}};
}

template <class Index>
float_rows as_operand(
    const gathered_reader<memory_reader<float, true>, checked_reader<memory_reader<Index>>>& rows) {
  return {rows.table, {rows.indices}, rows.fill};
}

template <class T>
const strided<const T>& table_behind(const memory_reader<T, true>& rows) {
  return rows.values;
}

template <class Table, class Indices>
const auto& table_behind(const gathered_reader<Table, Indices>& rows) {
  return rows.table.values;
}

/// out(i, h) is the product of the h-th equal shares of row i of `a` and of `b`.
template <class A, class B, class Sink>
struct row_dots_call {
  using total = wider_t<wider_t<reader_value_t<A>, reader_value_t<B>>, typename Sink::value>;
  using reducer = bound_t<sum, total, typename Sink::value>;

  const char* name;
  A a;
  B b;
  late_count count;
  decltype(Sink::out) out;

  /// It is made where it is used, so that the compiler sees that it only stores.
  WARPFIT_HOST_DEVICE Sink sink() const { return detail::sink_of(out); }
  std::int64_t heads() const { return out.columns; }
  std::int64_t head_width() const { return heads() == 0 ? 0 : a.columns() / heads(); }
  std::int64_t work() const { return a.size() * a.columns(); }

  /// One head as a reduction of segments, which is balanced for rows of any width.
  auto segments_of(std::int64_t head) const {
    using products = mapped_reader<product<total>, A, B>;
    return detail::rows_call(
        name, column_range<products>{{{a, b}, a.size(), {}}, head * head_width(), head_width()},
        count, sum{}, detail::column_of(out, head));
  }

  /// The route `direct` gives a head eight threads. That is too many for a narrow row, and too few
  /// for a wide head, unless there are many. The other routes take a launch for each head.
  ranking rank(const thresholds& card) const {
    using fit = fitted::row_dots;
    const bool can_be_direct = head_width() <= fit::widest && heads() <= INT32_MAX &&
                               detail::has_contiguous_rows(detail::table_behind(a)) &&
                               detail::has_contiguous_rows(detail::table_behind(b));
    const bool fills_device = a.size() * heads() >= fit::enough_heads * card.multiprocessors;
    const bool is_wide_enough =
        heads() > 1 ||
        head_width() * std::int64_t{sizeof(reader_value_t<A>)} >= fit::narrowest_bytes;
    ranking ranked =
        ranking{}.prefer(routes::direct, can_be_direct && is_wide_enough &&
                                             (fills_device || head_width() <= fit::widest_if_few));
    for (const auto& [way, can_run] : segments_of(0).rank(card)) ranked.then(*way, can_run);
    return ranked.then(routes::direct, can_be_direct);
  }

  std::string signature() const {
    return concat(segments_of(0).signature(), heads() == 1 ? "" : concat(",h", heads()));
  }
};

template <class A, class B, class Output>
auto row_dots_of(const char* name, const A& a, const B& b, const Output& out) {
  auto left = detail::as_operand(detail::reader_of(a));
  auto right = detail::as_operand(detail::reader_of(b));
  return row_dots_call<decltype(left), decltype(right), sink_t<Output>>{
      name, left, right, detail::count_of(a, b), out};
}

template <class T, class Out>
using row_dots_call_t =
    decltype(detail::row_dots_of("", strided<const T>{}, strided<const T>{}, strided<Out>{}));

template <class T, class Out>
inline constexpr bool is_precompiled<
    row_dots_call<memory_reader<T, true>, memory_reader<T, true>, memory_sink<Out>>> =
    is_stock_reduction<T, sum_reducer<Out>, Out>;

template <>
inline constexpr bool is_precompiled<row_dots_call<float_rows, float_rows, memory_sink<float>>> =
    true;

}  // namespace warpfit::detail
