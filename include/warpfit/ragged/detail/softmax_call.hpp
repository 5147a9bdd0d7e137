#pragma once

#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

/// Stored values are read as a matrix, even if they are an array.
template <class Reader, class Out>
struct softmax_call {
  using value = reader_value_t<Reader>;
  using number = wider_t<value, Out>;
  using reducer = log_sum_exp_reducer<number>;
  static constexpr bool has_views = !is_memory<Reader>;

  const char* name;
  Reader in;
  segment_offsets offsets;
  strided<Out> out;

  std::int64_t work() const { return offsets.limit * out.columns; }
  ranking rank(const thresholds& /*card*/) const {
    const bool are_short = !has_views && offsets.longest() <= fitted::softmax::longest_for_a_team;
    return ranking{}
        .prefer(routes::direct, are_short && work() <= fitted::softmax::most_values_direct)
        .then(routes::chunks)
        .then(routes::direct, are_short)
        .then(routes::cub_for);
  }
  std::string signature() const {
    return concat(type_name<typename named_as<Reader>::type>(), ",c", out.columns, ",s",
                  bits_of(offsets.count), ',', type_name<Out>());
  }
};

template <>
inline constexpr bool is_precompiled<softmax_call<memory_reader<float, true>, float>> = true;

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
