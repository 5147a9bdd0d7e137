// Scans, with any reducer but exact_sum. Result types, NaN and ties are as in wf::reduce. Except on
// library(), floating results have the same bits on every run. `out` may be wf::into or wf::first.
// The options are wf::exclusive and wf::if_empty.
#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#include <warpfit/scan/detail/host.hpp>
#ifdef __CUDACC__
#include <warpfit/scan/detail/custom.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/scan/detail/library.cuh>
#endif

namespace warpfit {
namespace option_types {

struct exclusive_kind;
struct exclusive_option {
  using kind = exclusive_kind;
};

}  // namespace option_types

namespace detail {

/// Stored values may lie where the output starts, which may then have one entry more.
template <class Policy, class Input, class Output, class Others>
void check_scan(Policy policy, const char* name, const char* in_name, const Input& in,
                [[maybe_unused]] const char* out_name, [[maybe_unused]] const Output& out,
                const Others& others) {
  const auto regions = detail::regions_of(in_name, in);
  if constexpr (is_into<Output>) {
    detail::check_arguments(policy, name, regions, others);
  } else {
    detail::check_arguments(
        policy, name, is_stored<Input> ? regions : detail::apart(regions), detail::apart(others),
        detail::writes_in_place(out_name, span{out.data(), in.size()}),
        detail::writes(out_name, span{out.data() + in.size(), out.size() - in.size()}));
  }
}

using scan_options = accepted_options<exclusive_kind, empty_kind>;

inline namespace WARPFIT_ABI {

template <class Reader, class Reducer, class Output, bool Segmented>
struct runner<scan_call<Reader, Reducer, Output, Segmented>> {
  using call_type = scan_call<Reader, Reducer, Output, Segmented>;

  static void on_host(host_call& host, const call_type& call) { detail::scan_on_host(host, call); }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const call_type& given) {
    const auto call = given.sharing_kernels();
#ifdef WARPFIT_WITH_LIBRARY_PATH
    if (gpu.takes(routes::cub_scan)) return detail::scan_with_cub(gpu, call);
#endif
    detail::scan_in_tiles(gpu, call);
  }
#endif
};

template <bool Segmented, class Policy, class Input, class Reducer, class Output>
void dispatch_scan(Policy policy, const char* name, view_store<Policy>& store, const Input& in,
                   const segment_offsets& offsets, const Reducer& reducer, const Output& out,
                   bool is_exclusive) {
  const auto run = [&](const auto& values) {
    const auto reader = detail::reader_of(values);
    detail::dispatch(policy, scan_call<std::decay_t<decltype(reader)>, Reducer, Output, Segmented>{
                                 name, reader, offsets, reducer, out, is_exclusive});
  };
  // A thread of a scan computes some tens of values one after another. Where that would leave most
  // of the device idle, a functor of unknown cost is better run by a thread for each.
  if constexpr (is_computed<uncounted_t<Input>> && !is_valid<simple_t, uncounted_t<Input>> &&
                can_launch_on_views<Policy>) {
    try {
      if (in.size() <= fitted::scan::stored_waves * resident_threads(policy.device()))
        return run(store.stored(in, offsets.late_entries));
    } catch (const scratch_exhausted&) {  // NOLINT(bugprone-empty-catch): it is read in the kernel
    }
  }
  run(store.readable(in, offsets.late_entries));
}

}  // namespace WARPFIT_ABI
}  // namespace detail

/// For the scans: out[i] leaves in[i] out, so the first result is that of nothing.
inline constexpr option_types::exclusive_option exclusive{};

namespace qualified {
inline namespace WARPFIT_ABI {

/// out[i] = the reduction of in[0] to in[i]. With wf::exclusive, `out` may have one entry more, for
/// the total. It may start where `in` does, if their elements have one size.
template <class Policy, class In, class Out, class Reducer, class... Options>
void scan(const Policy& policy, In&& in, Out&& out, const Reducer& reducer,
          const Options&... options) {
  using namespace detail::takes;
  detail::scan_options::check<Options...>();
  if constexpr (detail::are_accepted<detail::argument::in<In, views>,
                                     detail::argument::out<Out, functors | counts>,
                                     detail::argument::reducer<Reducer>,
                                     detail::argument::reduced<Reducer, detail::value_of<In>,
                                                               detail::value_of<Out>>>()) {
    constexpr const char* name = "scan";
    constexpr bool is_exclusive =
        detail::scan_options::count<detail::exclusive_kind, Options...> != 0;
    const auto where = detail::policy_of(policy);
    const auto from = detail::counted_like(detail::input_of(in), out);
    const auto to = detail::array_output_of(out);
    if (!is_exclusive || detail::is_first<std::decay_t<Out>> || to.size() - 1 != from.size())
      detail::check_size(name, "out", to.size(), "in", from.size());
    detail::check_scan(where, name, "in", from, "out", to, std::array<detail::region, 0>{});
    detail::check_index_fits<Reducer, detail::value_of<Out>>(name, from.size());
    detail::view_store store{where, name};
    detail::dispatch_scan<false>(
        where, name, store, from,
        detail::segment_offsets::whole(from.size(), detail::count_of(from)),
        detail::bind_reducer<detail::value_of<In>, detail::value_of<Out>>(
            detail::with_empty_result(reducer, options...)),
        to, is_exclusive);
  }
}

/// A scan that starts afresh in each segment, where indices count from 0. Offsets are as in
/// reduce_segments, and positions outside all segments are untouched. It takes no hint, and is
/// balanced for any mix of lengths.
template <class Policy, class In, class Offsets, class Out, class Reducer, class... Options>
void scan_segments(const Policy& policy, In&& in, Offsets&& offsets, Out&& out,
                   const Reducer& reducer, const Options&... options) {
  using namespace detail::takes;
  detail::scan_options::check<Options...>();
  if constexpr (detail::are_accepted<detail::argument::in<In, views>,
                                     detail::argument::offsets<Offsets, views>,
                                     detail::argument::out<Out, functors | counts>,
                                     detail::argument::reducer<Reducer>,
                                     detail::argument::reduced<Reducer, detail::value_of<In>,
                                                               detail::value_of<Out>>>()) {
    constexpr const char* name = "scan_segments";
    const auto where = detail::policy_of(policy);
    const auto from = detail::counted_like(detail::input_of(in), out);
    const auto starts = detail::input_of(offsets);
    const auto to = detail::array_output_of(out);
    detail::check_size(name, "out", to.size(), "in", from.size());
    detail::check_scan(where, name, "in", from, "out", to, detail::regions_of_offsets(starts));
    detail::view_store store{where, name};
    const auto segments =
        detail::offsets_of(name, store, starts, from.size(), detail::count_of(from));
    detail::check_index_fits<Reducer, detail::value_of<Out>>(name, segments.longest());
    detail::dispatch_scan<true>(
        where, name, store, from, segments,
        detail::bind_reducer<detail::value_of<In>, detail::value_of<Out>>(
            detail::with_empty_result(reducer, options...)),
        to, detail::scan_options::count<detail::exclusive_kind, Options...> != 0);
  }
}

/// offsets[i] = the sum of the lengths before i. `offsets` has one entry more, of 32 or 64 bits,
/// and is written as signed. A negative length, or the first whose end does not fit, is an
/// index_error.
template <class Policy, class Lengths, class Offsets>
void make_offsets(const Policy& policy, Lengths&& lengths, Offsets&& offsets) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::lengths<Lengths, views>,
                                     detail::argument::offsets<Offsets>>()) {
    constexpr const char* name = "make_offsets";
    using offset =
        std::conditional_t<sizeof(detail::value_of<Offsets>) == 8, std::int64_t, std::int32_t>;
    const auto where = detail::policy_of(policy);
    const auto from = detail::input_of(lengths);
    const detail::integer_output made = detail::integer_output_of(name, "offsets", offsets, 0);
    const span to{static_cast<offset*>(made.data), made.size};
    detail::check_size(name, "offsets", to.size(), "lengths", from.size() + 1);
    detail::check_scan(where, name, "lengths", from, "offsets", to,
                       std::array<detail::region, 0>{});
    const detail::late_count count = detail::count_of(from);
    detail::view_store store{where, name};
    const auto read = store.readable(from, count);
    if constexpr (detail::is_stored<std::decay_t<decltype(read)>> &&
                  !std::is_same_v<Policy, host_policy>) {
      detail::make_offsets_erased(where, detail::integers_of(detail::uncounted(read)), count, made);
    } else {
      detail::dispatch_scan<false>(where, name, store, read,
                                   detail::segment_offsets::whole(from.size(), count),
                                   detail::length_sum<offset>{}, to, true);
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
