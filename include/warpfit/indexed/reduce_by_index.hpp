#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/by_index/by_atomics.hpp>
#include <warpfit/indexed/detail/by_index/by_groups.hpp>
#include <warpfit/indexed/detail/by_index/positions.hpp>
#include <warpfit/indexed/detail/by_index/zips/request.hpp>
#include <warpfit/indexed/detail/scatter_reduce/narrow.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

template <class Policy, class Indices, class Reducer, class In, class Output>
void reduce_array_by_index(const scatter_request<Policy, Indices, Reducer>& request, const In& in,
                           const Output& out) {
  using tag = passed_t<Reducer>;
  constexpr bool has_numbers = is_number<value_of<In>>;
  constexpr bool has_plan = std::is_same_v<Indices, index_argument>;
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
    detail::through_memory(request.policy, request.name, out, {},
                           [&](const auto& to) { detail::reduce_groups(request, in, to); });
  } else {
    detail::reduce_groups(request, in, out);
  }
}

/// A call for each array of a zip.
template <class Request, class In, class Outputs, std::size_t... K>
void reduce_arrays_by_index(const Request& given, const In& in, const Outputs& out,
                            std::index_sequence<K...> /*arrays*/) {
  using cuda::std::get;
  view_store store{given.policy, given.name};
  const auto request = detail::with_stored_indices(store, given);
  const auto arrays = cuda::std::make_tuple(store.stored(
      detail::unless_skipped(request, get<K>(in), get<K>(out).rows), request.count)...);
  (detail::reduce_array_by_index(detail::merged_by(request, get<K>(request.reducer.reducers)),
                                 get<K>(arrays), get<K>(out)),
   ...);
}

/// `slots` is what slots_of gives for the output.
template <class Policy, class In, class Indices, class Output, class Slots, class Reducer>
void checked_reduce_by_index(Policy policy, const In& in, const Indices& indices, bounds_mode mode,
                             const Output& out, const Slots& slots, const Reducer& reducer) {
  constexpr const char* name = "reduce_by_index";
  check_size(name, "in", in.size(), "indices", detail::entries_in(indices), "entries");
  check_size(name, "out", out.columns, "in", detail::width_of(in), "columns");
  if constexpr (std::is_same_v<Indices, index_argument>)
    check_plan(policy, name, indices.plan, "out", out.rows, for_scatter);
  detail::check_arguments(policy, name, detail::regions_of("in", in),
                          detail::index_regions(indices), detail::regions_of_output(name, out),
                          detail::regions_of("out", slots));
  detail::check_index_fits<Reducer, value_of<Output>>(name, in.size());

  const scatter_request<Policy, Indices, Reducer> given{
      policy, name, indices, mode, detail::count_of(in, indices), reducer, detail::count_of(slots)};
  if constexpr (is_each<Reducer>) {
    detail::reduce_in_one_pass<has_count<Slots>>(
        given, in.inputs, out.f.arrays, [&](const auto& left) {
          detail::reduce_arrays_by_index(left, in.inputs, out.f.arrays,
                                         std::make_index_sequence<arrays_in<Reducer>>{});
        });
  } else if constexpr (has_count<Slots> && !has_rows<In> && !is_into<Output>) {
    detail::reduce_in_one_pass<true>(
        detail::merged_by(given, qualified::each(reducer)), cuda::std::make_tuple(in),
        cuda::std::make_tuple(out), [&](const auto& left) {
          detail::reduce_array_by_index(detail::merged_by(left, reducer), in, out);
        });
  } else {
    view_store store{policy, name};
    const auto request = detail::with_limited_indices<has_count<Slots>>(store, given, out.rows);
    detail::by_cells(policy, name, out, request.slots,
                     [&](const auto& cells) { detail::reduce_array_by_index(request, in, cells); });
  }
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// Overwrites out[k] with the reduction of the in[i] whose index is k, with any reducer but
/// exact_sum. `in` and `out` are both elements, both rows or both zips. An index that never occurs
/// gets the empty result. Positions are those in `in`: argmin and argmax give the lowest on ties,
/// and a reducer that does not commute sees them rising.
///
/// Floating sums and means repeat to the bit, and keep subnormals, only with an index_plan for
/// `indices`. The options are wf::if_empty, and wf::skip or wf::clamp.
template <class Policy, class In, class Indices, class Out, class Reducer, class... Options>
void reduce_by_index(const Policy& policy, In&& in, Indices&& indices, Out&& out,
                     const Reducer& reducer, const Options&... options) {
  using namespace detail::takes;
  detail::accepted_options<detail::bounds_kind, detail::empty_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  if constexpr (detail::accepts_reduction<
                    Reducer, In, Out, detail::argument::in<In, views | rows | zips>,
                    detail::argument::indices<Indices, views | plans>,
                    detail::argument::out<Out, rows | zips | functors | counts>>()) {
    auto values = detail::values_of("reduce_by_index", in);
    auto entries = detail::index_input_of<Options...>(indices);
    const auto to = detail::output_of(out);
    auto slots = detail::slots_of(out, to.rows);
    if constexpr (detail::counts_suit_plan<decltype(entries),
                                           cuda::std::tuple<decltype(values), decltype(slots)>>())
      detail::checked_reduce_by_index(detail::policy_of(policy), values, entries,
                                      detail::mode_of(detail::bounds_option(options...)), to, slots,
                                      detail::with_empty_result<In>(reducer, options...));
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
