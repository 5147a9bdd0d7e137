#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/plan/index_argument.hpp>
#include <warpfit/indexed/detail/scatter_reduce/planned.hpp>
#include <warpfit/indexed/detail/scatter_reduce/runner.hpp>
#include <warpfit/runtime/detail/arguments.hpp>

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

/// `Indices` is an input, or the index_argument of a plan.
template <class Policy, class In, class Indices, class Out, class Tag>
void checked_scatter_reduce(Policy policy, const In& in, const Indices& indices,
                            [[maybe_unused]] bounds_mode mode, const strided<Out>& out,
                            const Tag& reducer) {
  constexpr const char* name = "scatter_reduce";
  constexpr bool has_plan = std::is_same_v<Indices, index_argument>;
  using value = value_of<In>;
  detail::refuse_count_with_plan<Indices, In>();
  check_size(name, "in", in.size(), "indices", detail::entries_in(indices), "entries");
  check_size(name, "out", out.columns, "in", detail::width_of(in), "columns");
  if constexpr (has_plan) check_plan(policy, name, indices.plan, "out", out.rows, for_scatter);
  detail::check_arguments(policy, name, detail::regions_of("in", in),
                          detail::index_regions(indices), detail::writes("out", out));

  const late_count count = detail::count_of(in, indices);
  const auto run_stored = [&] {
    view_store store{policy, name};
    const auto from = [&] {
      if constexpr (std::is_same_v<In, repeat_view<value>> && !has_plan) {
        return strided<const value>{store.stored(In{in.f, 1}, {}).data(), in.size(), 1, 0, 1};
      } else {
        return detail::rows_of(store.stored(in, count));
      }
    }();
    const index_argument entries = detail::stored_indices(store, indices, count);
    if constexpr (has_plan) {
      detail::dispatch(
          policy, detail::planned_call_for<has_rows<In>>(name, from, *entries.plan, out, reducer));
    } else {
      detail::dispatch(
          policy, scatter_reduce_call<value, Tag, Out>{
                      name, from, {entries.values, out.rows, mode}, out, count, entries.identity});
    }
  };
  if constexpr ((is_stored<In> && is_stored<Indices>) || has_plan || !can_launch_on_views<Policy>) {
    run_stored();
  } else {
#ifdef __CUDACC__
    const auto checked = detail::checked_source_of(indices, out.rows, mode);
    const scatter_reduce_call<value, Tag, Out, cells_t<In>, std::decay_t<decltype(checked)>> call{
        name, detail::cells_of(in), checked, out, count};
    if (!has_rows<In> && (!call.has_elements() || out.rows > INT32_MAX)) return run_stored();
    const bool prefers_stored =
        call.has_elements() && !count.is_set() &&
        suits_windows(policy, checked, call.windowed, detail::identity_of_view<Indices>());
    if (detail::runs_on_views(policy, routes::direct, prefers_stored, run_stored))
      detail::dispatch_in_place(policy, call);
#endif
  }
}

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
  using namespace detail::takes;
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  constexpr bool is_atomic = detail::is_one_of<Reducer, sum, minimum, maximum>;
  static_assert(is_atomic,
                "warpfit: scatter_reduce takes wf::sum (for std::plus), wf::minimum or "
                "wf::maximum; for other reducers, use wf::group and wf::gather_reduce");
  if constexpr (is_atomic && detail::are_accepted<detail::argument::in<In, views | rows>,
                                                  detail::argument::indices<Indices, views | plans>,
                                                  detail::argument::out<Out, rows>>()) {
    using result = detail::value_of<Out>;
    static_assert(std::is_arithmetic_v<result> && (sizeof(result) == 4 || sizeof(result) == 8),
                  "warpfit: scatter_reduce needs an output of 32 or 64 bits");
    static_assert(std::is_integral_v<detail::value_of<In>> || std::is_floating_point_v<result>,
                  "warpfit: scatter_reduce of floating values needs a floating output");
    detail::checked_scatter_reduce(detail::policy_of(policy), detail::input_of(in),
                                   detail::index_input_of<Options...>(indices),
                                   detail::mode_of(detail::bounds_option(options...)),
                                   detail::output_rows(out), reducer);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
