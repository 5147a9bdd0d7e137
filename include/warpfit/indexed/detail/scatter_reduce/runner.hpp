// Every route of a scatter_reduce_call that this compiler can build.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/host.hpp>
#include <warpfit/parts/write/each_cell.hpp>
#ifdef __CUDACC__
#include <warpfit/indexed/detail/scatter_reduce/custom.cuh>
#include <warpfit/indexed/detail/scatter_reduce/one_block.cuh>
#include <warpfit/indexed/detail/scatter_reduce/windows.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/indexed/detail/scatter_reduce/library.cuh>
#endif

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

#ifdef __CUDACC__
template <class Call>
scatter_steps steps_in_place() {
  using erased = const void*;
  return {
      [](const gpu_call& gpu, erased call) {
        return detail::needs_drain_list(gpu, *static_cast<const Call*>(call));
      },
      [](gpu_call& gpu, erased call, const direct_scatter& direct) {
        detail::scatter_reduce_directly(gpu, *static_cast<const Call*>(call), direct);
      },
      [](gpu_call& gpu, erased call, const binned_indices& bins, unsigned* next, erased values) {
        detail::merge_binned(gpu, *static_cast<const Call*>(call), bins, next,
                             static_cast<const typename Call::value*>(values));
      },
#ifdef WARPFIT_WITH_LIBRARY_PATH
      [](gpu_call& gpu, erased call, const sorted_stretches& stretches) {
        detail::merge_sorted(gpu, *static_cast<const Call*>(call), stretches);
      }
#else
      nullptr
#endif
  };
}
#endif

/// It points at the call.
template <class Call>
scatter_column column_with_steps(const Call& call) {
  scatter_column column = call.column();
  if constexpr (is_linked<Call>) {
    column.steps = detail::precompiled_steps<Call>();
  } else {
#ifdef __CUDACC__
    column.steps = detail::steps_in_place<Call>();
#else
    detail::refuse_without_nvcc<Call>();
#endif
  }
  return column;
}

template <class Reader, class Tag, class Out, class Indices>
struct runner<scatter_reduce_call<Reader, Tag, Out, Indices>> {
  using call_type = scatter_reduce_call<Reader, Tag, Out, Indices>;

  static void on_host(host_call& host, call_type call) {
    if (call.overwrites) detail::fill_cells(host_policy{}, call.name, call.sink.out, call.empty);
    call.in.values.rows = call.count.cut(call.in.size());
    detail::scatter_reduce_on_host(host, call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const call_type& call) {
    if constexpr (!call_type::has_views) {
      if (gpu.takes(routes::one_block)) return detail::scatter_into_owned_cells(gpu, call);
    }
    if (gpu.takes(routes::grouped)) return call.by_groups(gpu, call);
    if (call.overwrites) detail::fill_cells(gpu.policy(), call.name, call.sink.out, call.empty);
    if constexpr (!call_type::has_views) {
      scatter_columns{call.indices, call.count, call.identity, {detail::column_with_steps(call)}, 1}
          .run(gpu);
    } else if (call.work() != 0) {
      direct_scatter direct{};
      if (detail::needs_drain_list(gpu, call))
        direct.list = take_drain_list(gpu, call.in.size(), call.in.columns(), call.sink.out.rows);
      detail::scatter_reduce_directly(gpu, call, direct);
    }
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
