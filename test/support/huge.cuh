// For counts past 2^31 and 2^32. The data is made and checked on the device.
#pragma once

#include "support/guarded.hpp"

namespace test {

using byte = std::uint8_t;

__host__ __device__ inline byte pattern(int64_t i) { return static_cast<byte>(i % 251); }

inline int64_t pattern_sum(int64_t count) {
  return count / 251 * (250 * 251 / 2) + (count % 251) * (count % 251 - 1) / 2;
}

template <class Holds>
__global__ void count_wrong(int64_t count, Holds holds, unsigned long long* wrong) {
  for (const int64_t i : wf::grid_stride(count)) {
    if (!holds(i)) atomicAdd(wrong, 1);
  }
}

template <class Holds>
bool holds_for_all(int64_t count, Holds holds) {
  const auto wrong = on_gpu<unsigned long long>({0});
  count_wrong<<<2048, 256>>>(count, holds, wrong.data());
  return wrong.get()[0] == 0;
}

struct add_pattern {
  byte* out;

  __device__ void operator()(int64_t i) const { out[i] += pattern(i); }
};

// It adds to zeros, so an index that is visited twice shows.
inline void write_pattern(wf::gpu_policy p, wf::span<byte> out) {
  wf::fill(p, out, 0);
  wf::for_each_index(p, wf::domain{out.size()}, add_pattern{out.data()});
}

struct has_pattern {
  const byte* values;
  int factor;

  __device__ bool operator()(int64_t i) const {
    return values[i] == static_cast<byte>(factor * pattern(i));
  }
};

// The parameter is the power of two that the count passes.
class gpu_huge : public gpu_test, public ::testing::WithParamInterface<int> {
 protected:
  const int64_t n = (int64_t{1} << GetParam()) + 5;

  /// Calls check(policy, a, b) on either path, where `a` holds the pattern. Both have n bytes.
  template <class Check>
  void on_both_paths(Check check) {
    if (!has_free_memory(3 * n)) GTEST_SKIP() << "too little memory";
    wf::buffer<byte> a{gpu(), n};
    wf::buffer<byte> b{gpu(), n};
    for (const wf::gpu_policy p : {gpu().library(), gpu().custom()}) {
      write_pattern(p, a);
      wf::fill(p, b, 255);
      check(p, wf::span{a.data(), n}, wf::span{b.data(), n});
    }
  }
};

}  // namespace test
