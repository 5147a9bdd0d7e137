#include "reduce/detail/exact_sum_custom.cuh"
#include "reduce/detail/exact_sum_host.hpp"
#include "reduce/detail/exact_sum_library.cuh"

namespace warpfit::detail {

template <class Policy, class T>
void precompiled_exact_sum(Policy policy, span<const T> in, exact_output out) {
  run(policy, exact_sum_call<T>{"reduce", in, out});
}

template void precompiled_exact_sum(gpu_policy, span<const float>, exact_output);
template void precompiled_exact_sum(gpu_policy, span<const double>, exact_output);
template void precompiled_exact_sum(host_policy, span<const float>, exact_output);
template void precompiled_exact_sum(host_policy, span<const double>, exact_output);

}  // namespace warpfit::detail
