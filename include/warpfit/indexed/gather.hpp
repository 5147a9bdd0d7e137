#pragma once

#include <warpfit/indexed/detail/move/request.hpp>

namespace warpfit {

/// out[i] = table[indices[i]], for any trivially copyable type. `table` and `out` are both
/// elements, both rows, or both zips. `indices` is a range of integers or an index_plan. The
/// options are wf::fill_with and wf::clamp.
template <class Policy, class Table, class Indices, class Out, class... Options>
void gather(const Policy& policy, Table&& table, Indices&& indices, Out&& out,
            const Options&... options) {
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  static_assert(!(std::is_same_v<Options, detail::skip_option> || ...),
                "warpfit: gather writes every output, so it takes wf::fill_with and not wf::skip");
  detail::request_move(detail::policy_of(policy), detail::direction::gather, table,
                       detail::index_argument_of<Options...>(indices), out,
                       detail::bounds_option(options...));
}

}  // namespace warpfit
