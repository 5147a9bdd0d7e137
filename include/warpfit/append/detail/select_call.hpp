#pragma once

#include <warpfit/core/integer_array.hpp>
#include <warpfit/core/numeric.hpp>
#include <warpfit/runtime/detail/dispatch.hpp>

namespace warpfit::detail {

template <class T, class Keep, bool Ordered>
struct select_call {
  const char* name;
  span<const T> in;
  span<T> out;
  integer_output count;
  Keep keep;

  std::int64_t work() const { return in.size(); }
  /// CUB's ordered select has the higher bandwidth, and from 2^22 elements on that outweighs its
  /// set-up.
  bool prefers_library() const { return Ordered && in.size() > 1 << 22; }
  std::string signature() const { return type_names<T, Keep>() + (Ordered ? "" : ",unordered"); }
};

/// Copies a count from scratch to the caller's integer, in stream order.
void store_count(gpu_call& gpu, const std::int64_t* from, integer_output to);

}  // namespace warpfit::detail
