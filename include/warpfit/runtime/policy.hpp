// The first argument of every operation: where and how it runs.
#pragma once

#include <driver_types.h>

#include <ostream>
#include <string_view>

#include <warpfit/runtime/device.hpp>
#include <warpfit/sizing/dims.hpp>
#include <warpfit/sizing/tiling.hpp>

namespace warpfit {
class gpu_policy;

namespace detail {

struct context_state;

gpu_policy policy_for(context_state& state);
context_state& state_of(const gpu_policy& policy);

/// Every operation starts with this. It throws the index_error of an earlier call, if that has
/// arrived. The policy that it returns is for the operation's steps, which do not throw it again.
gpu_policy policy_of(gpu_policy policy);

/// Null unless the policy forces one.
const char* forced_route(const gpu_policy& policy);

// A context stores null for the legacy stream. In a file built with per-thread default streams,
// null means the per-thread stream, so such a file converts to and from the explicit handles.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
WARPFIT_STREAM_ABI inline cudaStream_t stream_to_store(cudaStream_t given) {
  return given == nullptr ? cudaStreamPerThread : given;
}
WARPFIT_STREAM_ABI inline cudaStream_t stream_to_show(cudaStream_t stored) {
  return stored == nullptr ? cudaStreamLegacy : stored;
}
#else
inline cudaStream_t stream_to_store(cudaStream_t given) { return given; }
inline cudaStream_t stream_to_show(cudaStream_t stored) { return stored; }
#endif

}  // namespace detail

struct host_policy {
  /// A call on the host has finished when it returns. This is for code that takes either policy.
  void synchronize() const {}
};

/// Runs on the CPU, in host memory.
inline constexpr host_policy host{};

enum class path {
  automatic,  ///< the faster of the two for this input
  library,    ///< Thrust/CUB, with their launch sizing
  custom,     ///< the hand-written kernel
};

/// What an operation did.
struct call_report {
  const char* operation = "";
  warpfit::path path = warpfit::path::automatic;
  warpfit::tiling tiling;  ///< of the main kernel on the custom path
  launch_config launch;    ///< likewise
  const char* reason = "no call has been made";

  /// A name that `route` takes. While the device has yet to choose, it is "sampled".
  const char* route = "";
};

inline std::ostream& operator<<(std::ostream& out, path chosen) {
  constexpr const char* names[] = {"automatic", "library", "custom"};
  return out << names[static_cast<int>(chosen)];
}
std::ostream& operator<<(std::ostream& out, const call_report& report);

/// A view of a context, with a choice of path. The context must outlive it.
class gpu_policy {
 public:
  gpu_policy automatic() const { return with(warpfit::path::automatic); }
  gpu_policy library() const { return with(warpfit::path::library); }
  gpu_policy custom(const warpfit::tiling& request = {}) const {
    return with(warpfit::path::custom, request);
  }

  /// Forces the route of that name. An operation that cannot take it throws argument_error.
  gpu_policy route(std::string_view name) const;

  WARPFIT_STREAM_ABI cudaStream_t stream() const { return detail::stream_to_show(stored_stream()); }
  const device_info& device() const;

  /// Waits for the stream, and throws what the kernels found.
  void synchronize() const;

  warpfit::path path() const { return path_; }
  const warpfit::tiling& tiling() const { return tiling_; }

 private:
  friend gpu_policy detail::policy_for(detail::context_state& state);
  friend const char* detail::forced_route(const gpu_policy& policy);
  friend detail::context_state& detail::state_of(const gpu_policy& policy);
  friend gpu_policy detail::policy_of(gpu_policy policy);

  explicit gpu_policy(detail::context_state& state) : state_{&state} {}

  gpu_policy with(warpfit::path choice, const warpfit::tiling& request = {}) const {
    gpu_policy other = *this;
    other.path_ = choice;
    other.tiling_ = request;
    other.route_ = nullptr;
    return other;
  }

  cudaStream_t stored_stream() const;

  detail::context_state* state_;
  warpfit::path path_ = warpfit::path::automatic;
  bool is_in_operation_ = false;
  warpfit::tiling tiling_;
  const char* route_ = nullptr;  // the context keeps the text
};

namespace detail {

inline gpu_policy policy_for(context_state& state) { return gpu_policy{state}; }
inline const char* forced_route(const gpu_policy& policy) { return policy.route_; }
inline context_state& state_of(const gpu_policy& policy) { return *policy.state_; }

inline host_policy policy_of(host_policy policy) { return policy; }

}  // namespace detail
}  // namespace warpfit
