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

bool is_of_same_count(const bound_check& carried, const count_check& check) {
  return check.kind == fault_kind::count && check.values.data == carried.count.data &&
         check.values.width == carried.count.width &&
         check.values.is_signed == carried.count.is_signed;
}

}  // namespace

void check_after_next_route(gpu_policy policy, const count_check& check) {
  state_of(policy).pending_checks.push_back(check);
}

bound_check gpu_call::carry_check() {
  for (const count_check& check : state_of(policy_).pending_checks) {
    const bool is_first = check.kind == fault_kind::count && carried_.count.data == nullptr;
    if (is_first || (is_of_same_count(carried_, check) && check.most < carried_.bound))
      carried_ = {check.values, check.most};
  }
  return carried_;
}

void launch_pending_checks(gpu_call& gpu) {
  std::vector<count_check>& pending = state_of(gpu.policy()).pending_checks;
  const auto is_carried = [carried = gpu.carried_check()](const count_check& check) {
    return is_of_same_count(carried, check) && carried.bound <= check.most;
  };
  pending.erase(std::remove_if(pending.begin(), pending.end(), is_carried), pending.end());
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
