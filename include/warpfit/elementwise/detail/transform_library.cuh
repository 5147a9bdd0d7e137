#pragma once

#include <thrust/iterator/zip_iterator.h>
#include <cub/device/device_transform.cuh>
#include <cuda/functional>

#include <warpfit/elementwise/detail/transform_gpu.cuh>
#include <warpfit/parts/write/store_library.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// cub::DeviceTransform writes all of its output, and gains only on arrays. So views and counts go
/// through cub::DeviceFor.
template <class F, class... Ins, class... Outs>
void transform_with_cub(gpu_call& gpu,
                        const transform_call<F, type_list<Ins...>, type_list<Outs...>>& call) {
  if (call.size == 0) return;
  if constexpr ((is_memory<Ins> && ...)) {
    if (!call.count.is_set()) {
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
      return detail::call_cub(gpu, "cub::DeviceTransform", [&] {
        return cub::DeviceTransform::Transform(detail::pointers_of(call.in), out, call.size, f,
                                               gpu.stream());
      });
    }
  }
  detail::store_with_cub(gpu, detail::results_of(call), call.out, call.count);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
