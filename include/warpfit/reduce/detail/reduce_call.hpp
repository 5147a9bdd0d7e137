#pragma once

#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/reduce/detail/functors.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

template <class F, class... Ins>
std::string signature_of(const mapped_reader<F, Ins...>& /*reader*/) {
  return std::is_same_v<F, as_is> ? type_names<typename named_as<Ins>::type...>()
                                  : type_names<typename named_as<Ins>::type..., F>();
}

template <class Reader, class Reducer, class Out>
struct reduce_call {
  const char* name;
  Reader reader;
  Reducer reducer;
  Out* out;
  late_count count;

  std::int64_t work() const { return reader.size(); }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}
        .then(routes::tiles, commutes<Reducer>)
        .then(routes::merge_path, !commutes<Reducer>)
        .then(routes::cub_reduce);
  }
  std::string signature() const {
    return concat(detail::signature_of(reader), ',', reducer_name<Reducer>(), ',',
                  type_name<Out>());
  }
};

template <class T, class Reducer, class Out>
using plain_reduce_call = reduce_call<mapped_arrays<as_is, T>, Reducer, Out>;

template <class T, class Out>
using dot_call = reduce_call<mapped_arrays<product<Out>, T, T>, sum_reducer<Out>, Out>;

template <class T, class Reducer, class Out>
inline constexpr bool is_precompiled<plain_reduce_call<T, Reducer, Out>> =
    is_stock_reduction<T, Reducer, Out>;

template <class T, class Out>
inline constexpr bool is_precompiled<dot_call<T, Out>> =
    is_stock_reduction<T, sum_reducer<Out>, Out>;

}  // namespace warpfit::detail
