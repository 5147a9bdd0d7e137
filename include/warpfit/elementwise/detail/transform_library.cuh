#pragma once

#include <thrust/iterator/zip_iterator.h>
#include <cub/device/device_transform.cuh>
#include <cuda/functional>

#include <warpfit/core/cub_names.cuh>
#include <warpfit/elementwise/detail/transform_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class F, class In, class... Outs>
void transform_with_cub(gpu_call& gpu, const transform_call<F, In, type_list<Outs...>>& call) {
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
  const auto f = cuda::proclaim_copyable_arguments(typed_functor<F, Outs...>{call.f});
  gpu.check(cub::DeviceTransform::Transform(detail::pointers_of(call.in), out, call.size, f,
                                            gpu.stream()),
            "cub::DeviceTransform");
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
