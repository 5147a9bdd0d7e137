#pragma once

#include <warpfit/parts/sources/checked_indices.hpp>
#include <warpfit/runtime/detail/gpu_call.hpp>

namespace warpfit::detail {

/// Positions sorted stably by their index. An absent index counts as the limit, and comes last.
struct sorted_positions {
  integer_array keys;  // may be left out by a sort that works in place
  integer_array order;
};

/// With cub::DeviceRadixSort. The result lies in the call's scratch. If there are `words`, one for
/// each position, they take the positions' place in `order`.
sorted_positions sort_with_cub(gpu_call& gpu, const checked_indices& indices,
                               const std::uint32_t* words = nullptr);

}  // namespace warpfit::detail
