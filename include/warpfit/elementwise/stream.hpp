// The streaming operations. Each `s` is a value, or a range of one element that is read when the
// kernel runs. An output may be exactly one of the inputs.
#pragma once

#include <warpfit/elementwise/detail/stream_functors.hpp>
#include <warpfit/elementwise/transform.hpp>

namespace warpfit {
namespace detail {
inline namespace WARPFIT_ABI {

/// out = Functor{s}(x, y, more...).
template <template <class, class> class Functor, class Policy, class S, class X, class Y, class T,
          class... More>
void scaled_transform(Policy policy, const char* name, const S& s, span<X> x, span<Y> y,
                      span<T> out, More... more) {
  const auto factor = detail::scalar_of<T>(name, s);
  detail::checked_transform(policy, name,
                            {factor.memory(), detail::reads("x", x), detail::reads("y", y),
                             detail::writes_in_place("out", out)},
                            cuda::std::make_tuple(x, y, more...), cuda::std::make_tuple(out),
                            Functor<T, typename decltype(factor)::value_type>{factor});
}

}  // namespace WARPFIT_ABI
}  // namespace detail

inline namespace WARPFIT_ABI {

/// out = s * x
template <class Policy, class S, class X, class Out>
void scale(const Policy& policy, const S& s, X&& x, Out&& out) {
  const auto from = detail::input_span(x);
  const auto to = detail::output_span(out);
  using value = typename decltype(to)::value_type;
  const auto factor = detail::scalar_of<value>("scale", s);
  detail::checked_transform(
      detail::policy_of(policy), "scale",
      {factor.memory(), detail::reads("x", from), detail::writes_in_place("out", to)},
      cuda::std::make_tuple(from), cuda::std::make_tuple(to),
      detail::scale_functor<value, typename decltype(factor)::value_type>{factor});
}

/// out = x + y
template <class Policy, class X, class Y, class Out>
void add(const Policy& policy, X&& x, Y&& y, Out&& out) {
  const auto left = detail::input_span(x);
  const auto right = detail::input_span(y);
  const auto to = detail::output_span(out);
  detail::checked_transform(
      detail::policy_of(policy), "add",
      {detail::reads("x", left), detail::reads("y", right), detail::writes_in_place("out", to)},
      cuda::std::make_tuple(left, right), cuda::std::make_tuple(to),
      detail::add_functor<typename decltype(to)::value_type>{});
}

/// out = x + s * y, which is axpy when out is x
template <class Policy, class X, class S, class Y, class Out>
void triad(const Policy& policy, X&& x, const S& s, Y&& y, Out&& out) {
  detail::scaled_transform<detail::triad_functor>(detail::policy_of(policy), "triad", s,
                                                  detail::input_span(x), detail::input_span(y),
                                                  detail::output_span(out));
}

/// out += x + s * y
template <class Policy, class X, class S, class Y, class Out>
void nstream(const Policy& policy, X&& x, const S& s, Y&& y, Out&& out) {
  detail::scaled_transform<detail::nstream_functor>(
      detail::policy_of(policy), "nstream", s, detail::input_span(x), detail::input_span(y),
      detail::output_span(out), detail::input_span(out));
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
