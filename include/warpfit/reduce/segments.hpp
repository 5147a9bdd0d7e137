// Reductions of segments, rows and columns. They take no hint, are balanced for any mix of lengths,
// and give the same bits on every run. An index counts from the start of its segment, row or
// column. An output may be wf::into or wf::first, and the reductions take the option wf::if_empty.
#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/write/finish.hpp>
#include <warpfit/reduce/detail/lines.hpp>
#include <warpfit/reduce/detail/row_dots/runner.hpp>

namespace warpfit {
inline namespace WARPFIT_ABI {

/// out[s] = the reduction of in[offsets[s]] to in[offsets[s + 1] - 1]. `in` and `out` are both
/// elements, both zips, or both rows, which are reduced column by column. Offsets may start above 0
/// and end before the input does; one that falls, is negative or is past the end gives an
/// index_error.
template <class Policy, class In, class Offsets, class Out, class Reducer, class... Options>
void reduce_segments(const Policy& policy, In&& in, Offsets&& offsets, Out&& out,
                     const Reducer& reducer, const Options&... options) {
  using namespace detail::takes;
  detail::accepted_options<detail::empty_kind>::check<Options...>();
  if constexpr (detail::accepts_reduction<
                    Reducer, In, Out, detail::argument::in<In, views | rows | zips>,
                    detail::argument::offsets<Offsets, views>,
                    detail::argument::out<Out, rows | zips | functors | counts>>()) {
    constexpr const char* name = "reduce_segments";
    const auto where = detail::policy_of(policy);
    const auto from = detail::values_of(name, in);
    const auto starts = detail::counted_like(detail::input_of(offsets), out);
    const auto to = detail::output_of(out);
    detail::check_size(name, "out", to.rows, "offsets", detail::segments_in(starts), "segments");
    detail::check_size(name, "out", to.columns, "in", detail::width_of(from), "columns");
    detail::check_arguments(where, name, detail::regions_of("in", from),
                            detail::regions_of_offsets(starts),
                            detail::regions_of_output(name, to));
    detail::view_store store{where, name};
    detail::reduce_checked_segments(
        where, name, store, from,
        detail::offsets_of(name, store, starts, from.size(), detail::count_of(from)), to,
        detail::with_empty_result<In>(reducer, options...));
  }
}

/// out[i] = the reduction of row i, for a rank-2 mdspan of any layout, or a view of rows.
template <class Policy, class Matrix, class Out, class Reducer, class... Options>
void reduce_each_row(const Policy& policy, const Matrix& matrix, Out&& out, const Reducer& reducer,
                     const Options&... options) {
  if constexpr (detail::lines_accept<true, Matrix, Out, Reducer, Options...>()) {
    detail::reduce_lines<true>(detail::policy_of(policy), "reduce_each_row",
                               detail::counted_like(detail::input_of(matrix), out),
                               detail::output_of(out),
                               detail::with_empty_result(reducer, options...));
  }
}

/// out[j] = the reduction of column j, for a rank-2 mdspan of any layout, or a view of rows.
template <class Policy, class Matrix, class Out, class Reducer, class... Options>
void reduce_each_column(const Policy& policy, const Matrix& matrix, Out&& out,
                        const Reducer& reducer, const Options&... options) {
  if constexpr (detail::lines_accept<false, Matrix, Out, Reducer, Options...>()) {
    detail::reduce_lines<false>(detail::policy_of(policy), "reduce_each_column",
                                detail::input_of(matrix), detail::output_of(out),
                                detail::with_empty_result(reducer, options...));
  }
}

}  // namespace WARPFIT_ABI

namespace qualified {
inline namespace WARPFIT_ABI {

/// out[i] = the sum over j of a(i, j) * b(i, j), multiplied in the accumulator's type. On two
/// wf::gathered views, this gives the entries of a sampled product of matrices (SDDMM).
///
/// If `out` is a matrix, it has a column for each head: column h is the product of the h-th equal
/// shares of the rows.
template <class Policy, class A, class B, class Out>
void dot_each_row(const Policy& policy, const A& a, const B& b, Out&& out) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<
                    detail::argument::a<A, views | only_rows>,
                    detail::argument::b<B, views | only_rows>,
                    detail::argument::out<Out, rows | functors | counts>,
                    detail::argument::reduced<sum, detail::value_of<A>, detail::value_of<Out>>>()) {
    constexpr const char* name = "dot_each_row";
    const auto where = detail::policy_of(policy);
    const auto left = detail::counted_like(detail::input_of(a), out);
    const auto right = detail::input_of(b);
    const auto to = detail::output_of(out);
    detail::check_size(name, "b", right.size(), "a", left.size(), "rows");
    detail::check_size(name, "b", detail::width_of(right), "a", detail::width_of(left), "columns");
    detail::check_size(name, "out", to.rows, "a", left.size());
    if (const auto width = detail::width_of(left);
        (to.columns == 0 ? width : width % to.columns) != 0)
      detail::refuse(name, "out has ", to.columns,
                     " columns, one for each head, which do not divide the ", width,
                     " columns of a");
    detail::checked_product(name, left.size(), detail::width_of(left));
    detail::check_arguments(where, name, detail::regions_of("a", left),
                            detail::regions_of("b", right), detail::regions_of_output(name, to));
    detail::by_cells(where, name, to, detail::count_of(left, right), [&](const auto& cells) {
      detail::dispatch(where, detail::row_dots_of(name, left, right, cells));
    });
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
