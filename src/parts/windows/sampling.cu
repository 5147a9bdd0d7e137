#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {
namespace {

constexpr int sampler_threads = 1024;

// Each block draws 4,096 indices, in groups of four, from its own stretch of about a million, and
// counts the distinct granules that they hit. A granule is about 1/6,000 of the cache that the
// direct kernel relies on, so many repeats mean that the stretch's working set fits there, be it
// sorted, clustered or hot. A second row of blocks draws from all of the indices, for hot keys
// only. They also clear what the later kernels count in.
__global__ void __launch_bounds__(sampler_threads)
    sample_locality_kernel(checked_indices indices, const __grid_constant__ binned_indices bins) {
  constexpr int counter_bits = 13;
  constexpr int group = 4;
  constexpr int scattered_from = 2500;  // counters in use; 3,000 granules, after hash collisions
  constexpr int hot_from = 16;          // samples in one counter; chance alone gives up to 10
  __shared__ int counters[1 << counter_bits];
  for (int i = static_cast<int>(threadIdx.x); i < 1 << counter_bits; i += sampler_threads)
    counters[i] = 0;
  __syncthreads();

  const auto scramble = [](std::uint64_t x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15U;
    return (x ^ x >> 29) * 0xbf58476d1ce4e5b9U;
  };
  const std::int64_t share = indices.values.size / locality_votes::samplers;
  const bool is_local = blockIdx.y == 0;
  const std::int64_t spacing =
      greater((is_local ? lesser(share, 1 << 20) : share) / sampler_threads, group);
  const auto jitter =
      static_cast<std::int64_t>(scramble(threadIdx.x + 1) >> 40) % (spacing - group + 1);
  const std::int64_t first = blockIdx.x * share + threadIdx.x * spacing + jitter;
  std::int64_t rows[group];
  indices.values.read(rows, [&](int k) { return (first + k) % indices.values.size; });

  int distinct = 0;
  bool hot = false;
  for (const std::int64_t raw : rows) {
    const std::int64_t row = indices.in_range(raw) ? raw : indices.replacement(raw);
    const int before =
        row != absent
            ? atomicAdd(&counters[scramble(row >> bins.shape.granule_shift) >> (64 - counter_bits)],
                        1)
            : 1;
    distinct += __syncthreads_count(before == 0 ? 1 : 0);
    hot |= before >= hot_from;
  }
  hot = __syncthreads_or(hot ? 1 : 0) != 0;
  if (is_local && bins.shape.in_shared) {
    for (const std::int64_t window : grid_stride(bins.shape.windows)) bins.window_sizes[window] = 0;
  }
  if (threadIdx.x != 0) return;
  const unsigned sampler = blockIdx.y * gridDim.x + blockIdx.x;
  if (sampler == 0) *bins.counters = {};
  if (is_local)
    reinterpret_cast<std::uint8_t*>(bins.votes->scattered)[sampler] = distinct >= scattered_from;
  reinterpret_cast<std::uint8_t*>(bins.votes->with_hot_keys)[sampler] = hot;
}

}  // namespace

void sample_locality(gpu_call& gpu, const checked_indices& indices, const binned_indices& bins) {
  const grid_dims grid{locality_votes::samplers, 2};
  gpu.launch(sample_locality_kernel, launch_config{grid, block_dims{sampler_threads}}, indices,
             bins);
}

}  // namespace warpfit::detail
