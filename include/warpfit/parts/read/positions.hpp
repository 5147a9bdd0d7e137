// How a thread says which rows it wants from a reader.
//
// Each struct is a `where`: where(k) is the position of the thread's k-th row, and where.has(k)
// says whether the thread wants it. The type tells the reader what else is known, such as that the
// rows lie side by side in one aligned pack, so the reader can use its widest load.
#pragma once

#include <cstdint>

#include <warpfit/core/config.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

/// The bits from `first` to `end` - 1, both cut to 0..N.
template <int N, class Position>
WARPFIT_HOST_DEVICE unsigned bits_between(Position first, Position end) {
  static_assert(N < 32);
  const auto below = [](Position k) { return (1U << (k < 0 ? 0 : k > N ? N : k)) - 1; };
  return below(end) & ~below(first);
}

WARPFIT_HOST_DEVICE inline bool has_bit(unsigned bits, int k) { return (bits >> k & 1) != 0; }

/// Consecutive positions, of which some may lie outside the reader.
struct masked_at {
  std::int64_t first;
  unsigned wanted;

  WARPFIT_HOST_DEVICE std::int64_t operator()(int k) const { return first + k; }
  WARPFIT_HOST_DEVICE bool has(int k) const { return has_bit(wanted, k); }
};

/// Consecutive positions inside the reader, at which it is_aligned. Memory may be read for those
/// that are not wanted, and no functor is called for them.
struct aligned_at : masked_at {
  WARPFIT_HOST_DEVICE explicit aligned_at(std::int64_t start, unsigned bits = ~0U)
      : masked_at{start, bits} {}
};

/// The same at any alignment, with a pack's worth of the reader on either side.
struct shifted_at : masked_at {
  WARPFIT_HOST_DEVICE explicit shifted_at(std::int64_t start) : masked_at{start, ~0U} {}
};

#ifdef __CUDACC__
/// A thread's positions in a tile, `step` apart. Those past the tile's end repeat its last one, so
/// that all can be loaded without a branch.
template <class Position>
struct spaced_at {
  Position base;
  int own;
  int step;
  int size;

  __device__ Position operator()(int k) const { return base + min(own + k * step, size - 1); }
  __device__ bool has(int k) const { return own + k * step < size; }
};

/// The same for a thread whose positions all lie within its tile.
template <class Position>
struct whole_at {
  Position first;
  int step;

  WARPFIT_HOST_DEVICE Position operator()(int k) const { return first + k * step; }
  WARPFIT_HOST_DEVICE bool has(int /*k*/) const { return true; }
};

/// The rows that some packs lie in, where the packs of all rows are numbered in one sequence.
template <class Packs, class Position>
struct rows_of_packs {
  Packs packs;
  divider<Position> by_packs;  // in a row

  __device__ Position operator()(int k) const { return by_packs.divide(packs(k)).quotient; }
  __device__ bool has(int k) const { return packs.has(k); }
  __device__ Position place_in_row(int k) const { return by_packs.divide(packs(k)).remainder; }
};

/// Whether every position can be read, wanted or not.
template <class Where>
inline constexpr bool stays_inside = false;
template <class Position>
inline constexpr bool stays_inside<spaced_at<Position>> = true;
template <class Packs, class Position>
inline constexpr bool stays_inside<rows_of_packs<Packs, Position>> = stays_inside<Packs>;

/// Those of some other positions that have a bit in `wanted`.
template <class Where>
struct some_of {
  Where where;
  unsigned wanted;

  __device__ std::int64_t operator()(int k) const { return where(k); }
  __device__ bool has(int k) const { return has_bit(wanted, k); }
};

/// The positions position(k), of which the first `count` are wanted.
template <class Position>
struct listed_at {
  Position position;
  int count;

  __device__ listed_at(Position of, int wanted) : position{of}, count{wanted} {}
  __device__ std::int64_t operator()(int k) const { return position(k); }
  __device__ bool has(int k) const { return k < count; }
};
#endif

}  // namespace warpfit::detail
