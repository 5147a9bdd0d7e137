#include "deposit/deposit.hpp"

#include <warpfit/elementwise/fill.hpp>
#include <warpfit/indexed/scatter_reduce.hpp>

namespace example {

void deposit(wf::gpu_policy gpu, wf::span<const particle> particles, int side,
             wf::span<float> grid) {
  // Entry i is corner i % 8 of particle i / 8. Both views are computed in the kernel that adds.
  const std::int64_t entries = 8 * particles.size();
  const auto shares = wf::computed(entries, [=] __device__(std::uint64_t i) -> float {
    const particle p = particles[i / 8];
    return p.share(i % 8);
  });
  const auto nodes = wf::computed(entries, [=] __device__(std::uint64_t i) -> int {
    const particle p = particles[i / 8];
    return p.node(i % 8, side);
  });
  wf::fill(gpu, grid, 0);
  wf::scatter_reduce(gpu, shares, nodes, grid, wf::sum{});
}

}  // namespace example
