#pragma once

#include <warpfit/core/integer_array.hpp>
#include <warpfit/core/numeric.hpp>
#include <warpfit/parts/sources/memory_source.hpp>
#include <warpfit/runtime/detail/dispatch.hpp>

namespace warpfit::detail {

template <class T, class Keep, bool Ordered>
struct select_call {
  const char* name;
  memory_source<T> in;
  span<T> out;
  integer_output count;
  Keep keep;

  std::int64_t work() const { return in.size(); }
  ranking rank(const thresholds& card) const {
    return ranking{}
        .prefer(routes::cub_select, Ordered && in.size() > card.cub_select_elements)
        .then(routes::tiles)
        .then(routes::cub_select);
  }
  std::string signature() const { return type_names<T, Keep>() + (Ordered ? "" : ",unordered"); }
};

/// Copies a count from scratch to the caller's integer, in stream order.
void store_count(gpu_call& gpu, const unsigned long long* from, integer_output to);

}  // namespace warpfit::detail
