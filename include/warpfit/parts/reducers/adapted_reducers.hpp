// The reducers that are made from something of the caller's: wf::fold and wf::if_empty.
#pragma once

#include <warpfit/core/detail/checked_value.hpp>
#include <warpfit/core/detail/reduced_zips.hpp>
#include <warpfit/core/options.hpp>
#include <warpfit/parts/reducers/reducer_traits.hpp>

namespace warpfit::detail {

template <class Acc, class Op>
struct fold_reducer : builtin_reducer {
  Acc start;
  Op op;

  WARPFIT_HOST_DEVICE Acc identity() const { return start; }
  template <class Value>
  WARPFIT_HOST_DEVICE Acc take(const Acc& state, const Value& value, std::int64_t /*index*/) const {
    return merge(state, detail::convert<Acc>(value));
  }
  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE Acc merge(const Acc& a, const Acc& b) const {
    return detail::convert<Acc>(op(a, b));
  }
  WARPFIT_HOST_DEVICE Acc finish(const Acc& state) const { return state; }
};

/// A negative identity may wrap into an unsigned type, so that -1 serves a bitwise and.
template <class Acc, class Identity, class Op>
fold_reducer<Acc, Op> fold_in(const option_types::fold_tag<Identity, Op>& tag) {
  if constexpr (std::is_unsigned_v<Acc> && is_integer<Identity> && std::is_signed_v<Identity>) {
    if (tag.start < 0) return {{}, static_cast<Acc>(tag.start), tag.op};
  }
  return {{}, detail::checked_value<Acc>("fold", "the identity", tag.start), tag.op};
}

/// Gives `otherwise` for a state that has taken no value. Comparing the state with the identity
/// would not do: a maximum of -inf has had a value.
template <class R, class Out>
struct or_else_reducer : builtin_reducer {
  static constexpr bool commutes = detail::commutes<R>;
  static constexpr bool only_compares = detail::only_compares<R>;
  static constexpr bool uses_index = detail::uses_index<R>;

  struct state {
    state_t<R> held;
    int has_values;
  };

  R reducer;
  Out otherwise;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state identity() const { return {reducer.identity(), 0}; }
  WARPFIT_CALLS_EITHER_SIDE
  template <class Value>
  WARPFIT_HOST_DEVICE state take(const state& s, const Value& value, std::int64_t index) const {
    return {reducer.take(s.held, value, index), 1};
  }
  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state merge(const state& a, const state& b) const {
    return {reducer.merge(a.held, b.held), a.has_values | b.has_values};
  }
  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE Out finish(const state& s) const {
    return s.has_values != 0 ? detail::finish_as<Out>(reducer, s.held) : otherwise;
  }
};

/// A caller's reducer together with their wf::if_empty, until it is bound.
template <class R, class Value>
struct or_else {
  R reducer;
  Value otherwise;
};

/// The reducer of array K of so many, with its value of wf::if_empty.
template <std::size_t K, std::size_t Arrays, class R, class... Options>
auto with_empty_result_at(const R& reducer, [[maybe_unused]] const Options&... options) {
  if constexpr ((is_of_kind<Options, option_types::empty_kind> || ...)) {
    const auto values = detail::option_or<option_types::empty_kind>(0, options...).values;
    constexpr bool has_all = cuda::std::tuple_size_v<decltype(values)> == Arrays;
    static_assert(has_all || K != 0, "warpfit: wf::if_empty needs one value for each output");
    if constexpr (has_all) {
      auto value = cuda::std::get<K>(values);
      return or_else<R, decltype(value)>{reducer, value};
    } else {
      return reducer;
    }
  } else {
    return reducer;
  }
}

template <class R, std::size_t... K, class... Options>
auto each_with_empty_result(const R& reducer, std::index_sequence<K...> /*arrays*/,
                            const Options&... options) {
  return qualified::each(
      detail::with_empty_result_at<K, sizeof...(K)>(detail::reducer_at<K>(reducer), options...)...);
}

/// The reducer that an operation hands on, given its options. If its `In` is a zip, that is a
/// wf::each.
template <class In = void, class R, class... Options>
auto with_empty_result(const R& reducer, const Options&... options) {
  constexpr std::size_t arrays = arrays_in<std::decay_t<In>>;
  if constexpr (arrays == 0) {
    return detail::with_empty_result_at<0, 1>(reducer, options...);
  } else {
    return detail::each_with_empty_result(reducer, std::make_index_sequence<arrays>{}, options...);
  }
}

/// The reducer as the caller passed it.
template <class R>
const R& as_passed(const R& reducer) {
  return reducer;
}
template <class R, class Value>
const R& as_passed(const or_else<R, Value>& both) {
  return both.reducer;
}

template <class R>
using passed_t = std::decay_t<decltype(detail::as_passed(std::declval<const R&>()))>;

/// `bound`, with the wf::if_empty of `given` if that has one.
template <class Out, class Bound, class R>
Bound with_empty_result_of(const R& /*given*/, const Bound& bound) {
  return bound;
}
template <class Out, class Bound, class R, class Value>
or_else_reducer<Bound, Out> with_empty_result_of(const or_else<R, Value>& given,
                                                 const Bound& bound) {
  return {{}, bound, detail::checked_value<Out>("if_empty", "the value", given.otherwise)};
}

}  // namespace warpfit::detail
