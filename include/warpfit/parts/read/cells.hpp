// Any input as rows of cells, for the kernels that take elements and rows alike.
//
// A cell reader has `rows`, `columns`, can_pack<N>(), and on the device read(packs, where, column,
// faults), which sets packs[k] to the cells of row where(k) from column(k) on.
#pragma once

#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

template <class T, class Reader>
struct one_column {
  static constexpr std::int64_t columns = 1;

  Reader reader;
  std::int64_t rows;

  template <int N>
  bool can_pack() const {
    return N == 1;
  }

#ifdef __CUDACC__
  __device__ void prefetch(std::int64_t first, int count) const { reader.prefetch(first, count); }

  template <int Size, class Where, class Column>
  __device__ void read(pack<T, 1> (&packs)[Size], Where where, Column /*column*/,
                       const fault_reporter& faults) const {
    const auto values = detail::load<Size>(reader, where, faults);
#pragma unroll
    for (int k = 0; k < Size; ++k) detail::overwrite(packs[k].at[0], values.at[k]);
  }
#endif
};

template <class Cells>
inline constexpr bool has_one_column = false;
template <class T, class Reader>
inline constexpr bool has_one_column<one_column<T, Reader>> = true;

/// The rows of a table that a reader of rows chooses.
template <class T, class Chosen>
struct chosen_rows {
  using value = T;

  strided<const T> table;
  Chosen chosen;
  loose_items<T, 1> fill;
  std::int64_t rows;
  std::int64_t columns;

  template <int N>
  bool can_pack() const {
    return N == 1 || detail::rows_are_packs<N>(table);
  }

  /// Of a row of the table, which may be absent.
  template <int N>
  WARPFIT_HOST_DEVICE pack<T, N> pack_at(std::int64_t row, std::int64_t column) const {
    pack<T, N> cells;
    WARPFIT_UNROLL
    for (int i = 0; i < N; ++i) detail::overwrite(cells.at[i], fill.at[0]);
    if (row == absent) return cells;
    return detail::load_aligned<N>(table.data + row * table.row_stride +
                                   (N == 1 ? column * table.column_stride : column));
  }

  T at(std::int64_t row, std::int64_t column, const fault_reporter& faults) const {
    return pack_at<1>(chosen.at(row, faults), column).at[0];
  }

#ifdef __CUDACC__
  __device__ void prefetch(std::int64_t first, int count) const { chosen.prefetch(first, count); }

  __device__ std::int64_t row_at(std::int64_t position, const fault_reporter& faults) const {
    return detail::load<1>(chosen, aligned_at{position}, faults).at[0];
  }

  template <int N, int Size, class Where, class Column>
  __device__ void read(pack<T, N> (&packs)[Size], Where where, Column column,
                       const fault_reporter& faults) const {
    const auto found = detail::load<Size>(chosen, where, faults);
#pragma unroll
    for (int k = 0; k < Size; ++k)
      packs[k] = pack_at<N>(has_bit(found.present, k) ? found.at[k] : absent, column(k));
  }
#endif
};

/// Chooses every row, in order.
using own_rows = computed_reader<own_position<std::int64_t>, std::int64_t>;

template <class Input>
auto cells_of(const Input& input) {
  using value = value_of<Input>;
  if constexpr (!has_rows<Input>) {
    return one_column<value, reader_t<Input>>{detail::reader_of(input), input.size()};
  } else if constexpr (is_first<Input>) {
    return detail::cells_of(input.input);
  } else if constexpr (is_gathered<Input>) {
    const auto chosen =
        detail::checked_reader_of(input.indices, input.table.rows, detail::mode_of(input.option));
    return chosen_rows<value, std::decay_t<decltype(chosen)>>{input.table, chosen,
                                                              detail::fill_of<value>(input.option),
                                                              input.size(), input.table.columns};
  } else {
    return chosen_rows<value, own_rows>{input, {{}, {}, input.rows}, {}, input.rows, input.columns};
  }
}

template <class Input>
using cells_t = decltype(detail::cells_of(std::declval<Input>()));

/// f of the cells of some chosen_rows of one shape, as a reader of one row after another.
template <class T, class F, class... Rows>
struct flat_cells : without_arrays {
  using value = T;
  static constexpr int item_bytes = sizeof(T);
  static constexpr int pack_size = pack_items<T, typename Rows::value...>;

  cuda::std::tuple<Rows...> inputs;
  F f;
  std::int64_t length;
  divider<std::int64_t> by_width;
  bool are_packs;

  flat_cells(const F& of_cells, const Rows&... rows)
      : inputs{rows...},
        f{of_cells},
        length{cuda::std::get<0>(inputs).rows * cuda::std::get<0>(inputs).columns},
        by_width{cuda::std::get<0>(inputs).columns},
        are_packs{(rows.template can_pack<pack_size>() && ...)} {}

  WARPFIT_HOST_DEVICE std::int64_t size() const { return length; }

  T at(std::int64_t position, const fault_reporter& faults) const {
    const auto place = by_width.divide(position);
    return cuda::std::apply(
        [&](const Rows&... in) { return f(in.at(place.quotient, place.remainder, faults)...); },
        inputs);
  }

#ifdef __CUDACC__
  /// One cell at a time. The route `teams` has a faster way.
  template <int N, class Where>
  __device__ fragment<T, N> start(Where where, const fault_reporter& faults) const {
    fragment<T, N> values{};
#pragma unroll 1
    for (int k = 0; k < N; ++k) {
      if (!where.has(k)) continue;
      const auto place = by_width.divide(where(k));
      const auto found = rows_at(place.quotient, faults);
      const T cell = apply<1>(packs_at<1>(found, place.remainder)).at[0];
#pragma unroll
      for (int i = 0; i < N; ++i) {
        if (i == k) detail::overwrite(values.at[i], cell);
      }
      values.present |= 1U << k;
    }
    return values;
  }

  using table_rows = cuda::std::array<std::int64_t, sizeof...(Rows)>;

  __device__ table_rows rows_at(std::int64_t row, const fault_reporter& faults) const {
    return cuda::std::apply(
        [&](const Rows&... in) { return table_rows{in.row_at(row, faults)...}; }, inputs);
  }

  template <int N>
  using packs = cuda::std::tuple<pack<typename Rows::value, N>...>;

  template <int N>
  __device__ packs<N> packs_at(const table_rows& rows, std::int64_t column) const {
    int k = 0;  // braces evaluate from left to right
    return cuda::std::apply(
        [&](const Rows&... in) { return packs<N>{in.template pack_at<N>(rows[k++], column)...}; },
        inputs);
  }

  template <int N>
  __device__ loose_items<T, N> apply(const packs<N>& loaded) const {
    loose_items<T, N> results;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      detail::overwrite<T>(
          results.at[i],
          cuda::std::apply([&](const auto&... each) { return f(each.at[i]...); }, loaded));
    }
    return results;
  }
#endif
};

/// An input's elements, or the cells of its rows.
template <class Input>
auto flat_source_of(const Input& input) {
  if constexpr (has_rows<Input>) {
    return flat_cells<value_of<Input>, as_is, cells_t<Input>>{{}, detail::cells_of(input)};
  } else {
    return detail::reader_of(input);
  }
}

}  // namespace warpfit::detail
