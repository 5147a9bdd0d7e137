// The built-in reducers. They are tags, which a call binds to its accumulator type.
//
// A reducer of your own has these const members, callable where the policy runs:
//   state identity();
//   state take(state, value, std::int64_t index);   one state sees rising indices
//   state merge(state earlier, state later);
//   result finish(state);
// and `static constexpr bool commutes = false;` if merge must keep the order. The state is
// trivially copyable and default constructible, of at most 1,024 bytes; 512 on rows and matrices.
#pragma once

#include <cstdint>
#include <cuda/std/tuple>

namespace warpfit {

struct sum {};          ///< integers wrap; 0 for an empty input
struct product {};      ///< integers wrap; 1 for an empty input
struct minimum {};      ///< NaN propagates; +inf or the type's largest for an empty input
struct maximum {};      ///< NaN propagates; -inf or the type's lowest for an empty input
struct mean {};         ///< NaN for an empty input
struct argmin {};       ///< gives an indexed_value: the first NaN, else the first least value
struct argmax {};       ///< gives an indexed_value: the first NaN, else the first greatest value
struct minmax {};       ///< gives a minmax_result
struct moments {};      ///< gives a moments_result
struct log_sum_exp {};  ///< log(sum(exp(x))), without overflow; -inf for an empty input
struct exact_sum {};    ///< the exact sum of a whole float or double range, rounded once

namespace option_types {

template <class Identity, class Op>
struct fold_tag {
  Identity start;
  Op op;
};

template <class... Reducers>
struct each_tag {
  cuda::std::tuple<Reducers...> reducers;
};

struct empty_kind;

template <class... Values>
struct empty_option {
  using kind = empty_kind;
  cuda::std::tuple<Values...> values;
};

}  // namespace option_types

namespace qualified {

/// A reducer from op(a, b), which must be associative and commutative, and its identity. It works
/// in the type that wf::sum would add in.
template <class Identity, class Op>
option_types::fold_tag<Identity, Op> fold(const Identity& identity, Op op) {
  return {identity, op};
}

/// For a zip: one reducer for each of its arrays.
template <class... Reducers>
option_types::each_tag<Reducers...> each(const Reducers&... reducers) {
  return {cuda::std::tuple<Reducers...>{reducers...}};
}

/// An option for the reductions that overwrite their output, and for the scans: the result for no
/// values, one for each array of a zip. One that does not fit its output is an argument_error.
template <class... Values>
option_types::empty_option<Values...> if_empty(const Values&... values) {
  return {cuda::std::tuple<Values...>{values...}};
}

}  // namespace qualified

// Argument-dependent lookup ignores a using-directive. So wf::name finds what lies in `qualified`,
// and a user's own function of the same name keeps its calls.
using namespace qualified;  // NOLINT(google-build-using-namespace)

/// The result of argmin and argmax. Into an output of signed integers they write the index alone.
template <class T>
struct indexed_value {
  std::int64_t index;  ///< -1 for an empty input
  T value;
};

template <class T>
struct minmax_result {
  T min;
  T max;
};

template <class T>
struct moments_result {
  std::int64_t count;
  T mean;
  T variance;  ///< of the population
};

}  // namespace warpfit
