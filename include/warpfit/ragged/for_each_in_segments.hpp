#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/ragged/detail/for_each_call.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>

namespace warpfit::qualified {
inline namespace WARPFIT_ABI {

/// Calls f(segment, position), both of std::int64_t, for every position of every segment, in no
/// order and balanced for any lengths. Neighbouring threads get neighbouring positions.
///
/// With wf::order(o) it visits the segments o[k] only, as often as they are named, and reads no
/// other offsets. wf::skip and wf::clamp apply to those numbers. Offsets go up to 2^42.
template <class Policy, class Offsets, class F, class... Options>
void for_each_in_segments(const Policy& policy, Offsets&& offsets, F f, const Options&... options) {
  using accepted = detail::accepted_options<detail::bounds_kind, detail::order_kind>;
  accepted::check<Options...>();
  detail::refuse_fill<Options...>();
  if constexpr (detail::are_accepted<detail::argument::offsets<Offsets, detail::takes::views>>()) {
    constexpr const char* name = "for_each_in_segments";
    constexpr bool is_ordered = accepted::count<detail::order_kind, Options...> != 0;
    const auto where = detail::policy_of(policy);
    const auto starts = detail::input_of(offsets);
    const auto order =
        detail::option_or<detail::order_kind>(detail::order_option<span<const int>>{}, options...)
            .lists;
    detail::check_arguments(where, name, detail::regions_of_offsets(starts),
                            detail::regions_of("the order", order));
    const detail::late_count count = detail::count_of(order);
    detail::view_store store{where, name};
    const detail::segment_list list{
        detail::offsets_of(name, store, starts, detail::largest_offset, {}),
        is_ordered,
        {detail::integers_of(store.stored(order, count)), detail::segments_in(starts),
         detail::mode_of(detail::bounds_option(options...)), detail::fault_kind::order},
        count};
    detail::dispatch(where, detail::ragged_loop_call<F, is_ordered>{name, list, f});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::qualified
