#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/by_index/by_atomics.hpp>
#include <warpfit/indexed/detail/by_index/by_groups.hpp>
#include <warpfit/indexed/detail/by_index/positions.hpp>
#include <warpfit/indexed/detail/scatter_reduce/narrow.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

template <class Policy, class In, class Indices, class Output, class Reducer>
void checked_reduce_by_index(Policy policy, const In& in, const Indices& indices, bounds_mode mode,
                             const Output& out, const Reducer& reducer) {
  constexpr const char* name = "reduce_by_index";
  using request_type = scatter_request<Policy, Indices, Reducer>;
  constexpr bool has_numbers = is_number<value_of<In>>;
  detail::refuse_count_with_plan<Indices, In>();
  check_size(name, "in", in.size(), "indices", detail::entries_in(indices), "entries");
  check_size(name, "out", out.columns, "in", detail::width_of(in), "columns");
  if constexpr (request_type::has_plan)
    check_plan(policy, name, indices.plan, "out", out.rows, for_scatter);
  detail::check_arguments(policy, name, detail::regions_of("in", in),
                          detail::index_regions(indices), detail::regions_of_output(out));
  detail::check_index_fits<Reducer, value_of<Output>>(name, in.size());

  const request_type request{policy, name, indices, mode, detail::count_of(in, indices), reducer};
  using tag = passed_t<Reducer>;
  constexpr bool has_plan = request_type::has_plan;
  constexpr bool merges =
      has_numbers && is_number<value_of<Output>> && is_one_of<tag, sum, minimum, maximum>;
  if constexpr (merges && std::is_same_v<tag, Reducer>) {
    detail::merge_by_index(request, in, out);
  } else if constexpr (!has_plan && (merges || (has_numbers && std::is_same_v<tag, mean>))) {
    detail::merge_and_count(request, in, out);
  } else if constexpr (!has_plan && has_numbers && is_one_of<tag, argmin, argmax>) {
    detail::find_by_index(request, in, out);
  } else if constexpr (has_plan) {
    // A plan may have groups only for the rows that occur, which are then written twice.
    detail::through_memory(policy, name, out, {},
                           [&](const auto& to) { detail::reduce_groups(request, in, to); });
  } else {
    detail::reduce_groups(request, in, out);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// Overwrites out[k] with the reduction of the in[i] whose index is k, with any reducer but
/// exact_sum. `in` and `out` are both elements or both rows. An index that never occurs gets the
/// empty result. Positions are those in `in`: argmin and argmax give the lowest on ties, and a
/// reducer that does not commute sees them rising.
///
/// Floating sums and means repeat to the bit, and keep subnormals, only with an index_plan for
/// `indices`. The options are wf::if_empty, and wf::skip or wf::clamp.
template <class Policy, class In, class Indices, class Out, class Reducer, class... Options>
void reduce_by_index(const Policy& policy, In&& in, Indices&& indices, Out&& out,
                     const Reducer& reducer, const Options&... options) {
  using namespace detail::takes;
  detail::accepted_options<detail::bounds_kind, detail::empty_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  if constexpr (detail::are_accepted<detail::argument::in<In, views | rows>,
                                     detail::argument::indices<Indices, views | plans>,
                                     detail::argument::out<Out, rows | functors>,
                                     detail::argument::reducer<Reducer>,
                                     detail::argument::reduced<Reducer, detail::value_of<In>,
                                                               detail::value_of<Out>>>()) {
    detail::checked_reduce_by_index(detail::policy_of(policy), detail::input_of(in),
                                    detail::index_input_of<Options...>(indices),
                                    detail::mode_of(detail::bounds_option(options...)),
                                    detail::output_of(out),
                                    detail::with_empty_result(reducer, options...));
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
