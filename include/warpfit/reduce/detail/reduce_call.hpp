#pragma once

#include <warpfit/parts/sources/mapped_source.hpp>
#include <warpfit/runtime/detail/dispatch.hpp>

namespace warpfit::detail {

template <class Source, class Reducer, class Out>
struct reduce_call {
  const char* name;
  Source source;
  Reducer reducer;
  Out* out;

  std::int64_t work() const { return source.size; }
  std::string signature() const {
    return concat(Source::signature(), ',', reducer_name<Reducer>(), ',', type_name<Out>());
  }
};

template <class T, class Reducer, class Out>
using plain_reduce_call = reduce_call<range_source<as_is, T>, Reducer, Out>;

template <class T, class Out>
using dot_call = reduce_call<range_source<product<Out>, T, T>, sum_reducer<Out>, Out>;

template <class T, class Reducer, class Out>
inline constexpr bool is_precompiled<plain_reduce_call<T, Reducer, Out>> =
    is_stock_reduction<T, Reducer, Out>;

template <class T, class Out>
inline constexpr bool is_precompiled<dot_call<T, Out>> =
    is_stock_reduction<T, sum_reducer<Out>, Out>;

}  // namespace warpfit::detail
