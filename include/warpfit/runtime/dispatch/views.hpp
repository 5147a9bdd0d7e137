// The one place that decides whether a call reads its views or has them stored first.
//
// Compiling every route for each view would take too long. So only the routes that are marked
// `reads_views` are compiled for one, and the others get memory.
#pragma once

#include <warpfit/core/detail/view_types.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

/// Where the views of a call are computed.
enum class view_use {
  in_kernel,
  stored,          ///< written to scratch first
  stored_if_room,  ///< the same, but in the kernel if scratch is short
};

/// `ranked` are the routes of the call on views.
view_use choose_view_use(gpu_policy policy, const ranking& ranked, bool prefers_memory);

/// A call on views may have this member, to say that a route which needs memory could be faster.
template <class Call>
using prefers_memory_t = decltype(&Call::prefers_memory);

inline namespace WARPFIT_ABI {

/// Whether this file can have kernels that read a view.
template <class Policy>
inline constexpr bool can_launch_on_views =
#ifdef __CUDACC__
    std::is_same_v<Policy, gpu_policy>;
#else
    false;
#endif

/// Dispatches a call on views, or else calls stored(), which does the same work by way of scratch.
template <class Call, class Stored>
void dispatch_unless_stored(gpu_policy policy, const Call& on_views, const Stored& stored) {
  bool prefers_memory = false;
  if constexpr (is_valid<prefers_memory_t, Call>) prefers_memory = on_views.prefers_memory(policy);
  const view_use use =
      choose_view_use(policy, on_views.rank(thresholds_for(policy.device(), {})), prefers_memory);
  try {
    if (use != view_use::in_kernel) return stored();
  } catch (const scratch_exhausted&) {
    if (use == view_use::stored) throw;
  }
  detail::dispatch(policy, on_views);
}

/// Dispatches call_for(inputs...), where the inputs are as given or else written to `store`, which
/// is a view_store. An operation passes false for `CanReadViews` if none of its kernels takes views
/// of this kind.
template <bool CanReadViews = true, class Store, class CallFor, class... Inputs>
void dispatch_inputs(Store& store, const late_count& count, const CallFor& call_for,
                     const Inputs&... inputs) {
  auto policy = store.policy();
  const auto stored = [&] { detail::dispatch(policy, call_for(store.stored(inputs, count)...)); };
  if constexpr (!CanReadViews || !can_launch_on_views<decltype(policy)> ||
                (is_stored<Inputs> && ...)) {
    stored();
  } else {
    detail::dispatch_unless_stored(policy, call_for(inputs...), stored);
  }
}

}  // namespace WARPFIT_ABI

}  // namespace warpfit::detail
