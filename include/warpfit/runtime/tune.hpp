// Finding the fastest route and launch for the caller's own data.
#pragma once

#include <chrono>
#include <functional>
#include <ostream>
#include <vector>

#include <warpfit/runtime/context.hpp>

namespace warpfit {

struct tune_candidate {
  warpfit::path path = warpfit::path::automatic;  ///< automatic stands for the untuned default
  warpfit::tiling tiling;
  double microseconds = 0;  ///< the median of its runs
  const char* route = "";   ///< that the call took, or its last operation
};

struct tune_result {
  std::vector<tune_candidate> ranking;  ///< fastest first
  tune_candidate winner;                ///< the default, unless another is faster beyond the noise
};

std::ostream& operator<<(std::ostream& out, const tune_result& result);

/// Times `call` on each of its routes and with candidate tilings, and remembers the winner for
/// later automatic calls of the same operation, types and size class. `call` runs many times, so an
/// operation that accumulates does so many times. The default always runs, whatever the budget.
tune_result tune(gpu_policy gpu, const std::function<void(gpu_policy)>& call,
                 std::chrono::duration<double> budget = std::chrono::seconds{1});

}  // namespace warpfit
