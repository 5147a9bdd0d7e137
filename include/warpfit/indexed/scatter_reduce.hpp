#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/by_index/zips/request.hpp>
#include <warpfit/indexed/detail/scatter_reduce/narrow.hpp>
#include <warpfit/indexed/detail/scatter_reduce/weights.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {

template <class T, class Weight, class Out>
constexpr bool check_scatter_types() {
  constexpr bool can_merge = is_narrow_float<Out> || has_atomics<Out>;
  constexpr bool keeps_kind =
      (std::is_integral_v<T> && std::is_integral_v<Weight>) || !std::is_integral_v<Out>;
  static_assert(can_merge,
                "warpfit: scatter_reduce needs an output of 32 or 64 bits, half or bfloat16; for a "
                "vector such as float4 pass a wf::matrix of its components");
  static_assert(keeps_kind,
                "warpfit: scatter_reduce of floating values or weights needs a floating output");
  if constexpr (can_merge && keeps_kind) {
    return detail::are_accepted<argument::reduced<sum, T, Out>>();
  } else {
    return false;
  }
}

inline namespace WARPFIT_ABI {

/// `Weights` is an input, which is empty unless `IsWeighted`.
template <bool IsWeighted, class Policy, class... Ins, class Indices, class Weights, class... Outs>
void check_scatter_reduce(Policy policy, const cuda::std::tuple<Ins...>& in, const Indices& indices,
                          const Weights& weights, const cuda::std::tuple<strided<Outs>...>& out) {
  using cuda::std::get;
  constexpr const char* name = "scatter_reduce";
  const std::int64_t entries = detail::entries_in(indices);
  const std::int64_t columns = get<0>(out).columns;
  detail::counts_suit_plan<Indices, cuda::std::tuple<Weights, Ins...>>();
  detail::check_sizes(name, "in", in, "indices", entries, "entries");
  detail::check_sizes(name, "out", out, "the zip's first range", get<0>(out).rows);
  check_size(name, "out", columns, "in", detail::width_of(get<0>(in)), "columns");
  if (IsWeighted)
    check_weights(name, weights.size(), detail::width_of(weights), entries, "out", columns);
  if constexpr (std::is_same_v<Indices, index_argument>)
    check_plan(policy, name, indices.plan, "out", get<0>(out).rows, for_scatter);
  detail::check_arguments(policy, name, detail::regions_of("in", in),
                          detail::index_regions(indices), detail::regions_of("weights", weights),
                          detail::written_regions("out", out));
}

/// The arrays of a zip go together where they can, and else one after another.
template <bool IsWeighted, class Request, class Store, class... Ins, class Weights, class... Outs,
          std::size_t... K>
void scatter_arrays(const Request& request, [[maybe_unused]] Store& store,
                    const cuda::std::tuple<Ins...>& in, [[maybe_unused]] const Weights& weights,
                    const cuda::std::tuple<strided<Outs>...>& out,
                    [[maybe_unused]] std::index_sequence<K...> arrays) {
  using cuda::std::get;
  using reducer = decltype(Request::reducer);
  if constexpr (sizeof...(K) <= most_columns && !IsWeighted && !Request::has_plan &&
                !is_each<reducer> && !(is_too_narrow<value_of<Ins>, reducer, Outs> || ...)) {
    detail::scatter_together(request, in, out, arrays);
  } else {
    (detail::scatter_values(
         detail::merged_by(request, detail::reducer_at<K>(request.reducer)),
         detail::weighted<IsWeighted, Outs>(store, get<K>(in), weights, request.count),
         get<K>(out)),
     ...);
  }
}

template <bool IsWeighted, class Request, class Store, class... Ins, class Weights, class Outputs,
          std::size_t... K>
void scatter_zip(const Request& given, Store& store, const cuda::std::tuple<Ins...>& in,
                 const Weights& weights, const Outputs& out, std::index_sequence<K...> arrays) {
  using cuda::std::get;
  if constexpr (!IsWeighted) {
    const auto each = qualified::each(detail::reducer_at<K>(given.reducer)...);
    if (!detail::merge_in_one_pass(store, detail::merged_by(given, each), in, out, true, arrays))
      return;
  }
  if constexpr ((is_evaluated<Ins> || ...)) {
    const auto request = detail::with_stored_indices(store, given);
    const auto stored = cuda::std::make_tuple(store.stored(
        detail::unless_skipped(request, get<K>(in), get<K>(out).rows), request.count)...);
    detail::scatter_arrays<IsWeighted>(request, store, stored, weights, out, arrays);
  } else {
    detail::scatter_arrays<IsWeighted>(given, store, in, weights, out, arrays);
  }
}

template <class Reducer>
inline constexpr bool has_atomic = is_one_of<Reducer, sum, minimum, maximum>;
template <class... Reducers>
inline constexpr bool has_atomic<each_tag<Reducers...>> = (has_atomic<Reducers> && ...);

template <class Reducer, class Weight, class... Ins, class... Outs>
constexpr bool can_scatter(const cuda::std::tuple<Ins...>* /*in*/,
                           const cuda::std::tuple<strided<Outs>...>* /*out*/) {
  if constexpr (detail::zips_line_up<Reducer, sizeof...(Ins), sizeof...(Outs)>()) {
    return (detail::check_scatter_types<value_of<Ins>, Weight, Outs>() && ...);
  }
  return false;
}

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// Combines in[i] into what out[indices[i]] already holds, with wf::sum, wf::minimum or
/// wf::maximum, or for a zip a wf::each of those. `in` and `out` are both elements, both rows or
/// both zips. `out` has 32 or 64 bits, or is half or bfloat16. A floating sum is added in the wider
/// of the two types, in at least float, and an output that is narrower than that is rounded once.
///
/// Floating sums repeat to the bit, and keep subnormals, only with an index_plan for `indices`. The
/// options are wf::weights, and wf::skip or wf::clamp.
template <class Policy, class In, class Indices, class Out, class Reducer, class... Options>
void scatter_reduce(const Policy& policy, In&& in, Indices&& indices, Out&& out,
                    const Reducer& reducer, const Options&... options) {
  using namespace detail::takes;
  using accepted = detail::accepted_options<detail::bounds_kind, detail::weights_kind>;
  constexpr bool is_weighted = accepted::count<detail::weights_kind, Options...> != 0;
  accepted::check<Options...>();
  detail::refuse_fill<Options...>();
  constexpr bool is_atomic = detail::has_atomic<Reducer>;
  static_assert(is_atomic,
                "warpfit: scatter_reduce takes wf::sum (for std::plus), wf::minimum or "
                "wf::maximum; for other reducers, use wf::reduce_by_index");
  static_assert(!is_weighted || std::is_same_v<Reducer, sum>,
                "warpfit: weights go with wf::sum only");
  const auto factors = detail::option_or<detail::weights_kind>(
                           detail::weights_option<span<const float>>{}, options...)
                           .values;
  if constexpr (is_atomic && detail::are_accepted<
                                 detail::argument::in<In, views | rows | zips>,
                                 detail::argument::indices<Indices, views | plans>,
                                 detail::argument::out<Out, rows | zips>,
                                 detail::argument::weights<decltype(factors), views | rows>>()) {
    const auto from = detail::inputs_of(in);
    const auto to = detail::output_rows_of_each(out);
    using weight = std::conditional_t<is_weighted, detail::value_of<decltype(factors)>, int>;
    if constexpr (detail::can_scatter<Reducer, weight>(decltype(&from){}, decltype(&to){})) {
      constexpr const char* name = "scatter_reduce";
      auto where = detail::policy_of(policy);
      auto entries = detail::index_input_of<Options...>(indices);
      detail::check_scatter_reduce<is_weighted>(where, from, entries, factors, to);

      const detail::scatter_request<decltype(where), decltype(entries), Reducer> request{
          where,
          name,
          entries,
          detail::mode_of(detail::bounds_option(options...)),
          detail::count_of(from, entries, factors),
          reducer};
      detail::view_store store{where, name};
      constexpr std::size_t arrays = cuda::std::tuple_size_v<decltype(from)>;
      if constexpr (arrays == 1 && !detail::is_each<Reducer>) {
        const auto& table = cuda::std::get<0>(to);
        detail::scatter_values(request,
                               detail::weighted<is_weighted, detail::value_of<decltype(table)>>(
                                   store, cuda::std::get<0>(from), factors, request.count),
                               table);
      } else {
        detail::scatter_zip<is_weighted>(request, store, from, factors, to,
                                         std::make_index_sequence<arrays>{});
      }
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
