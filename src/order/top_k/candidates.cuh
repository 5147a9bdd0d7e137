// How one team of threads finds the k lowest of a stream of entries.
//
// An entry is a key's code above its position, so no two are equal, and ties need no care. The team
// keeps a bar, which at least k of the entries seen so far do not exceed. Entries above it are
// dropped in registers, and the others are appended to a list in shared memory. Two things lower
// the bar:
//
//   - Each thread keeps the lowest code that it has seen. If many entries pass, the bar becomes
//     about the k-th lowest of those, which lets few more than k through. Usual data needs no more.
//   - If the list fills up, a radix select trims it to about k. That holds for any data.
#pragma once

#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

#include "order/tile_sort.cuh"

namespace warpfit::detail {

/// The team is the whole block, and all of its threads make each call.
template <class Word, int Threads>
class candidate_list {
 public:
  using entry_type = entry_for<Word>;
  static constexpr int word_bits = 8 * sizeof(Word);
  static constexpr int batch = run_entries<entry_type> - 1;  // of each thread, in one offer()
  static constexpr int capacity = Threads * run_entries<entry_type>;
  static constexpr int warps = Threads / warp_lanes;
  static constexpr int digit_bits = 8;

  /// Up to so many entries are ranked by counting, which is quicker than a sort.
  static constexpr int counted = warps == 1 ? 64 : 192;

  struct storage {
    entry_type entries[capacity];
    Word bars[warps];
    unsigned counts[1 << digit_bits];
    int size;    // may pass the capacity
    int filled;  // once it has
    int differing_bits;
  };

  __device__ candidate_list(storage& shared, int k) : shared_{shared}, k_{k} {
    __syncthreads();
    if (threadIdx.x == 0) shared_.size = 0;
  }

  /// Only the first `count` of the thread's batch are entries.
  __device__ __forceinline__ void offer(const entry_type (&own)[batch], int count) {
    Word lowest = ~Word{0};
    const auto take_lowest = [&](int of) {
#pragma unroll
      for (int j = 0; j < batch; ++j) lowest = j < of ? min(lowest, code_in(own[j])) : lowest;
    };
    count >= batch ? take_lowest(batch) : take_lowest(count);
    lowest_ = min(lowest_, lowest);
    const auto may_pass = [&] { return count > 0 && lowest <= code_in(bar_); };
    const int threads_with_any = __syncthreads_count(may_pass());
    if (threads_with_any == 0) return;
    if (k_ <= Threads && 2 * threads_with_any > k_ + warps) lower_bar();
    unsigned passing = may_pass() ? (1U << min(count, batch)) - 1 : 0;
    while (__syncthreads_or(append(own, passing)) != 0) trim(k_ + (capacity - k_) / 16);
  }

  /// Calls emit(rank, entry) for each rank below k, with no_entry where there were too few. If
  /// `in_order` is false, the ranks may be in any order.
  template <class Emit>
  __device__ __forceinline__ void finish(bool in_order, Emit emit) {
    __syncthreads();
    if (size() > counted * 3 / 4 && k_ <= Threads) drop_beaten(capacity);
    if (const int most = max(counted, in_order ? k_ + k_ / 8 : k_); size() > most) trim(most);
    const int held = size();
    if (held > counted && in_order) {
      const entry_tile<entry_type> tile{shared_.entries, held};
      tile.fill(true, [&](int place) { return shared_.entries[place]; });
      tile.merge_runs();
    }
#pragma unroll 1
    for (int i = own_thread(); i < max(held, k_); i += Threads) {
      const entry_type own = i < held ? shared_.entries[i] : no_entry<entry_type>;
      const int rank = i < held && held <= counted ? count_below(own, shared_.entries, held) : i;
      if (rank < k_) emit(rank, own);
    }
  }

 private:
  __device__ static Word code_in(entry_type entry) { return static_cast<Word>(entry >> word_bits); }

  __device__ int size() const { return shared_.size <= capacity ? shared_.size : shared_.filled; }

  __device__ static int count_below(entry_type own, const entry_type* others, int count) {
    int below = 0;
#pragma unroll 8
    for (int i = 0; i < count; ++i) below += others[i] < own ? 1 : 0;
    return below;
  }

  /// Appends those of the entries that have a bit in `waiting` and pass the bar. If they do not all
  /// fit, it appends none, and returns true.
  template <int N>
  __device__ __forceinline__ bool append(const entry_type (&own)[N], unsigned& waiting) {
    if (waiting == 0) return false;
    unsigned passing = 0;
#pragma unroll
    for (int j = 0; j < N; ++j) passing |= own[j] <= bar_ ? 1U << j : 0;
    waiting &= passing;
    if (waiting == 0) return false;
    const int place = atomicAdd(&shared_.size, __popc(waiting));
    if (place + __popc(waiting) > capacity) {
      if (place <= capacity) shared_.filled = place;
      return true;
    }
    entry_type* next = shared_.entries + place;
#pragma unroll
    for (int j = 0; j < N; ++j) {
      if ((waiting >> j & 1) != 0) *next++ = own[j];
    }
    waiting = 0;
    return false;
  }

  /// A bitonic sort of one value for each lane.
  __device__ __forceinline__ static Word sorted_in_warp(Word value) {
    const int lane = own_thread();
#pragma unroll
    for (int width = 2; width <= warp_lanes; width *= 2) {
#pragma unroll
      for (int step = width / 2; step > 0; step /= 2) {
        const Word other = __shfl_xor_sync(all_lanes, value, step == width / 2 ? width - 1 : step);
        value = (lane & step) == 0 ? min(value, other) : max(value, other);
      }
    }
    return value;
  }

  /// Each warp finds a bar for its share of k, and the highest of those holds for all of them. A
  /// thread that has seen no entry has the highest code, which bars nothing.
  __device__ __forceinline__ void lower_bar() {
    const Word sorted = sorted_in_warp(lowest_);
    if (lane_in_warp() == (k_ - 1) / warps) shared_.bars[warp_in_block()] = sorted;
    __syncthreads();
    Word highest = 0;
#pragma unroll
    for (const Word bar : shared_.bars) highest = max(highest, bar);
    if (highest < code_in(bar_)) bar_ = entry_type{highest} << word_bits | ~Word{0};
  }

  __device__ static int significant_bits(entry_type value) {
    if constexpr (sizeof(entry_type) > 8) {
      if (value >> 64 != 0) return 128 - __clzll(static_cast<std::int64_t>(value >> 64));
    }
    return 64 - __clzll(static_cast<std::int64_t>(value));
  }

  template <class F>
  __device__ __forceinline__ void for_each_held(int held, F f) const {
#pragma unroll 4
    for (int i = own_thread(); i < held; i += Threads) f(shared_.entries[i]);
  }

  /// A bar that from k to `most` of the list's entries pass. It skips the bits that all entries
  /// share, and then narrows the range that holds the k-th by one digit in each round.
  __device__ __forceinline__ entry_type select_bar(int held, int most) const {
    const entry_type any = shared_.entries[0];
    entry_type differing = 0;
    for_each_held(held, [&](entry_type entry) { differing |= entry ^ any; });
    if (threadIdx.x == 0) shared_.differing_bits = digit_bits;
    __syncthreads();
    atomicMax(&shared_.differing_bits, significant_bits(differing));
    __syncthreads();
    int shift = shared_.differing_bits - digit_bits;
    entry_type low = any >> shift >> digit_bits << digit_bits << shift;
#pragma unroll 1
    for (int below = 0;; shift = max(shift - digit_bits, 0)) {
      for (int d = own_thread(); d < 1 << digit_bits; d += Threads) shared_.counts[d] = 0;
      __syncthreads();
      for_each_held(held, [&](entry_type entry) {
        const entry_type digit = (entry - low) >> shift;
        if (entry >= low && digit < 1 << digit_bits) atomicAdd(shared_.counts + digit, 1);
      });
      __syncthreads();

      // Every warp scans the counts for itself.
      constexpr int each = (1 << digit_bits) / warp_lanes;
      int counts[each];
      int sum = 0;
#pragma unroll
      for (int d = 0; d < each; ++d) sum += counts[d] = shared_.counts[lane_in_warp() * each + d];
      int up_to = below + warp_scan(sum_reducer<int>{}, sum, lane_in_warp());
      const int lane = __popc(__ballot_sync(all_lanes, up_to < k_));
      int digit = lane * each + each - 1;
      below = up_to - counts[each - 1];
#pragma unroll
      for (int d = each - 2; d >= 0; --d) {
        if (below < k_) continue;
        up_to = below;
        below -= counts[d];
        --digit;
      }
      below = __shfl_sync(all_lanes, below, lane);
      low += static_cast<entry_type>(__shfl_sync(all_lanes, digit, lane)) << shift;
      __syncthreads();
      if (__shfl_sync(all_lanes, up_to, lane) <= most || shift == 0)
        return low + ((entry_type{1} << shift) - 1);
    }
  }

  /// Lowers the bar, and keeps from k to `most` entries. This and the next begin after a barrier,
  /// and end with one.
  __device__ __forceinline__ void trim(int most) {
    const entry_type selected = select_bar(size(), most);
    bar_ = selected < bar_ ? selected : bar_;
    drop_beaten(most);
  }

  __device__ __forceinline__ void drop_beaten(int most) {
    const int held = size();
    __syncthreads();
    if (threadIdx.x == 0) shared_.size = 0;
    constexpr int n = 4;
#pragma unroll 1
    for (int first = own_thread(); first - own_thread() < held; first += n * Threads) {
      entry_type own[n];
#pragma unroll
      for (int k = 0; k < n; ++k)
        own[k] = first + k * Threads < held ? shared_.entries[first + k * Threads]
                                            : no_entry<entry_type>;
      __syncthreads();
      unsigned waiting = first < held ? (1U << n) - 1 : 0;
      append(own, waiting);
    }
    __syncthreads();
    // Only bad offsets can make entries equal, and then the list must still get shorter.
    if (threadIdx.x == 0) shared_.size = min(shared_.size, most);
    __syncthreads();
  }

  storage& shared_;
  int k_;
  Word lowest_ = ~Word{0};
  entry_type bar_ = no_entry<entry_type> - 1;
};

}  // namespace warpfit::detail
