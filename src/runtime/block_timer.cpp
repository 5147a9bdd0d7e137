#include <warpfit/runtime/block_timer.hpp>

#include <algorithm>

#include <warpfit/runtime/dispatch/read_back.hpp>

#include "runtime/context/state.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit {

// Every field of a slot is -1 until its block writes it.
block_timer::block_timer(gpu_policy gpu, const grid_dims& grid)
    : gpu_{gpu}, slots_{gpu, static_cast<std::uint64_t>(grid.volume()) + 1} {
  const detail::device_guard guard{gpu.device().ordinal};
  const auto bytes = static_cast<std::size_t>(slots_.size_bytes().value());
  detail::check_cuda(cudaMemsetAsync(slots_.data(), 0xff, bytes, detail::state_of(gpu).queue()),
                     "block_timer", "cudaMemsetAsync");
}

block_times block_timer::read() const {
  block_times times;
  std::vector<block_time>& blocks = times.blocks;
  blocks.resize(static_cast<std::size_t>(slots_.size()));
  detail::read_back(gpu_, "block_timer", slots_.data(), blocks.data(), slots_.size_bytes());
  if (blocks.back().block >= 0) {
    detail::refuse("block_timer", "block ", blocks.back().block, " was timed, but the timer has ",
                   "room for ", slots_.size() - 1, " blocks");
  }
  const auto untimed = [](const block_time& t) { return t.block < 0 || t.start < 0; };
  blocks.erase(std::remove_if(blocks.begin(), blocks.end(), untimed), blocks.end());
  if (blocks.empty()) return times;

  times.min_cycles = detail::largest_count;
  for (const block_time& t : blocks) {
    times.min_cycles = std::min(times.min_cycles, t.cycles());
    times.max_cycles = std::max(times.max_cycles, t.cycles());
    times.mean_cycles += static_cast<double>(t.cycles());
  }
  times.mean_cycles /= static_cast<double>(blocks.size());
  return times;
}

}  // namespace warpfit
