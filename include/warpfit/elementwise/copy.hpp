#pragma once

#include <type_traits>

#include <warpfit/core/region.hpp>
#include <warpfit/runtime/buffer.hpp>

namespace warpfit {
namespace detail {

void copy_erased(gpu_policy policy, const region& in, const region& out);
void copy_erased(host_policy policy, const region& in, const region& out);

}  // namespace detail

/// out = in, for any trivially copyable type. On a GPU policy either side may be host memory of any
/// kind; the copy is in stream order, so synchronize before reading a host output.
template <class Policy, class In, class Out>
void copy(const Policy& policy, In&& in, Out&& out) {
  const auto from = detail::input_span(in);
  const auto to = detail::output_span(out);
  static_assert(
      std::is_same_v<typename decltype(from)::value_type, typename decltype(to)::value_type>,
      "warpfit: copy needs one element type on both sides; wf::transform converts");
  detail::check_size("copy", "in", from.size(), "out", to.size());
  detail::copy_erased(detail::policy_of(policy), detail::reads("in", from),
                      detail::writes_in_place("out", to));
}

}  // namespace warpfit
