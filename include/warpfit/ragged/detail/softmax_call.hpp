#pragma once

#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

/// On a view, `Cells` is a cell reader and the only route is `chunks`.
template <class T, class Out, class Cells = strided<const T>>
struct softmax_call {
  using value = T;
  using number = wider_t<T, Out>;
  using reducer = log_sum_exp_reducer<number>;
  static constexpr bool has_view = !std::is_same_v<Cells, strided<const T>>;

  const char* name;
  Cells in;
  segment_offsets offsets;
  strided<Out> out;

  std::int64_t work() const { return offsets.limit * out.columns; }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::chunks).prefer(routes::cub_for, !has_view);
  }
  std::string signature() const {
    return concat(has_view ? type_name<Cells>() : type_name<T>(), ",c", out.columns, ",s",
                  bits_of(offsets.count), ',', type_name<Out>());
  }
};

template <>
inline constexpr bool is_precompiled<softmax_call<float, float>> = true;

/// The results in one column of a segment, from its log_sum_exp state.
template <class Number>
class softmax_of {
 public:
  WARPFIT_HOST_DEVICE explicit softmax_of(const state_t<log_sum_exp_reducer<Number>>& all)
      : max_{all.max}, factor_{1 / all.sum + all.max * 0} {}  // NaN for an infinite maximum

  template <class T>
  WARPFIT_HOST_DEVICE Number operator()(const T& value) const {
    return std::exp(detail::convert<Number>(value) - max_) * factor_;
  }

 private:
  Number max_;
  Number factor_;
};

}  // namespace warpfit::detail
