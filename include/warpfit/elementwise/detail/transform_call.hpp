#pragma once

#include <cstdint>
#include <cuda/std/tuple>
#include <string>
#include <utility>

#include <warpfit/core/numeric.hpp>
#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

/// `Inputs` lists readers, and `Outputs` element types.
template <class F, class Inputs, class Outputs>
struct transform_call;

template <class F, class... Ins, class... Outs>
struct transform_call<F, type_list<Ins...>, type_list<Outs...>> {
  const char* name;
  std::int64_t size;
  cuda::std::tuple<Ins...> in;
  cuda::std::tuple<Outs*...> out;
  F f;
  late_count count = {};

  std::int64_t work() const { return size; }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::tiles).then(routes::cub_transform);
  }
  std::string signature() const {
    // A built-in operation's name says what its functor is.
    return std::string{name} == "transform"
               ? type_names<typename named_as<Ins>::type..., Outs..., F>()
               : type_names<typename named_as<Ins>::type..., Outs...>();
  }
};

}  // namespace warpfit::detail
