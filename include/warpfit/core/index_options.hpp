// The options of operations that take indices. An index outside its table is never read or written;
// by default it gives an index_error.
#pragma once

#include <cuda/std/tuple>
#include <optional>

#include <warpfit/core/detail/checked_value.hpp>
#include <warpfit/core/detail/view_types.hpp>
#include <warpfit/core/options.hpp>

namespace warpfit {

/// The types of the options below. Pass the constants and functions, such as wf::skip, rather than
/// naming these. The namespace holds no functions, so argument-dependent lookup finds nothing here.
namespace option_types {

struct bounds_kind;
struct order_kind;
struct weights_kind;
struct use_kind;

struct ordering_kind;
struct unordered_option {
  using kind = ordering_kind;
};

struct room_kind;
struct truncate_option {
  using kind = room_kind;
};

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

template <class Input>
struct order_option {
  using kind = order_kind;
  Input lists;
};

template <class Input>
struct weights_option {
  using kind = weights_kind;
  Input values;
};

}  // namespace option_types

namespace detail {

using namespace option_types;  // NOLINT(google-build-using-namespace)

template <class... Options>
auto bounds_option(const Options&... options) {
  return detail::option_or<bounds_kind>(report_option{}, options...);
}

template <class Option>
inline constexpr bool is_fill = false;
template <class... Ts>
inline constexpr bool is_fill<fill_option<Ts...>> = true;

/// The option's values in the columns' types, if it has any.
template <class... Ts, class Option>
std::optional<cuda::std::tuple<Ts...>> fill_values([[maybe_unused]] const char* operation,
                                                   [[maybe_unused]] const Option& option) {
  if constexpr (is_fill<Option>) {
    static_assert(cuda::std::tuple_size_v<decltype(option.values)> == sizeof...(Ts),
                  "warpfit: wf::fill_with needs one value for each range of the table");
    return cuda::std::apply(
        [&](const auto&... value) {
          return cuda::std::tuple<Ts...>(
              detail::checked_value<Ts>(operation, "the fill value", value)...);
        },
        option.values);
  } else {
    return std::nullopt;
  }
}

}  // namespace detail

/// Leave out an entry whose index is out of range. gather, gather_lists and gathered take
/// wf::fill_with in its place.
inline constexpr option_types::skip_option skip{};

/// Move an index that is out of range to the nearer end of the table.
inline constexpr option_types::clamp_option clamp{};

/// For select and factorize: any order will do, which is faster.
inline constexpr option_types::unordered_option unordered{};

/// For wf::first, and for select, factorize and gather_segments where the count stays on the
/// device: keep what fits. Without it, too little room is an index_error.
inline constexpr option_types::truncate_option truncate{};

/// For index_plan: build only what gather needs, or only what scatter and scatter_reduce need.
inline constexpr option_types::use_option for_gather{true, false};
inline constexpr option_types::use_option for_scatter{false, true};

/// For gather, gather_lists and gathered: what an index out of range gives, one value for each
/// range of a zip. A value that does not fit its range's type is an argument_error.
template <class... Ts>
option_types::fill_option<Ts...> fill_with(const Ts&... values) {
  return {{values...}};
}

/// For gather_lists: output row i takes list lists[i]. For for_each_in_segments and
/// transform_reduce_segments: the segments to visit.
template <class Range>
auto order([[maybe_unused]] Range&& lists) {
  if constexpr (detail::are_accepted<detail::argument::order<Range, detail::takes::views>>()) {
    return option_types::order_option<detail::input_t<Range&>>{detail::input_of(lists)};
  } else {
    return option_types::order_option<span<const int>>{};
  }
}

/// For gather_reduce and scatter_reduce with sum: a factor for each of the indices. A matrix has a
/// row for each of the indices and a column for each head, and head h weighs the h-th equal share
/// of a table's row.
template <class Factors>
auto weights([[maybe_unused]] Factors&& factors) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::weights<Factors, views | rows>>()) {
    return option_types::weights_option<detail::input_t<Factors&>>{detail::input_of(factors)};
  } else {
    return option_types::weights_option<detail::refused>{};
  }
}

}  // namespace warpfit
