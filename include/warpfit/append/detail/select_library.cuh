#pragma once

#include <cub/device/device_select.cuh>

#include <warpfit/append/detail/select_call.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The predicate with a result type that the host can see, which a __device__ lambda lacks.
template <class T, class Keep>
struct typed_predicate {
  mutable Keep keep;

  __device__ bool operator()(const T& value) const { return static_cast<bool>(keep(value)); }
};

template <class T>
struct store_if_it_fits {
  span<T> out;

  __device__ void operator()(std::int64_t i, const T& value) const {
    if (i < out.size()) out[i] = value;
  }
};

template <class T, class Keep, bool Ordered, class Output>
void select_with_cub(gpu_call& gpu, const select_call<T, Keep, Ordered>& call, Output out) {
  std::int64_t* count = nullptr;
  const auto select = [&](void* storage, std::size_t& bytes) {
    return cub::DeviceSelect::If(storage, bytes, call.in.data(), out, count, call.in.size(),
                                 typed_predicate<T, Keep>{call.keep}, gpu.stream());
  };
  const auto room = storage_for(gpu, select);
  const auto [storage, own_count] = gpu.scratch(room, room_for<std::int64_t>{1});
  count = call.count.width == 8 ? static_cast<std::int64_t*>(call.count.data) : own_count;
  run_cub(gpu, select, storage, room);
  if (count == own_count) store_count(gpu, count, call.count);
}

// CUB has no unordered form, so the ordered one serves for both.
template <class T, class Keep, bool Ordered>
void run_library(gpu_call& gpu, const select_call<T, Keep, Ordered>& call) {
  if (call.out.size() >= call.in.size()) return select_with_cub(gpu, call, call.out.data());
  select_with_cub(gpu, call, output_through(store_if_it_fits<T>{call.out}));
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
