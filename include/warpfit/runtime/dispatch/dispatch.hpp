// From a checked call to one of its routes.
//
// A call is a struct that holds an operation's arguments, with
//   const char* name;                        the operation, for errors and Nsight
//   std::int64_t work() const;               its size, whose bits are its size class in tuning
//   std::string signature() const;           its types, for tuning; no spaces
//   ranking rank(const thresholds&) const;   its routes, by the call's shape alone
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <warpfit/runtime/dispatch/archive.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>
#include <warpfit/runtime/dispatch/host_call.hpp>

namespace warpfit::detail {

/// A call without its type.
struct erased_call {
  const char* name;
  std::int64_t work;
  span<const int> architectures;  // that its kernels were compiled for
  bool has_library_path;
  bool has_views;  // then it can take only the routes that read views
  const void* call;
  std::string (*signature)(const void*);
  ranking (*rank)(const void*, const thresholds&);
  void (*on_gpu)(gpu_call&, const void*);
};

/// Throws path_refused, for a library route of a call that was compiled without them.
[[noreturn]] void refuse_library_path(const char* operation);

/// Runs the first route that the policy allows and that does not turn the call down.
void dispatch_erased(gpu_policy policy, const erased_call& call);

template <class Call, class = void>
inline constexpr bool has_views = false;
template <class Call>
inline constexpr bool has_views<Call, std::void_t<decltype(Call::has_views)>> = Call::has_views;

/// A call whose types have been erased lies wholly in the core, and has run(policy) instead of a
/// runner.
template <class Call>
using runs_itself_t = decltype(std::declval<const Call&>().run(host_policy{}));

/// Defined in src/runtime/dispatch/precompile.cuh, and instantiated in the archive.
template <class Call>
void dispatch_precompiled(gpu_policy policy, const Call& call);

template <class Call>
constexpr void refuse_without_nvcc() {
  static_assert(!is_precompiled<Call>,
                "warpfit: warpfit::core has no kernels for this call; compile this file with nvcc, "
                "or link warpfit::warpfit");
  static_assert(is_precompiled<Call>,
                "warpfit: these types or this functor are not precompiled in libwarpfit.a; "
                "compile this file with nvcc, or use wf::host");
}

inline namespace WARPFIT_ABI {

/// Each call specialises this, with
///   static void on_host(host_call&, const Call&);
///   static void on_gpu(gpu_call&, const Call&);   under nvcc: runs the route that gpu.takes()
/// It is a class so that no argument-dependent lookup can reach a user's namespace.
template <class Call>
struct runner;

#ifdef __CUDACC__
inline constexpr int compiled_architectures[] = {WARPFIT_TARGETS};

#ifdef WARPFIT_WITH_LIBRARY_PATH
inline constexpr bool has_library_path = true;
#else
inline constexpr bool has_library_path = false;
#endif

template <class Call>
void dispatch_in_place(gpu_policy policy, const Call& call) {
  using erased = const void*;
  dispatch_erased(
      policy,
      {call.name,
       call.work(),
       {compiled_architectures, std::size(compiled_architectures)},
       has_library_path,
       has_views<Call>,
       &call,
       [](erased c) { return static_cast<const Call*>(c)->signature(); },
       [](erased c, const thresholds& card) { return static_cast<const Call*>(c)->rank(card); },
       [](gpu_call& gpu, erased c) { runner<Call>::on_gpu(gpu, *static_cast<const Call*>(c)); }});
}
#endif

template <class Call>
void dispatch([[maybe_unused]] gpu_policy policy, [[maybe_unused]] const Call& call) {
  if constexpr (is_valid<runs_itself_t, Call>) {
    call.run(policy);
  } else if constexpr (is_linked<Call>) {
    detail::dispatch_precompiled(policy, call);
  } else {
#ifdef __CUDACC__
    detail::dispatch_in_place(policy, call);
#else
    detail::refuse_without_nvcc<Call>();
#endif
  }
}

template <class Call>
void dispatch([[maybe_unused]] host_policy policy, const Call& call) {
  if constexpr (is_valid<runs_itself_t, Call>) {
    call.run(policy);
  } else {
    detail::require_callable_on_host<Call>(call.name);
    host_call host{call.name};
    runner<Call>::on_host(host, call);
    host.throw_any_fault();
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
