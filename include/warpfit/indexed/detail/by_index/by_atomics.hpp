// Sums, extremes and means by index: a fill, a scatter_reduce, and if need be a pass that finishes.
#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/histogram/request.hpp>
#include <warpfit/indexed/detail/scatter_reduce/request.hpp>
#include <warpfit/parts/write/finish.hpp>

namespace warpfit::detail {

template <class Acc>
struct mean_totals {
  strided<Acc> sums;
  integer_array counts;

  WARPFIT_HOST_DEVICE merged_state<state_t<mean_reducer<Acc>>> operator()(
      std::int64_t row, std::int64_t column) const {
    return {{counts[row], sums(row, column)}};
  }
};

/// The same entries, for another reducer.
template <class Tag, class Policy, class Indices, class Reducer>
scatter_request<Policy, Indices, Tag> merged_by(
    const scatter_request<Policy, Indices, Reducer>& r) {
  return {r.policy, r.name, r.indices, r.mode, r.count, {}};
}

inline namespace WARPFIT_ABI {

template <class Policy, class Indices, class Tag, class In, class Out>
void merge_by_index(const scatter_request<Policy, Indices, Tag>& request, const In& in,
                    const strided<Out>& out) {
  using reducer = bound_t<Tag, value_of<In>, Out>;
  using acc = state_t<reducer>;
  constexpr bool loses_nothing = !std::is_same_v<Tag, sum> || std::is_same_v<acc, Out> ||
                                 (std::is_integral_v<acc> && std::is_integral_v<Out>);
  if constexpr (has_atomics<Out> && loses_nothing) {
    detail::scatter_values(request, in, out,
                           detail::finish_as<Out>(reducer{}, reducer{}.identity()));
  } else {
    using total = decltype(+acc{});
    view_store store{request.policy, request.name};
    const auto totals = detail::rows_in<total>(store, out.rows, out.columns);
    detail::scatter_values(request, in, totals, total{reducer{}.identity()});
    detail::finish_totals(request.policy, request.name, out.rows, plain_totals<acc, total>{totals},
                          reducer{}, memory_sink<Out>{out});
  }
}

/// A mean is a sum and a count. If the counts need windows, both go through them together, so that
/// the indices are binned once.
template <class Policy, class Indices, class In, class Out>
void average_by_index(const scatter_request<Policy, Indices, mean>& given, const In& in,
                      const strided<Out>& out) {
  using acc = decltype(state_t<bound_t<mean, value_of<In>, Out>>::total);
  const auto request = detail::merged_by<sum>(given);
  view_store store{request.policy, request.name};
  const strided<acc> sums = [&] {
    if constexpr (std::is_same_v<acc, Out>) {
      return out;
    } else {
      return detail::rows_in<acc>(store, out.rows, out.columns);
    }
  }();
  const int width = in.size() <= INT32_MAX ? 4 : 8;
  const integer_output counts{store.template room<std::byte>(out.rows * width).data(), out.rows,
                              width};

  bool goes_together = false;
  if constexpr (std::is_same_v<Policy, gpu_policy> && !has_rows<In>) {
    goes_together =
        width == 4 &&
        !counts_in_shared(request.policy.device().shared_per_block.value(), in.size(), out.rows);
    if (goes_together) {
      const auto narrow = detail::rows_of(span{static_cast<std::int32_t*>(counts.data), out.rows});
      detail::fill_cells(request.policy, request.name, sums, acc{});
      detail::fill_cells(request.policy, request.name, narrow, 0);
      detail::scatter_together(request, cuda::std::make_tuple(in, qualified::repeat(1, in.size())),
                               cuda::std::make_tuple(sums, narrow), std::index_sequence<0, 1>{});
    }
  }
  if (!goes_together) {
    detail::scatter_values(request, in, sums, acc{});
    detail::run_aside(request.policy, [&](auto policy) {
      detail::count_indices(policy, request.name, request.indices, request.mode, request.count,
                            counts);
    });
  }
  detail::finish_totals(request.policy, request.name, out.rows,
                        mean_totals<acc>{sums, counts.values()}, mean_reducer<acc>{},
                        memory_sink<Out>{out});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
