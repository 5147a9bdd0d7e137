// Giving dense rows in scratch to the functor of wf::into_rows.
#pragma once

#include <warpfit/parts/write/row_handle.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Output, class T>
void hand_on_rows(host_policy /*policy*/, const char* operation, const T* results,
                  const Output& out, const late_count& count) {
  detail::require_callable_on_host<Output>(operation);
  detail::for_each_range(
      count.cut(out.rows), cuda::ceil_div(host_grain, out.columns + 1),
      [&](std::int64_t row, std::int64_t end) {
        for (; row < end; ++row)
          out.f(row, row_handle<stored_share<T>>{{}, out.columns, {results + row * out.columns}});
      });
}

#ifdef __CUDACC__
// Teams stride over the rows.
template <class Output, class T>
__global__ void __launch_bounds__(row_team::most_lanes)
    hand_on_rows_kernel(row_team team, const T* results, Output out, late_count count) {
  const int teams = row_team::most_lanes / team.lanes;
  const std::int64_t rows = count.cut(out.rows);
  for (std::int64_t row = std::int64_t{teams} * blockIdx.x + threadIdx.x / team.lanes; row < rows;
       row += std::int64_t{teams} * gridDim.x)
    out.f(row, row_handle<stored_share<T>>{team, out.columns, {results + row * out.columns}});
}
#endif

template <class Output, class T>
void hand_on_rows([[maybe_unused]] gpu_policy policy, [[maybe_unused]] const char* operation,
                  [[maybe_unused]] const T* results, [[maybe_unused]] const Output& out,
                  [[maybe_unused]] const late_count& count) {
#ifdef __CUDACC__
  run_ahead(policy, operation, [&](gpu_call& gpu) {
    constexpr int threads = row_team::most_lanes;
    constexpr int columns_each = 4;
    const row_team team = row_team::of(within(out.columns / columns_each, 1, threads));
    const std::int64_t blocks =
        std::min(cuda::ceil_div(out.rows, threads / team.lanes), few_waves(gpu.device(), threads));
    gpu.launch(hand_on_rows_kernel<Output, T>,
               launch_config{grid_dims{blocks}, block_dims{threads}}, team, results, out, count);
  });
#else
  detail::refuse_without_nvcc<Output>();
#endif
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
