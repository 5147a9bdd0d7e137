// The streaming operations. Each `s` is a value, or a range of one element that is read when the
// kernel runs. An output may be exactly one of the inputs.
#pragma once

#include <warpfit/core/detail/reduced_values.hpp>
#include <warpfit/elementwise/detail/stream_functors.hpp>
#include <warpfit/elementwise/transform.hpp>

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

template <class X, class Y, class Out>
constexpr bool stream_accepts() {
  return detail::are_accepted<argument::x<X, takes::views>, argument::y<Y, takes::views>,
                              argument::out<Out>,
                              argument::reduced<sum, value_of<X>, value_of<Out>>>();
}

/// out = Functor{s}(x, y, more...).
template <template <class, class> class Functor, class Policy, class S, class X, class Y, class T,
          class... More>
void scaled_transform(Policy policy, const char* name, const S& s, const X& x, const Y& y,
                      span<T> out, More... more) {
  const auto factor = detail::scalar_of<T>(name, s);
  detail::checked_transform(
      policy, name,
      detail::joined(factor.memory(), detail::lined_up(name, "x", x, out.size()),
                     detail::lined_up(name, "y", y, out.size())),
      cuda::std::make_tuple(x, y, more...), cuda::std::make_tuple(out),
      Functor<T, typename decltype(factor)::value_type>{factor});
}

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// out = s * x
template <class Policy, class S, class X, class Out>
void scale(const Policy& policy, const S& s, X&& x, Out&& out) {
  if constexpr (detail::are_accepted<detail::argument::x<X, detail::takes::views>,
                                     detail::argument::out<Out>>()) {
    const auto from = detail::input_of(x);
    const auto to = detail::output_span(out);
    using value = typename decltype(to)::value_type;
    const auto factor = detail::scalar_of<value>("scale", s);
    detail::checked_transform(
        detail::policy_of(policy), "scale",
        detail::joined(factor.memory(), detail::lined_up("scale", "x", from, to.size())),
        cuda::std::make_tuple(from), cuda::std::make_tuple(to),
        detail::scale_functor<value, typename decltype(factor)::value_type>{factor});
  }
}

/// out = x + y
template <class Policy, class X, class Y, class Out>
void add(const Policy& policy, X&& x, Y&& y, Out&& out) {
  if constexpr (detail::stream_accepts<X, Y, Out>()) {
    const auto left = detail::input_of(x);
    const auto right = detail::input_of(y);
    const auto to = detail::output_span(out);
    detail::checked_transform(detail::policy_of(policy), "add",
                              detail::joined(detail::lined_up("add", "x", left, to.size()),
                                             detail::lined_up("add", "y", right, to.size())),
                              cuda::std::make_tuple(left, right), cuda::std::make_tuple(to),
                              detail::add_functor<typename decltype(to)::value_type>{});
  }
}

/// out = x + s * y, which is axpy when out is x
template <class Policy, class X, class S, class Y, class Out>
void triad(const Policy& policy, X&& x, const S& s, Y&& y, Out&& out) {
  if constexpr (detail::stream_accepts<X, Y, Out>()) {
    detail::scaled_transform<detail::triad_functor>(detail::policy_of(policy), "triad", s,
                                                    detail::input_of(x), detail::input_of(y),
                                                    detail::output_span(out));
  }
}

/// out += x + s * y
template <class Policy, class X, class S, class Y, class Out>
void nstream(const Policy& policy, X&& x, const S& s, Y&& y, Out&& out) {
  if constexpr (detail::stream_accepts<X, Y, Out>()) {
    detail::scaled_transform<detail::nstream_functor>(
        detail::policy_of(policy), "nstream", s, detail::input_of(x), detail::input_of(y),
        detail::output_span(out), detail::input_span(out));
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
