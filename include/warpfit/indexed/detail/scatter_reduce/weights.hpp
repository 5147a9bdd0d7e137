// The values of a scatter_reduce times their weights, as a view.
#pragma once

#include <warpfit/indexed/detail/weights.hpp>
#include <warpfit/parts/write/view_store.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// Without weights, it is `in` itself. Beside rows, weights are small, so a view of them goes into
/// the store.
template <bool IsWeighted, class Out, class Store, class In, class Weights>
auto weighted([[maybe_unused]] Store& store, const In& in, [[maybe_unused]] const Weights& weights,
              [[maybe_unused]] const late_count& count) {
  using factors = weights_reader<value_of<In>, value_of<Weights>, Out>;
  using total = typename factors::value;
  if constexpr (!IsWeighted) {
    return in;
  } else if constexpr (has_rows<In> || has_rows<Weights>) {
    const reader_view<factors> spread{
        {detail::rows_of(store.stored(weights, count)), detail::width_of(in)}};
    return mapped_view<product<total>, total, reader_view<factors>, In>{{spread, in}, {}};
  } else {
    return mapped_view<product<total>, total, Weights, In>{{weights, in}, {}};
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
