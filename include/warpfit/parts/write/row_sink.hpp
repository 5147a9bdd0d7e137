// The sink of wf::into_rows; see sink.hpp.
//
// Where a team of the kernel ends with a whole row in its registers, the functor runs there.
// Any other route stores its results in scratch, and hand_on_rows follows it.
#pragma once

#include <warpfit/core/into.hpp>
#include <warpfit/parts/write/row_handle.hpp>
#include <warpfit/parts/write/sink.hpp>

namespace warpfit::detail {

template <class Output, class Value = typename Output::value_type>
struct row_sink : finishing_sink<row_sink<Output>, Value> {
  Output out;

  // A route sets one of these two.
  row_team team = {0};
  Value* stored = nullptr;

  WARPFIT_HOST_DEVICE std::int64_t columns() const { return out.columns; }
  WARPFIT_HOST_DEVICE const row_sink& rows() const { return *this; }
  row_sink& rows() { return *this; }

  template <int N>
  bool can_pack() const {
    return out.columns % N == 0;
  }

  template <int N>
  WARPFIT_HOST_DEVICE void put(std::int64_t row, std::int64_t column,
                               const pack<Value, N>& results) const {
    detail::store_aligned(stored + row * out.columns + column, results);
  }

  /// With a team, all of its threads call it together.
  WARPFIT_CALLS_EITHER_SIDE
  template <int N, class R>
  WARPFIT_HOST_DEVICE void store_pack(const R& reducer, std::int64_t row, std::int64_t column,
                                      const bundle<state_t<R>, N>& states) const {
    held_share<Value, N> share;
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k)
      detail::overwrite(share.values.at[k], detail::finish_as<Value>(reducer, states.at[k]));
    using handle = row_handle<held_share<Value, N>>;
    // Rows that fill a warp are common, and a team of a known size has far less to work out.
    if (N > 1 && team.lanes == warp_lanes) {
      out.f(row, handle{{warp_lanes}, out.columns, share});
    } else if (team.lanes != 0) {
      out.f(row, handle{team, out.columns, share});
    } else {
      put(row, column, share.values);
    }
  }
};

template <class Output, class Value>
inline constexpr bool wants_rows<row_sink<Output, Value>> = true;

}  // namespace warpfit::detail
