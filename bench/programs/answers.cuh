// Checking a program's output against its serial answer.
#pragma once

#include "harness/data.cuh"
#include "programs/programs.hpp"

namespace bench {
namespace {  // NOLINT(misc-anonymous-namespace-in-header): as in data.cuh

template <class T, class Expected>
std::function<bool()> matches(workload& w, wf::span<T> out, const std::vector<Expected>& answer,
                              double tolerance = 0) {
  const auto expected = w.upload(answer);
  w.poison_before_check(out);
  return for_all(w, expected.size(), [=] __host__ __device__(int64_t i) {
    return is_close(wf::detail::convert<double>(out[i]),
                    wf::detail::convert<double>(wf::detail::convert<T>(expected[i])), tolerance);
  });
}

}  // namespace
}  // namespace bench
