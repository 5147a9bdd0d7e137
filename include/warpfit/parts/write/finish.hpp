// The one finishing pass.
//
// Atomics can only merge plain numbers. So a route that uses them leaves totals in scratch, and
// this pass turns each into its reducer's state and hands that to the sink.
#pragma once

#include <warpfit/parts/write/each_cell.hpp>
#include <warpfit/parts/write/hand_on_rows.hpp>
#include <warpfit/parts/write/memory_sink.hpp>
#include <warpfit/parts/write/view_store.hpp>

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

template <class Output>
struct hand_on_cell {
  strided<value_of<Output>> results;
  Output out;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t column,
                                      const fault_reporter& /*faults*/) const {
    out.put(row, column, results(row, column));
  }
};

inline namespace WARPFIT_ABI {

/// For a route that can only store: write(memory) gets the output itself, or for wf::into rows in
/// scratch, of which the first `count` then go to the functor.
template <class Policy, class Output, class Write>
void through_memory([[maybe_unused]] Policy policy, [[maybe_unused]] const char* operation,
                    const Output& out, [[maybe_unused]] const late_count& count, Write write) {
  if constexpr (is_into<Output>) {
    view_store store{policy, operation};
    const auto results = detail::rows_in<value_of<Output>>(store, out.rows, out.columns);
    write(results);
    if constexpr (is_into_rows<Output>) {
      detail::hand_on_rows(policy, operation, results.data, out, count);
    } else {
      detail::for_each_cell(policy, operation, {out.rows, out.columns, count},
                            hand_on_cell<Output>{results, out});
    }
  } else {
    write(out);
  }
}

/// For a route that finishes single cells: write(cells) gets the output, unless that wants rows.
template <class Policy, class Output, class Write>
void by_cells([[maybe_unused]] Policy policy, [[maybe_unused]] const char* operation,
              const Output& out, [[maybe_unused]] const late_count& count, Write write) {
  if constexpr (is_into_rows<Output>) {
    detail::through_memory(policy, operation, out, count, write);
  } else {
    write(out);
  }
}

/// totals(row, column) gives the merged_state of each of `rows` rows, or of the first `count`.
template <class Policy, class Totals, class Reducer, class Sink>
void finish_totals(Policy policy, const char* operation, std::int64_t rows, const Totals& totals,
                   const Reducer& reducer, const Sink& sink, const late_count& count = {}) {
  detail::for_each_cell(policy, operation, {rows, sink.columns(), count},
                        finish_cell<Totals, Reducer, Sink>{totals, reducer, sink});
}

}  // namespace WARPFIT_ABI

}  // namespace warpfit::detail
