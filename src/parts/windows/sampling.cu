// The samplers, which measure the locality of a few stretches of the indices.
//
// A stretch has as many entries as L2 keeps sectors. Its misses are estimated as the pairs of
// sectors that its second half touches and its first half did not. Each half marks its pairs in a
// bitmap. Only pairs whose hash starts with some zeros are marked, so that 16,384 bits are enough.
// Each block also counts the distinct sectors and DRAM pages of its first 8,192 entries.
#include <cuda/atomic>
#include <cuda/std/bit>

#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>
#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {
namespace {

constexpr int stretches = 4;
constexpr int blocks_each = 32;
constexpr int sample_batch = 8;  // of a thread's indices
constexpr int bitmap_bits = 14;
constexpr int bitmap_words = (1 << bitmap_bits) / 32;

/// What the blocks have counted. It lies in the context's zeroed words, so the last block clears it
/// again.
struct findings {
  unsigned arrived;  // and above its low byte, the blocks that sampled
  unsigned requests[stretches];
  unsigned sectors[stretches];
  unsigned pages[stretches];
  unsigned hot_blocks[stretches];
  unsigned crowded_blocks[stretches];
  unsigned touched[stretches][2][bitmap_words];
};

struct sampling {
  std::int64_t entries;
  int length;    // of a stretch; a multiple of blocks_each
  int thinning;  // one sector_pair in 2^thinning is counted
  findings* found;

  __device__ sampling(const window_shape& shape, std::int64_t used, findings* counts)
      : entries{used},
        length{
            static_cast<int>(cuda::std::min<std::int64_t>(shape.costs.horizon, used / stretches)) /
            blocks_each * blocks_each},
        thinning{cuda::std::max(
            cuda::std::bit_width(static_cast<unsigned>(length)) + 2 - bitmap_bits, 0)},
        found{counts} {}

  /// The distance in rows within which a block's first entries count as crowded. It is two windows,
  /// or twice the rows that so many entries would span if the indices went through the table once
  /// in order. Such indices fetch each sector only once, so windows would save no misses.
  __device__ unsigned near_rows(const window_shape& shape) const {
    const float share = fminf(sample_batch * largest_block / static_cast<float>(entries), 0.125F);
    return 2 * max(shape.window_rows(), static_cast<int>(share * shape.table_rows));
  }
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
  const std::int64_t share = plan.entries / stretches;
  const std::int64_t first =
      blockIdx.y * share + (share - plan.length) / 2 + std::int64_t{blockIdx.x} * count;
  bool is_request = false;
  bool is_hot = false;
  bool is_far = shape.windows < 8;
  const unsigned near = plan.near_rows(shape);
  const auto first_row = static_cast<unsigned>(indices.values[first]);
#pragma unroll 1
  for (int done = 0; done < count; done += sample_batch * largest_block) {
    const spaced_at<std::int64_t> where{first, done + thread, largest_block, count};
    std::int64_t raw[sample_batch];
    indices.values.read(raw, where);
#pragma unroll
    for (int k = 0; k < sample_batch; ++k) {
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
      is_far |= max(row, first_row) - min(row, first_row) > near;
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
           static_cast<float>(min(plan.length / blocks_each, sample_batch * largest_block));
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
  return costs.direct(seen) - costs.windows(seen, plan.entries);
}

/// Does what prepare_bins() says, with all of the kernel's threads along x.
__device__ void prepare(const binned_indices& bins, std::int64_t entries) {
  const window_shape& shape = bins.shape;
  for (const std::int64_t window : grid_stride(shape.in_shared ? shape.windows : 0))
    bins.window_sizes[window] = 0;
  if (blockIdx.x != 0 || threadIdx.x != blockDim.x - 1) return;
  const std::int64_t tiles = cuda::ceil_div(entries, shape.tile_size);
  bins.state->tiles = static_cast<int>(tiles);
  bins.state->last_size = static_cast<int>(entries - (tiles - 1) * shape.tile_size);
  *bins.counters = {};
}

__global__ void prepare_bins_kernel(const __grid_constant__ binned_indices bins, late_count count) {
  prepare(bins, count.cut(bins.shape.entries));
}

// The grid has a row of 32 blocks for each stretch, and each block samples an equal part of it,
// unless a glance settles the verdict. The last block to finish compares the routes and writes the
// verdict. Another stream's call may change the record meanwhile, so blocks may disagree on whether
// to sample. All of them arrive either way.
__global__ void __launch_bounds__(largest_block)
    sample_locality_kernel(checked_indices indices, late_count count,
                           const __grid_constant__ binned_indices bins,
                           const __grid_constant__ sample_memo memo, findings* found) {
  constexpr unsigned one_sampler = 256;
  __shared__ float gains[stretches];
  __shared__ sample_memo::glance seen;
  const sampling plan{bins.shape, count.cut(indices.size()), found};
  if (warp_in_block() == 0) {
    const auto own =
        memo.record != nullptr ? memo.look(indices.values, plan.entries) : sample_memo::glance{};
    if (threadIdx.x == 0) seen = own;
  }
  if (blockIdx.y == 0) prepare(bins, plan.entries);
  __syncthreads();
  if (!seen.is_settled) sample_part(indices, bins.shape, plan);

  __syncthreads();
  unsigned arrivals = seen.is_settled ? 1 : 1 + one_sampler;
  if (threadIdx.x == 0) {
    arrivals += cuda::atomic_ref<unsigned, cuda::thread_scope_device>{found->arrived}.fetch_add(
        arrivals, cuda::memory_order_acq_rel);
  }
  if (__syncthreads_or(arrivals % one_sampler == stretches * blocks_each ? 1 : 0) == 0) return;

  const bool has_findings = __syncthreads_or(arrivals >= one_sampler ? 1 : 0) != 0;
  if (warp_in_block() < stretches && !seen.is_settled) {
    const float gain = gain_of_windows(bins.shape.costs, plan, warp_in_block());
    if (lane_in_warp() == 0) gains[warp_in_block()] = gain;
  }
  __syncthreads();
  const unsigned used_words = has_findings ? sizeof(findings) / sizeof(unsigned) : 1;
  for (unsigned word = threadIdx.x; word < used_words; word += largest_block)
    reinterpret_cast<unsigned*>(found)[word] = 0;
  if (threadIdx.x != 0) return;

  const bool has_windows =
      seen.is_settled ? seen.has_windows : gains[0] + gains[1] + gains[2] + gains[3] > 0;
  bins.state->is_chosen = has_windows ? 1 : 0;
  if (memo.record == nullptr) return;
  *memo.record = {memo.tag, seen.fingerprint, has_windows ? 1U : 0U,
                  memo.record->tag == memo.tag ? memo.record->streak : 0};
  memo.notice->local_tag = has_windows ? 0 : memo.tag;
  memo.settle_lease(!has_windows, plan.entries);
}

}  // namespace

void prepare_bins(gpu_call& gpu, const late_count& count, const binned_indices& bins) {
  gpu.launch(prepare_bins_kernel, launch_config{grid_dims{1}, block_dims{largest_block}}, bins,
             count);
}

void sample_locality(gpu_call& gpu, const checked_indices& indices, const late_count& count,
                     const binned_indices& bins, const sample_memo& memo) {
  auto* found = reinterpret_cast<findings*>(
      gpu.zeroed_words(cuda::ceil_div(sizeof(findings), sizeof(std::uint64_t))));
  gpu.launch(sample_locality_kernel,
             launch_config{grid_dims{blocks_each, stretches}, block_dims{largest_block}}, indices,
             count, bins, memo, found);
}

}  // namespace warpfit::detail
