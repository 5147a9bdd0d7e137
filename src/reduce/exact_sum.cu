#include "reduce/detail/exact_sum_custom.cuh"
#include "reduce/detail/exact_sum_host.hpp"
#include "reduce/detail/exact_sum_library.cuh"

namespace warpfit::detail {

template <class T>
struct runner<exact_sum_call<T>> {
  static void on_host(host_call& /*host*/, const exact_sum_call<T>& call) {
    sum_exactly_on_host(call);
  }

  static void on_gpu(gpu_call& gpu, const exact_sum_call<T>& call) {
    if (gpu.takes(routes::cub_for)) return sum_exactly_with_cub(gpu, call);
    sum_exactly_in_tiles(gpu, call);
  }
};

template <class Policy, class T>
void precompiled_exact_sum(Policy policy, span<const T> in, const late_count& count,
                           exact_output out) {
  dispatch(policy, exact_sum_call<T>{"reduce", in, count, out});
}

template void precompiled_exact_sum(gpu_policy, span<const float>, const late_count&, exact_output);
template void precompiled_exact_sum(gpu_policy, span<const double>, const late_count&,
                                    exact_output);
template void precompiled_exact_sum(host_policy, span<const float>, const late_count&,
                                    exact_output);
template void precompiled_exact_sum(host_policy, span<const double>, const late_count&,
                                    exact_output);

}  // namespace warpfit::detail
