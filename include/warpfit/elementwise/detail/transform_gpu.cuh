#pragma once

#include <warpfit/elementwise/detail/transform_call.hpp>
#include <warpfit/parts/write/tile_store.cuh>

namespace warpfit::detail {

/// The functor with a result type that the host can see, which a __device__ lambda lacks.
template <class F, class Out, class... Outs>
struct typed_functor {
  using result = std::conditional_t<sizeof...(Outs) == 0, Out, cuda::std::tuple<Out, Outs...>>;
  mutable F f;

  template <class... Ins>
  __device__ result operator()(const Ins&... values) const {
    return typed<Out, Outs...>(f(values...), std::index_sequence_for<Out, Outs...>{});
  }

 private:
  template <class... Ts, class Returned, std::size_t... O>
  __device__ static result typed(const Returned& returned, std::index_sequence<O...> /*outputs*/) {
    return result(detail::output_of<Ts, O, sizeof...(O)>(returned)...);
  }
};

inline namespace WARPFIT_ABI {

template <class F, class... Ins, class... Outs>
mapped_reader<typed_functor<F, Outs...>, Ins...> results_of(
    const transform_call<F, type_list<Ins...>, type_list<Outs...>>& call) {
  return {call.in, call.size, {call.f}};
}

template <class Call>
void transform_in_tiles(gpu_call& gpu, const Call& call) {
  detail::store_in_tiles(gpu, detail::results_of(call), call.out, call.count);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
