#include <warpfit/runtime/policy.hpp>

#include <utility>

#include "runtime/context/state.hpp"
#include "runtime/errors/guards.hpp"

namespace warpfit {

std::ostream& operator<<(std::ostream& out, const call_report& report) {
  if (report.path == path::automatic) return out << report.reason;
  out << report.operation << ": " << report.path << " path";
  if (report.path == path::custom && !report.launch.empty()) {
    out << " (" << report.launch;
    if (report.tiling.items_per_thread != 0)
      out << ", " << report.tiling.items_per_thread << " items per thread, " << report.tiling.loop;
    out << ')';
  }
  return out << ", route " << report.route << ": " << report.reason;
}

gpu_policy detail::policy_of(gpu_policy policy) {
  if (!std::exchange(policy.is_in_operation_, true)) state_of(policy).begin_operation();
  return policy;
}

gpu_policy gpu_policy::route(std::string_view name) const {
  auto& names = state_->route_names;
  const auto known = names.find(name);
  gpu_policy forced = automatic();
  forced.route_ = (known != names.end() ? known : names.emplace(name).first)->c_str();
  return forced;
}

cudaStream_t gpu_policy::stored_stream() const { return state_->stream; }

const device_info& gpu_policy::device() const { return state_->device; }

void gpu_policy::synchronize() const {
  const detail::device_guard guard{state_->device.ordinal};
  state_->require_not_capturing("synchronize");
  const detail::relaxed_capture relaxed;
  state_->free_retired();
  state_->storage.free_destroyed_graphs();
  detail::check_cuda(cudaStreamSynchronize(state_->queue()), "synchronize", "the stream's work");
  state_->throw_any_fault();
}

}  // namespace warpfit
