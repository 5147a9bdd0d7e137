// The options of operations that take indices. An index outside its table is never read or written;
// by default it gives an index_error.
#pragma once

#include <cuda/std/tuple>

#include <warpfit/core/integer_array.hpp>
#include <warpfit/core/matrix.hpp>
#include <warpfit/core/options.hpp>
#include <warpfit/core/span.hpp>

namespace warpfit {
namespace detail {

struct bounds_kind;
struct order_kind;
struct weights_kind;
struct use_kind;

/// What a plan is built for.
struct use_option {
  using kind = use_kind;
  bool gathers;
  bool scatters;
};

struct report_option {
  using kind = bounds_kind;
};
struct skip_option {
  using kind = bounds_kind;
};
struct clamp_option {
  using kind = bounds_kind;
};

template <class... Ts>
struct fill_option {
  using kind = bounds_kind;
  cuda::std::tuple<Ts...> values;
};

struct order_option {
  using kind = order_kind;
  integer_array lists;
};

template <class W>
struct weights_option {
  using kind = weights_kind;
  strided<const W> values;
};

}  // namespace detail

/// For scatter, gather_reduce, scatter_reduce, group and index_plan: leave out an entry whose index
/// is out of range.
inline constexpr detail::skip_option skip{};

/// Move an index that is out of range to the nearer end of the table.
inline constexpr detail::clamp_option clamp{};

/// For index_plan: build only what gather needs, or only what scatter and scatter_reduce need.
inline constexpr detail::use_option for_gather{true, false};
inline constexpr detail::use_option for_scatter{false, true};

/// For gather and gather_lists: what an index out of range gives, one value for each range of a
/// zip.
template <class... Ts>
detail::fill_option<Ts...> fill_with(const Ts&... values) {
  return {{values...}};
}

/// For gather_lists: output row i takes list lists[i].
template <class Range>
detail::order_option order(Range&& lists) {
  return {detail::integers_of(lists)};
}

/// For gather_reduce with sum: a factor for each of the indices. A matrix has a row for each of the
/// indices and a column for each head, and head h weighs the h-th equal share of a table's row.
template <class Factors>
auto weights(Factors&& factors) {
  const auto rows = detail::input_rows(factors);
  return detail::weights_option<typename decltype(rows)::value_type>{rows};
}

}  // namespace warpfit
