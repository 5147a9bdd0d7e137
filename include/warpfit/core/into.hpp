// wf::into: an output that hands each result to a functor, and stores nothing.
#pragma once

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/region.hpp>

namespace warpfit {
namespace detail {

/// It has the shape of a strided output. Unless it `IsMatrix`, it is one row or one column, and f
/// gets a single position.
template <class T, class F, bool IsMatrix>
struct into_output {
  using value_type = T;

  F f;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t first_column = 0;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return rows; }
  into_output transposed() const {
    static_assert(!IsMatrix);
    return {f, columns, rows};
  }

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE void put(std::int64_t row, std::int64_t column, const T& result) const {
    if constexpr (IsMatrix) {
      f(row, first_column + column, result);
    } else {
      f(row + column, result);
    }
  }
};

template <class T, class F, bool IsMatrix>
inline constexpr bool is_into<into_output<T, F, IsMatrix>> = true;
template <class T, class F, bool IsMatrix>
inline constexpr bool has_rows<into_output<T, F, IsMatrix>> = IsMatrix;

template <class F, class... Arguments>
using const_call_t = decltype(void(std::declval<const F&>()(std::declval<const Arguments&>()...)));

template <class F, class... Arguments>
constexpr bool takes_results() {
  if constexpr (hides_result<F>) {
    return true;
  } else {
    return is_valid<const_call_t, F, Arguments...>;
  }
}

// An operation that takes wf::into works on an "output", which is a strided or an into_output.

template <class Out>
auto output_of(Out&& out) {
  if constexpr (is_into<std::decay_t<Out>>) {
    return out;
  } else {
    return detail::output_rows(out);
  }
}

/// The same where `out` is no matrix, and memory is wanted as a span.
template <class Out>
auto array_output_of(Out&& out) {
  if constexpr (is_into<std::decay_t<Out>>) {
    return out;
  } else {
    return detail::output_span(out);
  }
}

template <class Output>
auto regions_of_output([[maybe_unused]] const Output& out) {
  if constexpr (is_into<Output>) {
    return std::array<region, 0>{};
  } else {
    return std::array{detail::writes("out", out)};
  }
}

template <class T>
strided<T> column_of(const strided<T>& out, std::int64_t column) {
  return {out.data + column * out.column_stride, out.rows, 1, out.row_stride, 1};
}

template <class T, class F, bool IsMatrix>
into_output<T, F, IsMatrix> column_of(const into_output<T, F, IsMatrix>& out, std::int64_t column) {
  return {out.f, out.rows, 1, column};
}

}  // namespace detail

namespace qualified {

/// Stands for an output of `size` elements of type T: f(i, result) is called exactly once for each,
/// in parallel and in no order. It must not write what the call reads.
template <class T, class Size, class F, detail::if_integers<Size> = 0>
auto into(Size size, [[maybe_unused]] F f) {
  constexpr bool is_callable = detail::takes_results<F, std::int64_t, T>();
  static_assert(is_callable, "warpfit: wf::into<T>(size, f) calls a const f(std::int64_t, T)");
  if constexpr (is_callable) {
    return detail::into_output<T, F, false>{f, detail::checked_count("into", "size", size), 1};
  } else {
    return detail::refused{size};
  }
}

/// The same for a matrix, with f(row, column, result).
template <class T, class Rows, class Columns, class F, detail::if_integers<Rows, Columns> = 0>
auto into(Rows rows, Columns columns, [[maybe_unused]] F f) {
  constexpr bool is_callable = detail::takes_results<F, std::int64_t, std::int64_t, T>();
  static_assert(
      is_callable,
      "warpfit: wf::into<T>(rows, columns, f) calls a const f(std::int64_t, std::int64_t, T)");
  if constexpr (is_callable) {
    const std::int64_t height = detail::checked_count("into", "rows", rows);
    const std::int64_t width = detail::checked_count("into", "columns", columns);
    detail::checked_product("into", height, width);
    return detail::into_output<T, F, true>{f, height, width};
  } else {
    return detail::refused{rows, columns};
  }
}

}  // namespace qualified
}  // namespace warpfit
