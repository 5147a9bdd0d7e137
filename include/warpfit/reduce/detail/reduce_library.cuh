#pragma once

#include <cub/device/device_reduce.cuh>

#include <warpfit/parts/reducers/cub_adaptors.hpp>
#include <warpfit/reduce/detail/reduce_call.hpp>
#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Reader, class Reducer>
struct state_at_position {
  Reader reader;
  Reducer reducer;
  fault_reporter faults;

  __device__ state_t<Reducer> operator()(std::int64_t position) const {
    return reducer.take(reducer.identity(),
                        detail::load<1>(reader, aligned_at{position}, faults).at[0], position);
  }
};

/// A type of its own, since the test keeps a thread's loads from overlapping.
template <class Reader, class Reducer>
struct state_below_count {
  state_at_position<Reader, Reducer> state_at;
  const std::int64_t* size;  // after the count has cut it

  __device__ state_t<Reducer> operator()(std::int64_t position) const {
    return position < __ldg(size) ? state_at(position) : state_at.reducer.identity();
  }
};

/// CUB uses vector loads only on a plain pointer.
template <class Reader, class Reducer>
inline constexpr bool suits_pointer = false;
template <class T, class Reducer>
inline constexpr bool suits_pointer<mapped_arrays<as_is, T>, Reducer> =
    std::is_arithmetic_v<T> && takes_by_merging<Reducer>;

template <class Reader, class Reducer, class Out>
void reduce_with_cub(gpu_call& gpu, const reduce_call<Reader, Reducer, Out>& call) {
  detail::require_commuting<Reducer>(call.name);
  if constexpr (commutes<Reducer>) {
    const auto out = detail::output_through(call.store());
    const auto reduce = [&](auto in) {
      return [&, in](void* storage, std::size_t& bytes) {
        return cub::DeviceReduce::Reduce(storage, bytes, in, out, call.reader.size(),
                                         merge_operator<Reducer>{call.reducer},
                                         lazy_identity<Reducer>{call.reducer}, gpu.stream());
      };
    };
    const state_at_position<Reader, Reducer> state_at{call.reader, call.reducer, gpu.faults()};
    if (call.count.is_set()) {
      const auto below = [&](const std::int64_t* size) {
        return reduce(detail::input_through(state_below_count<Reader, Reducer>{state_at, size}));
      };
      const auto room = detail::storage_for(gpu, below(nullptr));
      const auto [storage, size] = gpu.scratch(room, room_for<std::int64_t>{1});
      detail::for_each(gpu, 1, store_cut{call.count, call.reader.size(), size});
      detail::run_cub(gpu, below(size), storage, room);
    } else if constexpr (suits_pointer<Reader, Reducer>) {
      detail::run_cub(gpu, reduce(cuda::std::get<0>(call.reader.inputs).data()));
    } else {
      detail::run_cub(gpu, reduce(detail::input_through(state_at)));
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
