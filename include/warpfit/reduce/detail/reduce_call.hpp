#pragma once

#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/parts/write/memory_sink.hpp>
#include <warpfit/reduce/detail/functors.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

template <class F, class... Ins>
std::string signature_of(const mapped_reader<F, Ins...>& /*reader*/) {
  return std::is_same_v<F, as_is> ? type_names<typename named_as<Ins>::type...>()
                                  : type_names<typename named_as<Ins>::type..., F>();
}

/// Takes the state of all values, and gives its result to the output.
template <class Reducer, class Output>
struct final_store {
  Reducer reducer;
  Output out;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE void operator()(std::int64_t /*only*/, const state_t<Reducer>& state) const {
    detail::sink_of(out).store(reducer, 0, 0, state);
  }
};

/// `Output` is one stored element, or a wf::into.
template <class Reader, class Reducer, class Output>
struct reduce_call {
  const char* name;
  Reader reader;
  Reducer reducer;
  Output out;
  late_count count;

  WARPFIT_HOST_DEVICE final_store<Reducer, Output> store() const { return {reducer, out}; }

  std::int64_t work() const { return reader.size(); }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}
        .then(routes::tiles, commutes<Reducer>)
        .then(routes::merge_path, !commutes<Reducer>)
        .then(routes::cub_reduce);
  }
  std::string signature() const {
    return concat(detail::signature_of(reader), ',', reducer_name<Reducer>(), ',',
                  type_name<value_of<Output>>());
  }
};

template <class T, class Reducer, class Out>
using plain_reduce_call = reduce_call<mapped_arrays<as_is, T>, Reducer, strided<Out>>;

template <class T, class Out>
using dot_call = reduce_call<mapped_arrays<product<Out>, T, T>, sum_reducer<Out>, strided<Out>>;

template <class T, class Reducer, class Out>
inline constexpr bool is_precompiled<plain_reduce_call<T, Reducer, Out>> =
    is_stock_reduction<T, Reducer, Out>;

template <class T, class Out>
inline constexpr bool is_precompiled<dot_call<T, Out>> =
    is_stock_reduction<T, sum_reducer<Out>, Out>;

}  // namespace warpfit::detail
