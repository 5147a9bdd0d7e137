#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/ragged/detail/softmax_host.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#ifdef __CUDACC__
#include <warpfit/ragged/detail/softmax_custom.cuh>
#include <warpfit/ragged/detail/softmax_direct.cuh>
#endif
#ifdef WARPFIT_WITH_LIBRARY_PATH
#include <warpfit/ragged/detail/softmax_library.cuh>
#endif

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

template <class Reader, class Out>
struct runner<softmax_call<Reader, Out>> {
  static void on_host(host_call& host, const softmax_call<Reader, Out>& call) {
    detail::softmax_on_host(host, call);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const softmax_call<Reader, Out>& call) {
    if (call.offsets.count == 0 || call.out.columns == 0) return check_offsets(gpu, call.offsets);
    if constexpr (!softmax_call<Reader, Out>::has_views) {
      if (gpu.takes(routes::direct)) return detail::softmax_directly(gpu, call);
#ifdef WARPFIT_WITH_LIBRARY_PATH
      if (gpu.takes(routes::cub_for)) return detail::softmax_with_cub(gpu, call);
#endif
    }
    detail::softmax_in_chunks(gpu, call);
  }
#endif
};

template <class Policy, class Input, class Offsets, class Out>
void checked_softmax(Policy policy, const Input& in, const Offsets& starts,
                     const strided<Out>& out) {
  constexpr const char* name = "softmax_segments";
  check_size(name, "out", out.rows, "in", in.size(), "entries");
  check_size(name, "out", out.columns, "in", detail::width_of(in), "columns");
  const auto regions = detail::regions_of("in", in);
  detail::check_arguments(policy, name, is_stored<Input> ? regions : detail::apart(regions),
                          detail::apart(detail::regions_of_offsets(starts)),
                          detail::writes_in_place("out", out));
  view_store store{policy, name};
  const segment_offsets offsets =
      detail::offsets_of(name, store, starts, in.size(), detail::count_of(in));
  const auto call_for = [&](const auto& values) {
    auto reader = detail::rows_reader_of(values);
    return softmax_call<decltype(reader), Out>{name, reader, offsets, out};
  };
  detail::dispatch_inputs(store, offsets.late_entries, call_for, in);
}

}  // namespace WARPFIT_ABI
}  // namespace detail

namespace qualified {
inline namespace WARPFIT_ABI {

/// out[i] = exp(in[i]) over the sum of exp in i's segment, for elements, or for rows column by
/// column. Each segment has its own maximum taken off, in at least float. -inf gives 0. A NaN or
/// +inf, or nothing but -inf, gives NaN in that segment alone. `out` may be `in`, and positions
/// outside all segments are untouched.
template <class Policy, class In, class Offsets, class Out>
void softmax_segments(const Policy& policy, In&& in, Offsets&& offsets, Out&& out) {
  using namespace detail::takes;
  if constexpr (detail::are_accepted<detail::argument::in<In, views | rows>,
                                     detail::argument::offsets<Offsets, views>,
                                     detail::argument::out<Out, rows>>()) {
    constexpr bool are_floating =
        detail::is_number<detail::value_of<In>> &&
        std::is_floating_point_v<detail::arithmetic_t<detail::value_of<Out>>>;
    static_assert(are_floating, "warpfit: a softmax needs numbers, and a floating output");
    if constexpr (are_floating) {
      detail::checked_softmax(detail::policy_of(policy), detail::input_of(in),
                              detail::input_of(offsets), detail::output_rows(out));
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace qualified
}  // namespace warpfit
