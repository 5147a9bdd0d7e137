// What a library holds of a scatter_reduce without a plan.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/runner.hpp>

#include "runtime/dispatch/precompile.cuh"

namespace warpfit::detail {

template <class Call>
scatter_steps precompiled_steps() {
  return detail::steps_in_place<Call>();
}

template <class T, class Tag, class Out>
struct entry_point<stored_scatter_call<T, Tag, Out>> {
  using call = stored_scatter_call<T, Tag, Out>;
  static constexpr std::pair address{&dispatch_precompiled<call>, &precompiled_steps<call>};
};

}  // namespace warpfit::detail
