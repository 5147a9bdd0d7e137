#pragma once

#include <warpfit/parts/balance/concatenation.hpp>
#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// Only the device knows the total length. So a fixed number of threads stride over the
/// concatenated segments, and search for the segment of each place.
template <class F>
struct searching_loop {
  segment_list list;
  concatenation layout;
  std::int64_t threads;
  fault_reporter faults;
  F f;

  __device__ void operator()(std::int64_t thread) {
    const segment_list known = list.cut();
    for (std::int64_t place = thread; place < layout.starts[layout.size]; place += threads) {
      const std::int64_t entry = layout.entry_at(place);
      f(known.is_ordered ? known.order.at(entry, faults) : entry,
        layout.begins[entry] + place - layout.starts[entry]);
    }
  }
};

template <class F>
void loop_with_cub(gpu_call& gpu, const segment_list& list, const F& f) {
  const std::int64_t threads = 4 * resident_threads(gpu.device());
  detail::for_each_bulky(
      gpu, threads,
      searching_loop<F>{list, concatenate_with_cub(gpu, list), threads, gpu.faults(), f});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
