#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/elementwise/detail/counted_loop.hpp>
#include <warpfit/elementwise/detail/for_each_call.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#ifdef __CUDACC__
#include <warpfit/elementwise/detail/for_each_gpu.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/elementwise/detail/for_each_library.cuh>
#endif

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

template <int Rank, class F>
struct runner<for_each_call<Rank, F>> {
  static void on_host(host_call& /*host*/, const for_each_call<Rank, F>& call) {
    detail::for_each_on_host(call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const for_each_call<Rank, F>& call) {
    detail::with_position_for(call.size, [&](auto size) {
      using position = decltype(size);
#ifdef WARPFIT_WITH_LIBRARY_PATH
      if (gpu.takes(routes::cub_for))
        return detail::for_each_with_cub(gpu, size, flattened<Rank, F, position>{call});
#endif
      detail::for_each_in_tiles<position>(gpu, call);
    });
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {

/// For for_each_index: the first indices of a domain, as many as `count` holds when the kernel
/// runs.
template <int Rank, class Count, class... Options,
          std::enable_if_t<!detail::is_integer<std::decay_t<Count>>, int> = 0>
auto first(domain<Rank> indices, Count&& count, const Options&... options) {
  static_assert(Rank == 1, "warpfit: wf::first takes a domain of one axis");
  return qualified::first(qualified::iota(indices.x), count, options...);
}

}  // namespace qualified

inline namespace WARPFIT_ABI {

/// Calls f(x), f(x, y) or f(x, y, z), of std::int64_t, once for each index of the domain, in
/// parallel. Neighbouring threads get neighbouring x, so make x the contiguous axis.
template <class Policy, int Rank, class F>
void for_each_index(const Policy& policy, const domain<Rank>& indices, F f) {
  detail::dispatch(detail::policy_of(policy),
                   detail::for_each_call<Rank, F>{"for_each_index", indices, indices.volume(), f});
}

/// The same for wf::first(domain, count). The time follows the count, however large the domain is.
template <class Policy, class F>
void for_each_index(const Policy& policy,
                    const detail::first_view<detail::iota_view<std::int64_t>>& indices, F f) {
  constexpr const char* name = "for_each_index";
  const auto where = detail::policy_of(policy);
  detail::check_arguments(where, name, detail::regions_of("the domain", indices));
  detail::dispatch(where, detail::counted_loop_call<F>{name, indices.size(), indices.count, f});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
