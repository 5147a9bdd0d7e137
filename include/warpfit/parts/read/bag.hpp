// The entries of bags, which are a gathered_reader on stored indices. Weights put a mapped_reader
// around it. Kernels recognise both forms, take them apart, and read them with leaner loops.
#pragma once

#include <cstdint>

#include <warpfit/parts/read/broadcast.hpp>
#include <warpfit/parts/read/gathered.hpp>
#include <warpfit/parts/read/mapped.hpp>

namespace warpfit::detail {

/// Stored indices of any type, with what those loops need to check one in a single comparison.
struct bag_indices : checked_indices {
  // For an index that is loaded without its sign: a negative one has `sign_bit`, and is in range
  // exactly if it lies below `bound`.
  std::uint64_t sign_bit;  // 0 for an unsigned type
  std::uint64_t bound;

  // For an index that is held in an int, if the table's rows fit one too.
  int last_row;
  unsigned highest_taken;  // as unsigned; an entry with a higher index is skipped

  std::int64_t compact_from;  // see is_compact

  bag_indices(const checked_indices& indices, std::int64_t least_compact_pack)
      : checked_indices{indices},
        sign_bit{values.is_signed ? static_cast<std::uint64_t>(values.largest()) + 1 : 0},
        bound{static_cast<std::uint64_t>(std::min(limit - 1, values.largest()) + 1)},
        last_row{static_cast<int>(limit - 1)},
        highest_taken{mode == bounds_mode::skip ? last_row : UINT32_MAX},
        compact_from{least_compact_pack} {}

  /// Whether a loop that reads packs of so many columns can number the table's packs, and step
  /// through the weights, in 32 bits.
  WARPFIT_HOST_DEVICE bool is_compact(int columns) const { return columns >= compact_from; }

  WARPFIT_HOST_DEVICE int width_shift() const { return values.width / 2 - values.width / 8; }

  template <int N>
  WARPFIT_HOST_DEVICE int phase() const {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(values.data) >> width_shift()) &
           (N - 1);
  }

#ifdef __CUDACC__
  /// The table's own misses keep the memory busy, and L2 is better spent on the table.
  __device__ void prefetch(std::int64_t /*first*/, int /*count*/) const {}

  /// Reports the first index, `step` apart from this position on, that is out of range. There must
  /// be one. Knowing the `Index` makes the code shorter.
  template <class Index = void>
  __device__ __forceinline__ void report_first_from(std::int64_t position, int step,
                                                    const fault_reporter& faults) const {
    checked_indices known = *this;
    if constexpr (!std::is_void_v<Index>) known.values.width = sizeof(Index);
#pragma unroll 1
    while (in_range(known.values[position])) position += step;
    faults.report(kind, position, known.values[position], !values.is_signed, 0, limit - 1);
  }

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

/// `factor_bytes` is the distance between the rows of its weights, if it has any.
template <bool IsMatrix, class T>
bag_reader<T, IsMatrix> bag_of(const strided<const T>& table, const checked_indices& indices,
                               std::int64_t factor_bytes = 0) {
  std::int64_t compact_from = largest_count;
  if (table.rows > 0 && std::max({table.rows, table.row_stride, factor_bytes}) <= INT32_MAX) {
    const std::int64_t extent = table.rows * table.row_stride + table.columns * table.column_stride;
    compact_from = extent / UINT32_MAX + 1;
  }
  return {memory_reader<T, IsMatrix>{table}, {indices, compact_from}};
}

/// Each entry is f(factor, the table's value).
template <class F, class Factors, class T, bool IsMatrix>
using weighted_bag_reader = mapped_reader<F, Factors, bag_reader<T, IsMatrix>>;

template <class Reader>
inline constexpr bool is_bag = false;
template <class T, bool IsMatrix>
inline constexpr bool is_bag<bag_reader<T, IsMatrix>> = true;
template <class F, class Factors, class T, bool IsMatrix>
inline constexpr bool is_bag<weighted_bag_reader<F, Factors, T, IsMatrix>> = true;

template <class T>
void replace_table(bag_reader<T, true>& bag, const strided<const T>& table) {
  bag = detail::bag_of<true>(table, bag.indices);
}

template <class F, class Factors, class T>
void replace_table(weighted_bag_reader<F, Factors, T, true>& bag, const strided<const T>& table) {
  auto& [factors, entries] = bag.inputs;
  const unsigned highest_taken = entries.indices.highest_taken;
  entries = detail::bag_of<true>(table, entries.indices, factors.row_bytes());
  entries.indices.highest_taken = highest_taken;
}

/// Stands in for the broadcast_reader of a bag that has none.
struct no_factors {
  struct value {};

  static std::int64_t head_width() { return largest_count; }
  WARPFIT_HOST_DEVICE static const char* cursor_at(std::int64_t /*position*/,
                                                   std::int64_t /*column*/) {
    return nullptr;
  }
  WARPFIT_HOST_DEVICE static value value_at(std::int64_t /*position*/, std::int64_t /*column*/) {
    return {};
  }

#ifdef __CUDACC__
  template <bool Once, int N, class Exists>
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
