// One instantiation of CUB's scan, for the steps of other operations.
#pragma once

#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {

/// Replaces each value with the sum of those before it. It takes scratch.
void sum_earlier_with_cub(gpu_call& gpu, span<std::int64_t> values);

}  // namespace warpfit::detail
