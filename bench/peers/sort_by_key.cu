#include "peers/sort_by_key.hpp"

#include <cuda_fp16.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

#include "harness/data.cuh"
#include "peers/plain.cuh"

namespace bench {
namespace {

template <class Index, class T, class Merge>
__global__ void merge_runs(const int32_t* runs, const Index* keys, const T* results, T* out,
                           Merge merge) {
  const int64_t run = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (run < *runs) out[keys[run]] = merge(out[keys[run]], results[run]);
}

struct to_float {
  __device__ float operator()(__half value) const { return __half2float(value); }
};

template <class T>
auto as_terms(T* values) {
  return values;
}

auto as_terms(__half* values) { return thrust::make_transform_iterator(values, to_float{}); }

}  // namespace

template <class Reducer, class T, class Index>
std::function<void()> sort_by_key(workload& w, wf::span<T> in, wf::span<Index> indices,
                                  wf::span<wf::detail::arithmetic_t<T>> out) {
  using merge =
      std::conditional_t<std::is_same_v<Reducer, wf::sum>, cuda::std::plus<>, cuda::maximum<>>;
  const auto size = static_cast<int>(in.size());
  const int64_t most_runs = std::min(in.size(), out.size());
  auto* keys = w.array<Index>(size).data();
  auto* values = w.array<T>(size).data();
  auto* found = w.array<Index>(most_runs).data();
  auto* results = w.array<wf::detail::arithmetic_t<T>>(most_runs).data();
  auto* runs = w.array<int32_t>(1).data();
  const int bits = std::max(wf::detail::bits_of(out.size() - 1), 1);
  const auto sort = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, indices.data(), keys, in.data(), values,
                                           size, 0, bits, w.stream());
  });
  const auto reduce = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(storage, bytes, keys, found, as_terms(values), results,
                                          runs, merge{}, size, w.stream());
  });
  return [=, &w] {
    sort();
    reduce();
    merge_runs<<<plain::blocks_for(most_runs), plain::block, 0, w.stream()>>>(runs, found, results,
                                                                              out.data(), merge{});
  };
}

using peer = std::function<void()>;
template peer sort_by_key<wf::sum>(workload&, wf::span<__half>, wf::span<int32_t>, wf::span<float>);
template peer sort_by_key<wf::sum>(workload&, wf::span<float>, wf::span<int32_t>, wf::span<float>);
template peer sort_by_key<wf::sum>(workload&, wf::span<float>, wf::span<int64_t>, wf::span<float>);
template peer sort_by_key<wf::sum>(workload&, wf::span<double>, wf::span<int32_t>,
                                   wf::span<double>);
template peer sort_by_key<wf::maximum>(workload&, wf::span<float>, wf::span<int32_t>,
                                       wf::span<float>);

}  // namespace bench
