#include <cstdlib>
#include <optional>
#include <tuple>

#include <warpfit/runtime/kernel.hpp>

#include "runtime/dispatch/loaded_kernel.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit {
namespace {

/// Large enough to amortise a block's start, and small enough to fill the last wave evenly.
constexpr std::int64_t preferred_block = 256;

struct candidate {
  launch_config config;
  std::int64_t resident_blocks;

  auto merit() const {
    const std::int64_t threads = config.block.volume();
    return std::tuple{resident_blocks * threads, -std::abs(threads - preferred_block)};
  }
};

/// The next limit on a block's threads to try. It falls by a warp at a time, and below a warp by
/// halves.
std::int64_t next_budget(std::int64_t budget, std::int64_t warp) {
  return budget > warp ? (budget - 1) / warp * warp : budget / 2;
}

}  // namespace

launch_config fit(gpu_policy gpu, detail::kernel_ref kernel, const extents& domain,
                  const fit_options& options) {
  const detail::device_guard guard{gpu.device().ordinal};
  const detail::loaded_kernel loaded{"fit", gpu.device(), kernel};
  launch_limits limits = loaded.limits();
  const launch_dims largest = fit(domain, limits, options);
  if (largest.empty()) return largest;

  // Smaller blocks need a larger grid. The search stops before that grid no longer covers the
  // domain, if the largest block's grid does.
  const auto covers = [&](const launch_dims& dims) {
    fit_options exact;
    exact.block = dims.block;
    exact.grid = dims.grid;
    exact.elements_per_thread = options.elements_per_thread;
    return detail::try_fit(domain, limits, exact).has_value();
  };
  const bool coverable = covers(largest);

  std::optional<candidate> best;
  launch_config smallest;
  for (std::optional<launch_dims> dims = largest; dims;) {
    if (best && coverable && !covers(*dims)) break;
    smallest = {*dims, options.shared(dims->block)};
    const candidate next{smallest, loaded.resident_blocks(dims->block.volume(), smallest.shared)};
    if (next.resident_blocks > 0 && (!best || next.merit() > best->merit())) best = next;
    limits.max_block_threads = next_budget(dims->block.volume(), limits.warp_size);
    const bool below_warp = limits.max_block_threads < limits.warp_size;
    if (options.block || limits.max_block_threads == 0 || (best && below_warp)) break;
    dims = detail::try_fit(domain, limits, options);
  }
  if (!best) {
    const std::string why = loaded.shared_problem(smallest.shared);
    loaded.reject("no block size fits; with a block of ", smallest.block, ", ",
                  why.empty() ? "a multiprocessor cannot hold one" : why);
  }
  if (options.waves != 0) {
    best->config.grid = detail::whole_waves(
        best->config.grid, best->resident_blocks * gpu.device().multiprocessors, options.waves);
  }
  return best->config;
}

}  // namespace warpfit
