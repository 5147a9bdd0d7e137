// A matrix as one array: its cells, row after row.
#pragma once

#include <cstdint>

#include <warpfit/parts/read/memory.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

template <class Matrix>
struct cells_reader : without_arrays {
  using value = reader_value_t<Matrix>;
  static constexpr int item_bytes = sizeof(value);
  static constexpr int pack_size = std::min(Matrix::pack_size, pack_items<value>);

  Matrix matrix;
  divider<std::int64_t> by_width;
  bool has_packs;  // whether the matrix can be read `pack_size` columns at a time

  explicit cells_reader(const Matrix& rows)
      : matrix{rows}, by_width{rows.columns()}, has_packs{rows.template can_pack<pack_size>()} {}

  WARPFIT_HOST_DEVICE std::int64_t size() const { return matrix.size() * matrix.columns(); }

  value at(std::int64_t position, const fault_reporter& faults, std::int64_t /*column*/ = 0) const {
    const auto [row, column] = by_width.divide(position);
    return matrix.at(row, faults, column);
  }

#ifdef __CUDACC__
  /// It reads one cell at a time. Kernels that know where the rows start read `matrix` instead.
  template <int N, class Where>
  __device__ fragment<value, N> start(Where where, const fault_reporter& faults) const {
    fragment<value, N> values{};
#pragma unroll 1
    for (int k = 0; k < N; ++k) {
      if (!where.has(k)) continue;
      const auto place = by_width.divide(where(k));
      pack<value, 1> cell[1];
      detail::read_packs(
          cell, matrix, aligned_at{place.quotient}, [&](int /*only*/) { return place.remainder; },
          faults);
      // A run-time index would move the values out of the registers.
#pragma unroll
      for (int i = 0; i < N; ++i) {
        if (i == k) detail::overwrite(values.at[i], cell[0].at[0]);
      }
      values.present |= 1U << k;
    }
    return values;
  }
#endif
};

/// Contiguous rows in memory are an array with some padding after each row. A plain array is the
/// case of no padding, so that segments and row sums share their kernels.
template <class T>
class cells_reader<memory_reader<T, true>> : public finished_at_start {
 public:
  using value = T;
  static constexpr bool is_matrix = false;
  static constexpr int arrays = 1;
  static constexpr int item_bytes = sizeof(T);
  static constexpr int pack_size = pack_items<T>;

  explicit cells_reader(const strided<const T>& rows)
      : dense_{rows.data, rows.rows * rows.columns},
        padding_{rows.rows > 1 ? rows.row_stride - rows.columns : 0},
        by_width_{rows.columns} {}

  WARPFIT_HOST_DEVICE std::int64_t size() const { return dense_.size(); }
  WARPFIT_HOST_DEVICE const T* data() const { return dense_.data(); }
  WARPFIT_HOST_DEVICE std::int64_t padding() const { return padding_; }

#ifdef __CUDACC__
  template <int N>
  __device__ int phase() const {
    return dense_.template phase<N>();
  }

  __device__ void prefetch(std::int64_t first, int count) const {
    if (padding_ == 0) dense_.prefetch(first, count);
  }

  template <int N>
  __device__ fragment<T, N> start(aligned_at where, const fault_reporter& faults) const {
    const std::int64_t row = padding_ == 0 ? 0 : by_width_.divide(where.first).quotient;
    return detail::load<N>(dense_, aligned_at{where.first + row * padding_, where.wanted}, faults);
  }

  /// It loads packs where the values lie aligned within one row, and else single values.
  template <int N>
  __device__ fragment<T, N> start(masked_at where, const fault_reporter& faults) const {
    const auto [first, wanted] = where;
    fragment<T, N> values{};
    values.present = wanted;
    if (wanted == 0) return values;
    if (first >= 0 && first + N <= dense_.size()) {
      std::int64_t stored = first;
      bool is_in_one_row = true;
      if (padding_ != 0) {
        const auto [row, column] = by_width_.divide(first);
        stored += row * padding_;
        is_in_one_row = column + N <= by_width_.divisor();
      }
      if (is_in_one_row && dense_.template is_aligned<N>(stored)) {
        values = detail::load<N>(dense_, aligned_at{stored}, faults);
        values.present = wanted;
        return values;
      }
    }
    const int low = __ffs(static_cast<int>(wanted)) - 1;
    const auto [row, column] = by_width_.divide(first + low);
    const T* from = data() + first + row * padding_;
    const auto width = static_cast<int>(cuda::std::min<std::int64_t>(by_width_.divisor(), N));
    auto row_end =
        low + static_cast<int>(cuda::std::min<std::int64_t>(by_width_.divisor() - column, N));
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (k == row_end) {
        from += padding_;
        row_end += width;
      }
      if (has_bit(wanted, k)) values.at[k] = from[k];
    }
    return values;
  }
#endif

 private:
  memory_reader<T> dense_;  // as if there were no padding
  std::int64_t padding_;
  divider<std::int64_t> by_width_;
};

template <class T>
using padded_reader = cells_reader<memory_reader<T, true>>;

template <class Reader>
inline constexpr bool is_cells = false;
template <class Matrix>
inline constexpr bool is_cells<cells_reader<Matrix>> = true;

template <class Reader>
inline constexpr bool is_padded = false;
template <class T>
inline constexpr bool is_padded<padded_reader<T>> = true;

}  // namespace warpfit::detail
