#pragma once

#include <warpfit/indexed/detail/move/into.hpp>

namespace warpfit {
inline namespace WARPFIT_ABI {

/// out[i] = table[indices[i]], for any trivially copyable type. `table` and `out` are both
/// elements, both rows, or both zips, and `out` may be wf::into or wf::first. `indices` is a range
/// of integers or an index_plan. The options are wf::fill_with and wf::clamp.
template <class Policy, class Table, class Indices, class Out, class... Options>
void gather(const Policy& policy, Table&& table, Indices&& indices, Out&& out,
            const Options&... options) {
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  static_assert(!(std::is_same_v<Options, detail::skip_option> || ...),
                "warpfit: gather writes every output, so it takes wf::fill_with and not wf::skip");
  using namespace detail::takes;
  if constexpr (detail::are_accepted<
                    detail::argument::table<Table, zips | rows>,
                    detail::argument::indices<Indices, views | plans>,
                    detail::argument::out<Out, zips | rows | functors | counts>>()) {
    const auto where = detail::policy_of(policy);
    auto given = detail::index_input_of<Options...>(indices);
    if constexpr (detail::counts_suit_plan<decltype(given), decltype(detail::slots_of(out, 0))>()) {
      const auto entries = detail::counted_like(given, out);
      const auto option = detail::bounds_option(options...);
      if constexpr (detail::is_into<std::decay_t<Out>>) {
        detail::gather_into(where, table, entries, detail::output_of(out), option);
      } else {
        detail::move_inputs<detail::direction::gather>(where, table, entries, out, option);
      }
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
