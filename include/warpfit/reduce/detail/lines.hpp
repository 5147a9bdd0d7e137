// From the checked arguments of segments, rows and columns to their segments_call.
#pragma once

#include <warpfit/reduce/detail/functors.hpp>
#include <warpfit/reduce/detail/segments/bags.hpp>
#include <warpfit/reduce/detail/segments/runner.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit::detail {

template <bool AreRows, class Matrix, class Out, class Reducer, class... Options>
constexpr bool lines_accept() {
  accepted_options<empty_kind>::check<Options...>();
  return detail::are_accepted<argument::matrix<Matrix, takes::views | takes::only_rows>,
                              argument::out<Out, takes::functors | (AreRows ? takes::counts : 0)>,
                              argument::reducer<Reducer>,
                              argument::reduced<Reducer, value_of<Matrix>, value_of<Out>>>();
}

/// Reduces each row of a matrix that is not simply in memory.
template <class Matrix, class Reducer, class Output>
auto rows_call(const char* name, const Matrix& matrix, const late_count& count,
               const Reducer& reducer, const Output& out) {
  checked_product(name, matrix.size(), matrix.columns());
  auto offsets = segment_offsets::uniform(matrix.size(), matrix.columns());
  offsets.late_segments = count;
  return segments_call{name, cells_reader<Matrix>{matrix}, offsets,
                       detail::bind_reducer<reader_value_t<Matrix>, value_of<Output>>(reducer),
                       detail::sink_of(out)};
}

/// A stored array is read as rows of one column, which share their kernels with row sums.
template <class Input>
auto segments_reader_of(const Input& in) {
  if constexpr (is_stored<Input> && !has_rows<Input>) {
    return padded_reader<value_of<Input>>{detail::rows_of(in)};
  } else {
    return detail::reader_of(in);
  }
}

/// A wf::gathered without wf::fill_with, whose segments are bags.
template <class Input>
inline constexpr bool makes_bags = false;
template <class Table, class Indices, class Option>
inline constexpr bool makes_bags<gathered_view<Table, Indices, Option>> =
    !is_fill<Option> && (has_rows<Table> || is_stored<Indices>);

inline namespace WARPFIT_ABI {

template <class Policy, class Input, class Output, class Reducer>
void reduce_checked_segments([[maybe_unused]] Policy policy, const char* name,
                             view_store<Policy>& store, const Input& in,
                             const segment_offsets& offsets, const Output& out,
                             const Reducer& reducer) {
  using value = value_of<Input>;
  detail::check_index_fits<Reducer, value_of<Output>>(name, offsets.longest());
  const auto sink = detail::sink_of(out);
  if constexpr (makes_bags<uncounted_t<Input>>) {
    const auto view = detail::uncounted(in);
    const checked_indices indices{
        detail::integers_of(store.stored(view.indices, offsets.late_entries)), view.table.size(),
        detail::mode_of(view.option)};
    detail::dispatch(policy,
                     detail::bags_call<has_rows<Input>>(name, detail::rows_of(view.table), indices,
                                                        no_weights<value>, offsets, reducer, sink));
  } else {
    const auto call_for = [&](const auto& values) {
      return segments_call{name, detail::segments_reader_of(values), offsets,
                           detail::bind_reducer<value, value_of<Output>>(reducer), sink};
    };
    detail::dispatch_inputs<!has_rows<Input>>(store, offsets.late_entries, call_for, in);
  }
}

/// A line is a row or else a column. Those that are contiguous are segments of elements, and the
/// others the columns of one segment.
template <bool AreRows, class Policy, class Input, class Output, class Reducer>
void reduce_lines(Policy policy, const char* name, const Input& in, const Output& out,
                  const Reducer& reducer) {
  check_size(name, "out", out.size(), "the matrix", AreRows ? in.size() : detail::width_of(in));
  detail::check_arguments(policy, name, detail::regions_of("the matrix", in),
                          detail::regions_of_output(name, out));
  detail::check_index_fits<Reducer, value_of<Output>>(name,
                                                      AreRows ? detail::width_of(in) : in.size());
  const late_count count = detail::count_of(in);
  view_store store{policy, name};
  const auto reduce_columns = [&](const auto& rows) {
    detail::reduce_checked_segments(policy, name, store, rows,
                                    segment_offsets::whole(rows.size(), count), out.transposed(),
                                    reducer);
  };
  if constexpr (!is_stored<Input> && AreRows) {
    detail::dispatch(policy, detail::rows_call(name, detail::reader_of(in), count, reducer, out));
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
    detail::dispatch(policy,
                     segments_call{name, padded_reader<value_of<Input>>{lines}, offsets,
                                   detail::bind_reducer<value_of<Input>, value_of<Output>>(reducer),
                                   detail::sink_of(out)});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
