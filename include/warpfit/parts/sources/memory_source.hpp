// Loading a pack in two steps, so that all of a thread's loads start before any is waited for.
#pragma once

#include <warpfit/core/pack.hpp>

namespace warpfit::detail {

template <class T, int N, bool Aligned, bool Full = sizeof(T) * N == widest_access>
struct pack_loader {
  pack<T, N> values;

  __device__ void start(const T* from) {
    values = Aligned ? load_aligned<N>(from) : load_pack<N>(from);
  }
  __device__ pack<T, N> finish(const T* /*from*/) const { return values; }
};

/// A misaligned pack is cut from the two aligned ones around it; the second is mostly a hit in L1.
/// It reads up to 15 bytes on either side, which must be inside the range.
template <class T, int N>
struct pack_loader<T, N, false, true> {
  uint4 low;
  uint4 high;

  __device__ void start(const T* from) {
    const int shift = misalignment<N>(from);
    const auto* aligned =
        reinterpret_cast<const uint4*>(reinterpret_cast<const char*>(from) - shift);
    low = aligned[0];
    high = shift != 0 ? aligned[1] : uint4{};
  }

  __device__ pack<T, N> finish(const T* from) const {
    const int shift = misalignment<N>(from);
    unsigned w[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (int i = 0; i < 6; ++i) w[i] = (shift & 8) != 0 ? w[i + 2] : w[i];
    if constexpr (sizeof(T) < 8) {
#pragma unroll
      for (int i = 0; i < 5; ++i) w[i] = (shift & 4) != 0 ? w[i + 1] : w[i];
    }
    if constexpr (sizeof(T) < 4) {
#pragma unroll
      for (int i = 0; i < 4; ++i) w[i] = __funnelshift_r(w[i], w[i + 1], 8 * (shift & 3));
    }
    return from_bits<pack<T, N>>(uint4{w[0], w[1], w[2], w[3]});
  }
};

}  // namespace warpfit::detail
