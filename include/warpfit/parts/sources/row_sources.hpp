// Elements and rows in memory, as the input of a segments_call.
#pragma once

#include <warpfit/parts/reducers/reducer_traits.hpp>
#include <warpfit/parts/sources/memory_source.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

/// The elements of contiguous rows, one row after another, without the padding between them.
template <class T>
class element_source : public finished_at_start {
 public:
  static constexpr int item_bytes = sizeof(T);
  static constexpr int resident_blocks = 6;

  explicit element_source(const strided<const T>& rows)
      : dense_{{rows.data, rows.rows * rows.columns}},
        padding_{rows.rows > 1 ? rows.row_stride - rows.columns : 0},
        by_width_{rows.columns} {}

  static std::string signature() { return type_name<T>(); }
  std::int64_t size() const { return dense_.size(); }
  std::array<region, 1> regions(const char* name) const {
    const std::int64_t width = by_width_.divisor();
    return {
        detail::reads(name, strided<const T>{data(), size() / width, width, width + padding_, 1})};
  }

  WARPFIT_CALLS_EITHER_SIDE
  template <class R>
  WARPFIT_HOST_DEVICE state_t<R> take(const R& reducer, const state_t<R>& state,
                                      std::int64_t position, std::int64_t /*column*/,
                                      std::int64_t index, const fault_reporter& /*faults*/) const {
    return reducer.take(state, *address(position), index);
  }

#ifdef __CUDACC__
  template <int N>
  __device__ int phase() const {
    return dense_.template phase<N>();
  }

  __device__ void prefetch(std::int64_t first, int count) const {
    if (padding_ == 0) dense_.prefetch(first, count);
  }

  /// In packs where the values lie aligned within one row, and else one by one.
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
    const auto width = static_cast<int>(lesser(by_width_.divisor(), N));
    auto row_end = low + static_cast<int>(lesser(by_width_.divisor() - column, N));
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

  WARPFIT_HOST_DEVICE const T* data() const { return dense_.data(); }
  std::int64_t padding() const { return padding_; }

 private:
  WARPFIT_HOST_DEVICE const T* address(std::int64_t position) const {
    return data() + position + (padding_ == 0 ? 0 : by_width_.divide(position).quotient * padding_);
  }

  memory_source<T> dense_;  // as if there were no padding
  std::int64_t padding_;
  divider<std::int64_t> by_width_;
};

template <int N, class T>
bool rows_are_packs(const strided<T>& rows) {
  return rows.column_stride == 1 && rows.columns % N == 0 && rows.row_stride % N == 0 &&
         detail::misalignment<N>(rows.data) == 0;
}

template <class T>
struct row_source {
  static constexpr bool has_columns = true;
  static constexpr int item_bytes = sizeof(T);
  static constexpr int pack_size = pack_items<T>;

  /// The rows that a thread keeps in flight.
  template <int N>
  static constexpr int batch = static_cast<int>(within(128 / (N * sizeof(T)), 1, N == 1 ? 16 : 8));

  strided<const T> rows;

  static std::string signature() { return type_name<T>() + ",rows"; }
  std::int64_t size() const { return rows.rows; }
  std::array<region, 1> regions(const char* name) const { return {detail::reads(name, rows)}; }
  std::int64_t bytes() const { return rows.rows * rows.columns * std::int64_t{sizeof(T)}; }

  template <int N>
  bool can_pack() const {
    return detail::rows_are_packs<N>(rows);
  }

  WARPFIT_CALLS_EITHER_SIDE
  template <class R>
  WARPFIT_HOST_DEVICE state_t<R> take(const R& reducer, const state_t<R>& state,
                                      std::int64_t position, std::int64_t column,
                                      std::int64_t index, const fault_reporter& /*faults*/) const {
    return reducer.take(state, rows(position, column), index);
  }

#ifdef __CUDACC__
  /// Takes N columns of `count` rows, `step` apart, of which the first has that position and index.
  template <int N, class R>
  __device__ void take_rows(const R& reducer, state_t<R> (&states)[N], std::int64_t position,
                            std::int64_t index, int step, int count, std::int64_t column,
                            const fault_reporter& /*faults*/) const {
    pack<T, N> loaded[batch<N>];
    const T* from = &rows(position, column);
    const std::int64_t distance = step * rows.row_stride;
#pragma unroll
    for (int b = 0; b < batch<N>; ++b, from += distance) {
      if (b < count) loaded[b] = detail::load_aligned<N>(from);
    }
#pragma unroll
    for (int b = 0; b < batch<N>; ++b) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        if (b < count) states[k] = reducer.take(states[k], loaded[b].at[k], index + b * step);
      }
    }
  }
#endif
};

}  // namespace warpfit::detail
