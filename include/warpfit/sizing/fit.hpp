// Fitting a launch to a domain. This is pure arithmetic, and needs no GPU.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include <warpfit/sizing/dims.hpp>
#include <warpfit/sizing/domain.hpp>
#include <warpfit/sizing/limits.hpp>

namespace warpfit {
namespace detail {

/// How much dynamic shared memory a block needs. It converts implicitly from a byte_count, or from
/// a function that returns one for a block_dims or for a number of threads.
class shared_rule {
 public:
  shared_rule(byte_count constant = {})
      : rule_{[constant](const block_dims&) { return constant; }} {}

  template <class F, std::enable_if_t<std::is_invocable_r_v<byte_count, F&, std::int64_t> ||
                                          std::is_invocable_r_v<byte_count, F&, block_dims>,
                                      int> = 0>
  shared_rule(F rule)
      : rule_{[rule = std::move(rule)](const block_dims& block) mutable {
          if constexpr (std::is_invocable_v<F&, std::int64_t>) {
            return rule(block.volume());
          } else {
            return rule(block);
          }
        }} {}

  byte_count operator()(const block_dims& block) const { return rule_(block); }

 private:
  std::function<byte_count(const block_dims&)> rule_;
};

}  // namespace detail

struct fit_options {
  std::optional<block_dims> block;                ///< use exactly this block
  std::optional<grid_dims> grid;                  ///< use exactly this grid
  std::optional<std::int64_t> max_block_threads;  ///< a cap below the kernel's own
  std::int64_t elements_per_thread = 1;           ///< along x
  bool strides = false;  ///< the kernel loops over every axis, so the launch need not cover them

  // The rest applies only when fitting to a kernel.

  /// At most this many waves of resident blocks, and only whole ones; 0 for no such cap. It says
  /// that the kernel strides.
  std::int64_t waves = 0;
  detail::shared_rule shared;  ///< dynamic shared memory of each block
};

/// A launch that covers the domain within the limits. The x axis is filled first, axes are never
/// permuted, and blocks are whole warps where the domain allows. An empty domain gives an empty
/// launch. Throws argument_error where nothing can cover the domain and the kernel does not stride.
launch_dims fit(const extents& domain, const launch_limits& limits = {},
                const fit_options& options = {});

namespace detail {

/// fit, but empty where the limits allow no launch that covers the domain.
std::optional<launch_dims> try_fit(const extents& domain, const launch_limits& limits,
                                   const fit_options& options);

/// The grid cut down to whole waves, no more than `waves` of them, as nearly as its axes allow.
grid_dims whole_waves(const grid_dims& grid, std::int64_t wave_blocks, std::int64_t waves);

}  // namespace detail
}  // namespace warpfit
