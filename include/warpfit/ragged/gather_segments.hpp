#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/balance/segment_list.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#include <warpfit/runtime/dispatch/room_check.hpp>

namespace warpfit {
namespace detail {

struct take_request {
  region in;
  segment_list list;
  region out;
  integer_output out_offsets;
};

void gather_segments_erased(gpu_policy policy, const take_request& request);
void gather_segments_erased(host_policy policy, const take_request& request);

}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// Copies the segments indices[k] of `in` to `out`, one after another: the take of a list or string
/// column. Elements are of any trivially copyable type. Only the named segments' offsets are read.
///
/// `out_offsets` has one entry more than `indices`, of 32 or 64 bits. It starts at 0 and is always
/// whole, so its last entry is the room that `out` needs. A shorter `out` is an index_error,
/// unless it is empty or wf::truncate is given. For a bad index, wf::skip gives an empty segment
/// and wf::clamp the nearest.
template <class Policy, class In, class Offsets, class Indices, class Out, class OutOffsets,
          class... Options>
void gather_segments(const Policy& policy, In&& in, Offsets&& offsets, Indices&& indices, Out&& out,
                     OutOffsets&& out_offsets, const Options&... options) {
  using namespace detail::takes;
  detail::accepted_options<detail::bounds_kind, detail::room_kind>::check<Options...>();
  detail::refuse_fill<Options...>();
  if constexpr (detail::are_accepted<
                    detail::argument::in<In, views>, detail::argument::offsets<Offsets, views>,
                    detail::argument::indices<Indices, views>, detail::argument::out<Out>,
                    detail::argument::out_offsets<OutOffsets>>()) {
    static_assert(std::is_same_v<detail::value_of<In>, detail::value_of<Out>>,
                  "warpfit: gather_segments needs one element type on both sides");
    constexpr const char* name = "gather_segments";
    const auto where = detail::policy_of(policy);
    const auto from = detail::input_of(in);
    const auto starts = detail::input_of(offsets);
    const auto named = detail::input_of(indices);
    const detail::region to = detail::writes("out", detail::output_span(out));
    const auto made = detail::integer_output_of(name, "out_offsets", out_offsets, 0);
    detail::check_size(name, "out_offsets", made.size, "indices", named.size() + 1);
    detail::check_arguments(
        where, name, detail::regions_of("in", from), detail::regions_of_offsets(starts),
        detail::regions_of("indices", named), to, detail::writes("out_offsets", made.values()));
    const detail::late_count count = detail::count_of(named);
    const detail::late_count elements = detail::count_of(from);
    detail::view_store store{where, name};
    const detail::segment_list list{
        detail::offsets_of(name, store, starts, from.size(), elements),
        true,
        {detail::integers_of(store.stored(named, count)), detail::segments_in(starts),
         detail::mode_of(detail::bounds_option(options...))},
        count};
    const detail::take_request request{detail::reads("in", store.stored(from, elements)), list, to,
                                       made};
    detail::run_checking_room(
        where, name,
        {detail::fault_kind::room, made.values(), to.rows, count.of_items(named.size(), 1, 1)},
        detail::is_one_of<detail::truncate_option, Options...>,
        [&] { detail::gather_segments_erased(where, request); });
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
