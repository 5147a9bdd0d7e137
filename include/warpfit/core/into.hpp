// wf::into and wf::into_rows: outputs that hand their results to a functor.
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

template <class T, class F>
struct into_rows_output {
  using value_type = T;

  F f;
  std::int64_t rows;
  std::int64_t columns;

  std::int64_t size() const { return rows; }
};

template <class T>
inline constexpr bool is_into_rows = false;
template <class T, class F>
inline constexpr bool is_into_rows<into_rows_output<T, F>> = true;
template <class T, class F>
inline constexpr bool is_into<into_rows_output<T, F>> = true;
template <class T, class F>
inline constexpr bool has_rows<into_rows_output<T, F>> = true;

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

/// Stands for a matrix of T, for work that needs a whole row: a team of threads calls f(i, row)
/// together, once for each row. f is a generic lambda, or has a templated call operator. `row` has
///   row.size()              the number of columns
///   row.each(g)             calls g(j, value) once for each column
///   row.reduce(g, reducer)  gives every thread the reduction of g(j, value)
///   row.once(g)             runs g() in one thread, and gives every thread its result
/// All threads of the team must make the same calls, and side effects belong in each and once.
template <class T, class Rows, class Columns, class F, detail::if_integers<Rows, Columns> = 0>
detail::into_rows_output<T, F> into_rows(Rows rows, Columns columns, F f) {
  const std::int64_t height = detail::checked_count("into_rows", "rows", rows);
  const std::int64_t width = detail::checked_count("into_rows", "columns", columns);
  detail::checked_product("into_rows", height, width);
  return {f, height, width};
}

}  // namespace qualified
}  // namespace warpfit
