#pragma once

#include <cstdint>
#include <string>

#include <warpfit/core/numeric.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>
#include <warpfit/sizing/divider.hpp>
#include <warpfit/sizing/domain.hpp>

namespace warpfit::detail {

template <int Rank, class F>
struct for_each_call {
  const char* name;
  extents shape;
  std::int64_t size;
  F f;

  std::int64_t work() const { return size; }
  ranking rank(const thresholds& card) const {
    return ranking{}
        .prefer(routes::tiles, size >= card.long_tile_indices)
        .then(routes::cub_for)
        .then(routes::tiles);
  }
  std::string signature() const { return type_name<F>(); }
};

inline namespace WARPFIT_ABI {

template <int Rank, class F>
void for_each_on_host(const for_each_call<Rank, F>& call) {
  if (call.size == 0) return;
  const extents& shape = call.shape;
  // The cost of f is unknown, so even a small domain is shared out.
  const std::int64_t grain = within(call.size / 256, 1, host_grain);
  detail::for_each_range(call.size, grain, [&](std::int64_t begin, std::int64_t end) {
    F f = call.f;
    for (std::int64_t line = begin / shape.x; line * shape.x < end; ++line) {
      const std::int64_t stop = cuda::std::min<std::int64_t>(end - line * shape.x, shape.x);
      for (std::int64_t x = cuda::std::max<std::int64_t>(begin - line * shape.x, 0); x < stop;
           ++x) {
        if constexpr (Rank == 1) f(x);
        if constexpr (Rank == 2) f(x, line);
        if constexpr (Rank == 3) f(x, line % shape.y, line / shape.y);
      }
    }
  });
}

}  // namespace WARPFIT_ABI

}  // namespace warpfit::detail
