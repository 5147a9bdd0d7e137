#pragma once

#include <warpfit/elementwise/detail/for_each_call.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <int Rank, class F>
void run_library(gpu_call& gpu, const for_each_call<Rank, F>& call) {
  if (call.is_narrow()) {
    for_each(gpu, static_cast<std::int32_t>(call.size), flattened<Rank, F, std::int32_t>{call});
  } else {
    for_each(gpu, call.size, flattened<Rank, F, std::int64_t>{call});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
