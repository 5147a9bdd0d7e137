#pragma once

#include <warpfit/parts/segments/runner.hpp>
#include <warpfit/parts/sources/bag_source.hpp>

namespace warpfit::detail {

/// The segments_call for bags. `weights` may be null, and is used only by a sum of numbers.
template <bool Rows, class T, class W, class Reducer, class Out>
auto bags_call(const char* name, const strided<const T>& table, const checked_indices& indices,
               [[maybe_unused]] const W* weights, const segment_offsets& offsets,
               const Reducer& reducer, const segment_sink<Out>& sink) {
  if constexpr (std::is_same_v<Reducer, sum> && is_number<T>) {
    using acc = wider_t<wider_t<W, T>, Out>;
    return segments_call{name, bag_source<T, weighted<W, acc>, Rows>{{}, table, indices, {weights}},
                         offsets, sum_reducer<acc>{}, sink};
  } else {
    return segments_call{name, bag_source<T, unweighted<T>, Rows>{{}, table, indices, {}}, offsets,
                         detail::bind_reducer<T, Out>(reducer), sink};
  }
}

/// The type of bags_call where weights, if any, are of the table's arithmetic type.
template <class T, class Reducer, class Out, bool Rows>
using bags_call_t = decltype(detail::bags_call<Rows>(
    "", strided<const T>{}, {}, static_cast<const arithmetic_t<T>*>(nullptr), {},
    std::declval<Reducer>(), segment_sink<Out>{}));

template <class T, class Reducer, class Out, bool Rows>
inline constexpr bool
    is_precompiled<segments_call<bag_source<T, unweighted<T>, Rows>, Reducer, Out>> =
        is_stock_reduction<T, Reducer, Out>;

template <class T, class Out, bool Rows>
inline constexpr bool
    is_precompiled<segments_call<bag_source<T, weighted<T, Out>, Rows>, sum_reducer<Out>, Out>> =
        is_stock_reduction<T, sum_reducer<Out>, Out>;

}  // namespace warpfit::detail
