// Every route of a row_dots_call. All but `direct` are those of segments, one head at a time.
#pragma once

#include <warpfit/reduce/detail/row_dots/call.hpp>
#ifdef __CUDACC__
#include <warpfit/reduce/detail/row_dots/kernel.cuh>
#endif

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class A, class B, class Sink>
struct runner<row_dots_call<A, B, Sink>> {
  using call_type = row_dots_call<A, B, Sink>;
  using of_head = runner<decltype(std::declval<call_type>().segments_of(0))>;

  static void on_host(host_call& host, const call_type& call) {
    for (std::int64_t head = 0; head < call.heads(); ++head)
      of_head::on_host(host, call.segments_of(head));
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const call_type& call) {
    if (gpu.takes(routes::direct)) return detail::multiply_rows_directly(gpu, call);
    for (std::int64_t head = 0; head < call.heads(); ++head)
      of_head::on_gpu(gpu, call.segments_of(head));
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
