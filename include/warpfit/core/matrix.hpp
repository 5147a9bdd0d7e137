// Rows: wf::matrix, and how a range or a rank-2 mdspan becomes one strided view.
#pragma once

#include <cstdint>
#include <cuda/std/array>
#include <cuda/std/mdspan>
#include <type_traits>

#include <warpfit/core/count.hpp>
#include <warpfit/core/pack.hpp>
#include <warpfit/core/span.hpp>

namespace warpfit {

template <class T>
using matrix_view =
    cuda::std::mdspan<T, cuda::std::dextents<std::int64_t, 2>, cuda::std::layout_stride>;

/// A row-major view of a pointer or a range. `row_stride` is in elements.
template <class Data, class Rows, class Columns, class Stride,
          detail::if_integers<Rows, Columns, Stride> = 0>
auto matrix(Data&& data, Rows rows, Columns columns, Stride row_stride) {
  const std::int64_t height = detail::checked_count("matrix", "rows", rows);
  const std::int64_t width = detail::checked_count("matrix", "columns", columns);
  const std::int64_t stride = detail::checked_count("matrix", "row_stride", row_stride);
  if (stride < width) {
    detail::refuse("matrix", "row_stride is ", stride, ", less than the ", width, " columns");
  }
  const std::int64_t padded = detail::checked_product("matrix", height, stride);
  const auto view = [&](auto* first) {
    using result = matrix_view<std::remove_pointer_t<decltype(first)>>;
    const cuda::std::array<std::int64_t, 2> strides{cuda::std::max<std::int64_t>(stride, 1), 1};
    return result{first, {typename result::extents_type{height, width}, strides}};
  };
  if constexpr (detail::is_range<Data>) {
    const auto elements = detail::span_of(data);
    const std::int64_t needed = height == 0 || width == 0 ? 0 : padded - stride + width;
    if (needed > elements.size()) {
      detail::refuse("matrix", height, " rows of ", width, " with stride ", stride, " need ",
                     needed, " elements; the range has ", elements.size());
    }
    return view(elements.data());
  } else {
    return view(detail::raw_pointer(data));
  }
}

template <class Data, class Rows, class Columns, detail::if_integers<Rows, Columns> = 0>
auto matrix(Data&& data, Rows rows, Columns columns) {
  return warpfit::matrix(data, rows, columns, columns);
}

namespace detail {

/// Rows of any layout. A range is one column.
template <class T>
struct strided {
  using value_type = std::remove_cv_t<T>;

  T* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;

  WARPFIT_HOST_DEVICE T& operator()(std::int64_t row, std::int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  WARPFIT_HOST_DEVICE std::int64_t size() const { return rows; }
  strided transposed() const { return {data, columns, rows, column_stride, row_stride}; }
};

/// Whether the cells of each row are adjacent. `m` is a strided view or a region.
template <class Rows>
WARPFIT_HOST_DEVICE bool has_contiguous_rows(const Rows& m) {
  return m.columns <= 1 || m.column_stride == 1;
}

/// Whether the cells of a column lie closer together than those of a row.
template <class Rows>
WARPFIT_HOST_DEVICE bool is_column_major(const Rows& m) {
  return m.rows > 1 && m.columns > 1 && m.row_stride < m.column_stride;
}

/// Whether the cells lie one after another, row by row.
template <class T>
WARPFIT_HOST_DEVICE bool is_dense(const strided<T>& m) {
  return detail::has_contiguous_rows(m) && m.row_stride == m.columns;
}

template <int N, class T>
bool rows_are_packs(const strided<T>& m) {
  return m.column_stride == 1 && m.columns % N == 0 && (m.rows <= 1 || m.row_stride % N == 0) &&
         detail::misalignment<N>(m.data) == 0;
}

template <class T>
inline constexpr bool has_rows<strided<T>> = true;
template <class T, class Extents, class Layout>
inline constexpr bool is_mdspan<cuda::std::mdspan<T, Extents, Layout>> = true;

template <class Rows>
auto rows_of(Rows&& rows) {
  using view = std::decay_t<Rows>;
  if constexpr (has_rows<view> && !is_mdspan<view>) {
    return rows;
  } else if constexpr (is_mdspan<view>) {
    static_assert(view::rank() == 2, "warpfit: rows must be an mdspan of rank 2");
    const auto count = [](auto n) { return static_cast<std::int64_t>(n); };
    return strided<typename view::element_type>{rows.data_handle(), count(rows.extent(0)),
                                                count(rows.extent(1)), count(rows.stride(0)),
                                                count(rows.stride(1))};
  } else {
    const auto elements = detail::span_of(rows);
    return strided<element_of<Rows>>{elements.data(), elements.size(), 1, 1, 1};
  }
}

template <class Rows>
auto input_rows(Rows&& rows) {
  const auto m = detail::rows_of(rows);
  return strided<const typename decltype(m)::value_type>{m.data, m.rows, m.columns, m.row_stride,
                                                         m.column_stride};
}

template <class Rows>
auto output_rows(Rows&& rows) {
  const auto m = detail::rows_of(rows);
  using value = typename decltype(m)::value_type;
  require_writable<std::remove_pointer_t<decltype(m.data)>>();
  return strided<value>{const_cast<value*>(m.data), m.rows, m.columns, m.row_stride,
                        m.column_stride};
}

/// A tuple, with the rows of each column of a zip.
template <class Outputs>
auto output_rows_of_each(Outputs&& outputs) {
  return detail::columns_of(outputs, [](auto& column) { return detail::output_rows(column); });
}

}  // namespace detail
}  // namespace warpfit
