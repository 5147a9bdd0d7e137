#include <warpfit/sizing/fit.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace warpfit {
namespace detail {
namespace {

using axes = std::array<std::int64_t, 3>;

template <class Dims>
axes axes_of(const Dims& dims) {
  return {dims.x, dims.y, dims.z};
}

std::int64_t volume_of(const axes& a) { return saturated_volume(a[0], a[1], a[2]); }

axes divide_axes(const axes& a, const axes& b) {
  return {cuda::ceil_div(a[0], b[0]), cuda::ceil_div(a[1], b[1]), cuda::ceil_div(a[2], b[2])};
}

bool all_within(const axes& a, const axes& most) {
  return a[0] <= most[0] && a[1] <= most[1] && a[2] <= most[2];
}

/// Sizes a block axis by axis, x first. Each axis gets as many threads as it can use, rounded to
/// whole warps where possible, while the later axes keep at least their `least`.
axes fill_axes(const axes& wanted, const axes& least, const launch_limits& limits) {
  const axes most = axes_of(limits.max_block);
  axes block = least;
  std::int64_t filled = 1;
  for (std::size_t i = 0; i < block.size(); ++i) {
    const std::int64_t others = volume_of(block) / block[i];
    const std::int64_t room = std::min<std::int64_t>(most[i], limits.max_block_threads / others);
    const std::int64_t step = limits.warp_size / std::gcd(filled, limits.warp_size);
    const std::int64_t plain = std::min<std::int64_t>(wanted[i], room);
    const std::int64_t whole =
        std::min<std::int64_t>(cuda::round_up(plain, step), room / step * step);
    block[i] = wanted[i] >= step && whole >= least[i] ? whole : plain;
    filled *= block[i];
  }
  return block;
}

/// If x is narrower than a warp, the block may end in a partial warp. This then tries padding x
/// with a few idle threads until the block is whole warps.
axes choose_block(const axes& wanted, const axes& least, const launch_limits& limits) {
  const axes plain = fill_axes(wanted, least, limits);
  if (all_within(wanted, plain)) return plain;
  for (axes padded = wanted; padded[0] <= limits.warp_size; ++padded[0]) {
    const axes block = fill_axes(padded, least, limits);
    if (volume_of(block) % limits.warp_size == 0) return block;
  }
  return plain;
}

launch_limits checked_limits(launch_limits limits, const fit_options& options) {
  const auto require_positive = [](const char* name, std::int64_t value) {
    if (value < 1) refuse("fit", name, " is ", value, "; it must be at least 1");
  };
  limits.max_block_threads = std::min<std::int64_t>(
      limits.max_block_threads, options.max_block_threads.value_or(largest_count));
  require_positive("max_block_threads", limits.max_block_threads);
  require_positive("the volume of max_block", limits.max_block.volume());
  require_positive("the volume of max_grid", limits.max_grid.volume());
  require_positive("warp_size", limits.warp_size);
  require_positive("elements_per_thread", options.elements_per_thread);
  checked_count("fit", "waves", options.waves);
  if (options.grid) require_positive("the volume of the fixed grid", options.grid->volume());
  if (options.grid && options.waves != 0)
    refuse("fit", "a fixed grid and waves exclude each other");
  const launch_dims fixed{options.grid.value_or(grid_dims{}), options.block.value_or(block_dims{})};
  if (const std::string why = broken_limit(fixed, limits); !why.empty()) refuse("fit", why);
  return limits;
}

}  // namespace

std::optional<launch_dims> try_fit(const extents& domain, const launch_limits& given,
                                   const fit_options& options) {
  const launch_limits limits = checked_limits(given, options);
  for (const std::int64_t extent : axes_of(domain)) checked_count("fit", "an extent", extent);
  if (domain.empty()) return launch_dims{grid_dims{0}, options.block.value_or(block_dims{})};

  const bool strides = options.strides || options.waves != 0;
  const axes threads{cuda::ceil_div(domain.x, options.elements_per_thread), domain.y, domain.z};
  const axes most_blocks = axes_of(options.grid.value_or(limits.max_grid));
  const axes least = divide_axes(threads, most_blocks);

  axes block{};
  if (options.block) {
    block = axes_of(*options.block);
  } else {
    const bool coverable = all_within(least, axes_of(limits.max_block)) &&
                           volume_of(least) <= limits.max_block_threads;
    block = choose_block(options.grid ? least : threads, coverable ? least : axes{1, 1, 1}, limits);
  }
  if (!strides && !all_within(least, block)) return std::nullopt;

  const axes needed = divide_axes(threads, block);
  const grid_dims grid{std::min<std::int64_t>(needed[0], most_blocks[0]),
                       std::min<std::int64_t>(needed[1], most_blocks[1]),
                       std::min<std::int64_t>(needed[2], most_blocks[2])};
  return launch_dims{options.grid.value_or(grid), {block[0], block[1], block[2]}};
}

grid_dims whole_waves(const grid_dims& grid, std::int64_t wave_blocks, std::int64_t waves) {
  if (grid.volume() <= wave_blocks) return grid;
  const std::int64_t blocks =
      std::min<std::int64_t>(grid.volume() / wave_blocks, waves) * wave_blocks;
  // Of the grids that fit inside the given one, the fullest; among equals, the widest in x.
  grid_dims best{0};
  for (std::int64_t x = std::min<std::int64_t>(grid.x, blocks); x >= 1 && best.volume() < blocks;
       --x) {
    const std::int64_t y = std::min<std::int64_t>(grid.y, blocks / x);
    const grid_dims candidate{x, y, std::min<std::int64_t>(grid.z, blocks / x / y)};
    if (candidate.volume() > best.volume()) best = candidate;
  }
  return best;
}

}  // namespace detail

launch_dims fit(const extents& domain, const launch_limits& limits, const fit_options& options) {
  if (const auto dims = detail::try_fit(domain, limits, options)) return *dims;
  const std::string block =
      options.block ? detail::concat("the fixed block ", *options.block)
                    : detail::concat("a block of at most ",
                                     detail::checked_limits(limits, options).max_block_threads,
                                     " threads, within ", limits.max_block, ",");
  detail::refuse("fit", "no launch with ", block, " and a grid within ",
                 options.grid.value_or(limits.max_grid), " covers the domain ", domain,
                 "; make the kernel stride, and set fit_options::strides");
}

}  // namespace warpfit
