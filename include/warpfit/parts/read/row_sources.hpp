// Elements and rows in memory, as the input of a segments_call.
#pragma once

#include <warpfit/parts/read/memory.hpp>
#include <warpfit/parts/reducers/reducer_traits.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

struct as_it_is {
  template <class T>
  const T& operator()(const T& value) const {
    return value;
  }
};

/// The elements of contiguous rows, one row after another, without the padding between them.
template <class T>
class element_source : public finished_at_start {
 public:
  static constexpr int item_bytes = sizeof(T);
  static constexpr int resident_blocks = 6;
  static constexpr int pack_size = pack_items<T>;

  explicit element_source(const strided<const T>& rows)
      : dense_{{rows.data, rows.rows * rows.columns}},
        padding_{rows.rows > 1 ? rows.row_stride - rows.columns : 0},
        by_width_{rows.columns} {}

  static std::string signature() { return type_name<T>(); }
  WARPFIT_HOST_DEVICE std::int64_t size() const { return dense_.size(); }

  WARPFIT_CALLS_EITHER_SIDE
  template <class R>
  WARPFIT_HOST_DEVICE state_t<R> take(const R& reducer, const state_t<R>& state,
                                      std::int64_t position, std::int64_t /*column*/,
                                      std::int64_t index, const fault_reporter& /*faults*/) const {
    return reducer.take(state, *address(position), index);
  }

  /// Where there is padding, a segment is a row.
  template <class F>
  void on_host(const fault_reporter& /*faults*/, F f) const {
    f([from = data(), padding = padding_](std::int64_t segment, std::int64_t position,
                                          std::int64_t /*column*/, auto take) {
      take(from + segment * padding + position, 1, as_it_is{});
    });
  }

#ifdef __CUDACC__
  template <int N>
  __device__ int phase() const {
    return dense_.template phase<N>();
  }

  __device__ void prefetch(std::int64_t first, int count) const {
    if (padding_ == 0) dense_.prefetch(first, count);
  }

  __device__ void touch(std::int64_t position) const {
    if (padding_ == 0) detail::touch(data() + position);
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
  WARPFIT_HOST_DEVICE std::int64_t padding() const { return padding_; }

 private:
  WARPFIT_HOST_DEVICE const T* address(std::int64_t position) const {
    return data() + position + (padding_ == 0 ? 0 : by_width_.divide(position).quotient * padding_);
  }

  memory_reader<T> dense_;  // as if there were no padding
  std::int64_t padding_;
  divider<std::int64_t> by_width_;
};

template <class T>
struct row_source {
  static constexpr bool has_columns = true;
  static constexpr int item_bytes = sizeof(T);
  static constexpr int pack_size = pack_items<T>;

  strided<const T> rows;

  static std::string signature() { return type_name<T>() + ",rows"; }
  std::int64_t size() const { return rows.rows; }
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

  std::int64_t head_width() const { return rows.columns; }

  template <class F>
  void on_host(const fault_reporter& /*faults*/, F f) const {
    f([all = rows](std::int64_t /*segment*/, std::int64_t position, std::int64_t column,
                   auto take) { take(&all(position, column), all.column_stride, as_it_is{}); });
  }

#ifdef __CUDACC__
  __device__ void touch(std::int64_t position) const { detail::touch(&rows(position, 0)); }
#endif
};

}  // namespace warpfit::detail
