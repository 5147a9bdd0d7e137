#pragma once

#include <warpfit/core/region.hpp>
#include <warpfit/runtime/buffer.hpp>

namespace warpfit {
namespace detail {

void fill_erased(gpu_policy policy, const region& out, const void* value);
void fill_erased(host_policy policy, const region& out, const void* value);

}  // namespace detail

/// Sets every element to `value`, for any trivially copyable type.
template <class Policy, class Out>
void fill(const Policy& policy, Out&& out, const detail::value_of<Out>& value) {
  if constexpr (detail::are_accepted<detail::argument::out<Out>>()) {
    detail::fill_erased(detail::policy_of(policy), detail::writes("out", detail::output_span(out)),
                        &value);
  }
}

}  // namespace warpfit
