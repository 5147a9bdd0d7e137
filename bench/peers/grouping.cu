#include "peers/grouping.hpp"

#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

#include <warpfit/runtime/dispatch/library_call.cuh>

#include "harness/data.cuh"
#include "peers/plain.cuh"

namespace bench {
namespace {

using key = std::uint64_t;

__global__ void search_offsets(const int32_t* sorted, int32_t size, wf::span<int32_t> offsets) {
  const int64_t group = int64_t{blockIdx.x} * plain::block + threadIdx.x;
  if (group >= offsets.size()) return;
  int32_t low = 0;
  for (int32_t high = size; low < high;) {
    const int32_t middle = low + (high - low) / 2;
    sorted[middle] < group ? low = middle + 1 : high = middle;
  }
  offsets[group] = low;
}

__global__ void hash_with_atomics(wf::span<const key> keys, const float* values, groups table,
                                  key mask) {
  const int64_t i = int64_t{blockIdx.x} * plain::block + threadIdx.x;
  if (i == 0) *table.found = static_cast<int64_t>(mask + 1);
  if (i >= keys.size()) return;
  const key own = keys[i];
  key slot = scramble(own) & mask;
  for (;; slot = (slot + 1) & mask) {
    key held = table.keys[slot];
    if (held == 0)
      held = atomicCAS(reinterpret_cast<unsigned long long*>(table.keys + slot), 0, own);
    if (held == 0 || held == own) break;
  }
  atomicAdd(table.sums + slot, values[i]);
  atomicAdd(table.counts + slot, 1);
}

/// The count is an integer, since one key may have more rows than a float counts exactly.
struct alignas(8) group_tally {
  float sum;
  int32_t count;
};

struct sum_and_count {
  __host__ __device__ group_tally operator()(float value) const { return {value, 1}; }
  __host__ __device__ group_tally operator()(group_tally a, group_tally b) const {
    return {a.sum + b.sum, a.count + b.count};
  }
};

struct store_group {
  groups out;

  __device__ void operator()(int64_t k, group_tally both) const {
    out.sums[k] = both.sum;
    out.counts[k] = both.count;
  }
};

}  // namespace

std::function<void()> sort_by_row(workload& w, wf::span<const int32_t> keys, int64_t rows,
                                  const int32_t* values, int32_t* sorted, int32_t* out) {
  const int bits = wf::detail::bits_of(std::max<int64_t>(rows - 1, 1));
  return cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys.data(), sorted, values, out,
                                           static_cast<int32_t>(keys.size()), 0, bits, w.stream());
  });
}

std::function<void()> sort_and_search(workload& w, wf::span<const int32_t> keys,
                                      const int32_t* values, int32_t* out,
                                      wf::span<int32_t> offsets) {
  const auto size = static_cast<int32_t>(keys.size());
  int32_t* sorted = w.array<int32_t>(size).data();
  const auto sort = sort_by_row(w, keys, offsets.size() - 1, values, sorted, out);
  return [=, &w] {
    sort();
    search_offsets<<<plain::blocks_for(offsets.size()), plain::block, 0, w.stream()>>>(sorted, size,
                                                                                       offsets);
  };
}

void group_by_hash(const workload& w, wf::span<const key> keys, const float* values, groups table,
                   int64_t slots) {
  w.fill(wf::span{table.keys, slots}, key{});
  w.fill(wf::span{table.sums, slots}, 0.0F);
  w.fill(wf::span{table.counts, slots}, 0);
  hash_with_atomics<<<plain::blocks_for(keys.size() + 1), plain::block, 0, w.stream()>>>(
      keys, values, table, slots - 1);
}

std::function<void()> group_by_sort(workload& w, wf::span<const key> keys, const float* values,
                                    groups out) {
  const auto size = static_cast<int>(keys.size());
  key* sorted_keys = w.array<key>(keys.size()).data();
  float* sorted_values = w.array<float>(keys.size()).data();
  const auto sort = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys.data(), sorted_keys, values,
                                           sorted_values, size, 0, 64, w.stream());
  });
  const auto reduce = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(
        storage, bytes, sorted_keys, out.keys,
        thrust::make_transform_iterator(sorted_values, sum_and_count{}),
        wf::detail::output_through(store_group{out}), out.found, sum_and_count{}, size, w.stream());
  });
  return [=] {
    sort();
    reduce();
  };
}

}  // namespace bench
