#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <cub/device/device_reduce.cuh>

#include <warpfit/parts/reducers/cub_adaptors.hpp>
#include <warpfit/reduce/detail/reduce_call.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Source, class Reducer>
struct state_at_position {
  Source source;
  Reducer reducer;

  __device__ state_t<Reducer> operator()(std::int64_t position) const {
    return reducer.take(reducer.identity(), detail::load<1>(source, aligned_at{position}).at[0],
                        position);
  }
};

template <class Reducer, class Out>
struct finisher {
  Reducer reducer;

  __device__ Out operator()(const state_t<Reducer>& state) const {
    return detail::finish_as<Out>(reducer, state);
  }
};

template <class Source, class Reducer, class Out>
auto library_input(const reduce_call<Source, Reducer, Out>& call) {
  return thrust::make_transform_iterator(
      thrust::counting_iterator<std::int64_t>{0},
      state_at_position<Source, Reducer>{call.source, call.reducer});
}

/// CUB uses vector loads only on a plain pointer.
template <class T, class Reducer, class Out,
          std::enable_if_t<std::is_arithmetic_v<T> && takes_by_merging<Reducer>, int> = 0>
const T* library_input(const plain_reduce_call<T, Reducer, Out>& call) {
  return cuda::std::get<0>(call.source.inputs).data();
}

template <class Source, class Reducer, class Out>
void reduce_with_cub(gpu_call& gpu, const reduce_call<Source, Reducer, Out>& call) {
  detail::require_commuting<Reducer>(call.name);
  if constexpr (commutes<Reducer>) {
    const auto out =
        thrust::make_transform_output_iterator(call.out, finisher<Reducer, Out>{call.reducer});
    detail::run_cub(gpu, [&](void* storage, std::size_t& bytes) {
      return cub::DeviceReduce::Reduce(storage, bytes, detail::library_input(call), out,
                                       call.source.size(), merge_operator<Reducer>{call.reducer},
                                       lazy_identity<Reducer>{call.reducer}, gpu.stream());
    });
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
