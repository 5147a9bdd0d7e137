#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/attention.hpp>
#include <warpfit/indexed/detail/weights.hpp>
#include <warpfit/reduce/detail/segments/bags.hpp>
#include <warpfit/reduce/detail/segments/runner.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit {
namespace detail {

inline namespace WARPFIT_ABI {

/// `Weights` is an input, which is empty unless `IsWeighted`.
template <bool IsWeighted, class Policy, class Table, class Indices, class Weights, class Offsets,
          class Output, class... More>
void check_bags(Policy policy, const Table& table, const Indices& indices, const Weights& weights,
                const Offsets& offsets, const Output& out, const More&... more) {
  constexpr const char* name = "gather_reduce";
  const std::int64_t columns = detail::width_of(table);
  check_size(name, "out", out.rows, "offsets", detail::segments_in(offsets), "bags");
  check_size(name, "out", out.columns, "the table", columns, "columns");
  if (IsWeighted)
    check_weights(name, weights.size(), detail::width_of(weights), indices.size(), "the table",
                  columns);
  detail::check_arguments(
      policy, name, detail::regions_of("table", table), detail::regions_of("indices", indices),
      detail::regions_of("weights", weights), detail::regions_of_offsets(offsets),
      detail::regions_of_output(name, out), more...);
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

/// The option's weights or scores. It has none if a functor computes them.
template <class Option>
auto weights_in(const Option& option) {
  if constexpr (is_computed_softmax<Option>) {
    return span<const float>{};
  } else {
    return option.values;
  }
}

template <class Policy, class Table, class Indices, class Offsets, class Output, class Option,
          class Total>
void attend_to_bags(Policy policy, const Table& table, const Indices& indices, bounds_mode mode,
                    const Offsets& offsets, const Output& out, const Option& softmax,
                    const std::optional<strided<Total>>& log_totals) {
  constexpr const char* name = "gather_reduce";
  const auto scores = detail::weights_in(softmax);
  std::int64_t heads = detail::width_of(scores);
  if constexpr (is_computed_softmax<Option>) heads = softmax.heads;
  check_weights(name, is_computed_softmax<Option> ? indices.size() : scores.size(), heads,
                indices.size(), "the table", detail::width_of(table));
  if (log_totals) {
    check_size(name, "log_totals", log_totals->rows, "offsets", detail::segments_in(offsets),
               "bags");
    check_size(name, "log_totals", log_totals->columns, "the scores", heads, "heads");
    if (out.columns == 0 && out.rows != 0)
      refuse(name, "log_totals needs a table with at least one column");
  }
  const strided<Total> totals = log_totals.value_or(strided<Total>{});
  detail::check_bags<false>(policy, table, indices, scores, offsets, out,
                            detail::writes("log_totals", totals));

  const late_count count = detail::count_of(indices, scores);
  view_store store{policy, name};
  auto score = [&] {
    if constexpr (is_computed_softmax<Option>) {
      return softmax.f;
    } else {
      return stored_scores<value_of<decltype(scores)>>{
          detail::rows_of(store.stored(scores, count))};
    }
  }();
  detail::attend(policy,
                 attention_request<value_of<Table>, decltype(score), sink_t<Output>, Total>{
                     name,
                     detail::rows_of(table),
                     {detail::integers_of(store.stored(indices, count)), table.size(), mode},
                     detail::offsets_of(name, store, offsets, indices.size(), count),
                     heads,
                     score,
                     detail::sink_of(out),
                     totals});
}

template <bool IsWeighted, bool Skips, class Policy, class Table, class Indices, class Weights,
          class Offsets, class Output, class Reducer>
void reduce_bags(Policy policy, const Table& table, const Indices& indices, bounds_mode mode,
                 const Weights& weights, const Offsets& offsets, const Output& out,
                 const Reducer& reducer) {
  constexpr const char* name = "gather_reduce";
  detail::check_bags<IsWeighted>(policy, table, indices, weights, offsets, out);
  const late_count count = detail::count_of(indices, weights);
  view_store store{policy, name};
  using sink = std::conditional_t<
      is_into<Output> && is_stored<Indices>,
      sink_of_known_bags<sink_t<Output>, sizeof(value_of<Indices>), IsWeighted || Skips>,
      sink_t<Output>>;
  const bags_request<IsWeighted, Table, Reducer, sink> request{
      name,    table,
      mode,    detail::offsets_of(name, store, offsets, indices.size(), count),
      reducer, sink{detail::sink_of(out)}};
  detail::check_index_fits<Reducer, value_of<Output>>(name, request.offsets.longest());
  // Beside rows, indices and weights are small, so a view of them is stored.
  detail::dispatch_inputs<!has_rows<Table> && !has_rows<Weights>>(store, count, request, indices,
                                                                  weights);
}

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// out[b] = the reduction of table[indices[i]], for i from offsets[b] to offsets[b + 1] - 1, with
/// no intermediate array. `table` and `out` are both elements or both rows. Offsets are as in
/// reduce_segments. The options are wf::weights, wf::if_empty, and wf::skip or wf::clamp. With
/// wf::softmax_weights it is attention, and takes wf::log_totals in place of wf::if_empty.
template <class Policy, class Table, class Indices, class Offsets, class Out, class Reducer,
          class... Options>
void gather_reduce(const Policy& policy, Table&& table, Indices&& indices, Offsets&& offsets,
                   Out&& out, const Reducer& reducer, const Options&... options) {
  using namespace detail::takes;
  using accepted =
      detail::accepted_options<detail::bounds_kind, detail::weights_kind, detail::empty_kind,
                               detail::softmax_kind, detail::log_totals_kind>;
  constexpr bool is_weighted = accepted::count<detail::weights_kind, Options...> != 0;
  constexpr bool attends = accepted::count<detail::softmax_kind, Options...> != 0;
  constexpr bool has_totals = accepted::count<detail::log_totals_kind, Options...> != 0;
  accepted::check<Options...>();
  detail::refuse_fill<Options...>();
  static_assert(!(is_weighted || attends) || std::is_same_v<Reducer, sum>,
                "warpfit: weights go with wf::sum only");
  static_assert(
      attends ? !is_weighted && accepted::count<detail::empty_kind, Options...> == 0 : !has_totals,
      "warpfit: wf::softmax_weights goes with wf::log_totals, and not with wf::weights or "
      "wf::if_empty");
  using none =
      detail::weights_option<detail::strided<const detail::arithmetic_t<detail::value_of<Table>>>>;
  const auto weighing = detail::option_or<detail::softmax_kind>(
      detail::option_or<detail::weights_kind>(none{}, options...), options...);
  const auto factors = detail::weights_in(weighing);
  if constexpr (detail::are_accepted<
                    detail::argument::table<Table, rows>, detail::argument::indices<Indices, views>,
                    detail::argument::offsets<Offsets, views>,
                    detail::argument::out<Out, rows | functors | counts>,
                    detail::argument::reducer<Reducer>,
                    detail::argument::reduced<Reducer, detail::value_of<Table>,
                                              detail::value_of<Out>>,
                    detail::argument::weights<decltype(factors), views | rows>>()) {
    const auto where = detail::policy_of(policy);
    const auto from = detail::input_of(table);
    const auto entries = detail::input_of(indices);
    const auto mode = detail::mode_of(detail::bounds_option(options...));
    const auto starts = detail::counted_like(detail::input_of(offsets), out);
    const auto to = detail::output_of(out);
    if constexpr (attends) {
      const auto totals =
          detail::option_or<detail::log_totals_kind>(detail::log_totals_option<float>{}, options...)
              .out;
      constexpr bool is_real = detail::is_number<detail::value_of<Table>> &&
                               detail::is_real<detail::value_of<Out>> &&
                               detail::is_real<detail::value_of<decltype(totals)>>;
      static_assert(is_real,
                    "warpfit: wf::softmax_weights needs a table of numbers and floating outputs");
      if constexpr (is_real)
        detail::attend_to_bags(where, from, entries, mode, starts, to, weighing,
                               has_totals ? std::optional{totals} : std::nullopt);
    } else {
      constexpr bool skips = (std::is_same_v<Options, option_types::skip_option> || ...);
      detail::reduce_bags<is_weighted, skips>(where, from, entries, mode, factors, starts, to,
                                              detail::with_empty_result(reducer, options...));
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
