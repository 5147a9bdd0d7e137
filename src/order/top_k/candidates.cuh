// How one team of threads finds the k lowest of a stream of entries.
//
// An entry is a key's code above its position, so no two are equal, and ties need no care. The team
// keeps a bar, which at least k of the entries seen so far do not exceed. Entries above it are
// dropped in registers, and the others are appended to a list in shared memory. Two things lower
// the bar:
//
//   - If many threads hold entries that pass, each takes its own lowest. The bar becomes about the
//     k-th lowest of those, which lets few more than k through. That is all that usual data needs.
//   - If the list fills up, a radix select trims it to about k. That holds for any data.
#pragma once

#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

#include "order/tile_sort.cuh"

namespace warpfit::detail {

/// The team is the whole block, and all of its threads make each call.
template <class Entry, int Threads>
class candidate_list {
 public:
  static constexpr int batch = run_entries<Entry> - 1;  // of each thread, in one offer()
  static constexpr int capacity = Threads * run_entries<Entry>;
  static constexpr int warps = Threads / warp_lanes;
  static constexpr int digit_bits = 8;

  /// Up to so many entries are ranked by counting, which is quicker than a sort.
  static constexpr int counted = warps == 1 ? 64 : 256;

  struct storage {
    Entry entries[capacity];
    Entry bars[warps];
    union {
      Entry lowest[Threads];
      unsigned counts[1 << digit_bits];
    };
    int size;  // may pass the capacity
    int differing_bits;
  };

  __device__ candidate_list(storage& shared, int k) : shared_{shared}, k_{k} {
    __syncthreads();
    if (threadIdx.x == 0) shared_.size = 0;
  }

  /// A thread that has fewer entries fills its batch with no_entry.
  __device__ __forceinline__ void offer(const Entry (&own)[batch]) {
    unsigned passing = passing_among(own);
    const int threads_with_any = __syncthreads_count(passing != 0);
    if (threads_with_any == 0) return;
    if (k_ <= Threads && threads_with_any >= min(2 * k_, Threads)) {
      lower_bar_by(own);
      passing = passing_among(own);
    }
    while (__syncthreads_or(append(own, passing)) != 0) {
      trim(k_ + (capacity - k_) / 16);
      passing &= passing_among(own);
    }
  }

  /// Calls emit(rank, entry) for each rank below k, with no_entry where there were too few. If
  /// `in_order` is false, the ranks may be in any order.
  template <class Emit>
  __device__ __forceinline__ void finish(bool in_order, Emit emit) {
    __syncthreads();
    if (const int most = max(counted, in_order ? k_ + k_ / 8 : k_); size() > most) trim(most);
    const int held = size();
    if (held > counted && in_order) entry_tile<Entry>{shared_.entries, held}.sort();
#pragma unroll 1
    for (int i = own_thread(); i < max(held, k_); i += Threads) {
      const Entry own = i < held ? shared_.entries[i] : no_entry<Entry>;
      const int rank = i < held && held <= counted ? count_below(own, shared_.entries, held) : i;
      if (rank < k_) emit(rank, own);
    }
  }

 private:
  __device__ int size() const { return min(shared_.size, capacity); }

  __device__ static int count_below(Entry own, const Entry* others, int count) {
    int below = 0;
#pragma unroll 8
    for (int i = 0; i < count; ++i) below += others[i] < own ? 1 : 0;
    return below;
  }

  template <int N>
  __device__ __forceinline__ unsigned passing_among(const Entry (&own)[N]) const {
    unsigned passing = 0;
#pragma unroll
    for (int k = 0; k < N; ++k) passing |= own[k] <= bar_ ? 1U << k : 0;
    return passing;
  }

  /// Appends the entries that have a bit in `waiting`, and leaves the bits of those that do not
  /// fit.
  template <int N>
  __device__ __forceinline__ bool append(const Entry (&own)[N], unsigned& waiting) {
    if (waiting == 0) return false;
    int place = atomicAdd(&shared_.size, __popc(waiting));
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if ((waiting >> k & 1) == 0 || place >= capacity) continue;
      shared_.entries[place++] = own[k];
      waiting ^= 1U << k;
    }
    return waiting != 0;
  }

  /// Each warp finds a bar for its share of k, and the highest of those holds for all of them.
  __device__ __forceinline__ void lower_bar_by(const Entry (&own)[batch]) {
    Entry lowest = own[0];
#pragma unroll
    for (const Entry entry : own) lowest = entry < lowest ? entry : lowest;
    shared_.lowest[threadIdx.x] = lowest;
    if (lane_in_warp() == 0) shared_.bars[warp_in_block()] = no_entry<Entry>;
    __syncwarp();
    const int rank = count_below(lowest, shared_.lowest + warp_in_block() * warp_lanes, warp_lanes);
    if (rank == (k_ - 1) / warps && lowest != no_entry<Entry>)
      shared_.bars[warp_in_block()] = lowest;
    __syncthreads();
    Entry highest = 0;
#pragma unroll
    for (const Entry bar : shared_.bars) highest = bar > highest ? bar : highest;
    bar_ = highest < bar_ ? highest : bar_;
  }

  __device__ static int significant_bits(Entry value) {
    if constexpr (sizeof(Entry) > 8) {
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
  __device__ __forceinline__ Entry select_bar(int held, int most) const {
    const Entry any = shared_.entries[0];
    Entry differing = 0;
    for_each_held(held, [&](Entry entry) { differing |= entry ^ any; });
    if (threadIdx.x == 0) shared_.differing_bits = digit_bits;
    __syncthreads();
    atomicMax(&shared_.differing_bits, significant_bits(differing));
    __syncthreads();
    int shift = shared_.differing_bits - digit_bits;
    Entry low = any >> shift >> digit_bits << digit_bits << shift;
#pragma unroll 1
    for (int below = 0;; shift = max(shift - digit_bits, 0)) {
      for (int d = own_thread(); d < 1 << digit_bits; d += Threads) shared_.counts[d] = 0;
      __syncthreads();
      for_each_held(held, [&](Entry entry) {
        const Entry digit = (entry - low) >> shift;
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
      low += static_cast<Entry>(__shfl_sync(all_lanes, digit, lane)) << shift;
      __syncthreads();
      if (__shfl_sync(all_lanes, up_to, lane) <= most || shift == 0)
        return low + ((Entry{1} << shift) - 1);
    }
  }

  /// Lowers the bar, and keeps from k to `most` entries. It begins after a barrier, and ends with
  /// one.
  __device__ __forceinline__ void trim(int most) {
    const int held = size();
    const Entry selected = select_bar(held, most);
    bar_ = selected < bar_ ? selected : bar_;
    if (threadIdx.x == 0) shared_.size = 0;
    constexpr int n = 4;
#pragma unroll 1
    for (int first = own_thread(); first - own_thread() < held; first += n * Threads) {
      Entry own[n];
#pragma unroll
      for (int k = 0; k < n; ++k)
        own[k] =
            first + k * Threads < held ? shared_.entries[first + k * Threads] : no_entry<Entry>;
      __syncthreads();
      unsigned passing = passing_among(own);
      append(own, passing);
    }
    __syncthreads();
    // Only bad offsets can make entries equal, and then the list must still get shorter.
    if (threadIdx.x == 0) shared_.size = min(shared_.size, most);
    __syncthreads();
  }

  storage& shared_;
  int k_;
  Entry bar_ = no_entry<Entry> - 1;
};

}  // namespace warpfit::detail
