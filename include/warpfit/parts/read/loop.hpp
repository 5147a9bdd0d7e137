// The reader of transform_reduce_segments, whose values are f(segment, position).
//
// It has no size and no positions of its own, so it is read only by the loops that know their
// segment. It `IsMatrix`, with one column, for a reducer that needs the kernel on rows: that one
// keeps the order of the values, and takes large states.
#pragma once

#include <warpfit/parts/read/reader.hpp>

namespace warpfit::detail {

/// The caller's segment behind one of the call's, and what to add to get the caller's positions.
struct segment_origin {
  std::int64_t number;
  std::int64_t shift;
};

template <class F, class T, bool IsMatrix>
struct loop_reader {
  using value = T;
  static constexpr bool is_matrix = IsMatrix;
  static constexpr int item_bytes = sizeof(T);
  static constexpr int pack_size = 1;

  mutable F f;
  const segment_origin* origins;  // null without wf::order

  WARPFIT_HOST_DEVICE static std::int64_t columns() { return 1; }
  template <int N>
  static bool can_pack() {
    return N == 1;
  }

  WARPFIT_HOST_DEVICE segment_origin origin_of(std::int64_t segment) const {
    return origins != nullptr ? origins[segment] : segment_origin{segment, 0};
  }
};

template <class Reader>
inline constexpr bool is_loop = false;
template <class F, class T, bool IsMatrix>
inline constexpr bool is_loop<loop_reader<F, T, IsMatrix>> = true;

}  // namespace warpfit::detail
