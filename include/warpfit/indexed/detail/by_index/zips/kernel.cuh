// The kernel that merges a zip by index in one pass.
#pragma once

#include <warpfit/indexed/detail/by_index/zips/block_totals.cuh>
#include <warpfit/parts/block/block_scan.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// A thread's entries of one tile, which lie a warp apart. The whole warp calls each member.
template <class Layout>
struct word_batch {
  using words = typename Layout::words;
  static constexpr int size = Layout::batch;

  pack<int, size> slots;  // `absent` for an entry that is skipped, or has been merged
  fragment<words, size> entries;

  /// Where many neighbours have one slot, as with sorted indices, the last of each run takes the
  /// others' words: first within the thread, and then across the warp.
  __device__ __forceinline__ void merge_runs() {
    if (__popc(repeating(0)) < warp_lanes / 4) return;
#pragma unroll
    for (int b = 0; b < size; ++b) {
      if (b + 1 < size && slots.at[b] == slots.at[(b + 1) % size]) {
        entries.at[(b + 1) % size] = merged(entries.at[b], entries.at[(b + 1) % size]);
        slots.at[b] = absent;
      }
      const unsigned repeats = repeating(b);
      const int reach = reach_to(~repeats);
#pragma unroll 1
      for (int distance = 1; __any_sync(all_lanes, distance <= reach); distance *= 2) {
        const words earlier = detail::shuffle_up(entries.at[b], distance);
        if (distance <= reach) entries.at[b] = merged(earlier, entries.at[b]);
      }
      if (has_bit(repeats >> 1, lane_in_warp())) slots.at[b] = absent;
    }
  }

  /// Adds the sums of entry b to the totals. The atomics of one instruction that meet in a sector
  /// cost as much as one. So the warp transposes its entries through `staged`, and neighbouring
  /// lanes send the sums of one.
  __device__ __forceinline__ void send_sums(int b, total_word* staged, total_word* totals) const {
    if constexpr (Layout::sums != 0) {
      if (__all_sync(all_lanes, slots.at[b] == absent)) return;
#pragma unroll
      for (int k = 0; k < Layout::size; ++k) {
        if (Layout::how(k) != word_merge::greatest)
          staged[lane_in_warp() * Layout::sums + Layout::rank_of(k)] =
              Layout::how(k) == word_merge::count ? from_bits<total_word>(static_cast<double>(
                                                        static_cast<unsigned>(entries.at[b].at[k])))
                                                  : entries.at[b].at[k];
      }
      __syncwarp();
#pragma unroll
      for (int round = 0; round < Layout::sums; ++round) {
        const unsigned own = round * warp_lanes + lane_in_warp();
        const int slot = __shfl_sync(all_lanes, slots.at[b], own / Layout::sums);
        const int rank = own % Layout::sums;
        if (slot != absent)
          send_word(Layout::how_in_scratch(rank), totals + Layout::sums_of(slot) + rank,
                    staged[own]);
      }
      __syncwarp();
    }
  }

  /// Merges the extremes into the totals. It looks at all of them first, which saves most of the
  /// atomics. A total that L1 has kept only makes it send one too many.
  __device__ __forceinline__ void send_extremes(total_word* totals) const {
#pragma unroll
    for (int k = 0; k < Layout::size; ++k) {
      if (Layout::how(k) != word_merge::greatest) continue;
      const auto target = [&](int b) { return totals + Layout::place_of(slots.at[b], k); };
      total_word seen[size];
#pragma unroll
      for (int b = 0; b < size; ++b) seen[b] = slots.at[b] == absent ? ~0ULL : __ldca(target(b));
#pragma unroll
      for (int b = 0; b < size; ++b) {
        if (entries.at[b].at[k] > seen[b])
          send_word(word_merge::greatest, target(b), entries.at[b].at[k]);
      }
    }
  }

 private:
  /// The lanes whose entry b has the slot of the lane before.
  __device__ unsigned repeating(int b) const {
    const int slot = slots.at[b];
    return __ballot_sync(all_lanes, __shfl_up_sync(all_lanes, slot, 1) == slot && slot != absent) &
           ~1U;
  }

  __device__ static words merged(words a, const words& b) {
#pragma unroll
    for (int k = 0; k < Layout::size; ++k) a.at[k] = merged_words(Layout::how(k), a.at[k], b.at[k]);
    return a;
  }
};

/// Calls use(batch) for each of the thread's batches. Only the entries that are not skipped are
/// read, so their loads have to wait for the indices. They go together with the next tile's
/// indices.
template <class Call, class Indices, class Use>
__device__ __forceinline__ void for_each_word_batch(const Call& call, const Indices& indices,
                                                    std::int64_t size, const fault_reporter& faults,
                                                    Use use) {
  using layout = typename Call::layout;
  constexpr int batch = layout::batch;
  constexpr std::int64_t tile = layout::threads * batch;
  const int own = warp_in_block() * warp_lanes * batch + lane_in_warp();
  const auto slots_from = [&](std::int64_t first) {
    const spaced_at<std::int64_t> where{first, own, warp_lanes,
                                        static_cast<int>(cuda::std::min(size - first, tile))};
    // Past the end it reads the last index again. A test for each would make a functor's loads
    // wait.
    const auto rows = detail::load<batch>(indices, listed_at{where, batch}, faults);
    pack<int, batch> slots;
#pragma unroll
    for (int b = 0; b < batch; ++b)
      slots.at[b] = where.has(b) ? static_cast<int>(rows.at[b]) : absent;
    return slots;
  };
  pack<int, batch> next = slots_from(blockIdx.x * tile);
#pragma unroll 1
  for (std::int64_t first = blockIdx.x * tile; first < size; first += gridDim.x * tile) {
    const pack<int, batch> slots = next;
    some_of<whole_at<std::int64_t>> wanted{{first + own, warp_lanes}, 0};
#pragma unroll
    for (int b = 0; b < batch; ++b) wanted.wanted |= slots.at[b] != absent ? 1U << b : 0;
    const auto started = call.entries.template start<batch>(wanted, faults);
    if (first + gridDim.x * tile < size) next = slots_from(first + gridDim.x * tile);
    if (!__any_sync(all_lanes, wanted.wanted != 0)) continue;
    use(word_batch<layout>{slots, call.entries.template finish<batch>(started, wanted, faults)});
  }
}

// Blocks stride over tiles. A thread merges its entries into the block's totals, or else into those
// in scratch. How the block keeps its totals is settled here, since the slots may have a count.
template <class Call>
__global__ void __launch_bounds__(Call::layout::threads)
    zip_by_index_kernel(const __grid_constant__ Call call, int capacity,
                        const __grid_constant__ fault_reporter faults) {
  using layout = typename Call::layout;
  constexpr std::int64_t tile = layout::threads * layout::batch;
  extern __shared__ total_word word_memory[];
  const auto indices = detail::limited_to(call.indices, call.slots);
  const std::int64_t size = call.count.cut(indices.size());
  if (blockIdx.x * tile >= size) return;
  const block_totals<layout> own{word_memory, capacity, static_cast<int>(indices.limit),
                                 size / gridDim.x + tile};
  total_word* staged = word_memory + capacity - (warp_in_block() + 1) * warp_lanes * layout::size;

  detail::for_each_word_batch(call, indices, size, faults, [&](word_batch<layout> batch) {
    const auto for_each_left = [&](auto add) {
#pragma unroll
      for (int b = 0; b < layout::batch; ++b) {
        if (batch.slots.at[b] != absent) add(batch.slots.at[b], batch.entries.at[b]);
      }
    };
    if (own.is_private())
      return for_each_left([&](int slot, const auto& entry) { own.add_privately(slot, entry); });
    batch.merge_runs();
    if (!own.is_hashed())
      return for_each_left([&](int slot, const auto& entry) { own.add(slot, entry); });
    for_each_left([&](int& slot, const auto& entry) {
      const int line = own.claim_line(slot);
      if (line < 0) return;
      own.add(line, entry);
      slot = absent;
    });
#pragma unroll
    for (int b = 0; b < layout::batch; ++b) batch.send_sums(b, staged, call.totals);
    batch.send_extremes(call.totals);
  });
  own.flush(call.totals);
}

template <class Indices, class Entries>
struct runner<zip_by_index_call<Indices, Entries>> {
  using call_type = zip_by_index_call<Indices, Entries>;

  static void on_gpu(gpu_call& gpu, const call_type& call) {
    using layout = typename call_type::layout;
    const tiling chosen = gpu.choose_tiling({{layout::threads, layout::batch}});
    const std::int64_t capacity = std::min<std::int64_t>(
        gpu.card().cache_bytes / sizeof(total_word),
        within(call.indices.limit, 2, INT16_MAX) * layout::size * layout::threads);
    const byte_count shared = bytes_of<total_word>(capacity);
    const auto kernel = zip_by_index_kernel<call_type>;
    const std::int64_t wave = gpu.resident_blocks(kernel, layout::threads, shared);
    gpu.launch(kernel, gpu.size_launch(chosen, tiles_for(call.work(), chosen), wave, shared).config,
               call, static_cast<int>(capacity), gpu.faults());
  }
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
