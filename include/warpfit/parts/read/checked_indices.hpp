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

/// A reader of rows: start() reads the indices, and finish() checks them.
struct checked_indices {
  static constexpr int item_bytes = sizeof(std::int32_t);  // as a rule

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

  /// Every position is read, wanted or not, and they must not fall.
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
  /// integer_array::read_usual, and whether all that it read are in range.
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
    return largest <= INT32_MAX && largest < limit;
  }

  /// Reports the first index, `step` apart from there on, that is out of range. There must be one.
  template <class Index>
  __device__ __forceinline__ void report_first_from(std::int64_t position, int step,
                                                    const fault_reporter& faults) const {
#pragma unroll 1
    while (in_range(values.as<Index>()[position])) position += step;
    const Index raw = values.as<Index>()[position];
    resolve(values.is_signed ? std::int64_t{raw} : static_cast<std::make_unsigned_t<Index>>(raw),
            position, faults);
  }
#endif

 private:
  [[gnu::noinline, gnu::cold]] std::int64_t out_of_range(std::int64_t position,
                                                         const fault_reporter& faults) const {
    return at(position, faults);
  }

  WARPFIT_HOST_DEVICE bool clamps() const { return mode == bounds_mode::clamp && limit > 0; }
  WARPFIT_HOST_DEVICE bool reports() const { return mode != bounds_mode::skip && !clamps(); }

  /// A rolled loop that reads the indices again, which keeps the rare path small.
  template <class Position>
  WARPFIT_HOST_DEVICE void report_first(int count, Position position,
                                        const fault_reporter& faults) const {
    int k = 0;
    WARPFIT_KEEP_ROLLED
    while (k < count && at(position(k), faults) != absent) ++k;
  }
};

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
