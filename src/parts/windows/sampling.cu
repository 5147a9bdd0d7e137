// The samplers, which measure the locality of a few stretches of the indices.
//
// A stretch has as many entries as L2 keeps sectors. Its misses are estimated as the pairs of
// sectors that its second half touches and its first half did not. Each half marks its pairs in a
// bitmap. Only pairs whose hash starts with some zeros are marked, so that 16,384 bits are enough.
// Each block also counts the distinct sectors and DRAM pages of its first 8,192 entries.
#include <cuda/atomic>

#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>
#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {
namespace {

constexpr int stretches = 4;
constexpr int blocks_each = 32;
constexpr int batch = 8;  // of a thread's indices
constexpr int bitmap_bits = 14;
constexpr int bitmap_words = (1 << bitmap_bits) / 32;

/// What the blocks have counted. It lies in the context's zeroed words, so the last block clears it
/// again.
struct findings {
  unsigned arrived;
  unsigned requests[stretches];
  unsigned sectors[stretches];
  unsigned pages[stretches];
  unsigned hot_blocks[stretches];
  unsigned crowded_blocks[stretches];
  unsigned touched[stretches][2][bitmap_words];
};

struct sampling {
  int length;     // of a stretch; a multiple of blocks_each
  int thinning;   // one sector_pair in 2^thinning is counted
  unsigned near;  // in rows; a batch that stays so close to its first index is crowded
  findings* found;
};

__device__ unsigned hash(unsigned x) {
  x = (x + 1) * golden_ratio;
  return (x ^ x >> 15) * 0x85ebca6bU;
}

/// Estimates how many distinct values were hashed into a bitmap of `bits` bits, of which `set` are
/// set. It corrects for collisions (linear counting).
__device__ float distinct_behind(float set, float bits) { return -bits * __logf(1 - set / bits); }

/// A bitmap in shared memory, for estimating how many distinct numbers a block has passed to
/// show().
class distinct_counter {
 public:
  static constexpr int bits = 32 * largest_block;

  /// The whole block calls it, and a barrier must follow.
  __device__ void clear() {
    words_[threadIdx.x] = 0;
    if (threadIdx.x == 0) set_ = 0;
  }

  __device__ void show(unsigned number) {
    const unsigned bit = hash(number) / (UINT32_MAX / bits + 1);
    atomicOr(&words_[bit / 32], 1U << bit % 32);
  }

  /// Adds the number of set bits to `total`. The whole block calls it, after a barrier.
  __device__ void add_to(unsigned& total) {
    const int of_warp = warp_merge(sum_reducer<int>{}, __popc(words_[threadIdx.x]));
    if (lane_in_warp() == 0) atomicAdd(&set_, of_warp);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(&total, set_);
  }

 private:
  unsigned words_[largest_block];
  unsigned set_;
};

/// Samples one block's part of a stretch, and adds the counts to the findings.
__device__ void sample_part(const checked_indices& indices, const window_shape& shape,
                            const sampling& plan) {
  const route_costs& costs = shape.costs;
  constexpr int page_shift = 5;  // from a sector to its 1 KiB
  constexpr int counter_bits = 13;
  constexpr unsigned hot_from = 20;  // of a batch's 8,192 entries; chance alone gives up to 10
  __shared__ unsigned touched[bitmap_words];
  __shared__ unsigned counters[1 << counter_bits];
  __shared__ distinct_counter sectors;
  __shared__ distinct_counter pages;
  sectors.clear();
  pages.clear();
  const int thread = static_cast<int>(threadIdx.x);
  if (thread < bitmap_words) touched[thread] = 0;
  for (int i = thread; i < 1 << counter_bits; i += largest_block) counters[i] = 0;
  __syncthreads();

  const int count = plan.length / blocks_each;
  const std::int64_t share = indices.size() / stretches;
  const std::int64_t first =
      blockIdx.y * share + (share - plan.length) / 2 + std::int64_t{blockIdx.x} * count;
  bool is_request = false;
  bool is_hot = false;
  bool is_far = shape.windows < 8;
  const auto first_row = static_cast<unsigned>(indices.values[first]);
#pragma unroll 1
  for (int done = 0; done < count; done += batch * largest_block) {
    const spaced_at<std::int64_t> where{first, done + thread, largest_block, count};
    std::int64_t raw[batch];
    indices.values.read(raw, where);
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const std::int64_t resolved = indices.in_range(raw[k]) ? raw[k] : indices.replacement(raw[k]);
      const bool counts = where.has(k) && resolved != absent;
      const auto row = static_cast<unsigned>(resolved);
      if (done + k == 0) {
        const unsigned same =
            __match_any_sync(all_lanes, counts ? row >> costs.sector_shift : UINT32_MAX);
        is_request = counts && (same & ((1U << lane_in_warp()) - 1)) == 0;
      }
      if (!counts) continue;
      // DRAM brings two sectors for little more than the price of one.
      const unsigned sector_pair =
          hash(row >> (costs.sector_shift + 1)) >> (32 - bitmap_bits - plan.thinning);
      if (sector_pair < 1 << bitmap_bits)
        atomicOr(&touched[sector_pair / 32], 1U << sector_pair % 32);
      if (done != 0) continue;
      sectors.show(row >> costs.sector_shift);
      pages.show(row >> costs.sector_shift >> page_shift);
      is_far |= max(row, first_row) - min(row, first_row) > plan.near;
      if (costs.avoids_hot_keys)
        is_hot |= atomicAdd(&counters[hash(row) >> (32 - counter_bits)], 1) >= hot_from;
    }
  }
  const int requests = __syncthreads_count(is_request ? 1 : 0);
  const bool has_hot_key = __syncthreads_or(is_hot ? 1 : 0) != 0;
  const bool is_crowded = __syncthreads_or(is_far ? 1 : 0) == 0;
  findings& found = *plan.found;
  if (thread < bitmap_words && touched[thread] != 0)
    atomicOr(&found.touched[blockIdx.y][2 * blockIdx.x / blocks_each][thread], touched[thread]);
  sectors.add_to(found.sectors[blockIdx.y]);
  pages.add_to(found.pages[blockIdx.y]);
  if (thread == 0) atomicAdd(&found.requests[blockIdx.y], requests);
  if (thread == 0 && has_hot_key) atomicAdd(&found.hot_blocks[blockIdx.y], 1);
  if (thread == 0 && is_crowded) atomicAdd(&found.crowded_blocks[blockIdx.y], 1);
}

/// The estimated time of an entry of this stretch on the direct route, minus its time with windows.
/// A whole warp calls it.
__device__ float gain_of_windows(const route_costs& costs, const sampling& plan, int stretch) {
  if (plan.length == 0) return 0;
  const findings& found = *plan.found;
  int early = 0;
  int all = 0;
#pragma unroll
  for (int word = lane_in_warp(); word < bitmap_words; word += warp_lanes) {
    early += __popc(found.touched[stretch][0][word]);
    all += __popc(found.touched[stretch][0][word] | found.touched[stretch][1][word]);
  }
  const auto sector_pairs = [&](int own_bits) {
    for (int distance = 1; distance < warp_lanes; distance *= 2)
      own_bits += __shfl_xor_sync(all_lanes, own_bits, distance);
    return distinct_behind(static_cast<float>(own_bits), 1 << bitmap_bits) *
           static_cast<float>(1 << plan.thinning);
  };
  const auto compared = static_cast<float>(min(plan.length, blocks_each * largest_block));
  const auto for_each_entry = [&](unsigned set) {
    return distinct_behind(static_cast<float>(set) / blocks_each, distinct_counter::bits) /
           static_cast<float>(min(plan.length / blocks_each, batch * largest_block));
  };
  const float requests = static_cast<float>(found.requests[stretch]) / compared;
  const float sectors = for_each_entry(found.sectors[stretch]);
  const locality seen{
      requests,
      (sector_pairs(all) - sector_pairs(early)) * 2 / static_cast<float>(plan.length),
      for_each_entry(found.pages[stretch]),
      sectors < requests ? 1 - sectors / requests : 0,
      2 * found.hot_blocks[stretch] > blocks_each,
      2 * found.crowded_blocks[stretch] > blocks_each};
  return costs.direct(seen) - costs.windows(seen);
}

// The grid has a row of 32 blocks for each stretch, and each block samples an equal part of it. The
// last block to finish compares the routes and writes the verdict. The kernel also clears the
// counters of the kernels that follow, which saves their memsets.
__global__ void __launch_bounds__(largest_block)
    sample_locality_kernel(checked_indices indices, const __grid_constant__ binned_indices bins,
                           sampling plan) {
  __shared__ float gains[stretches];
  if (bins.shape.in_shared && blockIdx.y == 0) {
    for (const std::int64_t window : grid_stride(bins.shape.windows)) bins.window_sizes[window] = 0;
  }
  sample_part(indices, bins.shape, plan);
  __syncthreads();
  const cuda::atomic_ref<unsigned, cuda::thread_scope_device> arrived{plan.found->arrived};
  const bool is_last = threadIdx.x == 0 && arrived.fetch_add(1, cuda::memory_order_acq_rel) ==
                                               stretches * blocks_each - 1;
  if (__syncthreads_or(is_last ? 1 : 0) == 0) return;

  std::uint64_t memo = 0;
  if (warp_in_block() < stretches) {
    const float gain = gain_of_windows(bins.shape.costs, plan, warp_in_block());
    if (lane_in_warp() == 0) gains[warp_in_block()] = gain;
  } else if (warp_in_block() == stretches) {
    memo = bins.memo.word_for(indices.values);
  }
  __syncthreads();
  for (unsigned word = threadIdx.x; word < sizeof(findings) / sizeof(unsigned);
       word += largest_block)
    reinterpret_cast<unsigned*>(plan.found)[word] = 0;
  if (threadIdx.x != stretches * warp_lanes) return;
  float gain = 0;
  for (const float of_stretch : gains) gain += of_stretch;
  *bins.counters = {};
  *bins.windowed = gain > 0 ? 1 : 0;
  if (bins.memo.word != nullptr) *bins.memo.word = gain > 0 ? 0 : memo;
}

/// The distance in rows within which a block's first entries count as crowded. It is two windows,
/// or twice the rows that so many entries would span if the indices went through the table once in
/// order. Such indices fetch each sector only once, so windows would save no misses.
unsigned near_rows(const window_shape& shape) {
  const std::int64_t passed = shape.table_rows * batch * largest_block / shape.entries;
  return static_cast<unsigned>(
      2 * cuda::std::max<std::int64_t>(shape.window_rows(),
                                       cuda::std::min<std::int64_t>(passed, shape.table_rows / 8)));
}

}  // namespace

void sample_locality(gpu_call& gpu, const checked_indices& indices, const binned_indices& bins) {
  const auto length = static_cast<int>(cuda::std::min<std::int64_t>(bins.shape.costs.horizon,
                                                                    indices.size() / stretches)) /
                      blocks_each * blocks_each;
  const sampling plan{length, std::max(bits_of(length) + 2 - bitmap_bits, 0), near_rows(bins.shape),
                      reinterpret_cast<findings*>(gpu.zeroed_words(
                          cuda::ceil_div(sizeof(findings), sizeof(std::uint64_t))))};
  gpu.launch(sample_locality_kernel,
             launch_config{grid_dims{blocks_each, stretches}, block_dims{largest_block}}, indices,
             bins, plan);
}

}  // namespace warpfit::detail
