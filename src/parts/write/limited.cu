#include <warpfit/parts/write/limited.hpp>

#include <warpfit/runtime/dispatch/dispatch.hpp>

#include "parts/read/strided_tiles.cuh"

namespace warpfit::detail {
namespace {

constexpr int limiting_threads = 256;
constexpr int limiting_items = 8;

// Blocks stride over tiles. A thread has all of its indices of a tile in flight.
__global__ void __launch_bounds__(limiting_threads)
    store_limited_kernel(limiting_request request, fault_reporter faults) {
  const checked_indices indices = limited_to(request.indices, request.slots);
  const std::int64_t size = request.count.cut(indices.size());
  for_each_own_tile<limiting_threads, limiting_items>(size, [&](const auto& where) {
    const auto rows = load<limiting_items>(indices, where, faults);
#pragma unroll
    for (int k = 0; k < limiting_items; ++k) {
      if (where.has(k))
        request.out.store(where(k), rows.at[k] == absent ? request.otherwise : rows.at[k]);
    }
  });
}

}  // namespace

void store_limited(gpu_policy policy, const limiting_request& request) {
  run_ahead(policy, request.name, [&](gpu_call& gpu) {
    const std::int64_t tiles = cuda::ceil_div(request.out.size, limiting_threads * limiting_items);
    gpu.launch(store_limited_kernel,
               one_wave(gpu, store_limited_kernel, limiting_threads, 0, tiles), request,
               gpu.faults());
  });
}

void store_limited(host_policy /*policy*/, const limiting_request& request) {
  host_call host{request.name};
  const checked_indices indices = limited_to(request.indices, request.slots);
  for_each(host, request.count.cut(indices.size()), [&, faults = host.faults()](std::int64_t i) {
    const std::int64_t row = indices.at(i, faults);
    request.out.store(i, row == absent ? request.otherwise : row);
  });
  host.throw_any_fault();
}

}  // namespace warpfit::detail
