// scatter_reduce by CUB: sort the values by index, reduce each run, and combine it into the output.
#pragma once

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/reducers.hpp>

#include "harness/workload.hpp"

namespace bench {

/// `Reducer` is wf::sum or wf::maximum.
template <class Reducer, class T, class Index>
std::function<void()> sort_by_key(workload& w, wf::span<T> in, wf::span<Index> indices,
                                  wf::span<wf::detail::arithmetic_t<T>> out);

}  // namespace bench
