// Sums, extremes and means by index: a fill, a scatter_reduce, and if need be a pass that finishes.
#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/histogram/request.hpp>
#include <warpfit/indexed/detail/scatter_reduce/request.hpp>
#include <warpfit/parts/write/finish.hpp>

namespace warpfit::detail {

/// A reducer's state, from the total of so many entries. Only a mean, or a reducer with
/// wf::if_empty, needs their number.
template <class R, class Total>
WARPFIT_HOST_DEVICE state_t<R> counted_state(const R& /*reducer*/, Total total,
                                             [[maybe_unused]] std::int64_t count) {
  if constexpr (takes_by_merging<R>) {
    return static_cast<state_t<R>>(total);
  } else {
    return {count, total};
  }
}

template <class R, class Out, class Total>
WARPFIT_HOST_DEVICE state_t<or_else_reducer<R, Out>> counted_state(
    const or_else_reducer<R, Out>& reducer, Total total, std::int64_t count) {
  return {detail::counted_state(reducer.reducer, total, count), count != 0 ? 1 : 0};
}

template <class R, class Total>
struct counted_totals {
  R reducer;
  strided<Total> totals;
  integer_array counts;

  WARPFIT_HOST_DEVICE merged_state<state_t<R>> operator()(std::int64_t row,
                                                          std::int64_t column) const {
    return {detail::counted_state(reducer, totals(row, column), counts[row])};
  }
};

/// The reducer whose atomics give a total: for a mean, a sum.
template <class R>
struct merging_part : type_is<R> {};
template <class Acc>
struct merging_part<mean_reducer<Acc>> : type_is<sum_reducer<Acc>> {};

inline namespace WARPFIT_ABI {

template <class Policy, class Indices, class Tag, class In, class Output>
void merge_by_index(const scatter_request<Policy, Indices, Tag>& request, const In& in,
                    const Output& out) {
  using result = value_of<Output>;
  using reducer = bound_t<Tag, value_of<In>, result>;
  using acc = state_t<reducer>;
  constexpr bool loses_nothing = !std::is_same_v<Tag, sum> || std::is_same_v<acc, result> ||
                                 (std::is_integral_v<acc> && std::is_integral_v<result>);
  if constexpr (!is_into<Output> && has_atomics<result> && loses_nothing) {
    detail::scatter_values(request, in, out,
                           detail::finish_as<result>(reducer{}, reducer{}.identity()));
  } else {
    using total = decltype(+acc{});
    view_store store{request.policy, request.name};
    const auto totals = detail::rows_in<total>(store, out.rows, out.columns);
    detail::scatter_values(request, in, totals, total{reducer{}.identity()});
    detail::finish_totals(request.policy, request.name, out.rows, plain_totals<acc, total>{totals},
                          reducer{}, detail::sink_of(out), request.slots);
  }
}

/// A mean is a sum and a count, and wf::if_empty needs a count too. If the counts beside a sum need
/// windows, both go through them together, so that the indices are binned once.
template <class Policy, class Indices, class Reducer, class In, class Output>
void merge_and_count(const scatter_request<Policy, Indices, Reducer>& given, const In& in,
                     const Output& out) {
  using result = value_of<Output>;
  using tag = std::conditional_t<std::is_same_v<passed_t<Reducer>, mean>, sum, passed_t<Reducer>>;
  using merging = typename merging_part<bound_t<passed_t<Reducer>, value_of<In>, result>>::type;
  using acc = decltype(+state_t<merging>{});
  const auto reducer = detail::bind_reducer<value_of<In>, result>(given.reducer);
  const auto request = detail::merged_by<tag>(given);
  view_store store{request.policy, request.name};
  const strided<acc> totals = [&] {
    if constexpr (std::is_same_v<Output, strided<acc>>) {
      return out;
    } else {
      return detail::rows_in<acc>(store, out.rows, out.columns);
    }
  }();
  const int width = width_for(in.size());
  const integer_output counts{store.template room<std::byte>(out.rows * width).data(), out.rows,
                              width};

  bool goes_together = false;
  if constexpr (std::is_same_v<Policy, gpu_policy> && !has_rows<In> && std::is_same_v<tag, sum>) {
    goes_together =
        width == 4 &&
        !counts_in_shared(request.policy.device().shared_per_block.value(), in.size(), out.rows);
    if (goes_together) {
      const auto narrow = detail::rows_of(span{static_cast<std::int32_t*>(counts.data), out.rows});
      detail::fill_cells(request.policy, request.name, totals, acc{}, request.slots);
      detail::fill_cells(request.policy, request.name, narrow, 0, request.slots);
      detail::scatter_together(request, cuda::std::make_tuple(in, qualified::repeat(1, in.size())),
                               cuda::std::make_tuple(totals, narrow), std::index_sequence<0, 1>{});
    }
  }
  if (!goes_together) {
    detail::scatter_values(request, in, totals, acc{merging{}.identity()});
    detail::run_aside(request.policy, [&](auto policy) {
      detail::count_indices(policy, request.name, request.indices, request.mode, request.count,
                            counts, request.slots);
    });
  }
  detail::finish_totals(
      request.policy, request.name, out.rows,
      counted_totals<std::decay_t<decltype(reducer)>, acc>{reducer, totals, counts.values()},
      reducer, detail::sink_of(out), request.slots);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
