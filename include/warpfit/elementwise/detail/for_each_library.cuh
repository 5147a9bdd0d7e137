#pragma once

#include <warpfit/elementwise/detail/for_each_call.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <int Rank, class F>
void run_library(gpu_call& gpu, const for_each_call<Rank, F>& call) {
  with_position_for(
      call.size, [&](auto size) { for_each(gpu, size, flattened<Rank, F, decltype(size)>{call}); });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
