// The kernel that merges a zip by index in one pass.
#pragma once

#include <warpfit/indexed/detail/by_index/zips/call.hpp>
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/write/atomic_merge.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

inline constexpr int zip_threads = fitted::zip_by_index::threads;

/// Atomically, in shared or global memory.
__device__ inline void merge_word(word_merge how, total_word* target, total_word word) {
  if (how == word_merge::real_sum) {
    atomicAdd(reinterpret_cast<double*>(target), from_bits<double>(word));
  } else if (how == word_merge::integer_sum) {
    atomicAdd(target, word);
  } else if (word > *static_cast<volatile total_word*>(target)) {
    atomicMax(target, word);
  }
}

/// A block's totals in shared memory: `lines` slots, each in 2^copy_shift copies.
///
/// If all slots fit, each has its own line. With a copy for every thread, no atomics are needed.
/// Otherwise a line belongs to the first slot that hashes to it, which is mostly a frequent one.
template <class Layout>
class block_totals {
 public:
  static constexpr int size = Layout::size;

  /// The whole block calls it. `memory` has `capacity` words. If the lines are hashed, its last
  /// `size * zip_threads` are left to send_sums.
  __device__ block_totals(total_word* memory, int capacity, std::int64_t slots,
                          std::int64_t block_entries)
      : words_{memory} {
    const int fitting = capacity / size;
    if (slots > cuda::std::min<std::int64_t>(fitting, block_entries)) {
      copy_shift_ = fitted::zip_by_index::hashed_copy_shift;
      lines_ = static_cast<int>(within(
          block_entries >> 5, 1, (capacity - size * zip_threads) / ((size << copy_shift_) + 1)));
      owners_ = memory + (lines_ * size << copy_shift_);
    } else if (lines_ = static_cast<int>(slots); lines_ * zip_threads <= fitting) {
      copy_shift_ = 31 - __clz(zip_threads);
    } else {
      copy_shift_ = 31 - __clz(min(fitting / lines_, warp_lanes));
    }
    const int used = (lines_ * size << copy_shift_) + (is_hashed() ? lines_ : 0);
    for (int k = own_thread(); k < used; k += zip_threads) memory[k] = 0;
    __syncthreads();
  }

  __device__ bool is_hashed() const { return owners_ != nullptr; }
  __device__ bool is_private() const { return 1 << copy_shift_ == zip_threads; }

  __device__ void add_privately(int slot, const typename Layout::words& entry) const {
    total_word* own = words_ + slot * size * zip_threads + threadIdx.x;
#pragma unroll
    for (int k = 0; k < size; ++k)
      own[k * zip_threads] = merged_words(Layout::how(k), own[k * zip_threads], entry.at[k]);
  }

  /// False if the slot has no line.
  __device__ bool add(std::int64_t slot, const typename Layout::words& entry) const {
    auto line = static_cast<unsigned>(slot);
    if (is_hashed()) {
      // The hash differs between blocks, so that no frequent slot loses in all of them.
      line = __umulhi(line * ((2 * blockIdx.x + 1) * golden_ratio), lines_);
      total_word owner = *static_cast<volatile total_word*>(owners_ + line);
      if (owner == 0) owner = atomicCAS(owners_ + line, 0, slot + 1);
      if (owner != 0 && owner != slot + 1) return false;
    }
    const unsigned copy = (threadIdx.x + warp_in_block()) & ((1U << copy_shift_) - 1);
#pragma unroll
    for (int k = 0; k < size; ++k)
      merge_word(Layout::how(k), words_ + ((line * size + k) << copy_shift_ | copy), entry.at[k]);
    return true;
  }

  /// The whole block calls it. Up to a warp merges the copies of each word, and sends the result.
  __device__ void flush(total_word* totals) const {
    __syncthreads();
    const int way_shift = min(copy_shift_, 5);
    const int ways = 1 << way_shift;
    for (int first = own_thread() & -warp_lanes; first < lines_ * size * ways;
         first += zip_threads) {
      const int cell = (first + lane_in_warp()) >> way_shift;
      const int way = lane_in_warp() & (ways - 1);
      const word_merge how = Layout::how(cell % size);
      total_word word = 0;
      for (int copy = way; copy < 1 << copy_shift_ && cell < lines_ * size; copy += ways)
        word = merged_words(how, word, words_[(cell << copy_shift_) + copy]);
      for (int distance = 1; distance < ways; distance *= 2)
        word = merged_words(how, word, __shfl_xor_sync(all_lanes, word, distance));
      if (way != 0 || word == 0) continue;
      const std::int64_t slot = is_hashed() ? owners_[cell / size] - 1 : cell / size;
      merge_word(how, totals + slot * Layout::stride + cell % size, word);
    }
  }

 private:
  total_word* words_;
  total_word* owners_ = nullptr;  // of each line: its slot plus 1, or 0 for none
  int lines_;
  int copy_shift_;
};

/// What warp_scan needs of a reducer.
template <class Layout>
struct word_merger {
  using words = typename Layout::words;

  __device__ words identity() const { return {}; }
  __device__ words merge(words a, const words& b) const {
#pragma unroll
    for (int k = 0; k < Layout::size; ++k) a.at[k] = merged_words(Layout::how(k), a.at[k], b.at[k]);
    return a;
  }
};

/// The whole warp calls it. Where many neighbouring lanes have one slot, as with sorted indices,
/// the last of each run takes the others' words, and their slots become `absent`.
template <class Layout>
__device__ __forceinline__ void merge_runs(std::int64_t& slot, typename Layout::words& entry) {
  const bool repeats =
      __shfl_up_sync(all_lanes, slot, 1) == slot && lane_in_warp() != 0 && slot != absent;
  const unsigned repeating = __ballot_sync(all_lanes, repeats);
  if (__popc(repeating) < warp_lanes / 4) return;
  entry = detail::warp_scan(word_merger<Layout>{}, entry, reach_to(~repeating));
  if (has_bit(repeating >> 1, lane_in_warp())) slot = absent;
}

/// The whole warp calls it, to add the sums of its entries to the totals. The atomics of one
/// instruction that meet in a sector cost as much as one. So the entries are transposed through
/// `staged`, and neighbouring lanes send the words of one.
template <class Layout>
__device__ __forceinline__ void send_sums(std::int64_t slot, const typename Layout::words& entry,
                                          total_word* staged, total_word* totals) {
  constexpr int size = Layout::size;
  if (__all_sync(all_lanes, slot == absent)) return;
#pragma unroll
  for (int k = 0; k < size; ++k) staged[lane_in_warp() * size + k] = entry.at[k];
  __syncwarp();
#pragma unroll
  for (int round = 0; round < size; ++round) {
    const int own = round * warp_lanes + lane_in_warp();
    const std::int64_t row = __shfl_sync(all_lanes, slot, own / size);
    total_word* target = totals + row * Layout::stride + own % size;
    const word_merge how = row == absent ? word_merge::greatest : Layout::how(own % size);
    if (how == word_merge::real_sum)
      global_merge(sum_reducer<double>{}, reinterpret_cast<double*>(target),
                   from_bits<double>(staged[own]));
    if (how == word_merge::integer_sum)
      global_merge(sum_reducer<total_word>{}, target, staged[own]);
  }
  __syncwarp();
}

/// Merges a thread's extremes into the totals. It looks at all of them first, which saves most of
/// the atomics.
template <class Layout, int Batch>
__device__ __forceinline__ void send_extremes(
    const fragment<std::int64_t, Batch>& slots,
    const fragment<typename Layout::words, Batch>& entries, total_word* totals) {
#pragma unroll
  for (int k = 0; k < Layout::size; ++k) {
    if (Layout::how(k) != word_merge::greatest) continue;
    const auto target = [&](int b) { return totals + slots.at[b] * Layout::stride + k; };
    total_word seen[Batch];
#pragma unroll
    for (int b = 0; b < Batch; ++b) seen[b] = slots.at[b] == absent ? ~0ULL : __ldcg(target(b));
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      if (entries.at[b].at[k] > seen[b]) detail::send_extreme(true, target(b), entries.at[b].at[k]);
    }
  }
}

// Blocks stride over tiles. A thread loads a batch of indices, and then the values of only those
// that are not skipped. It merges them into the block's totals, or else into those in scratch.
template <class Call>
__global__ void __launch_bounds__(zip_threads)
    zip_by_index_kernel(const __grid_constant__ Call call, int capacity,
                        const __grid_constant__ fault_reporter faults) {
  using layout = typename Call::layout;
  constexpr int batch = fitted::zip_by_index::batch(layout::size);
  constexpr std::int64_t tile = zip_threads * batch;
  extern __shared__ total_word word_memory[];
  await_earlier_kernel();
  const auto indices = detail::limited_to(call.indices, call.slots);
  const std::int64_t size = call.count.cut(indices.size());
  if (blockIdx.x * tile >= size) return;
  const block_totals<layout> own{word_memory, capacity, indices.limit, size / gridDim.x + tile};

  const auto for_each_batch = [&](auto use) {
#pragma unroll 1
    for (std::int64_t first = blockIdx.x * tile; first < size; first += gridDim.x * tile) {
      const spaced_at<std::int64_t> where{first, static_cast<int>(threadIdx.x), zip_threads,
                                          static_cast<int>(cuda::std::min(size - first, tile))};
      auto slots = detail::load<batch>(indices, where, faults);
      unsigned used = 0;
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (!where.has(b)) slots.at[b] = absent;
        used |= slots.at[b] != absent ? 1U << b : 0;
      }
      const some_of<whole_at<std::int64_t>> wanted{{first + threadIdx.x, zip_threads}, used};
      auto entries = detail::load<batch>(call.entries, wanted, faults);
      use(slots, entries);
    }
  };
  if (own.is_private()) {
    for_each_batch([&](const auto& slots, const auto& entries) {
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (slots.at[b] != absent) own.add_privately(static_cast<int>(slots.at[b]), entries.at[b]);
      }
    });
  } else {
    total_word* staged = word_memory + capacity - (warp_in_block() + 1) * warp_lanes * layout::size;
    for_each_batch([&](auto& slots, auto& entries) {
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        detail::merge_runs<layout>(slots.at[b], entries.at[b]);
        if (slots.at[b] != absent && own.add(slots.at[b], entries.at[b])) slots.at[b] = absent;
        if (own.is_hashed())
          detail::send_sums<layout>(slots.at[b], entries.at[b], staged, call.totals);
      }
      if (own.is_hashed()) detail::send_extremes<layout>(slots, entries, call.totals);
    });
  }
  own.flush(call.totals);
}

template <class Indices, class Entries>
struct runner<zip_by_index_call<Indices, Entries>> {
  using call_type = zip_by_index_call<Indices, Entries>;

  static void on_gpu(gpu_call& gpu, const call_type& call) {
    using layout = typename call_type::layout;
    const tiling chosen =
        gpu.choose_tiling({{zip_threads, fitted::zip_by_index::batch(layout::size)}});
    const std::int64_t capacity = std::min<std::int64_t>(
        gpu.card().cache_bytes / sizeof(total_word),
        within(call.indices.limit, 2, INT16_MAX) * layout::size * zip_threads);
    const byte_count shared = bytes_of<total_word>(capacity);
    const auto kernel = zip_by_index_kernel<call_type>;
    const launch_config config =
        gpu.size_launch(chosen, tiles_for(call.work(), chosen),
                        gpu.resident_blocks(kernel, zip_threads, shared), shared)
            .config;
    gpu.launch(kernel, config, call, static_cast<int>(capacity), gpu.faults());
  }
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
