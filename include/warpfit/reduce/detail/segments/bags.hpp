// Bags: the segments of a table's entries that indices choose.
#pragma once

#include <warpfit/parts/read/gathered.hpp>
#include <warpfit/reduce/detail/segments/runner.hpp>

namespace warpfit::detail {

/// The weighting of a sum of T into Out. Weights of a 16-bit table's own type share the kernels for
/// weights in float.
template <class T, class W, class Out>
using weighting_t = std::conditional_t<is_narrow_float<T> && is_one_of<W, T, float>,
                                       weighted<float, wider_t<float, Out>, T>,
                                       weighted<W, wider_t<wider_t<W, T>, Out>>>;

/// The segments_call for bags. `weights` may be null, and is used only by a sum of numbers.
template <bool Rows, class T, class W, class Reducer, class Out>
auto bags_call(const char* name, const strided<const T>& table, const checked_indices& indices,
               [[maybe_unused]] const strided<const W>& weights, const segment_offsets& offsets,
               const Reducer& reducer, const segment_sink<Out>& sink) {
  if constexpr (std::is_same_v<Reducer, sum> && is_number<T>) {
    using weighting = weighting_t<T, W, Out>;
    const sum_reducer<typename weighting::value> adds{};
    return segments_call{
        name, bag_source<T, weighting, Rows>{{}, table, indices, {weights, table.columns}}, offsets,
        sink.combines ? detail::neutral(adds) : adds, sink};
  } else {
    return segments_call{name, bag_source<T, unweighted<T>, Rows>{{}, table, indices, {}}, offsets,
                         detail::bind_reducer<T, Out>(reducer), sink};
  }
}

template <class T>
inline constexpr strided<const arithmetic_t<T>> no_weights{};

/// The type of bags_call where weights, if any, are of the table's arithmetic type.
template <class T, class Reducer, class Out, bool Rows>
using bags_call_t = decltype(detail::bags_call<Rows>("", strided<const T>{}, {}, no_weights<T>, {},
                                                     std::declval<Reducer>(), segment_sink<Out>{}));

template <class T, class Reducer, class Out, bool Rows>
inline constexpr bool
    is_precompiled<segments_call<bag_source<T, unweighted<T>, Rows>, Reducer, Out>> =
        is_stock_reduction<T, Reducer, Out>;

template <class T, class W, class Acc, class Short, class Out, bool Rows>
inline constexpr bool is_precompiled<
    segments_call<bag_source<T, weighted<W, Acc, Short>, Rows>, sum_reducer<Acc>, Out>> =
    std::is_same_v<weighted<W, Acc, Short>, weighting_t<T, arithmetic_t<T>, Out>> &&
    (is_stock_reduction<T, sum_reducer<Acc>, Out> || is_listed<reduction<T, sum, Out>, stock_bags>);

}  // namespace warpfit::detail
