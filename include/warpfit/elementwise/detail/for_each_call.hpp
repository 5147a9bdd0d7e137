#pragma once

#include <cstdint>
#include <string>

#include <warpfit/core/numeric.hpp>
#include <warpfit/runtime/detail/dispatch.hpp>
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
  /// The kernel's longer tiles pay only when the domain is far larger than L2.
  bool prefers_library() const { return size < std::int64_t{1} << 26; }
  std::string signature() const { return type_name<F>(); }
};

#ifdef __CUDACC__
/// f at a position in the flattened domain.
template <int Rank, class F, class Position>
class flattened {
 public:
  explicit flattened(const for_each_call<Rank, F>& call)
      : f_{call.f}, by_x_{call.shape.x}, by_y_{call.shape.y} {}

  __device__ void operator()(Position position) {
    if constexpr (Rank == 1) {
      f_(std::int64_t{position});
    } else {
      const auto [line, x] = by_x_.divide(position);
      if constexpr (Rank == 2) {
        f_(std::int64_t{x}, std::int64_t{line});
      } else {
        const auto [z, y] = by_y_.divide(line);
        f_(std::int64_t{x}, std::int64_t{y}, std::int64_t{z});
      }
    }
  }

 private:
  F f_;
  divider<Position> by_x_;
  divider<Position> by_y_;
};
#endif

}  // namespace warpfit::detail
