// The reducer of a zip, whose values, states and results are tuples.
#pragma once

#include <cuda/std/tuple>
#include <utility>

#include <warpfit/parts/reducers/reducer_traits.hpp>

namespace warpfit::detail {

template <class Results, class Reducers,
          class = std::make_index_sequence<cuda::std::tuple_size_v<Results>>>
struct each_reducer;

template <class... Outs, class... Rs, std::size_t... K>
struct each_reducer<cuda::std::tuple<Outs...>, cuda::std::tuple<Rs...>, std::index_sequence<K...>>
    : builtin_reducer {
  static constexpr bool commutes = (detail::commutes<Rs> && ...);
  static constexpr bool only_compares = (detail::only_compares<Rs> && ...);
  static constexpr bool uses_index = (detail::uses_index<Rs> || ...);

  using state = cuda::std::tuple<state_t<Rs>...>;

  cuda::std::tuple<Rs...> reducers;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state identity() const {
    return state{cuda::std::get<K>(reducers).identity()...};
  }
  WARPFIT_CALLS_EITHER_SIDE
  template <class Values>
  WARPFIT_HOST_DEVICE state take(const state& s, const Values& values, std::int64_t index) const {
    using cuda::std::get;
    return state{get<K>(reducers).take(get<K>(s), get<K>(values), index)...};
  }
  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state merge(const state& a, const state& b) const {
    using cuda::std::get;
    return state{get<K>(reducers).merge(get<K>(a), get<K>(b))...};
  }
  WARPFIT_HOST_DEVICE cuda::std::tuple<Outs...> finish(const state& s) const {
    using cuda::std::get;
    return cuda::std::tuple<Outs...>{detail::finish_as<Outs>(get<K>(reducers), get<K>(s))...};
  }
};

}  // namespace warpfit::detail
