// Reductions of segments, rows and columns. They take no hint, are balanced for any mix of lengths,
// and give the same bits on every run. An index counts from the start of its segment, row or
// column.
#pragma once

#include <warpfit/parts/segments/runner.hpp>
#include <warpfit/runtime/detail/arguments.hpp>

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

/// out[i] = the reduction of row i of `lines`.
template <class Policy, class T, class Out, class Reducer>
void reduce_lines(Policy policy, const char* name, const strided<const T>& lines, span<Out> out,
                  const Reducer& reducer) {
  check_size(name, "out", out.size(), "the matrix", lines.rows);
  detail::check_arguments(policy, name,
                          {detail::reads("the matrix", lines), detail::writes("out", out)});
  const auto bound = detail::bind_reducer<T, Out>(reducer);
  const strided<Out> column = detail::rows_of(out);
  if (detail::has_contiguous_rows(lines)) {
    detail::dispatch(policy, segments_call{name, element_source<T>{lines},
                                           segment_offsets::uniform(lines.rows, lines.columns),
                                           bound, segment_sink<Out>{column}});
  } else {
    detail::dispatch(policy, segments_call{name, row_source<T>{lines.transposed()},
                                           segment_offsets::uniform(1, lines.columns), bound,
                                           segment_sink<Out>{column.transposed()}});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// out[s] = the reduction of in[offsets[s]] to in[offsets[s + 1] - 1]. `in` and `out` are both
/// elements or both rows, which are reduced column by column. Offsets may start above 0 and end
/// before the input does; one that falls, is negative or is past the end gives an index_error.
template <class Policy, class In, class Offsets, class Out, class Reducer>
void reduce_segments(const Policy& policy, In&& in, Offsets&& offsets, Out&& out,
                     const Reducer& reducer) {
  constexpr const char* name = "reduce_segments";
  const auto from = detail::input_rows(in);
  const auto to = detail::output_rows(out);
  using value = typename decltype(from)::value_type;
  using result = typename decltype(to)::value_type;
  using source = std::conditional_t<detail::is_mdspan<std::decay_t<In>>, detail::row_source<value>,
                                    detail::element_source<value>>;
  const auto bounds = detail::offsets_of(name, offsets, from.rows);
  detail::check_size(name, "out", to.rows, "offsets", bounds.count, "segments");
  detail::check_size(name, "out", to.columns, "in", from.columns, "columns");
  const source values{from};
  detail::check_arguments(detail::policy_of(policy), name, values.regions("in"),
                          detail::reads("offsets", bounds.array), detail::writes("out", to));
  detail::dispatch(
      detail::policy_of(policy),
      detail::segments_call{name, values, bounds, detail::bind_reducer<value, result>(reducer),
                            detail::segment_sink<result>{to}});
}

/// out[i] = the reduction of row i, for a rank-2 mdspan of any layout.
template <class Policy, class Matrix, class Out, class Reducer>
void reduce_each_row(const Policy& policy, const Matrix& matrix, Out&& out,
                     const Reducer& reducer) {
  static_assert(detail::is_mdspan<Matrix>, "warpfit: pass a wf::matrix or an mdspan of rank 2");
  detail::reduce_lines(detail::policy_of(policy), "reduce_each_row", detail::input_rows(matrix),
                       detail::output_span(out), reducer);
}

/// out[j] = the reduction of column j, for a rank-2 mdspan of any layout.
template <class Policy, class Matrix, class Out, class Reducer>
void reduce_each_column(const Policy& policy, const Matrix& matrix, Out&& out,
                        const Reducer& reducer) {
  static_assert(detail::is_mdspan<Matrix>, "warpfit: pass a wf::matrix or an mdspan of rank 2");
  detail::reduce_lines(detail::policy_of(policy), "reduce_each_column",
                       detail::input_rows(matrix).transposed(), detail::output_span(out), reducer);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
