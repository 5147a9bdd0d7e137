#pragma once

#include <warpfit/indexed/detail/bags/call.hpp>
#include <warpfit/runtime/detail/arguments.hpp>

namespace warpfit {
inline namespace WARPFIT_ABI {

/// out[b] = the reduction of table[indices[i]], for i from offsets[b] to offsets[b + 1] - 1, with
/// no intermediate array. `table` and `out` are both elements or both rows. Offsets are as in
/// reduce_segments. The options are wf::weights, and wf::skip or wf::clamp.
template <class Policy, class Table, class Indices, class Offsets, class Out, class Reducer,
          class... Options>
void gather_reduce(const Policy& policy, Table&& table, Indices&& indices, Offsets&& offsets,
                   Out&& out, const Reducer& reducer, const Options&... options) {
  constexpr const char* name = "gather_reduce";
  using accepted = detail::accepted_options<detail::bounds_kind, detail::weights_kind>;
  constexpr bool is_weighted = accepted::count<detail::weights_kind, Options...> != 0;
  accepted::check<Options...>();
  detail::refuse_fill<Options...>();
  static_assert(!is_weighted || std::is_same_v<Reducer, sum>,
                "warpfit: weights go with wf::sum only");

  const auto from = detail::input_rows(table);
  const auto to = detail::output_rows(out);
  using value = typename decltype(from)::value_type;
  using result = typename decltype(to)::value_type;
  const detail::checked_indices entries{detail::integers_of(indices), from.rows,
                                        detail::mode_of(detail::bounds_option(options...))};
  const auto factors = detail::option_or<detail::weights_kind>(
                           detail::weights_option<detail::arithmetic_t<value>>{}, options...)
                           .values;
  const auto bags = detail::offsets_of(name, offsets, entries.values.size);

  detail::check_size(name, "out", to.rows, "offsets", bags.count, "bags");
  detail::check_size(name, "out", to.columns, "the table", from.columns, "columns");
  if (is_weighted) {
    detail::check_size(name, "weights", factors.rows, "indices", entries.values.size);
    if (factors.columns < 1 || from.columns % factors.columns != 0) {
      detail::refuse(name, "weights has ", factors.columns,
                     " heads, which do not divide the table's ", from.columns, " columns");
    }
  }
  const auto call = detail::bags_call<detail::is_mdspan<std::decay_t<Table>>>(
      name, from, entries, factors, bags, reducer, detail::segment_sink<result>{to});
  detail::check_arguments(detail::policy_of(policy), name, call.source.regions("table"),
                          detail::reads("offsets", bags.array), detail::writes("out", to));
  detail::dispatch(detail::policy_of(policy), call);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
