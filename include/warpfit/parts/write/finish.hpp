// The one finishing pass.
//
// Atomics can only merge plain numbers. So a route that uses them leaves totals in scratch, and
// this pass turns each into its reducer's state and hands that to the sink.
#pragma once

#include <warpfit/parts/write/each_cell.hpp>
#include <warpfit/parts/write/memory_sink.hpp>

namespace warpfit::detail {

template <class State>
struct merged_state {
  State state;
  bool is_empty = false;  // if so, a sink that combines leaves its output alone
};

/// The usual totals, which are the states themselves.
template <class State, class Total>
struct plain_totals {
  strided<Total> totals;

  WARPFIT_HOST_DEVICE merged_state<State> operator()(std::int64_t row, std::int64_t column) const {
    return {static_cast<State>(totals(row, column))};
  }
};

template <class Totals, class Reducer, class Sink>
struct finish_cell {
  Totals totals;
  Reducer reducer;
  Sink sink;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t column,
                                      const fault_reporter& /*faults*/) const {
    const merged_state<state_t<Reducer>> merged = totals(row, column);
    if (sink.takes(merged.is_empty)) sink.store(reducer, row, column, merged.state);
  }
};

inline namespace WARPFIT_ABI {

/// totals(row, column) gives the merged_state of each of `rows` rows, or of the first `count`.
template <class Policy, class Totals, class Reducer, class Sink>
void finish_totals(Policy policy, const char* operation, std::int64_t rows, const Totals& totals,
                   const Reducer& reducer, const Sink& sink, const late_count& count = {}) {
  detail::for_each_cell(policy, operation, {rows, sink.columns(), count},
                        finish_cell<Totals, Reducer, Sink>{totals, reducer, sink});
}

}  // namespace WARPFIT_ABI

}  // namespace warpfit::detail
