// A reduction of a zip, as one of a view of tuples.
#pragma once

#include <warpfit/core/detail/reduced_values.hpp>
#include <warpfit/core/detail/view_types.hpp>

namespace warpfit::detail {

struct as_tuple {
  template <class... Ts>
  WARPFIT_HOST_DEVICE cuda::std::tuple<Ts...> operator()(const Ts&... values) const {
    return cuda::std::tuple<Ts...>{values...};
  }
};

/// input_of, for an argument that may be a zip.
template <class In>
auto values_of([[maybe_unused]] const char* operation, In&& in) {
  if constexpr (is_zip<std::decay_t<In>>) {
    return cuda::std::apply(
        [&](const auto&... each) {
          using values = cuda::std::tuple<value_of<decltype(each)>...>;
          const mapped_view<as_tuple, values, std::decay_t<decltype(each)>...> view{{each...}, {}};
          detail::check_sizes(operation, "in", view.inputs, "the zip's first range", view.size());
          return view;
        },
        detail::inputs_of(in));
  } else {
    return detail::input_of(in);
  }
}

template <class T>
inline constexpr std::size_t arrays_in = 0;
template <class... Columns>
inline constexpr std::size_t arrays_in<zipped<Columns...>> = sizeof...(Columns);
template <class... Rs>
inline constexpr std::size_t arrays_in<option_types::each_tag<Rs...>> = sizeof...(Rs);

/// The reducer of array K.
template <std::size_t K, class R>
const auto& reducer_at(const R& reducer) {
  if constexpr (is_each<R>) {
    return cuda::std::get<K>(reducer.reducers);
  } else {
    return reducer;
  }
}

template <std::size_t K, class R>
using reducer_at_t = std::decay_t<decltype(detail::reducer_at<K>(std::declval<const R&>()))>;

template <class R, class... Ins, class... Outs, std::size_t... K>
constexpr bool each_is_accepted(type_list<zipped<Ins...>, zipped<Outs...>> /*zips*/,
                                std::index_sequence<K...> /*arrays*/) {
  return detail::are_accepted<
      argument::reducer<reducer_at_t<K, R>>...,
      argument::reduced<reducer_at_t<K, R>, value_of<Ins>, value_of<Outs>>...>();
}

template <class R, std::size_t Ins, std::size_t Outs>
constexpr bool zips_line_up() {
  static_assert(Ins == Outs, "warpfit: 'in' and 'out' must be zips of as many ranges");
  constexpr bool has_reducers = !is_each<R> || arrays_in<R> == Ins;
  static_assert(Ins != Outs || has_reducers,
                "warpfit: wf::each needs a zip, with a range for each of its reducers");
  return Ins == Outs && has_reducers;
}

/// are_accepted for the reducer of an operation that takes zips, once `in` and `out` have been.
template <class R, class In, class Out>
constexpr bool accepts_reducer() {
  using in = std::decay_t<In>;
  using out = std::decay_t<Out>;
  constexpr std::size_t arrays = arrays_in<in>;
  if constexpr (!detail::zips_line_up<R, arrays, arrays_in<out>>()) {
    return false;
  } else if constexpr (arrays == 0) {
    return detail::are_accepted<argument::reducer<R>,
                                argument::reduced<R, value_of<In>, value_of<Out>>>();
  } else {
    return detail::each_is_accepted<R>(type_list<in, out>{}, std::make_index_sequence<arrays>{});
  }
}

/// are_accepted for the arguments, and then accepts_reducer.
template <class R, class In, class Out, class... Arguments>
constexpr bool accepts_reduction() {
  if constexpr (detail::are_accepted<Arguments...>()) {
    return detail::accepts_reducer<R, In, Out>();
  } else {
    return false;
  }
}

}  // namespace warpfit::detail
