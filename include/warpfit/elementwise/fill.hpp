#pragma once

#include <warpfit/core/detail/checked_value.hpp>
#include <warpfit/core/region.hpp>
#include <warpfit/runtime/buffer.hpp>

namespace warpfit {
namespace detail {

void fill_erased(gpu_policy policy, const region& out, const void* value);
void fill_erased(host_policy policy, const region& out, const void* value);

}  // namespace detail

/// Sets every element to `value`, for any trivially copyable type. A number that does not fit
/// the type is an argument_error.
template <class Policy, class Out, class Value = detail::value_of<Out>>
void fill(const Policy& policy, Out&& out, const Value& value) {
  if constexpr (detail::are_accepted<detail::argument::out<Out>>()) {
    const auto element = detail::checked_value<detail::value_of<Out>>("fill", "value", value);
    detail::fill_erased(detail::policy_of(policy), detail::writes("out", detail::output_span(out)),
                        &element);
  }
}

}  // namespace warpfit
