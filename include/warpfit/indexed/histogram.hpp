#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/by_index/zips/request.hpp>
#include <warpfit/indexed/detail/histogram/request.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit::qualified {
inline namespace WARPFIT_ABI {

/// counts[k] = how many of the indices are k. There are counts.size() bins, of 32 or 64 bits. To
/// bin values, pass wf::mapped(values, bin_of). The options are wf::skip and wf::clamp.
template <class Policy, class Indices, class Counts, class... Options>
void histogram(const Policy& policy, Indices&& indices, Counts&& counts,
               const Options&... options) {
  detail::accepted_options<detail::bounds_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  if constexpr (detail::are_accepted<detail::argument::indices<Indices, detail::takes::views>,
                                     detail::argument::counts<Counts, detail::takes::counts>>()) {
    constexpr const char* name = "histogram";
    const auto where = detail::policy_of(policy);
    const auto entries = detail::input_of(indices);
    const auto bins =
        detail::integer_output_of(name, "counts", detail::array_output_of(counts), entries.size());
    auto slots = detail::slots_of(counts, bins.size);
    detail::check_arguments(where, name, detail::regions_of("indices", entries),
                            detail::writes("counts", bins.values()),
                            detail::regions_of("counts", slots));
    const auto mode = detail::mode_of(detail::bounds_option(options...));
    if constexpr (detail::has_count<decltype(slots)>) {
      const auto each = qualified::each(sum{});
      detail::reduce_in_one_pass<true>(
          detail::scatter_request<std::decay_t<decltype(where)>, detail::input_t<Indices&>,
                                  std::decay_t<decltype(each)>>{
              where, name, entries, mode, detail::count_of(entries), each, detail::count_of(slots)},
          cuda::std::make_tuple(qualified::repeat(1, entries.size())), detail::outputs_of(counts),
          [&](const auto& left) {
            detail::count_indices(where, name, left.indices, left.mode, left.count, bins,
                                  left.slots);
          });
    } else {
      detail::count_indices(where, name, entries, mode, detail::count_of(entries), bins, {});
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::qualified
