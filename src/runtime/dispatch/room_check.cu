#include <warpfit/runtime/dispatch/room_check.hpp>

#include <algorithm>

#include "runtime/context/state.hpp"

namespace warpfit::detail {
namespace {

struct count_checks {
  static constexpr int most = 4;
  count_check at[most];
};

// A thread for each check.
__global__ void check_counts_kernel(const __grid_constant__ count_checks checks,
                                    const __grid_constant__ fault_reporter faults) {
  await_earlier_kernel();
  checks.at[threadIdx.x](faults);
}

}  // namespace

void check_after_next_route(gpu_policy policy, const count_check& check) {
  state_of(policy).pending_checks.push_back(check);
}

void launch_pending_checks(gpu_call& gpu) {
  std::vector<count_check>& pending = state_of(gpu.policy()).pending_checks;
  while (!pending.empty()) {
    const std::int64_t count =
        cuda::std::min<std::int64_t>(span_of(pending).size(), count_checks::most);
    count_checks next{};
    std::copy(pending.end() - count, pending.end(), next.at);
    pending.erase(pending.end() - count, pending.end());
    gpu.overlapping().launch(check_counts_kernel, launch_config{grid_dims{1}, block_dims{count}},
                             next, gpu.faults());
  }
}

}  // namespace warpfit::detail
