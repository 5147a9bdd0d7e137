// Indices with their table's size, and what to do with one that is out of range.
#pragma once

#include <cstdint>
#include <type_traits>

#include <warpfit/core/index_options.hpp>
#include <warpfit/parts/read/reader.hpp>

namespace warpfit::detail {

enum class bounds_mode { report, skip, clamp };

/// What an index that is not to be used resolves to.
inline constexpr std::int64_t absent = -1;

/// Reads indices of any integer type, and gives the table's row for each. start() loads them, and
/// finish() checks them.
struct checked_indices {
  static constexpr int arrays = 1;
  static constexpr int item_bytes = sizeof(std::int32_t);  // the usual type
  static constexpr int pack_size = 4;

  integer_array values;
  std::int64_t limit = 0;
  bounds_mode mode = bounds_mode::report;
  fault_kind kind = fault_kind::index;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return values.size; }
  WARPFIT_HOST_DEVICE std::int64_t raw_at(std::int64_t position,
                                          const fault_reporter& /*faults*/) const {
    return values[position];
  }

  WARPFIT_HOST_DEVICE bool in_range(std::int64_t raw) const {
    return static_cast<std::uint64_t>(raw) < static_cast<std::uint64_t>(limit);
  }

  /// An empty table has no row to clamp to.
  WARPFIT_HOST_DEVICE bool clamps() const { return mode == bounds_mode::clamp && limit > 0; }
  WARPFIT_HOST_DEVICE bool reports() const { return mode != bounds_mode::skip && !clamps(); }

  /// What stands for an index that is out of range.
  WARPFIT_HOST_DEVICE std::int64_t replacement(std::int64_t raw) const {
    if (!clamps()) return absent;
    return raw < 0 && values.is_signed ? 0 : limit - 1;
  }

  /// The row that the index at `position` selects, or `absent`.
  WARPFIT_HOST_DEVICE std::int64_t resolve(std::int64_t raw, std::int64_t position,
                                           const fault_reporter& faults) const {
    if (in_range(raw)) return raw;
    if (reports()) faults.report(kind, position, raw, !values.is_signed, 0, limit - 1);
    return replacement(raw);
  }

  WARPFIT_HOST_DEVICE std::int64_t at(std::int64_t position, const fault_reporter& faults) const {
    return resolve(values[position], position, faults);
  }

  /// Resolves raw values in place, with one branch for all of them.
  template <int N, class Position>
  WARPFIT_HOST_DEVICE void resolve_all(std::int64_t (&raw)[N], Position position,
                                       const fault_reporter& faults) const {
    bool all_in_range = true;
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) all_in_range &= in_range(raw[k]);
    if (all_in_range) return;
    if (reports()) report_first(N, position, faults);
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) raw[k] = in_range(raw[k]) ? raw[k] : replacement(raw[k]);
  }

  /// It reads every position, wanted or not. They must rise or stay, so that the first bad index
  /// is the one that gets reported.
  WARPFIT_CALLS_EITHER_SIDE
  template <int N, class Where>
  WARPFIT_HOST_DEVICE fragment<std::int64_t, N> start(Where where,
                                                      const fault_reporter& /*faults*/) const {
    fragment<std::int64_t, N> raw{{}, (1U << N) - 1};
    values.read(raw.at, where);
    return raw;
  }

  /// An index that is not to be used becomes `absent`.
  WARPFIT_CALLS_EITHER_SIDE
  template <int N, class Where>
  WARPFIT_HOST_DEVICE fragment<std::int64_t, N> finish(fragment<std::int64_t, N> raw, Where where,
                                                       const fault_reporter& faults) const {
    resolve_all(raw.at, where, faults);
    return raw;
  }

  /// On the host: calls f(row_at), where row_at(position) is at(). For int32_t it is as cheap as a
  /// plain loop's load.
  template <class F>
  WARPFIT_LOCAL void with_row_at(const fault_reporter& faults, F f) const {
    const auto checking = [&](auto raw_at) {
      f([this, &faults, raw_at, rows = static_cast<std::uint64_t>(limit)](std::int64_t position) {
        const std::int64_t raw = raw_at(position);
        return __builtin_expect(static_cast<std::uint64_t>(raw) < rows, 1)
                   ? raw
                   : out_of_range(position, faults);
      });
    };
    values.with_reader(checking);
  }

#ifdef __CUDACC__
  /// integer_array::read_usual, with the indices resolved. False if that takes the general way.
  template <int N>
  __device__ bool read_usual(pack<std::int32_t, 4> (&rows)[N], std::int64_t first, int step,
                             int count = N) const {
    values.read_usual(rows, first, step, count);
    unsigned largest = 0;
#pragma unroll
    for (const auto& four : rows) {
#pragma unroll
      for (const std::int32_t row : four.at) largest = max(largest, static_cast<unsigned>(row));
    }
    if (largest <= INT32_MAX && largest < limit) return true;
    if (reports() || limit > INT32_MAX) return false;
#pragma unroll
    for (auto& four : rows) {
#pragma unroll
      for (std::int32_t& row : four.at) {
        if (static_cast<unsigned>(row) >= limit) row = static_cast<std::int32_t>(replacement(row));
      }
    }
    return true;
  }

  __device__ void prefetch(std::int64_t first, int count) const { values.prefetch(first, count); }
#endif

 private:
  [[gnu::noinline, gnu::cold]] std::int64_t out_of_range(std::int64_t position,
                                                         const fault_reporter& faults) const {
    return at(position, faults);
  }

  /// A rolled loop that reads the indices again, which keeps the rare path small.
  template <class Position>
  WARPFIT_HOST_DEVICE void report_first(int count, Position position,
                                        const fault_reporter& faults) const {
    int k = 0;
    WARPFIT_KEEP_ROLLED
    while (k < count && at(position(k), faults) != absent) ++k;
  }
};

/// Checked indices whose type is known, and which may be computed by a view. The base's `values`
/// give their size and type, and have no data unless the indices lie in memory.
template <class Reader>
struct checked_reader : checked_indices {
  static constexpr int arrays = Reader::arrays;
  static constexpr int item_bytes = Reader::item_bytes;
  static constexpr int pack_size = Reader::pack_size;

  Reader reader;

  template <int N>
  WARPFIT_HOST_DEVICE int phase() const {
    return reader.template phase<N>();
  }
  template <int N>
  bool is_aligned(std::int64_t position) const {
    return reader.template is_aligned<N>(position);
  }

  std::int64_t at(std::int64_t position, const fault_reporter& faults) const {
    return resolve(static_cast<std::int64_t>(reader.at(position, faults)), position, faults);
  }

#ifdef __CUDACC__
  __device__ void prefetch(std::int64_t first, int count) const { reader.prefetch(first, count); }

  __device__ std::int64_t raw_at(std::int64_t position, const fault_reporter& faults) const {
    return static_cast<std::int64_t>(detail::load<1>(reader, aligned_at{position}, faults).at[0]);
  }

  template <int N, class Where>
  __device__ auto start(Where where, const fault_reporter& faults) const {
    return reader.template start<N>(where, faults);
  }

  /// An index that is not wanted, or not to be used, becomes `absent`.
  template <int N, class Started, class Where>
  __device__ fragment<std::int64_t, N> finish(const Started& started, Where where,
                                              const fault_reporter& faults) const {
    const auto raw = reader.template finish<N>(started, where, faults);
    fragment<std::int64_t, N> rows{{}, raw.present};
    bool all_in_range = true;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      rows.at[k] = has_bit(raw.present, k) ? static_cast<std::int64_t>(raw.at[k]) : absent;
      all_in_range &= !has_bit(raw.present, k) | in_range(rows.at[k]);
    }
    if (all_in_range) return rows;
    std::int64_t first_bad = 0;
    std::int64_t position = 0;
#pragma unroll
    for (int k = N - 1; k >= 0; --k) {
      if (!has_bit(raw.present, k) || in_range(rows.at[k])) continue;
      first_bad = rows.at[k];
      position = where(k);
      rows.at[k] = replacement(rows.at[k]);
    }
    resolve(first_bad, position, faults);
    return rows;
  }
#endif
};

/// The same indices into only the first `slots` rows. It reads that count.
template <class Indices>
WARPFIT_HOST_DEVICE Indices limited_to(Indices indices, const late_count& slots) {
  indices.limit = slots.cut(indices.limit);
  return indices;
}

template <class Option>
constexpr bounds_mode mode_of(const Option& /*option*/) {
  return std::is_same_v<Option, report_option>  ? bounds_mode::report
         : std::is_same_v<Option, clamp_option> ? bounds_mode::clamp
                                                : bounds_mode::skip;
}

template <class... Options>
constexpr void refuse_fill() {
  static_assert(!(is_fill<Options> || ...),
                "warpfit: wf::fill_with goes with gather; this operation takes wf::skip");
}

}  // namespace warpfit::detail
