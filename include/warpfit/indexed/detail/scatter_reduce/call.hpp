#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/parts/sources/checked_indices.hpp>
#include <warpfit/runtime/detail/dispatch.hpp>

namespace warpfit::detail {

/// Of a block's row_cache. The rest of the multiprocessor's memory is left to L1.
inline constexpr std::int64_t most_cache_bytes = 192 << 10;

/// Without a plan. Values become the output's type first, and are combined in it.
template <class T, class Tag, class Out>
struct scatter_reduce_call {
  using reducer = std::conditional_t<std::is_same_v<Tag, sum>, sum_reducer<Out>,
                                     extreme_reducer<Out, Out, std::is_same_v<Tag, maximum>>>;

  /// From Hopper on, one atomic adds four of them.
  static constexpr bool adds_floats = std::is_same_v<reducer, sum_reducer<float>>;

  const char* name;
  strided<const T> in;
  checked_indices indices;
  strided<Out> out;

  WARPFIT_HOST_DEVICE static Out as_output(const T& value) {
    return std::is_same_v<Tag, sum> ? convert<Out>(value) : saturate<Out>(value);
  }

  std::int64_t work() const { return in.rows * in.columns; }
  bool fits_cache() const {
    return out.rows * out.columns * std::int64_t{sizeof(Out)} <= most_cache_bytes;
  }

  /// Many wide rows repay the library's sort: into a large output, as it visits DRAM in order, and
  /// sooner where each value that misses the cache would need an atomic of its own.
  bool prefers_library() const {
    const std::int64_t row_bytes = in.columns * std::int64_t{sizeof(Out)};
    if (row_bytes >= 512 && lesser(in.rows, out.rows) * row_bytes >= 1 << 29) return true;
    constexpr bool awaits_replies = std::is_floating_point_v<Out> && !std::is_same_v<Tag, sum>;
    return !adds_floats && !fits_cache() && in.columns >= (awaits_replies ? 16 : 32) &&
           work() >= 1 << 25;
  }

  std::string signature() const {
    return concat(type_name<T>(), ",c", in.columns, ",t", bits_of(out.rows), ',', reducer::name,
                  ',', type_name<Out>());
  }
};

template <class T, class Tag, class Out>
inline constexpr bool is_precompiled<scatter_reduce_call<T, Tag, Out>> =
    is_stock_reduction<T, bound_t<Tag, T, Out>, Out>;

}  // namespace warpfit::detail
