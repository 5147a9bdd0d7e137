// A cloud-in-cell deposit: each particle shares its charge among the corners of its cell.
#pragma once

#include <cuda_runtime_api.h>

#include <warpfit/core/span.hpp>
#include <warpfit/runtime/policy.hpp>

namespace example {

namespace wf = warpfit;

/// In a periodic cube of side^3 cells. Each coordinate is at least 0, and below `side`.
struct alignas(16) particle {
  float x, y, z, charge;

  /// The three bits of a corner's number say whether it is the upper one in x, y and z.
  __host__ __device__ int node(int corner, int side) const {
    const auto along = [&](float at, int bit) {
      const int node = static_cast<int>(at) + (corner >> bit & 1);
      return node == side ? 0 : node;
    };
    return (along(z, 2) * side + along(y, 1)) * side + along(x, 0);
  }

  __host__ __device__ float share(int corner) const {
    const auto along = [&](float at, int bit) {
      const float fraction = at - static_cast<int>(at);
      return (corner >> bit & 1) != 0 ? fraction : 1 - fraction;
    };
    return charge * along(x, 0) * along(y, 1) * along(z, 2);
  }
};

/// Overwrites the grid's side^3 nodes.
void deposit(wf::gpu_policy gpu, wf::span<const particle> particles, int side,
             wf::span<float> grid);

}  // namespace example
