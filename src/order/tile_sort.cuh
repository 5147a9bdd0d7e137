// A merge sort of one tile in a block's shared memory.
//
// It sorts entries, which are integers that hold a key's code above its position. No two are equal,
// so the sort is stable without a rule for ties. Each thread sorts a run of neighbours in its
// registers. Then runs are merged in pairs: a thread searches for where its outputs start in the
// two runs, and merges from there.
//
// A tile may hold many segments, with each one's start above the code. Only the segment that
// crosses from one run into the next has to be merged, and short segments need few passes.
#pragma once

#include <warpfit/sizing/warp.hpp>

#include "order/codes.hpp"

namespace warpfit::detail {

template <class Word>
using entry_for = std::conditional_t<sizeof(Word) == 4, std::uint64_t, __uint128_t>;

/// Stands for no entry, and is above all of them.
template <class Entry>
inline constexpr Entry no_entry = ~Entry{0};

/// The entries of a thread. The number is odd, so that neighbouring threads use different banks.
template <class Entry>
inline constexpr int run_entries = sizeof(Entry) == 8 ? 17 : 9;

/// The comparisons of Batcher's merge exchange, which sorts any number of values.
template <int N>
struct exchange_network {
  int low[N * N / 2] = {};
  int high[N * N / 2] = {};
  int size = 0;

  constexpr exchange_network() {
    const int top = 1 << (bits_of(N - 1) - 1);
    for (int p = top; p > 0; p /= 2) {
      for (int q = top, r = 0, d = p; d > 0; d = q - p, q /= 2, r = p) {
        for (int i = 0; i + d < N; ++i) {
          if ((i & p) != r) continue;
          low[size] = i;
          high[size++] = i + d;
        }
      }
    }
  }
};

template <int N>
inline constexpr exchange_network<N> network_of{};
template <int N>
inline constexpr int network_size = network_of<N>.size;
template <int N, int Step>
inline constexpr int network_low = network_of<N>.low[Step];
template <int N, int Step>
inline constexpr int network_high = network_of<N>.high[Step];

template <class Entry, int N, int... Steps>
__device__ __forceinline__ void sort_run(Entry (&run)[N],
                                         std::integer_sequence<int, Steps...> /*all*/) {
  const auto exchange = [](Entry& low, Entry& high) {
    if (high < low) high = cuda::std::exchange(low, +high);
  };
  (exchange(run[network_low<N, Steps>], run[network_high<N, Steps>]), ...);
}

/// Two sorted runs that lie side by side in a tile.
struct run_pair {
  int begin;
  int middle;
  int end;
};

/// `entries` has room for `size`, rounded up to whole runs. The whole block makes each call.
template <class Entry>
struct entry_tile {
  static constexpr int n = run_entries<Entry>;

  Entry* entries;
  int size;

  /// Fills the tile with entry_at(place), which each thread calls for its run in order, and which
  /// may read the tile's own memory. A barrier must come before.
  template <class EntryAt>
  __device__ __forceinline__ void fill(bool sorts_runs, EntryAt entry_at) const {
    const int first = own_thread() * n;
    Entry run[n] = {};  // or its registers would count as taken throughout the kernel
    if (first < size) {
#pragma unroll
      for (int k = 0; k < n; ++k) run[k] = first + k < size ? entry_at(first + k) : no_entry<Entry>;
    }
    __syncthreads();
    if (first >= size) return;
    if (sorts_runs) sort_run(run, std::make_integer_sequence<int, network_size<n>>{});
#pragma unroll
    for (int k = 0; k < n; ++k) entries[first + k] = run[k];
  }

  /// Where `takes_part`, replaces the thread's entries with its share of the merged pair. Entries
  /// before `pair.begin` must be in place already. Barriers must come before and after.
  __device__ __forceinline__ void merge(const run_pair& pair, bool takes_part) const {
    const int first = own_thread() * n;
    Entry run[n] = {};
    if (takes_part) {
      int left = min(first, max(pair.begin, first - (pair.end - pair.middle)));
      for (int high = min(first, pair.middle); left < high;) {
        const int probe = (left + high) / 2;
        const bool is_taken = entries[probe] < entries[pair.middle + first - probe - 1];
        left = is_taken ? probe + 1 : left;
        high = is_taken ? high : probe;
      }
      // The two heads swap roles, so that `least` is always the next to go out.
      struct head {
        Entry entry;
        int at;
      };
      const auto head_at = [&](int at, bool exists) {
        return head{exists ? entries[at] : no_entry<Entry>, at};
      };
      const int right = pair.middle + first - left;
      head least = head_at(left, left < pair.middle);
      head other = head_at(right, right < pair.end);
#pragma unroll
      for (int k = 0; k < n; ++k) {
        if (other.entry < least.entry) other = cuda::std::exchange(least, head{other});
        run[k] = least.entry;
        const int next = least.at + 1;
        if (k + 1 < n) least = head_at(next, next != pair.middle && next < pair.end);
      }
    }
    __syncthreads();
    if (!takes_part) return;
#pragma unroll
    for (int k = 0; k < n; ++k) entries[first + k] = run[k];
  }

  /// Finishes the sort after fill(), and ends with a barrier. start_of(entry) is where its
  /// segment starts, and the most that any thread passes as `longest` is the longest segment.
  template <class StartOf>
  __device__ __forceinline__ void merge_runs(int longest, StartOf start_of) const {
    const int first = own_thread() * n;
    // Once no segment is longer than a run, none crosses two of their borders. Then one more pass
    // over the odd borders takes the place of all further doublings.
    int odd = 0;
#pragma unroll 1
    for (int level = 0;;) {
      const int width = n << level;
      const bool has_longer = __syncthreads_or(longest > width) != 0;
      if (width << odd >= size) return;
      const int begin = ((((own_thread() >> level) - odd) & ~1) + odd) * width;
      const int middle = begin + width;
      bool takes_part = begin >= 0 && middle < size && first < size;
      int start = 0;
      if (takes_part) {
        start = start_of(entries[middle]);
        takes_part = start < middle &&
                     (first < middle ? first + n > start : start_of(entries[first]) == start);
      }
      merge({max(begin, start), middle, min(middle + width, size)}, takes_part);
      if (odd != 0) return __syncthreads();
      has_longer ? ++level : ++odd;
    }
  }

  /// The same for a tile of one segment.
  __device__ __forceinline__ void merge_runs() const {
    merge_runs(size, [](Entry /*entry*/) { return 0; });
  }
};

}  // namespace warpfit::detail
