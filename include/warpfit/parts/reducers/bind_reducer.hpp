// From a tag, an input type and an output type to the reducer that does the work.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

#include <warpfit/core/detail/reduced_values.hpp>
#include <warpfit/parts/reducers/adapted_reducers.hpp>
#include <warpfit/parts/reducers/builtin_reducers.hpp>
#include <warpfit/parts/reducers/each.hpp>
#include <warpfit/parts/reducers/reducer_traits.hpp>
#include <warpfit/runtime/dispatch/archive.hpp>

namespace warpfit::detail {

/// The type to accumulate A and B in. Of two integers or two floating types it is the wider, and B
/// among equals; half precision counts as float. A mixed pair gives double if either has more than
/// 4 bytes, and float otherwise.
template <class A, class B>
constexpr auto choose_wider() {
  using a = arithmetic_t<A>;
  using b = arithmetic_t<B>;
  if constexpr (!is_number<A> || !is_number<B>) {
    return type_is<B>{};
  } else if constexpr (std::is_floating_point_v<a> == std::is_floating_point_v<b>) {
    return type_is<std::conditional_t<(sizeof(a) > sizeof(b)), a, b>>{};
  } else {
    return type_is<std::conditional_t<(sizeof(a) > 4 || sizeof(b) > 4), double, float>>{};
  }
}

template <class A, class B>
using wider_t = typename decltype(choose_wider<A, B>())::type;

/// The type in which a minimum or maximum compares. It orders values as Value does. Where it can,
/// it also holds the extremes of Result, which an empty input must give.
template <class Value, class Result>
constexpr auto choose_ordering() {
  static_assert(is_number<Value> && is_number<Result>,
                "warpfit: this built-in reducer needs numbers; write a reducer for other types");
  static_assert(std::is_integral_v<Value> || !std::is_integral_v<Result>,
                "warpfit: a floating minimum or maximum needs a floating output");
  if constexpr (!std::is_integral_v<Value>) {
    return type_is<wider_t<Value, Result>>{};
  } else if constexpr (!std::is_integral_v<Result>) {
    return type_is<double>{};
  } else {
    using limits = std::numeric_limits<Value>;
    constexpr bool holds = fits_in<Result>(+limits::min()) && fits_in<Result>(+limits::max());
    return type_is<std::conditional_t<holds, Result, Value>>{};
  }
}

template <class Value, class Result>
using ordering_t = typename decltype(choose_ordering<Value, Result>())::type;

template <class Value, class Result>
using averaging_t = std::conditional_t<std::is_integral_v<Value>, double, wider_t<Value, Result>>;

/// T, of an output of type Wrapper<T>; void for any other.
template <template <class> class Wrapper, class Out>
struct wrapped_in : type_is<void> {};
template <template <class> class Wrapper, class T>
struct wrapped_in<Wrapper, Wrapper<T>> : type_is<T> {};

template <class R, class Out>
inline constexpr bool writes_index_alone =
    is_one_of<R, argmin, argmax> && is_integer<Out> && std::is_signed_v<Out>;

/// The largest index that the reducer can write into an Out.
template <class R, class Out>
inline constexpr std::int64_t largest_index = [] {
  if constexpr (writes_index_alone<passed_t<R>, Out>) {
    return std::int64_t{std::numeric_limits<Out>::max()};
  } else {
    return largest_count;
  }
}();
template <class... Rs, class... Outs>
inline constexpr std::int64_t
    largest_index<option_types::each_tag<Rs...>, cuda::std::tuple<Outs...>> =
        std::min({largest_index<Rs, Outs>...});

/// Refuses an output of integers that cannot hold every index among so many values.
template <class R, class Out>
void check_index_fits(const char* operation, std::int64_t values) {
  constexpr std::int64_t largest = largest_index<R, Out>;
  if (values - 1 > largest)
    refuse(operation, "out has ", bits_of(largest) + 1, " bits, but an index may be up to ",
           values - 1);
}

template <class R, class Out>
inline constexpr bool lacks_wrapper =
    (is_one_of<R, argmin, argmax> && !writes_index_alone<R, Out> &&
     std::is_void_v<typename wrapped_in<indexed_value, Out>::type>) ||
    (std::is_same_v<R, minmax> && std::is_void_v<typename wrapped_in<minmax_result, Out>::type>) ||
    (std::is_same_v<R, moments> && std::is_void_v<typename wrapped_in<moments_result, Out>::type>);

/// Stands in for a reducer that lacks a member, so that only that one error is shown.
template <class Out>
struct broken_reducer {
  WARPFIT_HOST_DEVICE int identity() const { return 0; }
  template <class Value>
  WARPFIT_HOST_DEVICE int take(int state, const Value& /*value*/, std::int64_t /*index*/) const {
    return state;
  }
  WARPFIT_HOST_DEVICE int merge(int state, int /*other*/) const { return state; }
  WARPFIT_HOST_DEVICE Out finish(int /*state*/) const { return {}; }
};

template <class Values, class Outs, class Each, std::size_t... K>
auto bind_each(const Each& each, std::index_sequence<K...> arrays);

/// The reducer that takes Values and writes an Out. A tag becomes a built-in reducer, and a user's
/// reducer is checked and returned as it is.
template <class Value, class Out, class R>
auto bind_reducer([[maybe_unused]] const R& reducer) {
  if constexpr (!std::is_same_v<passed_t<R>, R>) {
    return detail::with_empty_result_of<Out>(reducer,
                                             detail::bind_reducer<Value, Out>(reducer.reducer));
  } else if constexpr (is_each<R>) {
    return detail::bind_each<Value, Out>(reducer, std::make_index_sequence<arrays_in<R>>{});
  } else if constexpr (lacks_wrapper<R, Out>) {
    static_assert(
        never<Out>,
        "warpfit: argmin and argmax write wf::indexed_value<T> or signed integers, minmax writes "
        "wf::minmax_result<T>, and moments writes wf::moments_result<T>");
    return broken_reducer<Out>{};
  } else if constexpr (std::is_same_v<R, sum>) {
    return sum_reducer<wider_t<Value, Out>>{};
  } else if constexpr (std::is_same_v<R, warpfit::product>) {
    return product_reducer<wider_t<Value, Out>>{};
  } else if constexpr (is_fold<R>) {
    return detail::fold_in<wider_t<Value, Out>>(reducer);
  } else if constexpr (writes_index_alone<R, Out>) {
    return index_reducer<arithmetic_t<Value>, std::is_same_v<R, argmax>>{};
  } else if constexpr (is_one_of<R, minimum, maximum>) {
    return extreme_reducer<ordering_t<Value, Out>, Out, std::is_same_v<R, maximum>>{};
  } else if constexpr (is_one_of<R, argmin, argmax>) {
    using result = typename wrapped_in<indexed_value, Out>::type;
    return arg_reducer<ordering_t<Value, result>, result, std::is_same_v<R, argmax>>{};
  } else if constexpr (std::is_same_v<R, minmax>) {
    using result = typename wrapped_in<minmax_result, Out>::type;
    return minmax_reducer<ordering_t<Value, result>, result>{};
  } else if constexpr (std::is_same_v<R, mean>) {
    static_assert(!std::is_integral_v<Out>, "warpfit: a mean needs a floating output");
    return mean_reducer<averaging_t<Value, Out>>{};
  } else if constexpr (std::is_same_v<R, log_sum_exp>) {
    static_assert(!std::is_integral_v<Out>, "warpfit: log_sum_exp needs a floating output");
    return log_sum_exp_reducer<averaging_t<Value, Out>>{};
  } else if constexpr (std::is_same_v<R, moments>) {
    using result = typename wrapped_in<moments_result, Out>::type;
    static_assert(!std::is_integral_v<result>, "warpfit: moments need a floating output");
    return moments_reducer<averaging_t<Value, result>, result>{};
  } else if constexpr (std::is_same_v<R, exact_sum>) {
    static_assert(never<R>,
                  "warpfit: exact_sum takes whole ranges only, through wf::reduce, and no option");
    return broken_reducer<Out>{};
  } else if constexpr (check_reducer<R, Value>()) {
    return reducer;
  } else {
    return broken_reducer<Out>{};
  }
}

template <class Values, class Outs, class Each, std::size_t... K>
auto bind_each(const Each& each, std::index_sequence<K...> /*arrays*/) {
  using cuda::std::tuple_element_t;
  auto bound = cuda::std::make_tuple(
      detail::bind_reducer<tuple_element_t<K, Values>, tuple_element_t<K, Outs>>(
          cuda::std::get<K>(each.reducers))...);
  return each_reducer<Outs, decltype(bound)>{{}, bound};
}

template <class R, class Value, class Out>
using bound_t = decltype(detail::bind_reducer<Value, Out>(std::declval<const R&>()));

template <class R, class Value>
constexpr auto choose_returned() {
  using number = arithmetic_t<Value>;
  using average = std::conditional_t<std::is_integral_v<Value>, double, number>;
  constexpr bool is_like_sum = is_one_of<R, sum, warpfit::product> || is_fold<R>;
  if constexpr (is_like_sum && std::is_integral_v<Value>) {
    constexpr bool is_unsigned = std::is_unsigned_v<Value> && is_integer<Value>;
    return type_is<std::conditional_t<is_unsigned, std::uint64_t, std::int64_t>>{};
  } else if constexpr (is_like_sum || is_one_of<R, minimum, maximum, exact_sum>) {
    return type_is<number>{};
  } else if constexpr (is_one_of<R, argmin, argmax>) {
    return type_is<indexed_value<number>>{};
  } else if constexpr (std::is_same_v<R, minmax>) {
    return type_is<minmax_result<number>>{};
  } else if constexpr (is_one_of<R, mean, log_sum_exp>) {
    return type_is<average>{};
  } else if constexpr (std::is_same_v<R, moments>) {
    return type_is<moments_result<average>>{};
  } else if constexpr (check_reducer<R, Value>()) {
    return type_is<finished_t<R>>{};
  } else {
    return type_is<int>{};
  }
}

/// What a reduction of Value returns when it has no output to go by.
template <class R, class Value>
using returned_t = typename decltype(choose_returned<R, Value>())::type;

template <class R>
std::string reducer_name() {
  if constexpr (is_builtin<R>) {
    if constexpr (R::name != nullptr) return R::name;
  }
  return type_name<R>();
}

/// Whether the archive holds the reduction of T into Out by a reducer that has been bound.
template <class T, class R, class Out, class List = stock_reductions>
inline constexpr bool is_stock_reduction = false;
template <class T, class R, class Out, class... Ts, class... Tags, class... Outs>
inline constexpr bool is_stock_reduction<T, R, Out, type_list<reduction<Ts, Tags, Outs>...>> =
    is_one_of<type_list<T, R, Out>, type_list<Ts, bound_t<Tags, Ts, Outs>, Outs>...>;

}  // namespace warpfit::detail
