#pragma once

#include <warpfit/elementwise/detail/for_each_call.hpp>
#ifdef __CUDACC__
#include <warpfit/elementwise/detail/for_each_gpu.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/elementwise/detail/for_each_library.cuh>
#endif

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

template <int Rank, class F>
struct runner<for_each_call<Rank, F>> {
  static void on_host(host_call& /*host*/, const for_each_call<Rank, F>& call) {
    detail::for_each_on_host(call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const for_each_call<Rank, F>& call) {
    detail::with_position_for(call.size, [&](auto size) {
      using position = decltype(size);
#ifdef WARPFIT_WITH_LIBRARY_PATH
      if (gpu.takes(routes::cub_for))
        return detail::for_each_with_cub(gpu, size, flattened<Rank, F, position>{call});
#endif
      detail::for_each_in_tiles<position>(gpu, call);
    });
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// Calls f(x), f(x, y) or f(x, y, z), of std::int64_t, once for each index of the domain, in
/// parallel. Neighbouring threads get neighbouring x, so make x the contiguous axis.
template <class Policy, int Rank, class F>
void for_each_index(const Policy& policy, const domain<Rank>& indices, F f) {
  detail::dispatch(detail::policy_of(policy),
                   detail::for_each_call<Rank, F>{"for_each_index", indices, indices.volume(), f});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
