// Sinks: where a kernel's results go.
//
// A kernel takes a sink in place of an output pointer, and hands it each result exactly once:
//
//   sink.store(reducer, segment, column, state);  // finishes the state, and puts it in its place
//
// An output is rows by columns, as an input is. memory_sink stores, and either_sink does so in one
// of two types. atomic_sink combines into memory that other threads write too, and functor_sink
// and row_sink call a function.
//
// Every sink has
//   value                       the type of its results
//   columns()
//   put(row, column, pack)      takes finished values for N neighbouring columns
//   can_pack<N>()               whether put() works for N; it always does for 1
//
// A reduction hands over states, since a sink may combine them with what the output holds:
//   takes(is_empty)             false if a result of no values is to be dropped
//   store(reducer, row, column, state)
//   store_pack<N>(reducer, row, column, states)        for N neighbouring columns
//   store_each(reducer, states, wanted, row, step)     for column 0 of rows that lie `step` apart
//   touch(row)                  says that a result for this row will soon come
// The base class below gives all five to a sink that only has put().
#pragma once

#include <cstdint>

#include <warpfit/core/pack.hpp>
#include <warpfit/parts/read/positions.hpp>
#include <warpfit/parts/reducers/reducer_traits.hpp>

namespace warpfit::detail {

template <class Sink, class Value>
struct finishing_sink {
  using value = Value;
  static constexpr bool is_matrix = true;
  static constexpr bool combines = false;

  WARPFIT_HOST_DEVICE static bool takes(bool /*is_empty*/) { return true; }
  WARPFIT_HOST_DEVICE static void touch(std::int64_t /*row*/) {}

  WARPFIT_CALLS_EITHER_SIDE
  template <class R>
  WARPFIT_HOST_DEVICE void store(const R& reducer, std::int64_t row, std::int64_t column,
                                 const state_t<R>& state) const {
    pack<Value, 1> result;
    detail::overwrite(result.at[0], detail::finish_as<Value>(reducer, state));
    static_cast<const Sink&>(*this).put(row, column, result);
  }

  WARPFIT_CALLS_EITHER_SIDE
  template <int N, class R>
  WARPFIT_HOST_DEVICE void store_pack(const R& reducer, std::int64_t row, std::int64_t column,
                                      const bundle<state_t<R>, N>& states) const {
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) store(reducer, row, column + k, states.at[k]);
  }

  WARPFIT_CALLS_EITHER_SIDE
  template <class R, int N>
  WARPFIT_HOST_DEVICE void store_each(const R& reducer, const state_t<R> (&states)[N],
                                      unsigned wanted, std::int64_t row, int step) const {
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) {
      if (has_bit(wanted, k)) store(reducer, row + k * step, 0, states[k]);
    }
  }
};

/// Whether it is a row_sink, or hands on to one. It then has rows(), which gives that.
template <class Sink>
inline constexpr bool wants_rows = false;

/// The sink of wf::into.
template <class Output, class Value = typename Output::value_type>
struct functor_sink : finishing_sink<functor_sink<Output>, Value> {
  Output out;

  WARPFIT_HOST_DEVICE std::int64_t columns() const { return out.columns; }

  template <int N>
  bool can_pack() const {
    return out.columns % N == 0;
  }

  WARPFIT_CALLS_EITHER_SIDE
  template <int N>
  WARPFIT_HOST_DEVICE void put(std::int64_t row, std::int64_t column,
                               const pack<Value, N>& results) const {
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) out.put(row, column + k, results.at[k]);
  }
};

}  // namespace warpfit::detail
