// The reader of a table at some indices: row i is row indices[i] of the table.
#pragma once

#include <cstdint>

#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/parts/read/memory.hpp>

namespace warpfit::detail {

/// What a row whose index is not to be used holds: the same value in every column.
template <class T>
struct uniform_fill {
  loose_items<T, 1> value;

  WARPFIT_HOST_DEVICE const T& operator()(std::int64_t /*column*/) const { return value.at[0]; }
};

/// In place of a fill: such a row does not count at all. Bags use it.
template <class T>
struct left_out {
  WARPFIT_HOST_DEVICE T operator()(std::int64_t /*column*/) const {
    return loose_items<T, 1>{}.at[0];
  }
};

/// `Table` is a memory_reader, and `Indices` is checked_indices or derives from it.
template <class Table, class Indices, class Fill = uniform_fill<typename Table::value>>
struct gathered_reader {
  using value = typename Table::value;
  using row = std::int64_t;  // of the table, or `absent`
  static constexpr bool is_matrix = Table::is_matrix;
  static constexpr bool leaves_out = std::is_same_v<Fill, left_out<value>>;
  static constexpr int arrays = Indices::arrays;
  static constexpr int item_bytes = Indices::item_bytes + Table::item_bytes;
  static constexpr int pack_size =
      is_matrix ? Table::pack_size : std::min(Indices::pack_size, Table::pack_size);

  Table table;
  Indices indices;
  Fill fill = {};

  WARPFIT_HOST_DEVICE std::int64_t size() const { return indices.size(); }
  WARPFIT_HOST_DEVICE std::int64_t columns() const { return table.columns(); }

  value at(std::int64_t position, const fault_reporter& faults, std::int64_t column = 0) const {
    return start_pack<1>(indices.at(position, faults), column).at[0];
  }

  template <int N>
  WARPFIT_HOST_DEVICE int phase() const {
    return indices.template phase<N>();
  }
  template <int N>
  bool is_aligned(std::int64_t position) const {
    return indices.template is_aligned<N>(position);
  }
  template <int N>
  bool can_pack() const {
    return table.template can_pack<N>();
  }

  template <int N>
  WARPFIT_HOST_DEVICE pack<value, N> start_pack(row chosen, std::int64_t column) const {
    if (chosen != absent)
      return detail::load_aligned<N>(table.template in_row<N>(table.row_at(chosen), column));
    pack<value, N> filled;
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) detail::overwrite<value>(filled.at[k], fill(column + k));
    return filled;
  }

  template <int N>
  WARPFIT_HOST_DEVICE static pack<value, N> finish_pack(const pack<value, N>& values) {
    return values;
  }

#ifdef __CUDACC__
  __device__ void prefetch(std::int64_t first, int count) const { indices.prefetch(first, count); }

  template <int N, class Where>
  __device__ fragment<row, N> find(Where where, const fault_reporter& faults) const {
    return checked<N>(start<N>(where, faults), where, faults);
  }

  /// In an array, the first step loads the indices, and the second the table.
  template <int N, class Where>
  __device__ auto start(Where where, const fault_reporter& faults) const {
    return indices.template start<N>(where, faults);
  }

  template <int N, class Started, class Where>
  __device__ fragment<value, N> finish(const Started& started, Where where,
                                       const fault_reporter& faults) const {
    const auto rows = checked<N>(started, where, faults);
    fragment<value, N> values;
    values.present = rows.present;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      detail::overwrite<value>(values.at[k], fill(0));
      if (rows.at[k] != absent) detail::overwrite(values.at[k], *table.row_at(rows.at[k]));
    }
    return values;
  }

 private:
  template <int N, class Started, class Where>
  __device__ fragment<row, N> checked(const Started& started, Where where,
                                      const fault_reporter& faults) const {
    auto rows = indices.template finish<N>(started, where, faults);
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (leaves_out && rows.at[k] == absent) rows.present &= ~(1U << k);
    }
    return rows;
  }
#endif
};

}  // namespace warpfit::detail
