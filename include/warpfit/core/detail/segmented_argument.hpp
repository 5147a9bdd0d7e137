// For messages about offsets.
#pragma once

#include <string_view>

namespace warpfit::detail {

/// The argument that an operation's offsets cut into segments.
constexpr const char* segmented_argument(std::string_view operation) {
  if (operation == "expand") return "out";
  if (operation == "gather_reduce") return "indices";
  if (operation == "sort_segments" || operation == "top_k_segments") return "keys";
  if (operation == "for_each_in_segments" || operation == "transform_reduce_segments")
    return "the longest loop";
  return "in";
}

}  // namespace warpfit::detail
