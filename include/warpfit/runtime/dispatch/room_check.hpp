// When a count_check runs: on the host at once, and on a GPU behind the kernels of its operation.
#pragma once

#include <warpfit/core/detail/late_count.hpp>
#include <warpfit/core/integer_array.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>
#include <warpfit/runtime/dispatch/host_call.hpp>
#include <warpfit/runtime/errors/count_check.hpp>

namespace warpfit::detail {

/// Queues the check to run after the kernels of the operation's next route. There its launch
/// overlaps them, whereas before them it would delay them by microseconds. A route may also
/// do it in a kernel of its own, through gpu_call::carry_check.
void check_after_next_route(gpu_policy policy, const count_check& check);

/// The dispatcher calls this when a route has queued its work.
void launch_pending_checks(gpu_call& gpu);

inline void check_now(const char* operation, const count_check& check) {
  host_call host{operation};
  check(host.faults());
  host.throw_any_fault();
}

/// Calls run(), which writes the room that its output needs to `check.values`. Unless the caller
/// `accepts_loss`, too little room is an index_error. An empty output only asks for the size.
template <class Policy, class Run>
void run_checking_room(Policy policy, [[maybe_unused]] const char* operation,
                       const count_check& check, bool accepts_loss, Run run) {
  if (accepts_loss || check.most == 0) return run();
  if constexpr (std::is_same_v<Policy, gpu_policy>) {
    detail::check_after_next_route(policy, check);
    run();
  } else {
    run();
    detail::check_now(operation, check);
  }
}

}  // namespace warpfit::detail
