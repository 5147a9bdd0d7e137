#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/weights.hpp>
#include <warpfit/reduce/detail/segments/bags.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {

inline namespace WARPFIT_ABI {

/// `Weights` is an input, which is empty unless `IsWeighted`. Views are computed in the kernel for
/// a table of elements. For rows, beside which they are small, they are stored.
template <bool IsWeighted, class Policy, class Table, class Indices, class Weights, class Offsets,
          class Out, class Reducer>
void checked_bags(Policy policy, const Table& table, const Indices& indices, bounds_mode mode,
                  const Weights& weights, const Offsets& offsets, const strided<Out>& out,
                  const Reducer& reducer) {
  constexpr const char* name = "gather_reduce";
  const auto from = detail::rows_of(table);
  check_size(name, "out", out.rows, "offsets", detail::segments_in(offsets), "bags");
  check_size(name, "out", out.columns, "the table", from.columns, "columns");
  if (IsWeighted) detail::check_weights(name, weights, indices.size(), "the table", from.columns);
  detail::check_arguments(policy, name, detail::regions_of("table", table),
                          detail::regions_of("indices", indices),
                          detail::regions_of("weights", weights),
                          detail::regions_of_offsets(offsets), detail::writes("out", out));

  const late_count count = detail::count_of(indices, weights);
  view_store store{policy, name};
  const segment_offsets bags = detail::offsets_of(name, store, offsets, indices.size(), count);
  const segment_sink<Out> sink{out};
  const auto run_stored = [&] {
    const checked_indices entries{detail::integers_of(store.stored(indices, count)), from.rows,
                                  mode};
    detail::dispatch(policy, detail::bags_call<has_rows<Table>>(
                                 name, from, entries, detail::rows_of(store.stored(weights, count)),
                                 bags, reducer, sink));
  };
  if constexpr ((is_stored<Indices> && is_stored<Weights>) || has_rows<Table> ||
                has_rows<Weights> || !can_launch_on_views<Policy>) {
    run_stored();
  } else {
#ifdef __CUDACC__
    using value = value_of<Table>;
    const gathered_reader<value, reader_t<Indices>> entries{
        from.data, detail::checked_reader_of(indices, from.rows, mode), {}, true};
    if constexpr (IsWeighted) {
      using weighting = weighting_t<value, value_of<Weights>, Out>;
      const mapped_reader<weigh<weighting>, reader_t<Weights>, std::decay_t<decltype(entries)>>
          products{{detail::reader_of(weights), entries}, indices.size(), {}};
      detail::reduce_viewed_segments(policy, name, products, bags,
                                     sum_reducer<typename weighting::value>{}, sink, run_stored);
    } else {
      detail::reduce_viewed_segments(policy, name, entries, bags,
                                     detail::bind_reducer<value, Out>(reducer), sink, run_stored);
    }
#endif
  }
}

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// out[b] = the reduction of table[indices[i]], for i from offsets[b] to offsets[b + 1] - 1, with
/// no intermediate array. `table` and `out` are both elements or both rows. Offsets are as in
/// reduce_segments. The options are wf::weights, and wf::skip or wf::clamp.
template <class Policy, class Table, class Indices, class Offsets, class Out, class Reducer,
          class... Options>
void gather_reduce(const Policy& policy, Table&& table, Indices&& indices, Offsets&& offsets,
                   Out&& out, const Reducer& reducer, const Options&... options) {
  using namespace detail::takes;
  using accepted = detail::accepted_options<detail::bounds_kind, detail::weights_kind>;
  constexpr bool is_weighted = accepted::count<detail::weights_kind, Options...> != 0;
  accepted::check<Options...>();
  detail::refuse_fill<Options...>();
  static_assert(!is_weighted || std::is_same_v<Reducer, sum>,
                "warpfit: weights go with wf::sum only");
  using none =
      detail::weights_option<detail::strided<const detail::arithmetic_t<detail::value_of<Table>>>>;
  const auto factors = detail::option_or<detail::weights_kind>(none{}, options...).values;
  if constexpr (detail::are_accepted<
                    detail::argument::table<Table, rows>, detail::argument::indices<Indices, views>,
                    detail::argument::offsets<Offsets, views>, detail::argument::out<Out, rows>,
                    detail::argument::reducer<Reducer>,
                    detail::argument::reduced<Reducer, detail::value_of<Table>,
                                              detail::value_of<Out>>,
                    detail::argument::weights<decltype(factors), views | rows>>()) {
    detail::checked_bags<is_weighted>(detail::policy_of(policy), detail::input_of(table),
                                      detail::input_of(indices),
                                      detail::mode_of(detail::bounds_option(options...)), factors,
                                      detail::input_of(offsets), detail::output_rows(out), reducer);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
