// From a checked call to one of its paths.
//
// A call is a struct that holds an operation's arguments, with
//   const char* name;               the operation, for errors and Nsight
//   std::int64_t work() const;      its size, whose power of two is the size class for tuning
//   std::string signature() const;  its types, for tuning; no spaces
// and, where the library is the faster default, `bool prefers_library() const`. Its family defines
// run_host(host_call&, call), run_library(gpu_call&, call) and run_custom(gpu_call&, call).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <warpfit/runtime/detail/gpu_call.hpp>
#include <warpfit/runtime/detail/host_call.hpp>

namespace warpfit::detail {

/// A call without its type.
struct erased_call {
  const char* name;
  std::int64_t work;
  bool prefers_library;
  span<const int> architectures;  // that the paths were compiled for
  const void* call;
  std::string (*signature)(const void*);
  void (*library)(gpu_call&, const void*);
  void (*custom)(gpu_call&, const void*);
};

/// Chooses the path, runs it, and falls back to another where the automatic policy may.
void dispatch_erased(gpu_policy policy, const erased_call& call);

/// A family specialises this for the calls that the archive holds.
template <class Call>
inline constexpr bool is_precompiled = false;

/// Defined in src/runtime/precompile.cuh, and instantiated in the archive.
template <class Call>
void run_precompiled(gpu_policy policy, const Call& call);

template <class Call, class = void>
inline constexpr bool has_preference = false;
template <class Call>
inline constexpr bool has_preference<Call, std::void_t<decltype(&Call::prefers_library)>> = true;

inline namespace WARPFIT_ABI {

#ifdef __CUDACC__
template <class Call>
void dispatch(gpu_policy policy, const Call& call) {
  static constexpr int architectures[] = {WARPFIT_TARGETS};
  bool prefers_library = false;
  if constexpr (has_preference<Call>) prefers_library = call.prefers_library();
  dispatch_erased(
      policy,
      {call.name,
       call.work(),
       prefers_library,
       {architectures, std::size(architectures)},
       &call,
       [](const void* c) { return static_cast<const Call*>(c)->signature(); },
       [](gpu_call& gpu, const void* c) { run_library(gpu, *static_cast<const Call*>(c)); },
       [](gpu_call& gpu, const void* c) { run_custom(gpu, *static_cast<const Call*>(c)); }});
}
#endif

template <class Call>
void run([[maybe_unused]] gpu_policy policy, [[maybe_unused]] const Call& call) {
  if constexpr (is_precompiled<Call>) {
    run_precompiled(policy, call);
  } else {
#ifdef __CUDACC__
    dispatch(policy, call);
#else
    static_assert(never<Call>,
                  "warpfit: these types or this functor are not precompiled in libwarpfit.a; "
                  "compile this file with nvcc, or use wf::host");
#endif
  }
}

template <class Call>
void run(host_policy /*policy*/, const Call& call) {
  host_call on_host{call.name};
  run_host(on_host, call);
  on_host.throw_any_fault();
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
