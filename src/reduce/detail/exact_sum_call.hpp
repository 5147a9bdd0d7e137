#pragma once

#include <warpfit/reduce/detail/exact_sum.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

template <class T>
struct exact_sum_call {
  const char* name;
  span<const T> in;
  late_count count;
  exact_output out;

  std::int64_t work() const { return in.size(); }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::tiles).then(routes::cub_for);
  }
  std::string signature() const { return type_name<T>() + ",exact_sum"; }
};

}  // namespace warpfit::detail
