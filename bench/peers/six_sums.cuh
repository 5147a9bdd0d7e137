// The plain kernel for TPC-H's first query: six sums in each of six groups.
#pragma once

#include "harness/data.cuh"

namespace bench::plain {

inline constexpr int summed_groups = 6;
inline constexpr int summed_terms = 6;
inline constexpr int summing_threads = 128;

using six_terms = cuda::std::array<double, summed_terms>;

/// Each thread has its own sums, in shared memory.
template <class Lines>
__global__ void six_sums_kernel(Lines lines, int size, double* sums) {
  constexpr int cells = summed_terms * summed_groups;
  __shared__ double own[cells][summing_threads];
  for (auto& cell : own) cell[threadIdx.x] = 0;
#pragma unroll 4
  for (int i = blockIdx.x * summing_threads + threadIdx.x; i < size;
       i += gridDim.x * summing_threads) {
    const six_terms terms = lines.terms(i);
    const int group = lines(i);
    for (int k = 0; k < summed_terms; ++k)
      own[k * summed_groups + max(group, 0)][threadIdx.x] += group >= 0 ? terms[k] : 0;
  }
  __syncthreads();
  if (threadIdx.x >= cells) return;
  double total = 0;
  for (int k = 0; k < summing_threads; ++k)
    total += own[threadIdx.x][(k + threadIdx.x) % summing_threads];
  atomicAdd(sums + threadIdx.x, total);
}

/// lines(i) is the group of line i, or -1, and lines.terms(i) what it adds. `sums` has the groups
/// of each term side by side.
template <class Lines>
void six_sums(const workload& w, const Lines& lines, int64_t size, wf::span<double> sums) {
  check(cudaMemsetAsync(sums.data(), 0, sizeof(double) * sums.size(), w.stream()));
  six_sums_kernel<<<6 * w.gpu.value().device().multiprocessors, summing_threads, 0, w.stream()>>>(
      lines, static_cast<int>(size), sums.data());
}

}  // namespace bench::plain
