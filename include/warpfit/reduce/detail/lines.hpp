// From the checked arguments of segments, rows and columns to their segments_call.
#pragma once

#include <warpfit/reduce/detail/functors.hpp>
#include <warpfit/reduce/detail/segments/bags.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit::detail {

template <class Matrix, class Out, class Reducer>
constexpr bool lines_accept() {
  return detail::are_accepted<argument::matrix<Matrix, takes::views | takes::only_rows>,
                              argument::out<Out>, argument::reducer<Reducer>,
                              argument::reduced<Reducer, value_of<Matrix>, value_of<Out>>>();
}

/// Reduces f of the cells of each row.
template <class Value, class F, class Reducer, class Out, class... Inputs>
auto row_cells_call(const char* name, F f, const Reducer& reducer, span<Out> out,
                    const Inputs&... inputs) {
  using cells = flat_cells<Value, F, cells_t<Inputs>...>;
  const std::int64_t widths[] = {detail::width_of(inputs)...};
  checked_product(name, out.size(), widths[0]);
  auto offsets = segment_offsets::uniform(out.size(), widths[0]);
  offsets.late_segments = detail::count_of(inputs...);
  return segments_call{name, row_cells<cells>{cells{f, detail::cells_of(inputs)...}}, offsets,
                       detail::bind_reducer<Value, Out>(reducer),
                       segment_sink<Out>{detail::rows_of(out)}};
}

template <class A, class B, class Out>
auto row_dots_call(const char* name, const A& a, const B& b, span<Out> out) {
  using value = wider_t<wider_t<value_of<A>, value_of<B>>, Out>;
  return detail::row_cells_call<value>(name, product<value>{}, sum{}, out, a, b);
}

template <class T, class Out>
using row_dots_call_t =
    decltype(detail::row_dots_call("", strided<const T>{}, strided<const T>{}, span<Out>{}));

template <class T, class Out>
inline constexpr bool is_precompiled<segments_call<
    row_cells<flat_cells<Out, product<Out>, chosen_rows<T, own_rows>, chosen_rows<T, own_rows>>>,
    sum_reducer<Out>, Out>> = is_stock_reduction<T, sum_reducer<Out>, Out>;

/// A wf::gathered without wf::fill_with, whose segments are bags.
template <class Input>
inline constexpr bool makes_bags = false;
template <class Table, class Indices, class Option>
inline constexpr bool makes_bags<gathered_view<Table, Indices, Option>> =
    !is_fill<Option> && (has_rows<Table> || is_stored<Indices>);

inline namespace WARPFIT_ABI {

template <class Policy, class Input, class Out, class Reducer>
void reduce_checked_segments(Policy policy, const char* name, view_store<Policy>& store,
                             const Input& in, const segment_offsets& offsets,
                             const strided<Out>& out, const Reducer& reducer) {
  using value = value_of<Input>;
  const segment_sink<Out> sink{out};
  const auto bound = detail::bind_reducer<value, Out>(reducer);
  if constexpr (makes_bags<uncounted_t<Input>>) {
    const auto view = detail::uncounted(in);
    const checked_indices indices{
        detail::integers_of(store.stored(view.indices, offsets.late_entries)), view.table.size(),
        detail::mode_of(view.option)};
    detail::dispatch(policy,
                     detail::bags_call<has_rows<Input>>(name, detail::rows_of(view.table), indices,
                                                        no_weights<value>, offsets, reducer, sink));
  } else {
    const auto run_stored = [&] {
      using reader = std::conditional_t<has_rows<Input>, row_source<value>, element_source<value>>;
      detail::dispatch(
          policy,
          segments_call{name, reader{detail::rows_of(store.stored(in, offsets.late_entries))},
                        offsets, bound, sink});
    };
    if constexpr (is_stored<Input> || has_rows<Input> || !can_launch_on_views<Policy>) {
      run_stored();
    } else {
#ifdef __CUDACC__
      detail::reduce_viewed_segments(policy, name, detail::reader_of(in), offsets, bound, sink,
                                     run_stored);
#endif
    }
  }
}

/// A line is a row or else a column. Those that are contiguous are segments of elements, and the
/// others the columns of one segment.
template <bool AreRows, class Policy, class Input, class Out, class Reducer>
void reduce_lines(Policy policy, const char* name, const Input& in, span<Out> out,
                  const Reducer& reducer) {
  check_size(name, "out", out.size(), "the matrix", AreRows ? in.size() : detail::width_of(in));
  detail::check_arguments(policy, name, detail::regions_of("the matrix", in),
                          detail::writes("out", out));
  const late_count count = detail::count_of(in);
  const strided<Out> column = detail::rows_of(out);
  view_store store{policy, name};
  const auto reduce_columns = [&](const auto& rows) {
    detail::reduce_checked_segments(policy, name, store, rows,
                                    segment_offsets::whole(rows.size(), count), column.transposed(),
                                    reducer);
  };
  if constexpr (!is_stored<Input> && AreRows) {
    detail::dispatch(policy,
                     detail::row_cells_call<value_of<Input>>(name, as_is{}, reducer, out, in));
  } else if constexpr (!is_stored<Input>) {
    reduce_columns(in);
  } else {
    const auto matrix = detail::uncounted(in);
    const auto lines = AreRows ? matrix : matrix.transposed();
    if (AreRows && count.is_set() && !detail::has_contiguous_rows(lines))
      refuse(name, "with wf::first, the matrix needs contiguous rows");
    if (!detail::has_contiguous_rows(lines) || (!AreRows && count.is_set()))
      return reduce_columns(lines.transposed());
    auto offsets = segment_offsets::uniform(lines.rows, lines.columns);
    offsets.late_segments = count;
    detail::dispatch(policy, segments_call{name, element_source<value_of<Input>>{lines}, offsets,
                                           detail::bind_reducer<value_of<Input>, Out>(reducer),
                                           segment_sink<Out>{column}});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
