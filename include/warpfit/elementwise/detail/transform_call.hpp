#pragma once

#include <cstdint>
#include <cuda/std/tuple>
#include <string>
#include <utility>

#include <warpfit/core/numeric.hpp>
#include <warpfit/runtime/detail/dispatch.hpp>

namespace warpfit::detail {

template <class... Ts>
struct type_list {};

template <class F, class Inputs, class Outputs>
struct transform_call;

template <class F, class... Ins, class... Outs>
struct transform_call<F, type_list<Ins...>, type_list<Outs...>> {
  using inputs = std::index_sequence_for<Ins...>;
  using outputs = std::index_sequence_for<Outs...>;

  const char* name;
  std::int64_t size;
  cuda::std::tuple<const Ins*...> in;
  cuda::std::tuple<Outs*...> out;
  F f;

  std::int64_t work() const { return size; }
  std::string signature() const {
    // A built-in operation's name says what its functor is.
    return std::string{name} == "transform" ? type_names<Ins..., Outs..., F>()
                                            : type_names<Ins..., Outs...>();
  }
};

/// Output O of `Count`, from what the functor returned.
WARPFIT_CALLS_EITHER_SIDE
template <class T, std::size_t O, std::size_t Count, class Result>
WARPFIT_HOST_DEVICE T output_of(const Result& result) {
  if constexpr (Count == 1) {
    return convert<T>(result);
  } else {
    using cuda::std::get;
    return convert<T>(get<O>(result));
  }
}

}  // namespace warpfit::detail
