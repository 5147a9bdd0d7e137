// Prefetching for owners that take several short segments one after another.
#pragma once

#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/parts/balance/teams/owners.cuh>

namespace warpfit::detail {

/// Starts to bring an entry into L1, or its index if it is a bag's.
template <class Reader>
__device__ __forceinline__ void touch_entry([[maybe_unused]] const Reader& reader,
                                            [[maybe_unused]] std::int64_t position) {
  if constexpr (is_bag<Reader>) {
    detail::touch(detail::parts_of(reader).indices.values.from(position).data);
  } else if constexpr (is_padded<Reader>) {
    if (reader.padding() == 0) detail::touch(reader.data() + position);
  } else if constexpr (is_memory<Reader>) {
    detail::touch(reader.row_at(position));
  }
}

/// Brings into L1 the offsets of a round's segments, N for each thread, and the first entry of
/// each. An owner that takes turns then waits for DRAM once, and not in every turn.
template <int N, class Reader, class Position>
__device__ __forceinline__ void touch_segments(const Reader& reader,
                                               const team_offsets<Position>& offsets,
                                               unsigned round) {
  const Position first = offsets.segment(0);
  const unsigned last = offsets.end_of_round(round) - 1;
  const Position reach = offsets.reach();
  Position starts[N];
  offsets.read(starts,
               [&](int k) { return first + min(round + offsets.thread() + k * blockDim.x, last); });
#pragma unroll
  for (const Position start : starts) {
    if (start < reach) detail::touch_entry(reader, start);
  }
}

}  // namespace warpfit::detail
