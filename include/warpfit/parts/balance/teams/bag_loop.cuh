// The inner loop of the route `teams` on bags, of rows or of elements.
//
// A batch loads its indices, then its entries, and then folds them. It has no branch for a bad
// index: every index is clamped into the table, and the thread only remembers the highest that it
// has seen. If that is out of range, it looks for the first bad one after the loop.
#pragma once

#include <warpfit/parts/balance/teams/row_loops.cuh>
#include <warpfit/parts/balance/teams/scored_batch.cuh>

namespace warpfit::detail {

/// The embedding lookup: a sum of rows in float, with no weights. Its kernel must not be launched
/// with wf::skip, which reduce/detail/segments/runner.hpp ensures.
template <class Reader, class Reducer>
inline constexpr bool is_lookup = false;
template <class T>
inline constexpr bool is_lookup<bag_reader<T, true>, sum_reducer<float>> = is_number<T>;

template <class Bag>
int index_bytes(const Bag& reader) {
  return detail::parts_of(reader).indices.values.width;
}

/// Whether the lean form can read it in packs of N columns. That form takes all indices as signed,
/// so it would clamp a huge unsigned one to the first row instead of the last.
template <int N, class Reader>
bool reads_lean([[maybe_unused]] const Reader& reader) {
  if constexpr (is_bag<Reader>) {
    const bag_indices& indices = detail::parts_of(reader).indices;
    return indices.is_compact(N) && indices.values.width >= 4 &&
           (indices.values.is_signed || indices.mode != bounds_mode::clamp);
  } else {
    return !is_loop<Reader>;
  }
}

/// Returns kernel_for(index), with the `Index` of the form that the call takes. Only the forms that
/// it might take are compiled.
template <class Sink, class Reader, class KernelFor>
auto form_for([[maybe_unused]] const Reader& reader,
              [[maybe_unused]] const segment_division& division, KernelFor kernel_for) {
  constexpr bag_shape known = known_bags<Sink>;
  if constexpr (is_bag<Reader> && known.may_have_indices_of(8)) {
    if (!division.is_general && detail::index_bytes(reader) == 8) return kernel_for(std::int64_t{});
  }
  if constexpr (!is_loop<Reader> && known.may_have_indices_of(4)) {
    if (!division.is_general) return kernel_for(std::int32_t{});
  }
  return kernel_for(any_index{});
}

/// The index if it fits an int. Otherwise it is INT32_MAX. Any negative index stays negative.
__device__ inline int saturated(std::int32_t index) { return index; }
__device__ inline int saturated(std::int64_t index) {
  return index >> 31 == 0 ? static_cast<int>(index) : static_cast<int>(index >> 32) | INT32_MAX;
}

/// Reads a thread's indices, batch after batch. start() issues the loads, and finish() makes an int
/// of each.
template <class Index>
class index_cursor {
 public:
  using loaded = Index;

  __device__ index_cursor(const bag_indices& indices, std::uint64_t position)
      : next_{detail::pinned(indices.values.as<Index>() + position)} {}

  template <int N, class Exists>
  __device__ __forceinline__ void start(Index (&raw)[N], int step, Exists exists) {
#pragma unroll
    for (int k = 0; k < N; ++k, next_ += step) {
      if (exists(k)) raw[k] = __ldg(next_);
    }
  }

  __device__ static int finish(Index raw) { return saturated(raw); }

 private:
  const Index* next_;
};

/// The type of the indices is a branch that all threads take alike.
template <>
class index_cursor<any_index> {
 public:
  using loaded = int;

  __device__ index_cursor(const bag_indices& indices, std::uint64_t position)
      : indices_{indices},
        next_{detail::pinned(indices.values.as<char>() + position * indices.values.width)} {}

  template <int N, class Exists>
  __device__ __forceinline__ void start(int (&raw)[N], int step, Exists exists) {
    if (indices_.values.is_int32()) return start_as<int>(raw, step, exists);
    indices_.values.with_unsigned(next_, [&](const auto* typed) {
      start_as<std::decay_t<decltype(*typed)>>(raw, step, exists);
    });
  }

  __device__ static int finish(int raw) { return raw; }

 private:
  template <class Bits, int N, class Exists>
  __device__ __forceinline__ void start_as(int (&raw)[N], int step, Exists exists) {
    const auto* from = reinterpret_cast<const Bits*>(next_);
    Bits bits[N] = {};
#pragma unroll
    for (int k = 0; k < N; ++k, from += step) {
      if (exists(k)) bits[k] = __ldg(from);
    }
    next_ = reinterpret_cast<const char*>(from);
#pragma unroll
    for (int k = 0; k < N; ++k) raw[k] = as_int(bits[k]);
  }

  template <class Bits>
  __device__ int as_int(Bits bits) const {
    if constexpr (std::is_signed_v<Bits>) {
      return bits;
    } else if constexpr (sizeof bits < sizeof(int)) {
      const auto sign = static_cast<int>(indices_.sign_bit);
      return (bits ^ sign) - sign;
    } else if constexpr (sizeof bits == sizeof(int)) {
      return static_cast<int>(min(bits, unsigned{INT32_MAX}));
    } else {
      return (bits & indices_.sign_bit) != 0 ? -1 : static_cast<int>(min(bits, Bits{INT32_MAX}));
    }
  }

  const bag_indices& indices_;
  const char* next_;
};

/// Folds a thread's entries of a compact bag, which is one whose table has few enough packs to
/// number them in 32 bits; see bag_indices::is_compact.
template <class Index, int Batch, class Bag, class R, int N, bool Long, class Position>
__device__ __forceinline__ void take_compact(const Bag& reader, folded_row<R, N, Long>& folded,
                                             const own_entries<Position>& own,
                                             const fault_reporter& faults) {
  const auto bag = detail::parts_of(reader);
  const bag_indices& indices = bag.indices;
  const auto& table = bag.table.values;
  const int step = Bag::is_matrix ? 1 : own.step;

  // The table is counted in packs, so that a row's address is one multiplication.
  const unsigned row_packs = Bag::is_matrix ? static_cast<unsigned>(table.row_stride) / N : 1;
  const auto column = static_cast<unsigned>(own.column);
  const unsigned own_pack =
      N == 1 ? column * static_cast<unsigned>(table.column_stride) : column / N;

  index_cursor<Index> cursor{indices, static_cast<std::uint64_t>(own.first)};
  const auto& own_factors = detail::factors_in(bag.factors, own.segment);
  auto next_factor = own_factors.cursor_at(own.first, own.column);
  unsigned highest = 0;

  folded.template in_batches<Batch>(own.count, [&](auto size, int left) {
    constexpr int most = decltype(size)::value;
    const auto exists = [&](int b) { return size.has(b, left); };
    [[maybe_unused]] typename decltype(bag)::factor factors[most];
    const auto read_factors = [&] {
      if constexpr (!has_scores<Bag>)
        own_factors.template read_spaced<false>(factors, next_factor, step, exists);
    };

    // The weights of elements come from DRAM, so they start before anything waits for an index.
    // Those of rows are few, and wait until the table's loads are under way.
    constexpr bool waits_at_start = std::is_same_v<Index, any_index>;
    typename index_cursor<Index>::loaded raw[most] = {};
    if (!Bag::is_matrix && waits_at_start) read_factors();
    cursor.start(raw, step, exists);
    if (!Bag::is_matrix && !waits_at_start) read_factors();

    bool is_taken[most];
    pack<typename decltype(bag)::entry, N> entries[most] = {};
#pragma unroll
    for (int b = 0; b < most; ++b) {
      const int index = cursor.finish(raw[b]);
      const int row = max(min(index, indices.last_row), 0);
      highest = max(highest, static_cast<unsigned>(index));
      if (exists(b))
        entries[b] =
            detail::load_aligned<N>(table.data + std::size_t{row * row_packs + own_pack} * N);
      is_taken[b] =
          exists(b) & (is_lookup<Bag, R> || static_cast<unsigned>(index) <= indices.highest_taken);
    }
    if (Bag::is_matrix) read_factors();

    if constexpr (has_scores<Bag>) {
      unsigned taken = 0;
#pragma unroll
      for (int b = 0; b < most; ++b) taken |= is_taken[b] ? 1U << b : 0;
      detail::take_scored<R>(folded.held.at[0], own_factors, next_factor, taken, entries);
    } else {
#pragma unroll
      for (int b = 0; b < most; ++b) {
        if (!is_taken[b]) continue;
#pragma unroll
        for (int k = 0; k < N; ++k)
          folded.take(k, bag.weigh(factors[b], entries[b].at[k]),
                      own.index + own.distance_to(left, b));
      }
    }
  });

  if (highest <= indices.last_row || indices.mode != bounds_mode::report) return;
  if constexpr (std::is_same_v<Index, any_index>) {
    indices.report_first_from(own.first, own.step, faults);
  } else {
    indices.template report_first_from<Index>(own.first, own.step, faults);
  }
}

/// Folds a thread's entries of a bag, `Batch` at a time. Only the general form meets a bag that is
/// not compact, such as one in a table of 2^31 rows. It has the registers to read that one entry
/// at a time.
template <class Index, int Batch, class Bag, class R, int N, bool Long, class Position,
          std::enable_if_t<is_bag<Bag>, int> = 0>
__device__ __forceinline__ void take_entries(const Bag& reader, folded_row<R, N, Long>& folded,
                                             const own_entries<Position>& own,
                                             const fault_reporter& faults) {
  if constexpr (std::is_same_v<Index, any_index>) {
    const auto bag = detail::parts_of(reader);
    if (!bag.indices.is_compact(N)) {
      return folded.template in_batches<1>(own.count, [&](auto /*one*/, int left) {
        const int distance = own.distance_to(left, 0);
        const auto position = static_cast<std::int64_t>(own.first + distance);
        const std::int64_t row = bag.indices.at(position, faults);
        if (row == absent) return;
        const auto entry = bag.table.template start_pack<N>(bag.table.row_at(row), own.column);
        const auto factor =
            detail::factors_in(bag.factors, own.segment).value_at(position, own.column);
#pragma unroll
        for (int k = 0; k < N; ++k)
          folded.take(k, bag.weigh(factor, entry.at[k]), own.index + distance);
      });
    }
  }
  detail::take_compact<Index, Batch>(reader, folded, own, faults);
}

}  // namespace warpfit::detail
