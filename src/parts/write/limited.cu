#include <warpfit/parts/read/limited.hpp>

#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {
namespace {

constexpr int limiting_threads = 256;
constexpr int limiting_items = 8;

// Blocks stride over tiles. A thread has all of its indices of a tile in flight.
__global__ void __launch_bounds__(limiting_threads)
    store_limited_kernel(checked_indices given, late_count slots, int otherwise, integer_output out,
                         late_count count, fault_reporter faults) {
  constexpr std::int64_t tile = limiting_threads * limiting_items;
  const checked_indices indices = limited_to(given, slots);
  const std::int64_t size = count.cut(out.size);
  for (std::int64_t first = blockIdx.x * tile; first < size; first += gridDim.x * tile) {
    const spaced_at<std::int64_t> where{first, own_thread(), limiting_threads,
                                        static_cast<int>(cuda::std::min(size - first, tile))};
    const auto rows = load<limiting_items>(indices, where, faults);
#pragma unroll
    for (int k = 0; k < limiting_items; ++k) {
      if (where.has(k)) out.store(where(k), rows.at[k] == absent ? otherwise : rows.at[k]);
    }
  }
}

}  // namespace

void store_limited(gpu_call& gpu, const checked_indices& indices, const late_count& slots,
                   int otherwise, const integer_output& out, const late_count& count) {
  const std::int64_t tiles = cuda::ceil_div(out.size, limiting_threads * limiting_items);
  gpu.launch(store_limited_kernel, one_wave(gpu, store_limited_kernel, limiting_threads, 0, tiles),
             indices, slots, otherwise, out, count, gpu.faults());
}

}  // namespace warpfit::detail
