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

namespace warpfit {

struct sum {};          ///< integers wrap; 0 for an empty input
struct minimum {};      ///< NaN propagates; +inf or the type's largest for an empty input
struct maximum {};      ///< NaN propagates; -inf or the type's lowest for an empty input
struct mean {};         ///< NaN for an empty input
struct argmin {};       ///< gives an indexed_value: the first NaN, else the first least value
struct argmax {};       ///< gives an indexed_value: the first NaN, else the first greatest value
struct minmax {};       ///< gives a minmax_result
struct moments {};      ///< gives a moments_result
struct log_sum_exp {};  ///< log(sum(exp(x))), without overflow; -inf for an empty input
struct exact_sum {};    ///< the exact sum of a whole float or double range, rounded once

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
