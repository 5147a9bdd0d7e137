#pragma once

#include <warpfit/elementwise/detail/for_each_call.hpp>
#include <warpfit/elementwise/detail/for_each_host.hpp>
#ifdef __CUDACC__
#include <warpfit/elementwise/detail/for_each_custom.cuh>
#include <warpfit/elementwise/detail/for_each_library.cuh>
#endif

namespace warpfit {
inline namespace WARPFIT_ABI {

/// Calls f(x), f(x, y) or f(x, y, z), of std::int64_t, once for each index of the domain, in
/// parallel. Neighbouring threads get neighbouring x, so make x the contiguous axis.
template <class Policy, int Rank, class F>
void for_each_index(const Policy& policy, const domain<Rank>& indices, F f) {
  detail::run(detail::policy_of(policy),
              detail::for_each_call<Rank, F>{"for_each_index", indices, indices.volume(), f});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
