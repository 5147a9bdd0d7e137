// What the peers that loop over segments share.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "peers/plain.cuh"

namespace bench::plain {

/// f(0), f(1) and so on, as an iterator.
template <class F>
auto through(F f) {
  return thrust::make_transform_iterator(thrust::counting_iterator<std::int32_t>{0}, f);
}

/// Of segment s, or with picks of segment picks[s].
struct length_of {
  const std::int32_t* offsets;
  const std::int32_t* picks = nullptr;

  __host__ __device__ std::int32_t operator()(int64_t s) const {
    if (picks != nullptr) s = picks[s];
    return offsets[s + 1] - offsets[s];
  }
};

/// The last of `count` segments that starts at `position` or before.
__device__ inline std::int32_t search(const std::int32_t* offsets, std::int32_t count,
                                      std::int32_t position) {
  std::int32_t low = 0;
  for (std::int32_t high = count; high - low > 1;) {
    const std::int32_t middle = low + (high - low) / 2;
    (offsets[middle] <= position ? low : high) = middle;
  }
  return low;
}

template <class Visit>
__global__ void warp_each_kernel(int64_t segments, const std::int32_t* offsets,
                                 const std::int32_t* picks, Visit visit) {
  const int64_t k = (int64_t{blockIdx.x} * block + threadIdx.x) / 32;
  if (k >= segments) return;
  const std::int32_t s = picks != nullptr ? picks[k] : static_cast<std::int32_t>(k);
  for (std::int32_t i = offsets[s] + threadIdx.x % 32; i < offsets[s + 1]; i += 32) visit(s, i);
}

/// A warp for each segment calls visit(segment, position).
template <class Visit>
std::function<void()> warp_each(workload& w, int64_t segments, const std::int32_t* offsets,
                                const std::int32_t* picks, Visit visit) {
  return [=, &w] {
    warp_each_kernel<<<blocks_for(32 * segments), block, 0, w.stream()>>>(segments, offsets, picks,
                                                                          visit);
  };
}

}  // namespace bench::plain
