#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/weights.hpp>
#include <warpfit/reduce/detail/segments/bags.hpp>
#include <warpfit/reduce/detail/segments/runner.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {

inline namespace WARPFIT_ABI {

/// `Weights` is an input, which is empty unless `IsWeighted`.
template <bool IsWeighted, class Policy, class Table, class Indices, class Weights, class Offsets,
          class Output>
void check_bags(Policy policy, const Table& table, const Indices& indices, const Weights& weights,
                const Offsets& offsets, const Output& out) {
  constexpr const char* name = "gather_reduce";
  const std::int64_t columns = detail::width_of(table);
  check_size(name, "out", out.rows, "offsets", detail::segments_in(offsets), "bags");
  check_size(name, "out", out.columns, "the table", columns, "columns");
  if (IsWeighted)
    check_weights(name, weights.size(), detail::width_of(weights), indices.size(), "the table",
                  columns);
  detail::check_arguments(policy, name, detail::regions_of("table", table),
                          detail::regions_of("indices", indices),
                          detail::regions_of("weights", weights),
                          detail::regions_of_offsets(offsets), detail::regions_of_output(out));
}

/// Makes the call, from indices and weights that are stored or views.
template <bool IsWeighted, class Table, class Reducer, class Sink>
struct bags_request {
  const char* name;
  Table table;
  bounds_mode mode;
  segment_offsets offsets;
  Reducer reducer;
  Sink sink;

  template <class Indices, class Weights>
  auto operator()(const Indices& indices, const Weights& weights) const {
    if constexpr (is_stored<Indices> && is_stored<Weights>) {
      return detail::bags_call<has_rows<Table>>(name, detail::rows_of(table),
                                                {detail::integers_of(indices), table.size(), mode},
                                                detail::rows_of(weights), offsets, reducer, sink);
    } else {
      return detail::viewed_bags_call<IsWeighted>(name, table, indices, mode, weights, offsets,
                                                  reducer, sink);
    }
  }
};

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// out[b] = the reduction of table[indices[i]], for i from offsets[b] to offsets[b + 1] - 1, with
/// no intermediate array. `table` and `out` are both elements or both rows. Offsets are as in
/// reduce_segments. The options are wf::weights, wf::if_empty, and wf::skip or wf::clamp.
template <class Policy, class Table, class Indices, class Offsets, class Out, class Reducer,
          class... Options>
void gather_reduce(const Policy& policy, Table&& table, Indices&& indices, Offsets&& offsets,
                   Out&& out, const Reducer& reducer, const Options&... options) {
  using namespace detail::takes;
  using accepted =
      detail::accepted_options<detail::bounds_kind, detail::weights_kind, detail::empty_kind>;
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
                    detail::argument::offsets<Offsets, views>,
                    detail::argument::out<Out, rows | functors>, detail::argument::reducer<Reducer>,
                    detail::argument::reduced<Reducer, detail::value_of<Table>,
                                              detail::value_of<Out>>,
                    detail::argument::weights<decltype(factors), views | rows>>()) {
    constexpr const char* name = "gather_reduce";
    const auto where = detail::policy_of(policy);
    const auto from = detail::input_of(table);
    const auto entries = detail::input_of(indices);
    const auto starts = detail::input_of(offsets);
    const auto to = detail::output_of(out);
    detail::check_bags<is_weighted>(where, from, entries, factors, starts, to);

    const detail::late_count count = detail::count_of(entries, factors);
    detail::view_store store{where, name};
    const auto reduction = detail::with_empty_result(reducer, options...);
    const detail::bags_request<is_weighted, detail::input_t<Table&>,
                               std::decay_t<decltype(reduction)>, detail::sink_t<decltype(to)>>
        request{name,
                from,
                detail::mode_of(detail::bounds_option(options...)),
                detail::offsets_of(name, store, starts, entries.size(), count),
                reduction,
                detail::sink_of(to)};
    detail::check_index_fits<Reducer, detail::value_of<Out>>(name, request.offsets.longest());
    // Beside rows, indices and weights are small, so a view of them is stored.
    constexpr bool has_rows = detail::has_rows<detail::input_t<Table&>> ||
                              detail::has_rows<std::decay_t<decltype(factors)>>;
    detail::dispatch_inputs<!has_rows>(store, count, request, entries, factors);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
