// One pass of the radix sort, in three kernels: count the digits of each tile, scan those counts,
// and place the entries. Every tile's output positions are known before the last kernel starts, so
// none of its blocks waits for another.
#pragma once

#include <warpfit/parts/block/work_queue.cuh>
#include <warpfit/parts/read/visit_indices.cuh>

#include "parts/sort/digit_ranks.cuh"

namespace warpfit::detail {

template <class Word>
inline constexpr int most_radix_items = 64 / sizeof(Word);

template <class Word>
struct radix_pass {
  checked_indices keys;  // the caller's in the first pass
  late_count count;
  Word last_key;  // stands in for an absent key
  int shift;
  int bits;
  int tile_size;
  int counting_blocks;
  // [counting block][digit], then the totals. The scan turns each into the count of earlier blocks.
  Word* of_blocks;
  unsigned* of_tiles;  // [tile][digit]: the counts of the block's earlier tiles
  unsigned* next_tile;

  const Word* positions;  // null where they count up from 0
  Word* keys_out;         // may be null in the last pass
  integer_output positions_out;
  carried_words carried;
  std::int64_t* starts_out;  // of each digit, if this is the only pass

  __device__ int digits() const { return 1 << bits; }
  __device__ int digit(Word key) const { return static_cast<int>(key >> shift) & (digits() - 1); }
  __device__ std::int64_t size() const { return count.cut(keys.size()); }
  __device__ unsigned tiles() const {
    return static_cast<unsigned>(cuda::ceil_div(size(), tile_size));
  }
  __device__ void prefetch(unsigned tile) const {
    const std::int64_t base = std::int64_t{tile} * tile_size;
    keys.values.prefetch(base, tile_size);
    if (positions != nullptr) prefetch_to_l2(positions + base, tile_size * int{sizeof(Word)});
#pragma unroll 1
    for (int c = 0; c < carried.count; ++c)
      prefetch_to_l2(carried.at[c].from + base * carried.at[c].from_step,
                     tile_size * carried.at[c].from_step * 4);
  }
  __device__ unsigned tiles_per_block() const {
    return (tiles() + counting_blocks - 1) / counting_blocks;
  }
};

// A block counts the digits of a range of consecutive tiles in shared memory, and stores its
// running counts before each tile. So only one row of counts for each block is left to scan,
// instead of one for each tile.
template <class Word>
__global__ void __launch_bounds__(largest_block, detail::resident_at_most(2, largest_block))
    count_digits_kernel(const __grid_constant__ radix_pass<Word> pass,
                        const __grid_constant__ fault_reporter faults) {
  __shared__ unsigned counts[1 << most_digit_bits];
  const auto for_each_digit = [&](auto f) {
    for (int d = static_cast<int>(threadIdx.x); d < pass.digits();
         d += static_cast<int>(blockDim.x))
      f(d);
  };
  for_each_digit([&](int d) { counts[d] = 0; });
  const std::int64_t size = pass.size();
  const unsigned end = min((blockIdx.x + 1) * pass.tiles_per_block(), pass.tiles());
  for (unsigned tile = blockIdx.x * pass.tiles_per_block(); tile < end; ++tile) {
    for_each_digit([&](int d) { pass.of_tiles[(std::size_t{tile} << pass.bits) + d] = counts[d]; });
    __syncthreads();
    const std::int64_t first = std::int64_t{tile} * pass.tile_size;
    if (threadIdx.x == 0 && tile + 2 < end)
      pass.keys.values.prefetch(first + pass.tile_size, pass.tile_size);
    const auto used = static_cast<int>(cuda::std::min<std::int64_t>(size - first, pass.tile_size));
    const auto add = [&](std::int64_t row) {
      atomicAdd(counts + pass.digit(row == absent ? pass.last_key : row), 1);
    };
    pass.keys.values.width < 4 ? visit_narrow(pass.keys, first, used, faults, add)
                               : visit_indices(pass.keys, first, used, faults, add);
    __syncthreads();
  }
  for_each_digit([&](int d) { pass.of_blocks[(blockIdx.x << pass.bits) + d] = counts[d]; });
}

// A warp takes one digit. It replaces each counting block's count by the sum over earlier blocks,
// and stores the digit's total after them.
template <class Word>
__global__ void scan_digits_kernel(const __grid_constant__ radix_pass<Word> pass) {
  await_earlier_kernel();
  const auto digit = static_cast<int>((blockIdx.x * blockDim.x + threadIdx.x) / warp_lanes);
  if (digit >= pass.digits()) return;
  if (digit + lane_in_warp() == 0) *pass.next_tile = 0;
  const int each = (pass.counting_blocks + warp_lanes - 1) / warp_lanes;
  const int count = min(pass.counting_blocks - lane_in_warp() * each, each);
  Word* own = pass.of_blocks + (lane_in_warp() * each << pass.bits) + digit;
  Word sum = 0;
  for (int k = 0; k < count; ++k) sum += own[k << pass.bits];
  const Word up_to = warp_scan(sum_reducer<Word>{}, sum, lane_in_warp());
  if (lane_in_warp() == warp_lanes - 1)
    pass.of_blocks[(pass.counting_blocks << pass.bits) + digit] = up_to;
  sum = up_to - sum;
  for (int k = 0; k < count; ++k) sum += cuda::std::exchange(own[k << pass.bits], sum);
}

/// One thread's part of a tile. The last tile is padded with the highest digit, so the padding
/// sorts to its end.
template <class Word, int N>
struct radix_tile {
  static constexpr int n = N;

  const radix_pass<Word>& pass;
  std::int64_t base;
  int size;
  Word* staged_keys;
  Word* staged;  // the warps' counters, and later one column after another
  Word* shifts;  // from a place in the sorted tile to one in the output
  digit_ranks<n> ranks{staged, pass.bits};

  __device__ static int first_entry() { return digit_ranks<n>::first_entry(); }

  __device__ std::int64_t first_position() const { return base + first_entry(); }

  /// values[k] = value_at(step), for the position first_position() + step.
  template <class ValueAt>
  __device__ __forceinline__ void read(Word (&values)[n], Word padding, ValueAt value_at) const {
    const int left = size - first_entry();
#pragma unroll
    for (int k = 0; k < n; ++k)
      values[k] = k * warp_lanes < left ? value_at(k * warp_lanes) : padding;
  }

  /// Loads the thread's keys. It reports no bad key, because count_digits_kernel has done so.
  __device__ __forceinline__ void load(Word (&keys)[n]) const {
    const auto resolved = [&](std::int64_t raw) {
      const std::int64_t row = pass.keys.in_range(raw) ? raw : pass.keys.replacement(raw);
      return row == absent ? pass.last_key : static_cast<Word>(row);
    };
    const integer_array& given = pass.keys.values;
    if (given.width == sizeof(int) && size == pass.tile_size) {
      const int* from = pinned(given.template as<int>() + first_position());
      unsigned largest = 0;
#pragma unroll
      for (int k = 0; k < n; ++k) keys[k] = static_cast<unsigned>(__ldcs(from + k * warp_lanes));
#pragma unroll
      for (const Word key : keys) largest = max(largest, static_cast<unsigned>(key));
      if (pass.keys.in_range(static_cast<int>(largest))) return;
    }
    constexpr int batch = 4;
#pragma unroll
    for (int done = 0; done < n; done += batch) {
      const spaced_at<std::int64_t> where{base, first_entry() + done * warp_lanes, warp_lanes,
                                          size};
      std::int64_t raw[batch];
      given.read(raw, where);
#pragma unroll
      for (int k = 0; k < batch; ++k) keys[done + k] = where.has(k) ? resolved(raw[k]) : ~Word{};
    }
  }

  __device__ __forceinline__ void load_positions(Word (&positions)[n]) const {
    if (pass.positions == nullptr) {
      const auto first = static_cast<Word>(first_position());
      return read(positions, 0, [&](int step) { return first + step; });
    }
    const Word* from = pinned(pass.positions + first_position());
    read(positions, 0, [&](int step) { return __ldcs(from + step); });
  }

  /// Sorts the keys into `staged_keys`, and subtracts each digit's start there from its shift. The
  /// whole block calls it.
  __device__ __forceinline__ void stage_keys(const Word (&keys)[n]) {
    const auto digit_of = [&](int k) { return pass.digit(keys[k]); };
    ranks.rank_in_warp(digit_of);
    __syncthreads();
    ranks.start_digits([&](unsigned digit, unsigned start) { shifts[digit] -= start; });
    __syncthreads();
    ranks.add_starts(digit_of);
#pragma unroll
    for (int k = 0; k < n; ++k) staged_keys[ranks.place(k)] = keys[k];
  }

  /// Reorders one column through shared memory, and calls store(output position, value, key) in
  /// sorted order. The whole block calls it.
  template <class Store>
  __device__ __forceinline__ void move(const Word (&values)[n], Store store) const {
    __syncthreads();
#pragma unroll
    for (int k = 0; k < n; ++k) staged[ranks.place(k)] = values[k];
    __syncthreads();
#pragma unroll 4
    for (int at = own_thread(); at < size; at += static_cast<int>(blockDim.x)) {
      const Word key = staged_keys[at];
      store(static_cast<Word>(shifts[pass.digit(key)] + at), staged[at], key);
    }
  }
};

// A block sorts one tile by digit in shared memory, and then writes each digit's entries as one
// contiguous run instead of scattering them. Blocks draw their tiles in order, so runs of
// neighbouring tiles that share a sector or a DRAM page are written close in time, and are combined
// in L2.
template <class Word, int Items>
__global__ void __launch_bounds__(most_radix_threads, resident_at_most(2, most_radix_threads))
    place_digits_kernel(const __grid_constant__ radix_pass<Word> pass, int staged_words) {
  extern __shared__ uint4 radix_memory[];
  await_earlier_kernel();
  Word* staged_keys = reinterpret_cast<Word*>(radix_memory);
  const int digit = 2 * static_cast<int>(threadIdx.x);
  const bool has_pair = digit < pass.digits();
  Word* shifts = staged_keys + pass.tile_size + staged_words;
  Word* starts = shifts + pass.digits();  // in the output
  const Word* totals = pass.of_blocks + (pass.counting_blocks << pass.bits) + digit;
  const Word start = before_thread(sum_reducer<Word>{}, has_pair ? totals[0] + totals[1] : 0,
                                   [](Word /*total*/) { return Word{}; });
  if (has_pair) {
    starts[digit] = start;
    starts[digit + 1] = start + totals[0];
  }
  if (has_pair && pass.starts_out != nullptr && blockIdx.x == 0) {
    if (digit == 0) pass.starts_out[0] = 0;
    pass.starts_out[digit + 1] = start + totals[0];
    pass.starts_out[digit + 2] = start + totals[0] + totals[1];
  }

  work_queue queue{pass.next_tile};
  const unsigned tiles = pass.tiles();
  const unsigned tiles_per_block = pass.tiles_per_block();
  for (unsigned asked = 0, number = queue.receive(queue.ask()); number < tiles;
       number = queue.receive(asked)) {
    asked = queue.ask();
    const std::int64_t base = std::int64_t{number} * pass.tile_size;
    radix_tile<Word, Items> tile{
        pass,
        base,
        static_cast<int>(cuda::std::min<std::int64_t>(pass.size() - base, pass.tile_size)),
        staged_keys,
        staged_keys + pass.tile_size,
        shifts};
    Word earlier[2] = {};
    if (has_pair) {
#pragma unroll
      for (int d = 0; d < 2; ++d) {
        earlier[d] = pass.of_blocks[(number / tiles_per_block << pass.bits) + digit + d] +
                     pass.of_tiles[(std::size_t{number} << pass.bits) + digit + d];
      }
    }
    Word values[Items];
    tile.load(values);
    if (has_pair) {
#pragma unroll
      for (int d = 0; d < 2; ++d) shifts[digit + d] = starts[digit + d] + earlier[d];
    }
    if (const unsigned later = number + gridDim.x / 4;
        threadIdx.x == blockDim.x - 1 && later + 1 < tiles)
      pass.prefetch(later);
    tile.stage_keys(values);
    tile.load_positions(values);
    tile.move(values, [&](Word to, Word position, Word key) {
      if (pass.keys_out != nullptr) pass.keys_out[to] = key;
      pass.positions_out.store(static_cast<std::int64_t>(to), static_cast<std::int64_t>(position));
    });
#pragma unroll 1
    for (int c = 0; c < pass.carried.count; ++c) {
      const carried_word& column = pass.carried.at[c];
      const std::uint32_t* from = pinned(column.from + tile.first_position() * column.from_step);
      tile.read(values, 0, [&](int step) -> Word { return __ldg(from + step * column.from_step); });
      tile.move(values, [&](Word to, Word value, Word /*key*/) {
        column.to[std::size_t{to} * column.to_step] = static_cast<std::uint32_t>(value);
      });
    }
  }
}

}  // namespace warpfit::detail
