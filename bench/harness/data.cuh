// Making and checking data on either side, with plain loops that share nothing with the operations
// under test.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <warpfit/core/numeric.hpp>
#include <warpfit/runtime/errors/cuda_check.hpp>

#include "harness/tolerance.hpp"
#include "harness/workload.hpp"
#include "patterns/random.hpp"

namespace bench {

inline void check(cudaError_t code) { wf::detail::check_cuda(code, "bench", "a peer or a check"); }

// nvcc keeps a __host__ __device__ lambda's plumbing in each file's own static variables, so these
// templates must not be merged across files: a program that does crashes.
namespace {  // NOLINT(misc-anonymous-namespace-in-header)

template <class F>
__global__ void each_kernel(int64_t count, F f) {
#pragma unroll 1
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += int64_t{gridDim.x} * blockDim.x)
    f(i);
}

template <class F>
void each(const workload& w, int64_t count, F f) {
  if (w.gpu) {
    each_kernel<<<4096, 256>>>(count, f);
    check(cudaGetLastError());
  } else {
    for (int64_t i = 0; i < count; ++i) f(i);
  }
}

/// A check that holds(i) for every i below `count`.
template <class Holds>
std::function<bool()> for_all(workload& w, int64_t count, Holds holds) {
  const wf::span<int> failed = w.array<int>(1);
  const auto test = [=] __host__ __device__(int64_t i) {
    if (!holds(i)) failed[0] = 1;
  };
  return [&w, count, failed, test] {
    w.fill(failed, 0);
    each(w, count, test);
    return w.read(failed.data()) == 0;
  };
}

template <class T>
wf::span<T> random_values(workload& w, int64_t size, int seed, double scale = 1) {
  const wf::span<T> values = w.array<T>(size);
  each(w, size, [=] __host__ __device__(int64_t i) {
    values[i] = wf::detail::convert<T>(uniform(i, seed) * scale);
  });
  return values;
}

/// Whole numbers from -most to most. Their sums are exact in any order, so a check of them notices
/// one entry lost among millions, and passes plain atomics, whose sums would otherwise drift.
template <class T>
wf::span<T> whole_values(workload& w, int64_t size, int seed, int most) {
  const wf::span<T> values = w.array<T>(size);
  each(w, size, [=] __host__ __device__(int64_t i) {
    values[i] = wf::detail::convert<T>(static_cast<int>(uniform(i, seed) * (2 * most + 1)) - most);
  });
  return values;
}

/// The segment that holds a position, or -1 outside them all.
[[maybe_unused]] __host__ __device__ inline int64_t segment_of(wf::span<int32_t> offsets,
                                                               int64_t position) {
  if (position < offsets[0] || position >= offsets[offsets.size() - 1]) return -1;
  int64_t low = 0;
  for (int64_t high = offsets.size() - 1; high - low > 1;) {
    const int64_t middle = (low + high) / 2;
    (offsets[middle] <= position ? low : high) = middle;
  }
  return low;
}

struct term {
  int64_t cell;  // negative for none
  double value;
};

[[maybe_unused]] __host__ __device__ inline void add_term(wf::span<double> sums, term t) {
  if (t.cell < 0) return;
#ifdef __CUDA_ARCH__
  atomicAdd(&sums[t.cell], t.value);
#else
  sums[t.cell] += t.value;
#endif
}

/// Sums of term_of(i), in double.
template <class TermOf>
wf::span<double> reference_sums(workload& w, int64_t cells, int64_t terms, TermOf term_of) {
  constexpr int64_t chunk = 64;
  const wf::span<double> sums = w.array<double>(cells);
  w.fill(sums, 0.0);
  each(w, (terms + chunk - 1) / chunk, [=] __host__ __device__(int64_t c) {
    term held{-1, 0};
    WARPFIT_KEEP_ROLLED
    for (int64_t i = c * chunk; i < terms && i < (c + 1) * chunk; ++i) {
      const term next = term_of(i);
      if (next.cell != held.cell) add_term(sums, held);
      held = {next.cell, next.cell == held.cell ? held.value + next.value : next.value};
    }
    add_term(sums, held);
  });
  return sums;
}

/// Makes the workload check `out` against sums of term_of(i).
template <class T, class TermOf>
void expect_sums(workload& w, wf::span<T> out, int64_t terms, TermOf term_of,
                 double tolerance = sum_tolerance<T>(1 << 28)) {
  const wf::span<double> sums = reference_sums(w, out.size(), terms, term_of);
  w.poison_before_check(out);
  w.is_right = for_all(w, out.size(), [=] __host__ __device__(int64_t i) {
    return is_close(static_cast<double>(out[i]), sums[i], tolerance);
  });
}

/// The same for sums of whole numbers, which must be exact but for their one rounding to T.
template <class T, class TermOf>
void expect_exact_sums(workload& w, wf::span<T> out, int64_t terms, TermOf term_of) {
  const wf::span<double> sums = reference_sums(w, out.size(), terms, term_of);
  w.poison_before_check(out);
  w.is_right = for_all(w, out.size(), [=] __host__ __device__(int64_t i) {
    return out[i] == wf::detail::convert<T>(sums[i]);
  });
}

/// A CUB call with its temporary storage allocated beforehand.
template <class Algorithm>
std::function<void()> cub_peer(workload& w, Algorithm algorithm) {
  if (!w.gpu) return {};
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  std::byte* storage = w.array<std::byte>(static_cast<int64_t>(bytes) + 1).data();
  return [=]() mutable { check(algorithm(storage, bytes)); };
}

}  // namespace
}  // namespace bench
