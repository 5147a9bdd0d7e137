#pragma once

#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Body>
void for_each_with_cub(gpu_call& gpu, std::int32_t size, const Body& body) {
  detail::for_each(gpu, size, body);
}

template <class Body>
struct counted_from {
  std::int64_t first;
  Body body;

  __device__ void operator()(std::int64_t i) { body(first + i); }
};

/// A domain needs no memory, so it may have more indices than CUB takes at once.
template <class Body>
void for_each_with_cub(gpu_call& gpu, std::int64_t size, const Body& body) {
  for (std::int64_t first = 0; first < size;
       first += cuda::std::min<std::int64_t>(size - first, most_for_each))
    detail::for_each(gpu, cuda::std::min<std::int64_t>(size - first, most_for_each),
                     counted_from<Body>{first, body});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
