#pragma once

#include <type_traits>

#include <warpfit/elementwise/transform.hpp>

namespace warpfit {
namespace detail {

void copy_erased(gpu_policy policy, const region& in, const region& out, const late_count& count);
void copy_erased(host_policy policy, const region& in, const region& out, const late_count& count);

void copy_simple(gpu_policy policy, const simple_view& view, const region& out,
                 const late_count& count);

}  // namespace detail

inline namespace WARPFIT_ABI {

/// out = in, for any trivially copyable type. On a GPU policy either side may be host memory of any
/// kind; the copy is in stream order, so synchronize before reading a host output. A view is
/// copied by a kernel, which must be able to reach `out`. A captured copy from pageable memory
/// takes a snapshot of it, which every replay copies.
template <class Policy, class In, class Out>
void copy(const Policy& policy, In&& in, Out&& out) {
  if constexpr (detail::are_accepted<detail::argument::in<In, detail::takes::views>,
                                     detail::argument::out<Out>>()) {
    using input = detail::input_t<In&>;
    const input from = detail::input_of(in);
    const auto to = detail::output_span(out);
    static_assert(std::is_same_v<detail::value_of<In>, detail::value_of<Out>>,
                  "warpfit: copy needs one element type on both sides; wf::transform converts");
    const auto where = detail::policy_of(policy);
    const auto regions = detail::lined_up("copy", "in", from, to.size());
    const detail::region written = detail::writes_in_place("out", to);
    if constexpr (detail::is_view<input>) detail::check_arguments(where, "copy", regions, written);
    if constexpr (detail::is_stored<input>) {
      detail::copy_erased(where, regions[0], written, detail::count_of(from));
    } else if constexpr (detail::is_valid<detail::simple_t, detail::uncounted_t<input>> &&
                         !std::is_same_v<Policy, host_policy>) {
      detail::copy_simple(where, detail::simple(detail::uncounted(from)), written,
                          detail::count_of(from));
    } else {
      detail::checked_transform(where, "copy", regions, cuda::std::make_tuple(from),
                                cuda::std::make_tuple(to), detail::as_is{});
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
