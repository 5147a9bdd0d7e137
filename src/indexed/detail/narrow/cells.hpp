// How the kernels of a scatter_reduce into a narrow output read and settle some neighbouring
// columns.
#pragma once

#include <cmath>

#include <warpfit/indexed/detail/scatter_reduce/narrow.hpp>

namespace warpfit::detail {

/// Calls f with the reducer that merges narrow_totals. Only sums have totals in double.
WARPFIT_CALLS_EITHER_SIDE
template <class Total, class Out, class F>
WARPFIT_HOST_DEVICE void with_narrow_reducer([[maybe_unused]] narrow_totals::merged how, F f) {
  using merged = narrow_totals::merged;
  if constexpr (std::is_same_v<Total, float>) {
    if (how == merged::by_minimum) return f(extreme_reducer<float, Out, false>{});
    if (how == merged::by_maximum) return f(extreme_reducer<float, Out, true>{});
  }
  f(sum_reducer<Total>{});
}

/// Whether the output, and the input if it is read, allow packs of n columns.
inline bool has_packs_of(int n, const narrow_totals& all) {
  const auto allows = [n](const region& matrix) {
    return matrix.columns % n == 0 && matrix.row_stride % n == 0 && matrix.column_stride == 1 &&
           reinterpret_cast<std::uintptr_t>(matrix.data) % widest_access == 0;
  };
  return allows(all.out) && (all.in.data == nullptr || allows(all.in));
}

/// The N columns from `column` on.
template <class Out, class Total, int N>
struct narrow_cells {
  using totals = pack<Total, N>;

  const narrow_totals& all;
  std::int64_t column;

  WARPFIT_HOST_DEVICE totals of_total(std::int64_t k) const {
    return load_aligned<N>(static_cast<const Total*>(all.totals) + k * all.out.columns + column);
  }

  WARPFIT_HOST_DEVICE totals of_entry(std::int64_t entry) const {
    return all.in.element_bytes == sizeof(Out) ? widened(in_row<const Out>(all.in, entry))
                                               : widened(in_row<const float>(all.in, entry));
  }

  WARPFIT_HOST_DEVICE pack<Out, N> of_output(std::int64_t row) const {
    return load_aligned<N>(in_row<Out>(all.out, row));
  }

  /// Combines totals into a row of the output, which has the values `held`.
  WARPFIT_HOST_DEVICE void settle(std::int64_t row, pack<Out, N> held, const totals& merged) const {
    bool has_changed = false;
    with_narrow_reducer<Total, Out>(all.how, [&](auto reducer) {
      const Total none = neutral(reducer).identity();
      WARPFIT_UNROLL
      for (int i = 0; i < N; ++i) {
        const Total total = merged.at[i];
        if (total == none && std::signbit(total) == std::signbit(none)) continue;
        held.at[i] = combined(reducer, held.at[i], total);
        has_changed = true;
      }
    });
    if (has_changed) store_aligned(in_row<Out>(all.out, row), held);
  }

 private:
  template <class T>
  WARPFIT_HOST_DEVICE T* in_row(const region& matrix, std::int64_t row) const {
    return static_cast<T*>(const_cast<void*>(matrix.data)) + row * matrix.row_stride +
           column * matrix.column_stride;
  }

  template <class T>
  WARPFIT_HOST_DEVICE static totals widened(const T* from) {
    const pack<T, N> given = load_aligned<N>(from);
    totals values;
    WARPFIT_UNROLL
    for (int i = 0; i < N; ++i) values.at[i] = convert<Total>(given.at[i]);
    return values;
  }
};

}  // namespace warpfit::detail
