// Bags: the segments of a table's entries that indices choose.
#pragma once

#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/runtime/dispatch/archive.hpp>

namespace warpfit::detail {

/// The call for bags with stored indices. Only a sum of numbers uses `weights`, which may be null.
template <bool IsMatrix, class T, class W, class Reducer, class Sink>
auto bags_call(const char* name, const strided<const T>& table, const checked_indices& indices,
               [[maybe_unused]] const strided<const W>& weights, const segment_offsets& offsets,
               const Reducer& reducer, const Sink& sink) {
  using out = typename Sink::value;
  if constexpr (std::is_same_v<passed_t<Reducer>, sum> && is_number<T>) {
    using factors = weights_reader<T, W, out>;
    using total = typename factors::value;
    const factors spread{weights, table.columns};
    const weighted_bag_reader<product<total>, factors, T, IsMatrix> products{
        {spread, detail::bag_of<IsMatrix>(table, indices, spread.row_bytes())}, indices.size(), {}};
    const sum_reducer<total> adds{};
    return segments_call{
        name, products, offsets,
        detail::with_empty_result_of<out>(reducer, sink.combines ? detail::neutral(adds) : adds),
        sink};
  } else {
    return segments_call{name, detail::bag_of<IsMatrix>(table, indices), offsets,
                         detail::bind_reducer<T, out>(reducer), sink};
  }
}

/// The call for bags of elements whose indices or weights are a view.
template <bool IsWeighted, class T, class Indices, class Weights, class Reducer, class Sink>
auto viewed_bags_call(const char* name, span<const T> table, const Indices& indices,
                      bounds_mode mode, [[maybe_unused]] const Weights& weights,
                      const segment_offsets& offsets, const Reducer& reducer, const Sink& sink) {
  using out = typename Sink::value;
  auto rows = detail::checked_reader_of(indices, table.size(), mode);
  using gathered = gathered_reader<memory_reader<T>, decltype(rows), left_out<T>>;
  const gathered entries{detail::reader_of(table), rows};
  if constexpr (IsWeighted) {
    using total = typename weights_reader<T, value_of<Weights>, out>::value;
    const mapped_reader<product<total>, reader_t<Weights>, gathered> products{
        {detail::reader_of(weights), entries}, indices.size(), {}};
    return segments_call{name, products, offsets,
                         detail::with_empty_result_of<out>(reducer, sum_reducer<total>{}), sink};
  } else {
    return segments_call{name, entries, offsets, detail::bind_reducer<T, out>(reducer), sink};
  }
}

template <class T>
inline constexpr strided<const arithmetic_t<T>> no_weights{};

/// The type of bags_call where weights, if any, are of the table's arithmetic type.
template <class T, class Reducer, class Out, bool IsMatrix>
using bags_call_t = decltype(detail::bags_call<IsMatrix>(
    "", strided<const T>{}, {}, no_weights<T>, {}, std::declval<Reducer>(), memory_sink<Out>{}));

template <class T, class Reducer, class Out, bool IsMatrix>
inline constexpr bool
    is_precompiled<segments_call<bag_reader<T, IsMatrix>, Reducer, memory_sink<Out>>> =
        is_stock_reduction<T, Reducer, Out>;

template <class T, class Factors, class Acc, class Out, bool IsMatrix>
inline constexpr bool is_precompiled<segments_call<
    weighted_bag_reader<product<Acc>, Factors, T, IsMatrix>, sum_reducer<Acc>, memory_sink<Out>>> =
    std::is_same_v<Factors, weights_reader<T, arithmetic_t<T>, Out>> &&
    (is_stock_reduction<T, sum_reducer<Acc>, Out> || is_listed<reduction<T, sum, Out>, stock_bags>);

}  // namespace warpfit::detail
