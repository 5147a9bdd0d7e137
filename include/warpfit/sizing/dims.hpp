// A launch as a value. Grid, block and cluster are distinct types, so they cannot be swapped.
#pragma once

#include <vector_types.h>

#include <cstdint>
#include <ostream>

#include <warpfit/core/count.hpp>

namespace warpfit {
namespace detail {

/// x * y * z, or the largest count where that would overflow.
constexpr std::int64_t saturated_volume(std::int64_t x, std::int64_t y, std::int64_t z) {
  if (x <= 0 || y <= 0 || z <= 0) return 0;
  return x > largest_count / y / z ? largest_count : x * y * z;
}

template <class Kind>
struct dims {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  constexpr dims() = default;

  template <class X, if_integers<X> = 0>
  constexpr explicit dims(X nx) : dims{nx, 1, 1} {}

  template <class X, class Y, class Z = int, if_integers<X, Y, Z> = 0>
  constexpr dims(X nx, Y ny, Z nz = 1) : x{axis("x", nx)}, y{axis("y", ny)}, z{axis("z", nz)} {}

  constexpr std::int64_t volume() const { return saturated_volume(x, y, z); }

  /// For <<<...>>> and the CUDA runtime.
  constexpr operator dim3() const {
    return {static_cast<unsigned>(axis("x", x)), static_cast<unsigned>(axis("y", y)),
            static_cast<unsigned>(axis("z", z))};
  }

  friend constexpr bool operator==(const dims& a, const dims& b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
  friend constexpr bool operator!=(const dims& a, const dims& b) { return !(a == b); }
  friend std::ostream& operator<<(std::ostream& out, const dims& d) {
    out << d.x;
    if (d.y != 1 || d.z != 1) out << 'x' << d.y;
    if (d.z != 1) out << 'x' << d.z;
    return out;
  }

 private:
  template <class Integer>
  static constexpr std::int64_t axis(const char* name, Integer value) {
    return checked_count(Kind::name, name, value, UINT32_MAX);
  }
};

struct grid_kind {
  static constexpr const char* name = "grid_dims";
};
struct block_kind {
  static constexpr const char* name = "block_dims";
};
struct cluster_kind {
  static constexpr const char* name = "cluster_dims";
};

}  // namespace detail

using grid_dims = detail::dims<detail::grid_kind>;        ///< in blocks
using block_dims = detail::dims<detail::block_kind>;      ///< in threads
using cluster_dims = detail::dims<detail::cluster_kind>;  ///< in blocks

struct launch_dims {
  grid_dims grid;
  block_dims block;

  /// All threads of the launch.
  constexpr std::int64_t volume() const {
    return detail::saturated_volume(grid.volume(), block.volume(), 1);
  }
  /// An empty launch has no blocks, and wf::launch skips it.
  constexpr bool empty() const { return grid.x == 0 || grid.y == 0 || grid.z == 0; }

  friend constexpr bool operator==(const launch_dims& a, const launch_dims& b) {
    return a.grid == b.grid && a.block == b.block;
  }
  friend constexpr bool operator!=(const launch_dims& a, const launch_dims& b) { return !(a == b); }
  friend std::ostream& operator<<(std::ostream& out, const launch_dims& dims) {
    return out << "grid " << dims.grid << ", block " << dims.block;
  }
};

struct launch_config : launch_dims {
  byte_count shared;  ///< dynamic shared memory of each block
  cluster_dims cluster;
  bool cooperative = false;

  constexpr launch_config() = default;
  constexpr launch_config(const launch_dims& dims, byte_count shared_bytes = {})
      : launch_dims{dims}, shared{shared_bytes} {}
  constexpr launch_config(const grid_dims& blocks, const block_dims& threads,
                          byte_count shared_bytes = {})
      : launch_dims{blocks, threads}, shared{shared_bytes} {}

  friend constexpr bool operator==(const launch_config& a, const launch_config& b) {
    return a.grid == b.grid && a.block == b.block && a.shared == b.shared &&
           a.cluster == b.cluster && a.cooperative == b.cooperative;
  }
  friend constexpr bool operator!=(const launch_config& a, const launch_config& b) {
    return !(a == b);
  }
  friend std::ostream& operator<<(std::ostream& out, const launch_config& config) {
    out << static_cast<const launch_dims&>(config);
    if (config.shared != byte_count{}) out << ", " << config.shared << " shared";
    if (config.cluster != cluster_dims{}) out << ", cluster " << config.cluster;
    return out << (config.cooperative ? ", cooperative" : "");
  }
};

}  // namespace warpfit
