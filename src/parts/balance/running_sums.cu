#include "parts/balance/running_sums.hpp"

#include <cub/device/device_scan.cuh>

#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {

void sum_earlier_with_cub(gpu_call& gpu, span<std::int64_t> values) {
  run_cub(gpu, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, values.data(), values.size(),
                                         gpu.stream());
  });
}

}  // namespace warpfit::detail
