// Calling CUB from an operation's library path.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_for.cuh>

#include <cstddef>
#include <cstdint>

#include <warpfit/core/cub_names.cuh>
#include <warpfit/core/iterators.cuh>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// Every call into CUB goes through this. CUB would report another caller's stale error as its own,
/// so that is cleared first.
template <class Call>
void call_cub(gpu_call& gpu, const char* step, const Call& call) {
  cudaGetLastError();
  gpu.check(call(), step);
}

/// The temporary storage that `algorithm(storage, bytes)` asks for. A null pointer would make the
/// real run another query, so it is never empty.
template <class Algorithm>
room_for<std::byte> storage_for(gpu_call& gpu, const Algorithm& algorithm) {
  std::size_t bytes = 0;
  detail::call_cub(gpu, "sizing CUB's storage", [&] { return algorithm(nullptr, bytes); });
  return {cuda::std::max<std::int64_t>(static_cast<std::int64_t>(bytes), 1)};
}

template <class Algorithm>
void run_cub(gpu_call& gpu, const Algorithm& algorithm, std::byte* storage,
             room_for<std::byte> room) {
  auto bytes = static_cast<std::size_t>(room.count);
  detail::call_cub(gpu, "CUB", [&] { return algorithm(storage, bytes); });
}

/// Both phases of a CUB algorithm that needs no other scratch.
template <class Algorithm>
void run_cub(gpu_call& gpu, const Algorithm& algorithm) {
  const auto room = detail::storage_for(gpu, algorithm);
  const auto [storage] = gpu.scratch(room);
  detail::run_cub(gpu, algorithm, storage, room);
}

/// An input iterator that gives value_at(i).
template <class ValueAt>
auto input_through(const ValueAt& value_at) {
  return thrust::make_transform_iterator(thrust::counting_iterator<std::int64_t>{0}, value_at);
}

/// An output iterator that calls store(i, value).
template <class Store>
auto output_through(const Store& store) {
  return iterators::make_tabulate_output_iterator(store);
}

/// CUB cuts its number of blocks to 32 bits, which wraps at 2^40 items. No array is near that long.
inline constexpr std::int64_t most_for_each = std::int64_t{1} << 39;

/// Calls f(i) for every i below `count`.
template <class Count, class F>
void for_each(gpu_call& gpu, Count count, const F& f) {
  if (std::int64_t{count} > most_for_each)
    refuse<path_refused>(gpu.operation(), "CUB takes ", most_for_each, " items at once, not ",
                         count);
  if (count <= 0) return;
  detail::call_cub(gpu, "cub::DeviceFor",
                   [&] { return cub::DeviceFor::Bulk(count, f, gpu.stream()); });
}

/// CUB gives each thread two items, a block apart, and has separate code for a last block that is
/// not full. So it inlines a functor four times. This one leaves each thread's second item idle in
/// a way that the compiler can see, so two copies remain. The first item makes `Calls` calls, a
/// block apart, in a loop. It is right for any size of block.
template <int Calls, class F>
struct on_first_items {
  static constexpr int block = 256;

  F f;
  std::int64_t count;

  std::int64_t items() const { return Calls == 2 ? count : count + (count - 1) / block * block; }

  __device__ void operator()(std::int64_t item) {
#if CUB_VERSION < 300300  // the versions that are known to have such blocks
    const unsigned thread = threadIdx.x;
    __builtin_assume(thread < block);
#endif
    if ((item & block) != 0) return;
    if constexpr (Calls == 2) {
#pragma unroll 1
      do {
        f(item);
        item += block;
      } while ((item & block) != 0 && item < count);
    } else {
      f((item >> 1 & -block) | (item & (block - 1)));
    }
  }
};

/// for_each, for a functor that has much code. A thread makes one call or two.
template <int Calls = 1, class F>
void for_each_bulky(gpu_call& gpu, std::int64_t count, const F& f) {
  static_assert(Calls == 1 || Calls == 2);
  const on_first_items<Calls, F> each{f, count};
  if (count > 0) detail::for_each(gpu, each.items(), each);
}

/// Stores a call's size, for a functor that CUB inlines too often to read the counts itself.
struct store_cut {
  late_count count;
  std::int64_t bound;
  std::int64_t* size;

  __device__ void operator()(int /*only*/) const { *size = count.cut(bound); }
};

template <class Count, class F>
struct below_count {
  F f;
  Count bound;
  late_count count;

  __device__ void operator()(Count i) const {
    if (i < count.cut(bound)) f(i);
  }
};

/// Calls f(i) for every i below a count on the device. CUB launches threads for the whole bound, so
/// a small count saves little time.
template <class Count, class F>
void for_each(gpu_call& gpu, Count bound, const late_count& count, const F& f) {
  detail::for_each(gpu, bound, below_count<Count, F>{f, bound, count});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
