// Checking a count that the host cannot see against the room that there is for it.
#pragma once

#include <warpfit/core/detail/late_count.hpp>
#include <warpfit/core/integer_array.hpp>
#include <warpfit/runtime/detail/gpu_call.hpp>
#include <warpfit/runtime/detail/host_call.hpp>

namespace warpfit::detail {

struct count_check {
  fault_kind kind;
  integer_array values;  // the count is the last of them
  std::int64_t most;
  late_count size = {};  // of the values

  WARPFIT_HOST_DEVICE void operator()(const fault_reporter& faults) const {
    const std::int64_t count = values[size.cut(values.size) - 1];
    if (count > most || (count < 0 && !values.is_signed))
      faults.report(kind, 0, count, !values.is_signed, 0, most);
  }
};

/// Has the check made behind the kernels of the operation's next route. There its launch overlaps
/// them, where in front it would delay them by microseconds.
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
