// The softmax of all segments in a tile, where each thread holds consecutive values in registers.
#pragma once

#include <warpfit/parts/balance/chunks/plan.hpp>
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/read/reader.hpp>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

namespace warpfit::detail {

/// The maximum to subtract from scores. It replaces -inf by the lowest finite number, so that
/// scores of -inf give terms of 0 instead of NaN.
template <class Number>
__device__ Number finite_below(Number max) {
  return fmax(max, cuda::std::numeric_limits<Number>::lowest());
}

/// 1 / sum. The sum lies between 1 and the size of a tile, or is 0 or NaN, so the fast division is
/// accurate enough.
__device__ inline float reciprocal(float sum) { return __fdividef(1, sum); }
__device__ inline double reciprocal(double sum) { return 1 / sum; }

/// exp(x), where x is a score minus its maximum. In float it takes two instructions, and its error
/// is about that of the subtraction. Results that would be subnormal are 0.
__device__ inline float quick_exp(float x) {
  constexpr float log2_e = 1.44269504F;
  float power = 0;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * log2_e));
  return power;
}
__device__ inline double quick_exp(double x) { return std::exp(x); }

/// Merges log-sum-exp states whose maxima come from finite_below(), and so needs no test for -inf.
template <class Number>
struct run_merger : log_sum_exp_reducer<Number> {
  using state = state_t<log_sum_exp_reducer<Number>>;

  __device__ state identity() const { return {cuda::std::numeric_limits<Number>::lowest(), 0}; }
  __device__ state merge(state a, state b) const {
    return this->merge_scaled(a, b, detail::quick_exp(-fabs(a.max - b.max)));
  }
};

/// The softmax of N neighbouring columns of a short segment, by one thread. It reads them twice.
template <class Number, int N, class T, class Out>
__device__ __forceinline__ void softmax_down_columns(const T* in, std::int64_t in_stride, Out* out,
                                                     std::int64_t out_stride, int rows) {
  constexpr int batch = N == 1 ? 8 : 4;
  const auto for_each_batch = [&](auto use) {
#pragma unroll 1
    for (int done = 0; done < rows; done += batch) {
      pack<T, N> loaded[batch] = {};
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (done + k < rows) loaded[k] = detail::load_aligned<N>(in + (done + k) * in_stride);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (done + k < rows) use(done + k, loaded[k]);
      }
    }
  };
  const run_merger<Number> reducer;
  state_t<run_merger<Number>> totals[N];
#pragma unroll
  for (auto& total : totals) total = reducer.identity();
  for_each_batch([&](int /*row*/, const pack<T, N>& values) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const Number x = detail::convert<Number>(values.at[i]);
      const Number max = fmax(totals[i].max, x);
      totals[i] = {
          max, totals[i].sum * detail::quick_exp(totals[i].max - max) + detail::quick_exp(x - max)};
    }
  });
#pragma unroll
  for (auto& total : totals) total.sum = detail::reciprocal(total.sum);
  for_each_batch([&](int row, const pack<T, N>& values) {
    pack<Out, N> results;
#pragma unroll
    for (int i = 0; i < N; ++i)
      results.at[i] = detail::convert<Out>(
          detail::quick_exp(detail::convert<Number>(values.at[i]) - totals[i].max) * totals[i].sum);
    detail::store_aligned(out + row * out_stride, results);
  });
}

/// Replaces each thread's scores `x` by their softmax. The whole block calls it, and it is a
/// barrier. Bit k of `ends` says that value k is the last of its segment. If the thread's last
/// value is not, that segment ends in thread `last_ends_in`. `totals` is shared memory with a state
/// for each thread.
///
/// A run is a thread's part of one segment. A pass forward and a pass back give each run its own
/// maximum and sum, in registers. Only a thread's first and last run can belong to a longer
/// segment. A segmented scan assembles that segment's state in the thread where it ends, and the
/// other threads read it from `totals`.
template <class Number, int N>
__device__ __forceinline__ void softmax_across_threads(
    Number (&x)[N], unsigned ends, int last_ends_in, state_t<log_sum_exp_reducer<Number>>* totals) {
  using state = state_t<log_sum_exp_reducer<Number>>;
  const run_merger<Number> reducer;
  Number running[N];
  const auto run_forward = [&](auto combine) {
    running[0] = x[0];
#pragma unroll
    for (int k = 1; k < N; ++k)
      running[k] = has_bit(ends, k - 1) ? x[k] : combine(running[k - 1], x[k]);
  };

  run_forward([](Number a, Number b) { return fmax(a, b); });
  state last{detail::finite_below(running[N - 1]), 0};
  state first = last;
#pragma unroll
  for (int k = N - 1; k >= 0; --k) {
    if (has_bit(ends, k)) first.max = detail::finite_below(running[k]);
    x[k] = detail::quick_exp(x[k] - first.max);
  }
  run_forward([](Number a, Number b) { return a + b; });
  last.sum = running[N - 1];
#pragma unroll
  for (int k = N - 1; k >= 0; --k) first.sum = has_bit(ends, k) ? running[k] : first.sum;

  const bool is_open = !has_bit(ends, N - 1);
  const state earlier = detail::open_prefix<chunk_threads>(
      reducer, is_open ? last : reducer.identity(), ends != 0, ends != 0);
  const state whole = reducer.merge(earlier, first);
  totals[threadIdx.x] = whole;
  __syncthreads();

  const auto factor_in = [](const state& run, const state& all) {
    return detail::quick_exp(run.max - all.max) * reciprocal(all.sum);
  };
  const Number of_first = factor_in(first, whole);
  const unsigned later_ends = ends & (ends - 1);
  Number factor = is_open ? factor_in(last, totals[last_ends_in]) : 0;
#pragma unroll
  for (int k = N - 1; k >= 0; --k) {
    if (has_bit(ends, k)) factor = has_bit(later_ends, k) ? reciprocal(running[k]) : of_first;
    x[k] *= factor;
  }
}

}  // namespace warpfit::detail
