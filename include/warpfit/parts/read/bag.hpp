// The entries of bags, which are a gathered_reader on stored indices. Weights put a mapped_reader
// around it. Kernels recognise both forms, take them apart, and read them with leaner loops.
#pragma once

#include <cstdint>

#include <warpfit/parts/read/broadcast.hpp>
#include <warpfit/parts/read/gathered.hpp>
#include <warpfit/parts/read/mapped.hpp>

namespace warpfit::detail {

/// Stored indices of any type. Those loops load an index without its sign, and check it with one
/// comparison: a negative one then has `sign_bit`, and lies at or above `bound`.
struct bag_indices : checked_indices {
  std::uint64_t sign_bit;  // 0 for an unsigned type
  std::uint64_t bound;

  explicit bag_indices(const checked_indices& indices)
      : checked_indices{indices},
        sign_bit{values.is_signed ? static_cast<std::uint64_t>(values.largest()) + 1 : 0},
        bound{static_cast<std::uint64_t>(std::min(limit - 1, values.largest()) + 1)} {}

  WARPFIT_HOST_DEVICE int width_shift() const { return values.width / 2 - values.width / 8; }

  template <int N>
  WARPFIT_HOST_DEVICE int phase() const {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(values.data) >> width_shift()) &
           (N - 1);
  }

#ifdef __CUDACC__
  /// The table's own misses keep the memory busy, and L2 is better spent on the table.
  __device__ void prefetch(std::int64_t /*first*/, int /*count*/) const {}

  /// A position that is not wanted may lie outside, so the nearest wanted one is read in its place.
  template <int N>
  __device__ fragment<std::int64_t, N> start(masked_at where, const fault_reporter& faults) const {
    fragment<std::int64_t, N> raw{};
    if (where.wanted != 0) raw = checked_indices::start<N>(nearest_wanted(where), faults);
    raw.present &= where.wanted;
    return raw;
  }

  template <int N>
  __device__ fragment<std::int64_t, N> finish(fragment<std::int64_t, N> raw, masked_at where,
                                              const fault_reporter& faults) const {
    if (where.wanted != 0) return checked_indices::finish<N>(raw, nearest_wanted(where), faults);
#pragma unroll
    for (std::int64_t& row : raw.at) row = absent;
    return raw;
  }

 private:
  struct clamped_positions {
    std::int64_t first;
    int low;
    int high;

    __device__ std::int64_t operator()(int k) const { return first + min(max(k, low), high); }
  };

  __device__ static clamped_positions nearest_wanted(masked_at where) {
    const auto bits = static_cast<int>(where.wanted);
    return {where.first, __ffs(bits) - 1, 31 - __clz(bits)};
  }
#endif
};

template <class T, bool IsMatrix>
using bag_reader = gathered_reader<memory_reader<T, IsMatrix>, bag_indices, left_out<T>>;

/// Each entry is f(factor, the table's value).
template <class F, class Factors, class T, bool IsMatrix>
using weighted_bag_reader = mapped_reader<F, Factors, bag_reader<T, IsMatrix>>;

template <class Reader>
inline constexpr bool is_bag = false;
template <class T, bool IsMatrix>
inline constexpr bool is_bag<bag_reader<T, IsMatrix>> = true;
template <class F, class Factors, class T, bool IsMatrix>
inline constexpr bool is_bag<weighted_bag_reader<F, Factors, T, IsMatrix>> = true;

/// Stands in for the broadcast_reader of a bag that has none.
struct no_factors {
  struct value {};

  WARPFIT_HOST_DEVICE static std::int64_t row_bytes() { return 0; }
  static std::int64_t head_width() { return largest_count; }
  WARPFIT_HOST_DEVICE static const char* address(std::int64_t /*position*/,
                                                 std::int64_t /*column*/) {
    return nullptr;
  }
  WARPFIT_HOST_DEVICE static value value_at(std::int64_t /*position*/, std::int64_t /*column*/) {
    return {};
  }

#ifdef __CUDACC__
  template <bool Once, bool FitsInt, int N, class Exists>
  __device__ static void read_spaced(value (& /*none*/)[N], const char*& /*cursor*/, int /*step*/,
                                     Exists /*exists*/) {}
  __device__ static void read_four(value (& /*none*/)[4], std::int64_t /*first*/) {}
#endif
};

struct ignore_factor {
  template <class T>
  WARPFIT_HOST_DEVICE T operator()(no_factors::value /*none*/, const T& entry) const {
    return entry;
  }
};

/// A bag, taken apart. Entry i is weigh(factor i, the table's row indices[i]).
template <class Table, class Factors, class Weigh>
struct bag_parts {
  using entry = typename Table::value;
  using factor = typename std::decay_t<Factors>::value;

  const Table& table;
  const bag_indices& indices;
  Factors factors;
  Weigh weigh;
};

template <class T, bool IsMatrix>
WARPFIT_HOST_DEVICE auto parts_of(const bag_reader<T, IsMatrix>& bag) {
  return bag_parts<memory_reader<T, IsMatrix>, no_factors, ignore_factor>{
      bag.table, bag.indices, {}, {}};
}

template <class F, class Factors, class T, bool IsMatrix>
WARPFIT_HOST_DEVICE auto parts_of(const weighted_bag_reader<F, Factors, T, IsMatrix>& bag) {
  return bag_parts<memory_reader<T, IsMatrix>, const Factors&, F>{
      bag.last().table, bag.last().indices, cuda::std::get<0>(bag.inputs), bag.f};
}

}  // namespace warpfit::detail
