// Readers: how a kernel reads its input.
//
// A reader has
//   item_bytes                 the memory behind one value
//   size()                     its extent
//   start<N>(where, faults)    starts the loads for N values, and returns whatever holds them
//   finish<N>(started, where, faults)   the values, as a fragment
// Two steps let a thread start all of its loads before it waits for any. `where` is one of the
// structs below: where(k) is the position of value k, and where.has(k) says whether it is wanted.
//
// A reader that streams also has
//   at(position, faults)       one value, on the host
//   arrays                     how many it reads in the order of its positions
//   pack_size                  the values in one widest access
//   phase<N>()                 N values lie aligned where their first position + phase divides by N
//   is_aligned<N>(position)    whether they do so in all of its arrays
//   prefetch(first, count)
// and one that is plain memory has data().
#pragma once

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/pack.hpp>
#include <warpfit/core/region.hpp>
#include <warpfit/runtime/errors/fault.hpp>

namespace warpfit::detail {

/// The bits from `first` to `end` - 1, both cut to 0..N.
template <int N, class Position>
WARPFIT_HOST_DEVICE unsigned bits_between(Position first, Position end) {
  static_assert(N < 32);
  const auto below = [](Position k) { return (1U << (k < 0 ? 0 : k > N ? N : k)) - 1; };
  return below(end) & ~below(first);
}

WARPFIT_HOST_DEVICE inline bool has_bit(unsigned bits, int k) { return (bits >> k & 1) != 0; }

/// N values that one thread holds. Bit k of `present` says whether at[k] counts.
template <class Value, int N>
struct fragment {
  static constexpr int size = N;

  array_of<Value, N> at;
  unsigned present;
};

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

/// The base of a reader whose start() returns the fragment itself.
struct finished_at_start {
  template <int N, class Value, class Where>
  WARPFIT_HOST_DEVICE fragment<Value, N> finish(const fragment<Value, N>& values, Where /*where*/,
                                                const fault_reporter& /*faults*/) const {
    return values;
  }
};

/// Whether the reader's values are chosen by indices.
template <class Reader>
inline constexpr bool has_indices = false;

template <class S>
using reader_parts_t = decltype(S::item_bytes + std::declval<const S&>().size());

/// start() and finish() may exist only on the device, where no trait of the host's can see them.
template <class S>
inline constexpr bool is_reader = is_valid<reader_parts_t, S>;

/// The values of a reader that streams, unless its functor hides them from the host.
template <class Reader>
struct reader_value : type_is<typename Reader::value> {};

template <class Reader>
using reader_value_t = typename reader_value<Reader>::type;

/// Whether all of a reader's arrays are aligned for N values wherever the first is.
template <int N, class Reader>
bool aligns_together(const Reader& reader) {
  return reader.template is_aligned<N>((N - reader.template phase<N>()) % N);
}

/// What a reader is called in tuning keys.
template <class Reader>
struct named_as : type_is<Reader> {};

/// Both steps.
WARPFIT_CALLS_EITHER_SIDE
template <int N, class Reader, class Where>
WARPFIT_HOST_DEVICE auto load(const Reader& reader, Where where,
                              const fault_reporter& faults = {}) {
  static_assert(is_reader<Reader>);
  return reader.template finish<N>(reader.template start<N>(where, faults), where, faults);
}

}  // namespace warpfit::detail
