#pragma once

#include <thrust/iterator/zip_iterator.h>
#include <cub/device/device_transform.cuh>
#include <cuda/functional>

#include <warpfit/elementwise/detail/transform_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The functor with a result type that the host can see, which a __device__ lambda lacks.
template <class F, class Outputs, class... Outs>
struct typed_functor;

template <class F, std::size_t... O, class... Outs>
struct typed_functor<F, std::index_sequence<O...>, Outs...> {
  using result = std::conditional_t<sizeof...(Outs) == 1,
                                    cuda::std::tuple_element_t<0, cuda::std::tuple<Outs...>>,
                                    cuda::std::tuple<Outs...>>;
  mutable F f;

  template <class... Ins>
  __device__ result operator()(const Ins&... values) const {
    const auto returned = f(values...);
    return result(output_of<Outs, O, sizeof...(O)>(returned)...);
  }
};

template <class F, class In, class... Outs>
void run_library(gpu_call& gpu, const transform_call<F, In, type_list<Outs...>>& call) {
  if (call.size == 0) return;
  const auto out = cuda::std::apply(
      [](auto*... column) {
        if constexpr (sizeof...(column) == 1) {
          return (column, ...);
        } else {
          return thrust::make_zip_iterator(column...);
        }
      },
      call.out);
  // Copyable arguments let CUB fetch its tiles with bulk copies.
  const auto f = cuda::proclaim_copyable_arguments(
      typed_functor<F, std::index_sequence_for<Outs...>, Outs...>{call.f});
  gpu.check(cub::DeviceTransform::Transform(call.in, out, call.size, f, gpu.stream()),
            "cub::DeviceTransform");
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
