// A stable radix sort, eight bits a pass. The first pass reads the caller's keys and the last
// writes the caller's order, so a few hundred groups take one pass and no copies.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

#include <warpfit/core/cub_names.cuh>

#include "indexed/detail/sort/sorting.hpp"

namespace warpfit::detail {
namespace {

constexpr int digit_bits = 8;
constexpr int digits = 1 << digit_bits;
constexpr int threads = sort_threads;
static_assert(threads == digits);
constexpr int items = sort_items;
constexpr int tile_size = threads * items;
constexpr int most_chunks = 4 * threads;

/// One pass. The entries are split into chunks of whole tiles, and a block keeps to one at a time.
template <class Word>
struct radix_pass {
  sort_key key_of;
  const Word* keys;  // null in the first pass
  const Word* positions;
  std::int64_t size;
  std::int64_t chunk_size;
  std::int64_t chunks;
  int shift;
  Word* counts;  // [digit][chunk], then a total for each digit

  __device__ Word key(std::int64_t i) const {
    return keys != nullptr ? keys[i] : static_cast<Word>(key_of(i));
  }
  __device__ int digit(Word key) const { return static_cast<int>((key >> shift) % digits); }
  __device__ std::int64_t end_of(std::int64_t chunk) const {
    return lesser((chunk + 1) * chunk_size, size);
  }
  __device__ Word* totals() const { return counts + digits * chunks; }
};

template <class Word>
__global__ void count_digits_kernel(tile_schedule schedule, radix_pass<Word> pass) {
  __shared__ unsigned counts[digits];
  for (const std::int64_t chunk : own_tiles(schedule)) {
    counts[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll 4
    for (std::int64_t i = chunk * pass.chunk_size + threadIdx.x; i < pass.end_of(chunk);
         i += threads) {
      atomicAdd(&counts[pass.digit(pass.key(i))], 1);
    }
    __syncthreads();
    pass.counts[threadIdx.x * pass.chunks + chunk] = counts[threadIdx.x];
  }
}

// A block for each digit turns its chunks' counts into their starts.
template <class Word>
__global__ void scan_digits_kernel(radix_pass<Word> pass) {
  constexpr int each = most_chunks / threads;
  Word* row = pass.counts + blockIdx.x * pass.chunks;
  Word counts[each];
  Word total = 0;
  for (int k = 0; k < each; ++k)
    counts[k] = threadIdx.x * each + k < pass.chunks ? row[threadIdx.x * each + k] : 0;
  cub::BlockScan<Word, threads>{}.ExclusiveSum(counts, counts, total);
  for (int k = 0; k < each; ++k) {
    if (threadIdx.x * each + k < pass.chunks) row[threadIdx.x * each + k] = counts[k];
  }
  if (threadIdx.x == 0) pass.totals()[blockIdx.x] = total;
}

// Each tile is sorted by digit in shared memory, so that it leaves in coalesced runs. Thread d
// keeps track of where digit d goes next.
template <class Word>
__global__ void __launch_bounds__(threads)
    place_digits_kernel(tile_schedule schedule, radix_pass<Word> pass, Word* keys_out,
                        integer_output positions_out) {
  using sort = cub::BlockRadixSort<Word, threads, items, Word>;
  using scan = cub::BlockScan<Word, threads>;
  __shared__ typename sort::TempStorage sort_storage;
  __shared__ typename scan::TempStorage scan_storage;
  __shared__ unsigned counts[digits];
  __shared__ Word shifts[digits];  // from a place in the sorted tile to one in the output
  Word digit_start = pass.totals()[threadIdx.x];
  scan{scan_storage}.ExclusiveSum(digit_start, digit_start);

  for (const std::int64_t chunk : own_tiles(schedule)) {
    Word next = digit_start + pass.counts[threadIdx.x * pass.chunks + chunk];
    const std::int64_t end = pass.end_of(chunk);
    for (std::int64_t base = chunk * pass.chunk_size; base < end; base += tile_size) {
      Word keys[items];
      Word positions[items];
      counts[threadIdx.x] = 0;
      __syncthreads();
#pragma unroll
      for (int k = 0; k < items; ++k) {
        const std::int64_t i = base + threadIdx.x * items + k;
        keys[k] = i < end ? pass.key(i) : ~Word{0};  // padding sorts last
        positions[k] = i < end && pass.keys != nullptr ? pass.positions[i] : static_cast<Word>(i);
      }
#pragma unroll
      for (const Word key : keys) atomicAdd(&counts[pass.digit(key)], 1);
      sort{sort_storage}.SortBlockedToStriped(keys, positions, pass.shift, pass.shift + digit_bits);
      Word start = counts[threadIdx.x];
      scan{scan_storage}.ExclusiveSum(start, start);
      shifts[threadIdx.x] = next - start;
      next += counts[threadIdx.x];
      __syncthreads();
#pragma unroll
      for (int k = 0; k < items; ++k) {
        const unsigned place = k * threads + threadIdx.x;
        if (base + place >= end) break;
        const auto to =
            static_cast<std::int64_t>(static_cast<Word>(shifts[pass.digit(keys[k])] + place));
        keys_out[to] = keys[k];
        positions_out.store(to, static_cast<std::int64_t>(positions[k]));
      }
    }
  }
}

template <class Word>
integer_array radix_sort(gpu_call& gpu, const checked_indices& indices, integer_output order,
                         const tiling& chosen) {
  const std::int64_t size = order.size;
  const auto passes = static_cast<int>(greater(divide_up(bits_of(indices.limit), digit_bits), 1));
  const std::int64_t chunk_size = round_up(divide_up(size, most_chunks), tile_size);
  const std::int64_t chunks = divide_up(size, chunk_size);
  const auto needed_from = [&](int pass_count) {
    return room_for<Word>{passes >= pass_count ? size : 0};
  };
  const auto [counts, keys_a, keys_b, positions_a, positions_b] =
      gpu.scratch(room_for<Word>{digits * (chunks + 1)}, needed_from(1), needed_from(2),
                  needed_from(2), needed_from(3));
  Word* const keys[] = {keys_a, keys_b};
  Word* const positions[] = {positions_a, positions_b};

  const tiled_launch tiled = gpu.size_launch(chosen, chunks);
  radix_pass<Word> pass{
      {indices, gpu.faults()}, nullptr, nullptr, size, chunk_size, chunks, 0, counts};
  for (int p = 0; p < passes; ++p, pass.shift += digit_bits) {
    const integer_output to =
        p + 1 == passes ? order : integer_output{positions[p % 2], size, sizeof(Word)};
    gpu.launch(count_digits_kernel<Word>, tiled, pass);
    gpu.launch(scan_digits_kernel<Word>, launch_config{grid_dims{digits}, block_dims{threads}},
               pass);
    gpu.launch(place_digits_kernel<Word>, tiled, pass, keys[p % 2], to);
    pass.keys = keys[p % 2];
    pass.positions = positions[p % 2];
  }
  return {pass.keys, size, sizeof(Word)};
}

}  // namespace

sorted_keys sort_by_radix(gpu_call& gpu, const checked_indices& indices, integer_output order) {
  const tiling chosen = gpu.choose_tiling(sort_tilings);
  sorted_keys sorted{{indices, gpu.faults()}, {{}, order.values()}};
  if (order.size == 0) return sorted;
  sorted.sorted.keys = sorts_narrow(indices)
                           ? radix_sort<std::uint32_t>(gpu, indices, order, chosen)
                           : radix_sort<std::uint64_t>(gpu, indices, order, chosen);
  return sorted;
}

}  // namespace warpfit::detail
