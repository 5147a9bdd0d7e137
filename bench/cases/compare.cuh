// A call beside the same call on a plain array.
#pragma once

#include "cases/shapes.cuh"

namespace bench {
namespace {  // NOLINT(misc-anonymous-namespace-in-header): see data.cuh

template <class T>
std::function<bool()> expect_equal(workload& w, wf::span<T> out, wf::span<T> expected) {
  return for_all(w, out.size(),
                 [=] __host__ __device__(int64_t i) { return out[i] == expected[i]; });
}

/// Times call(policy, argument) on a view or a wf::into. The peer is the call on the array, whose
/// result the other cases check, and which must be matched exactly.
template <class View, class Array, class T, class Call>
void compare(workload& w, const char* peer, const View& view, const Array& array, wf::span<T> out,
             Call call) {
  const auto expected = w.array<T>(out.size());
  w.reset = [&w, out] { w.fill(out, T{0}); };
  w.reset();
  w.on_either([&](auto policy) {
    call(policy, array);
    wf::copy(policy, out, expected);
  });
  w.runs_per_graph = usual_runs_per_graph;
  w.measure([=](auto policy) { call(policy, view); });
  w.peers[peer] = [=, &w] { call(*w.gpu, array); };
  w.is_right = expect_equal(w, out, expected);
}

}  // namespace
}  // namespace bench
