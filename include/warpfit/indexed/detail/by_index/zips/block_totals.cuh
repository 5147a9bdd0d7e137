// A block's own totals of a zip by index, in shared memory.
#pragma once

#include <warpfit/indexed/detail/by_index/zips/call.hpp>
#include <warpfit/parts/write/atomic_merge.cuh>

namespace warpfit::detail {

/// Merges a word into the totals in scratch.
__device__ inline void send_word(word_merge how, total_word* target, total_word word) {
  if (how == word_merge::greatest) return send_extreme(true, target, word);
  if (how == word_merge::integer_sum) return global_merge(sum_reducer<total_word>{}, target, word);
  global_merge(sum_reducer<double>{}, reinterpret_cast<double*>(target),
               how == word_merge::count
                   ? static_cast<unsigned>(word) + 0x1p32 * static_cast<unsigned>(word >> 32)
                   : from_bits<double>(word));
}

/// The same in shared memory. That has no atomics of 64 bits but compare-and-swap, so integers are
/// added in halves.
__device__ inline void share_word(word_merge how, total_word* target, total_word word) {
  if (how == word_merge::real_sum) {
    atomicAdd(reinterpret_cast<double*>(target), from_bits<double>(word));
  } else if (how == word_merge::greatest) {
    if (word > *static_cast<volatile total_word*>(target)) atomicMax(target, word);
  } else {
    auto* halves = reinterpret_cast<unsigned*>(target);
    const auto low = static_cast<unsigned>(word);
    const unsigned high = (word >> 32) + (atomicAdd(halves, low) + low < low ? 1 : 0);
    if (high != 0) atomicAdd(halves + 1, high);
  }
}

/// It has `lines` slots, each in 2^copy_shift copies.
///
/// If all slots fit, each has its own line. With a copy for every thread, no atomics are needed.
/// Otherwise a line belongs to the first slot that hashes to it, which is mostly a frequent one.
template <class Layout>
class block_totals {
 public:
  static constexpr int size = Layout::size;
  static constexpr int threads = Layout::threads;

  /// The whole block calls it. `memory` has `capacity` words. If the lines are hashed, its last
  /// `size * threads` are left to send_sums.
  __device__ block_totals(total_word* memory, int capacity, int slots, std::int64_t block_entries)
      : words_{memory}, lines_{slots} {
    using fit = fitted::zip_by_index;
    const int fitting = capacity / size;
    if (slots > cuda::std::min<std::int64_t>(fitting, block_entries)) {
      copy_shift_ = fit::hashed_copy_shift;
      const int room = (capacity - size * threads) / ((size << copy_shift_) + 1);
      lines_ = static_cast<int>(within(block_entries / warp_lanes, 1, room));
      owners_ = reinterpret_cast<int*>(memory + (lines_ * size << copy_shift_));
    } else {
      copy_shift_ =
          31 - __clz(slots * threads <= fitting ? threads : min(fitting / slots, warp_lanes));
    }
    const int used = (lines_ * size << copy_shift_) + (is_hashed() ? lines_ : 0);
    for (int k = own_thread(); k < used; k += threads) memory[k] = 0;
    __syncthreads();
  }

  __device__ bool is_hashed() const { return owners_ != nullptr; }
  __device__ bool is_private() const { return 1 << copy_shift_ == threads; }

  __device__ void add_privately(int slot, const typename Layout::words& entry) const {
    total_word* own = words_ + slot * size * threads + threadIdx.x;
#pragma unroll
    for (int k = 0; k < size; ++k)
      own[k * threads] = merged_words(Layout::how(k), own[k * threads], entry.at[k]);
  }

  /// The slot's line if the lines are hashed; -1 if another slot has it.
  __device__ int claim_line(int slot) const {
    // The hash differs between blocks, so that no frequent slot loses in all of them.
    const auto line =
        static_cast<int>(__umulhi(slot * ((2 * blockIdx.x + 1) * golden_ratio), lines_));
    int owner = *static_cast<volatile int*>(owners_ + line);
    if (owner == 0) owner = atomicCAS(owners_ + line, 0, slot + 1);
    return owner == 0 || owner == slot + 1 ? line : -1;
  }

  __device__ void add(int line, const typename Layout::words& entry) const {
    const unsigned copy = (threadIdx.x + warp_in_block()) & ((1U << copy_shift_) - 1);
    total_word* own = words_ + (line * size << copy_shift_ | copy);
#pragma unroll
    for (int k = 0; k < size; ++k)
      share_word(Layout::how(k), own + (k << copy_shift_), entry.at[k]);
  }

  /// The whole block calls it. Up to a warp merges the copies of each word, and sends the result.
  __device__ void flush(total_word* totals) const {
    __syncthreads();
    const int way_shift = min(copy_shift_, 5);
    const int ways = 1 << way_shift;
    for (int first = own_thread() & -warp_lanes; first < lines_ * size * ways; first += threads) {
      const int cell = (first + lane_in_warp()) >> way_shift;
      const int way = lane_in_warp() & (ways - 1);
      const word_merge how = Layout::how(cell % size);
      total_word word = 0;
      for (int copy = way; copy < 1 << copy_shift_ && cell < lines_ * size; copy += ways)
        word = merged_words(how, word, words_[(cell << copy_shift_) + copy]);
      for (int distance = 1; distance < ways; distance *= 2)
        word = merged_words(how, word, __shfl_xor_sync(all_lanes, word, distance));
      if (way != 0 || word == 0) continue;
      const int slot = is_hashed() ? owners_[cell / size] - 1 : cell / size;
      send_word(how, totals + Layout::place_of(slot, cell % size), word);
    }
  }

 private:
  total_word* words_;
  int* owners_ = nullptr;  // of each line: its slot plus 1, or 0 for none
  int lines_;
  int copy_shift_;
};

}  // namespace warpfit::detail
