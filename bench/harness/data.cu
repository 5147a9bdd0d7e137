#include "harness/data.cuh"

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

namespace bench {
namespace {

/// A random bijection of [0, size): a Feistel network, applied again while it lands outside.
__host__ __device__ int64_t permuted(int64_t i, int64_t size) {
  int half = 1;
  while (int64_t{1} << (2 * half) < size) ++half;
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  auto x = static_cast<std::uint64_t>(i);
  do {
    for (std::uint64_t round = 0; round < 4; ++round) {
      x = (x & mask) << half | (x >> half ^ (scramble((x & mask) + (round << 40)) & mask));
    }
  } while (x >= static_cast<std::uint64_t>(size));
  return static_cast<int64_t>(x);
}

}  // namespace

wf::span<int32_t> random_indices(workload& w, int64_t size, int64_t table_rows, spread kind) {
  const wf::span<int32_t> indices = w.array<int32_t>(size);
  each(w, size, [=] __host__ __device__(int64_t i) {
    std::uint64_t index = scramble(i);
    if (kind == spread::zipf)
      index =
          scramble(static_cast<std::uint64_t>(pow(static_cast<double>(table_rows), uniform(i, 0))));
    if (kind == spread::equal) index = table_rows / 2;
    if (kind == spread::permutation) index = permuted(i, size);
    indices[i] = static_cast<int32_t>(index % table_rows);
  });
  if (kind == spread::sorted && w.gpu) thrust::sort(thrust::device, indices.begin(), indices.end());
  if (kind == spread::sorted && !w.gpu) std::sort(indices.begin(), indices.end());
  return indices;
}

wf::span<int32_t> random_offsets(workload& w, int64_t size,
                                 const std::function<double(double)>& length_of) {
  std::vector<int32_t> offsets{0};
  for (int64_t i = 0; offsets.back() < size; ++i) {
    const double end = offsets.back() + std::floor(length_of(uniform(i, 0)));
    offsets.push_back(static_cast<int32_t>(std::min(end, static_cast<double>(size))));
  }
  return w.upload(offsets);
}

}  // namespace bench
