// argmin and argmax by index.
//
// Values of 32 bits take one pass of atomics, which packs each with its position. Other values
// take two: one for each cell's extreme, and one for the lowest position that has it. Rows are
// grouped instead, if there is scratch for that and they are wide and many enough to repay the
// sort.
#pragma once

#include <warpfit/indexed/detail/by_index/by_atomics.hpp>
#include <warpfit/indexed/detail/by_index/by_groups.hpp>

namespace warpfit::detail {

/// A value of 32 bits and its position as one positive, finite double, which is greater for the
/// better entry. So one scatter_reduce of maxima finds them, and -inf stands for none.
template <class Acc, bool Greatest>
struct ranked_entry {
  static constexpr int position_bits = 30;
  static constexpr std::uint64_t last_position = (1U << position_bits) - 1;

  template <class T>
  WARPFIT_HOST_DEVICE double operator()(std::int64_t position, const T& entry) const {
    constexpr std::uint32_t sign = 1U << 31;
    const Acc value = detail::convert<Acc>(entry);
    auto rank = detail::from_bits<std::uint32_t>(value == 0 ? Acc{} : value);
    if (std::is_floating_point_v<Acc> && (rank & sign) != 0) {
      rank = ~rank;
    } else if (std::is_signed_v<Acc>) {
      rank ^= sign;
    }
    rank = is_nan(value) ? UINT32_MAX : Greatest ? rank : ~rank;
    return detail::from_bits<double>(std::uint64_t{rank} << position_bits |
                                     (last_position - static_cast<std::uint64_t>(position)));
  }

  WARPFIT_HOST_DEVICE static std::int64_t position_in(double best) {
    return best < 0 ? absent
                    : static_cast<std::int64_t>(~from_bits<std::uint64_t>(best) & last_position);
  }
};

/// The second of the two passes. Low positions are mostly visited first, so reading the cell before
/// each atomic saves nearly all of them.
template <class T, class Acc, bool Greatest>
struct claim_position {
  strided<const T> in;
  checked_indices indices;
  strided<Acc> extremes;
  strided<std::int64_t> positions;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t entry, std::int64_t column,
                                      const fault_reporter& faults) const {
    const Acc value = detail::convert<Acc>(in(entry, column));
    const std::int64_t row = indices.at(entry, faults);
    if (row == absent || extreme_reducer<Acc, Acc, Greatest>::beats(extremes(row, column), value))
      return;
    std::int64_t* lowest = &positions(row, column);
#ifdef __CUDA_ARCH__
    if (entry < *static_cast<volatile std::int64_t*>(lowest))
      atomicMin(reinterpret_cast<long long*>(lowest), entry);
#else
    std::int64_t seen = __atomic_load_n(lowest, __ATOMIC_RELAXED);
    while (entry < seen && !__atomic_compare_exchange_n(lowest, &seen, entry, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
  }

  WARPFIT_HOST_DEVICE static std::int64_t position_in(std::int64_t lowest) {
    return lowest == largest_count ? absent : lowest;
  }
};

/// The state of each cell, from the position that `Way` found for it.
template <class Way, class Reducer, class T, class Found>
struct found_positions {
  strided<const T> in;
  strided<Found> found;
  Reducer reducer;

  WARPFIT_HOST_DEVICE merged_state<state_t<Reducer>> operator()(std::int64_t row,
                                                                std::int64_t column) const {
    const std::int64_t position = Way::position_in(found(row, column));
    if (position == absent) return {reducer.identity()};
    return {reducer.take(reducer.identity(), in(position, column), position)};
  }
};

/// A view of f(position, value), where the position is that of the value's row.
template <class In, class F>
auto with_positions(const In& in, F f) {
  if constexpr (has_rows<In>) {
    return mapped_view<F, double, reader_view<row_numbers>, In>{{{{{}, in.size()}}, in}, f};
  } else {
    return qualified::mapped(warpfit::zip(qualified::iota(in.size()), in), f);
  }
}

/// Whether grouping takes only one launch, or is cheap beside the reading of the rows.
template <class T>
bool repays_groups(const strided<const T>& in) {
  using fit = fitted::by_index;
  return in.rows <= most_in_one_block || (in.columns >= fit::grouped_from_columns &&
                                          in.rows * in.columns >= fit::grouped_from_values);
}

inline namespace WARPFIT_ABI {

template <class Policy, class Indices, class Tag, class In, class Output>
void find_by_index(const scatter_request<Policy, Indices, Tag>& request, const In& given,
                   const Output& out) {
  using value = value_of<In>;
  using reducer = bound_t<Tag, value, value_of<Output>>;
  using acc = decltype(+arithmetic_t<value>{});
  constexpr bool greatest = std::is_same_v<passed_t<Tag>, argmax>;
  const auto& [policy, name, indices, mode, count, tag, slots] = request;
  const reducer bound = detail::bind_reducer<value, value_of<Output>>(tag);
  view_store store{policy, name};
  const auto stored = store.stored(given, count);
  const strided<const value> in = detail::rows_of(stored);

  constexpr bool is_on_gpu = std::is_same_v<Policy, gpu_policy>;
  if constexpr (has_rows<In> && is_on_gpu) {
    try {
      if (sizeof(acc) != 4 || detail::repays_groups(in))
        return detail::reduce_groups(request, stored, out);
    } catch (const scratch_exhausted&) {  // NOLINT(bugprone-empty-catch): atomics need none for
                                          // each entry
    }
  }
  if constexpr (sizeof(acc) == 4 && is_on_gpu) {
    using way = ranked_entry<acc, greatest>;
    if (in.rows <= std::int64_t{way::last_position}) {
      const auto best = detail::rows_in<double>(store, out.rows, out.columns);
      // While the table stays in L2, the look before each atomic is faster than windows.
      detail::scatter_values(
          detail::merged_by<maximum>(request), detail::with_positions(stored, way{}), best,
          -cuda::std::numeric_limits<double>::infinity(),
          !has_rows<In> && bytes_of<double>(out.rows) > policy.device().l2_cache);
      return detail::finish_totals(policy, name, out.rows,
                                   found_positions<way, reducer, value, double>{in, best, bound},
                                   bound, detail::sink_of(out), slots);
    }
  }
  using way = claim_position<value, acc, greatest>;
  using extreme = std::conditional_t<greatest, maximum, minimum>;
  const auto entries = store.stored(indices, count);
  const auto extremes = detail::rows_in<acc>(store, out.rows, out.columns);
  const auto positions = detail::rows_in<std::int64_t>(store, out.rows, out.columns);
  detail::fill_cells(policy, name, positions, largest_count, slots);
  detail::scatter_values(detail::merged_by<extreme>(detail::with_indices(request, entries, mode)),
                         stored, extremes, extreme_reducer<acc, acc, greatest>{}.identity());
  detail::for_each_cell(
      policy, name, {in.rows, in.columns, count},
      way{in, {detail::integers_of(entries), out.rows, mode}, extremes, positions});
  detail::finish_totals(policy, name, out.rows,
                        found_positions<way, reducer, value, std::int64_t>{in, positions, bound},
                        bound, detail::sink_of(out), slots);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
