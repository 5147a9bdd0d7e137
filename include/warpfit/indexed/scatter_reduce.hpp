#pragma once

#include <warpfit/indexed/detail/plan/index_argument.hpp>
#include <warpfit/indexed/detail/scatter_reduce/host.hpp>
#include <warpfit/indexed/detail/scatter_reduce/planned.hpp>
#include <warpfit/runtime/detail/arguments.hpp>
#ifdef __CUDACC__
#include <warpfit/indexed/detail/scatter_reduce/custom.cuh>
#include <warpfit/indexed/detail/scatter_reduce/library.cuh>
#endif

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

template <class T, class Tag, class Out>
struct runner<scatter_reduce_call<T, Tag, Out>> {
  static void on_host(host_call& host, const scatter_reduce_call<T, Tag, Out>& call) {
    detail::scatter_reduce_on_host(host, call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const scatter_reduce_call<T, Tag, Out>& call) {
    if (gpu.takes(routes::cub_sort)) return detail::scatter_reduce_by_sorting(gpu, call);
    detail::scatter_reduce_by_atomics(gpu, call);
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// Combines in[i] into what out[indices[i]] already holds, with wf::sum, wf::minimum or
/// wf::maximum. `in` and `out` are both elements or both rows, and `out` has 32 or 64 bits.
/// Floating sums repeat to the bit, and keep subnormals, only with an index_plan for `indices`. The
/// options are wf::skip and wf::clamp.
template <class Policy, class In, class Indices, class Out, class Reducer, class... Options>
void scatter_reduce(const Policy& policy, In&& in, Indices&& indices, Out&& out,
                    const Reducer& reducer, const Options&... options) {
  constexpr const char* name = "scatter_reduce";
  const auto from = detail::input_rows(in);
  const auto to = detail::output_rows(out);
  using value = typename decltype(from)::value_type;
  using result = typename decltype(to)::value_type;
  static_assert(detail::is_one_of<Reducer, sum, minimum, maximum>,
                "warpfit: scatter_reduce takes sum, minimum or maximum; for other reducers, use "
                "wf::group and wf::gather_reduce");
  static_assert(std::is_arithmetic_v<result> && (sizeof(result) == 4 || sizeof(result) == 8),
                "warpfit: scatter_reduce needs an output of 32 or 64 bits");
  static_assert(std::is_integral_v<value> || std::is_floating_point_v<result>,
                "warpfit: scatter_reduce of floating values needs a floating output");
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  detail::refuse_fill<Options...>();

  const auto where = detail::policy_of(policy);
  const detail::index_argument entries = detail::index_argument_of<Options...>(indices);
  detail::check_size(name, "in", from.rows, "indices", entries.values.size, "entries");
  detail::check_size(name, "out", to.columns, "in", from.columns, "columns");
  detail::check_plan(where, name, entries.plan, "out", to.rows, for_scatter);
  detail::check_arguments(where, name,
                          {detail::reads("in", from), detail::reads("indices", entries.values),
                           detail::writes("out", to)});

  if constexpr (std::is_same_v<std::decay_t<Indices>, index_plan>) {
    detail::dispatch(where, detail::planned_call_for<detail::is_mdspan<std::decay_t<In>>>(
                                name, from, *entries.plan, to, reducer));
  } else {
    const detail::checked_indices checked{entries.values, to.rows,
                                          detail::mode_of(detail::bounds_option(options...))};
    detail::dispatch(where,
                     detail::scatter_reduce_call<value, Reducer, result>{name, from, checked, to});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
