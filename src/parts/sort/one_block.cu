// The route `one_block` of group: a few thousand keys are sorted in one block's shared memory.
#include <warpfit/runtime/tuning/fitted.hpp>

#include "parts/sort/digit_ranks.cuh"

namespace warpfit::detail {
namespace {

/// An entry is one word, with its key above its position.
constexpr int entry_position_bits = bits_of(most_in_one_block - 1);
static_assert(entry_position_bits + bits_of(fitted::one_block::most_groups) <= 32);

/// Sorts the block's entries by key, into `shared`. They come in the order of digit_ranks, whose
/// counters lie in the same memory. Up to 1,023 groups take one pass.
template <int Items>
__device__ __forceinline__ void sort_entries(unsigned (&entries)[Items], int key_bits,
                                             unsigned* shared) {
  const int bits = key_bits <= most_digit_bits ? key_bits : (key_bits + 1) / 2;
#pragma unroll 1
  for (int shift = entry_position_bits;; shift += bits) {
    digit_ranks<Items> ranks{shared, bits};
    const auto digit_of = [&](int k) { return entries[k] >> shift & ((1 << bits) - 1); };
    ranks.rank_in_warp(digit_of);
    __syncthreads();
    ranks.start_digits([](unsigned /*digit*/, unsigned /*start*/) {});
    __syncthreads();
    ranks.add_starts(digit_of);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < Items; ++k) shared[ranks.place(k)] = entries[k];
    __syncthreads();
    if (shift + bits >= entry_position_bits + key_bits) return;
#pragma unroll
    for (int k = 0; k < Items; ++k) entries[k] = shared[ranks.first_entry() + k * warp_lanes];
    __syncthreads();
  }
}

/// With padding, a group takes whole tiles of `multiple` places. This has a bit for each sorted
/// entry, which says whether the entry starts a tile.
template <int Entries>
struct tile_starts {
  unsigned bits[Entries / warp_lanes + 1];
  int before_word[Entries / warp_lanes + 1];

  /// The whole block calls it, once it has set so many words of the bits.
  __device__ void count(int words) {
    __syncthreads();
    const int word = own_thread();
    const int before = before_thread(sum_reducer<int>{}, word < words ? __popc(bits[word]) : 0,
                                     [](int /*total*/) { return 0; });
    if (word <= words) before_word[word] = before;
    if (word == words) bits[word] = 0;
    __syncthreads();
  }

  __device__ int before(int entry) const {
    return before_word[entry / warp_lanes] +
           __popc(bits[entry / warp_lanes] & ((1U << entry % warp_lanes) - 1));
  }
};

// Every block sorts all of the keys, which is quicker than waiting for another. Each then finds its
// share of the offsets, and the first one also writes the order, the places and what is carried.
template <int Items>
__global__ void __launch_bounds__(most_radix_threads)
    group_in_block_kernel(const __grid_constant__ radix_request request, int key_bits,
                          const __grid_constant__ group_marks marks, bound_check check,
                          const __grid_constant__ fault_reporter faults) {
  constexpr int counter_words = (most_radix_threads / warp_lanes << most_digit_bits) / 2;
  static_assert(most_radix_threads * Items <= counter_words);
  __shared__ unsigned sorted[counter_words];
  __shared__ tile_starts<most_radix_threads * Items> tiles;
  await_earlier_kernel();
  check(faults);
  const auto threads = static_cast<int>(blockDim.x);
  const auto size = static_cast<int>(request.count.cut(request.indices.size()));
  const auto own = [](int k) { return digit_ranks<Items>::first_entry() + k * warp_lanes; };
  fragment<std::int64_t, Items> rows{};
  if (own(0) < size)
    rows = load<Items>(request.indices, [&](int k) { return min(own(k), size - 1); }, faults);
  unsigned entries[Items];
#pragma unroll
  for (int k = 0; k < Items; ++k) {
    const unsigned key = own(k) < size && rows.at[k] != absent ? rows.at[k] : request.indices.limit;
    entries[k] = key << entry_position_bits | own(k);
  }
  sort_entries(entries, key_bits, sorted);
#pragma unroll
  for (int k = 0; k < Items; ++k) entries[k] = sorted[k * threads + own_thread()];
  const auto key = [&](int k) { return entries[k] >> entry_position_bits; };
  const auto position = [&](int k) -> int { return entries[k] % (1 << entry_position_bits); };

  const auto for_each_entry = [&](auto use) {
#pragma unroll
    for (int k = 0; k < Items; ++k) {
      if (const int place = k * threads + own_thread(); place < size) use(k, place);
    }
  };
  if (blockIdx.x == 0) {
    for_each_entry([&](int k, int place) {
      request.order.store(
          place, request.words != nullptr ? __ldg(request.words + position(k)) : position(k));
    });
#pragma unroll 1
    for (int w = 0; w < request.carried.count; ++w) {
      const carried_word word = request.carried.at[w];
      for_each_entry([&](int k, int place) {
        word.to[place * word.to_step] = __ldg(word.from + position(k) * word.from_step);
      });
    }
  }

  const auto keys_below = [&](unsigned group) {
    int before = 0;
#pragma unroll
    for (int step = most_radix_threads * Items; step > 0; step /= 2) {
      if (before + step <= size && sorted[before + step - 1] >> entry_position_bits < group)
        before += step;
    }
    return before;
  };
  const bool pads = marks.multiple > 1;
  if (marks.places.size != 0) {
    const auto is_kept = [&](int k) { return key(k) < request.indices.limit; };
    const auto tile =
        static_cast<unsigned>(min(marks.multiple, std::int64_t{most_radix_threads * Items}));
    int starts[Items] = {};  // of each entry's group
    if (pads) {
      for_each_entry([&](int k, int /*entry*/) { starts[k] = keys_below(key(k)); });
#pragma unroll
      for (int k = 0; k < Items; ++k) {
        const int entry = k * threads + own_thread();
        const unsigned bits =
            __ballot_sync(all_lanes, is_kept(k) && (entry - starts[k]) % tile == 0);
        if (lane_in_warp() == 0) tiles.bits[entry / warp_lanes] = bits;
      }
      tiles.count(threads * Items / warp_lanes);
    }
    for_each_entry([&](int k, int entry) {
      if (blockIdx.x != 0) return;
      const std::int64_t place =
          pads ? tiles.before(starts[k]) * marks.multiple + (entry - starts[k]) : entry;
      marks.places.store(position(k), is_kept(k) ? place : absent);
    });
  }

  const std::int64_t written = marks.written.cut(marks.offsets.size);
  for (unsigned group = blockIdx.x * threads + threadIdx.x; group < written;
       group += gridDim.x * threads) {
    const int before = keys_below(group);
    marks.offsets.store(group,
                        pads && before != 0 ? tiles.before(before) * marks.multiple : before);
  }
}

}  // namespace

void group_in_one_block(gpu_call& gpu, const radix_request& request, const group_marks& marks) {
  const auto launch = [&](auto kernel, std::int64_t threads = most_radix_threads) {
    const std::int64_t blocks =
        within(marks.offsets.size / (2 * threads), 1, gpu.device().multiprocessors);
    gpu.overlapping_if_short(request.indices.size())
        .launch(kernel, gpu.as_main({grid_dims{blocks}, block_dims{threads}}), request,
                std::max(bits_of(request.indices.limit), 1), marks, gpu.carry_check(),
                gpu.faults());
  };
  const std::int64_t size = request.indices.size();
  if (size <= most_radix_threads) {
    const std::int64_t wanted = within(request.indices.limit + 1, size, most_radix_threads);
    return launch(group_in_block_kernel<1>, cuda::round_up(wanted, warp_lanes));
  }
  if (size <= 2 * most_radix_threads) return launch(group_in_block_kernel<2>);
  if (size <= 4 * most_radix_threads) return launch(group_in_block_kernel<4>);
  if (size <= 8 * most_radix_threads) return launch(group_in_block_kernel<8>);
  launch(group_in_block_kernel<most_in_one_block / most_radix_threads>);
}

}  // namespace warpfit::detail
