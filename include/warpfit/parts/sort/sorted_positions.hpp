#pragma once

#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {

/// Positions sorted stably by their index. An absent index counts as the limit, and comes last.
struct sorted_positions {
  integer_array keys;  // may be left out by a sort that works in place
  integer_array order;
};

/// Letting them lie anywhere can save the sort a pass. That suits a call that fails if it has any.
enum class absent_keys { last, anywhere };

/// With cub::DeviceRadixSort. The result lies in the call's scratch. If there are `words`, one for
/// each position, they take the positions' place in `order`. Indices past the count are absent.
sorted_positions sort_with_cub(gpu_call& gpu, const checked_indices& indices, absent_keys absent_go,
                               const late_count& count = {}, const std::uint32_t* words = nullptr);

}  // namespace warpfit::detail
