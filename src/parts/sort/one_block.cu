// The route `one_block` of group: a few thousand keys are sorted in one block's shared memory.
#include <cub/block/block_radix_sort.cuh>

#include <warpfit/core/cub_names.cuh>
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

#include "parts/sort/sorting.hpp"

namespace warpfit::detail {
namespace {

/// With padding, a group takes whole tiles of `multiple` places. This has a bit for each sorted
/// entry, which says whether the entry starts a tile.
template <int Entries>
struct tile_starts {
  static constexpr int words = Entries / warp_lanes;

  unsigned bits[words + 1];
  int before_word[words + 1];

  /// The whole block calls it, once it has set the bits.
  __device__ void count() {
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
template <int Threads, int Items>
__global__ void __launch_bounds__(Threads)
    group_in_block_kernel(const __grid_constant__ radix_request request, int key_bits,
                          const __grid_constant__ group_marks marks, bound_check check,
                          const __grid_constant__ fault_reporter faults) {
  using block_sort = cub::BlockRadixSort<unsigned, Threads, Items, std::uint16_t>;
  __shared__ union {
    typename block_sort::TempStorage sorting;
    unsigned keys[Threads * Items];
  } shared;
  __shared__ tile_starts<Threads * Items> tiles;
  await_earlier_kernel();
  check(faults);
  const auto size = static_cast<int>(request.count.cut(request.indices.size()));
  const int first = own_thread() * Items;
  fragment<std::int64_t, Items> rows{};
  if (first < size)
    rows = load<Items>(request.indices, [&](int k) { return min(first + k, size - 1); }, faults);
  unsigned keys[Items];
  std::uint16_t positions[Items];
#pragma unroll
  for (int k = 0; k < Items; ++k) {
    keys[k] = first + k < size && rows.at[k] != absent ? rows.at[k] : request.indices.limit;
    positions[k] = first + k;
  }
  block_sort{shared.sorting}.SortBlockedToStriped(keys, positions, 0, key_bits);
  __syncthreads();

  const auto for_each_entry = [&](auto use) {
#pragma unroll
    for (int k = 0; k < Items; ++k) {
      if (const int place = k * Threads + own_thread(); place < size) use(k, place);
    }
  };
  for_each_entry([&](int k, int place) { shared.keys[place] = keys[k]; });
  if (blockIdx.x == 0) {
    for_each_entry([&](int k, int place) {
      request.order.store(
          place, request.words != nullptr ? __ldg(request.words + positions[k]) : positions[k]);
    });
#pragma unroll 1
    for (int w = 0; w < request.carried.count; ++w) {
      const carried_word word = request.carried.at[w];
      for_each_entry([&](int k, int place) {
        word.to[place * word.to_step] = __ldg(word.from + positions[k] * word.from_step);
      });
    }
  }
  __syncthreads();

  const auto keys_below = [&](unsigned group) {
    int before = 0;
#pragma unroll
    for (int step = Threads * Items; step > 0; step /= 2) {
      if (before + step <= size && shared.keys[before + step - 1] < group) before += step;
    }
    return before;
  };
  const bool pads = marks.multiple > 1;
  if (marks.places.size != 0) {
    const auto is_kept = [&](int k) { return keys[k] < request.indices.limit; };
    const auto tile = static_cast<unsigned>(min(marks.multiple, std::int64_t{Threads * Items}));
    int starts[Items] = {};  // of each entry's group
    if (pads) {
      for_each_entry([&](int k, int /*entry*/) { starts[k] = keys_below(keys[k]); });
#pragma unroll
      for (int k = 0; k < Items; ++k) {
        const int entry = k * Threads + own_thread();
        const unsigned bits =
            __ballot_sync(all_lanes, is_kept(k) && (entry - starts[k]) % tile == 0);
        if (lane_in_warp() == 0) tiles.bits[entry / warp_lanes] = bits;
      }
      tiles.count();
    }
    for_each_entry([&](int k, int entry) {
      if (blockIdx.x != 0) return;
      const std::int64_t place =
          pads ? tiles.before(starts[k]) * marks.multiple + (entry - starts[k]) : entry;
      marks.places.store(positions[k], is_kept(k) ? place : absent);
    });
  }

  const std::int64_t written = marks.written.cut(marks.offsets.size);
  for (unsigned group = blockIdx.x * Threads + threadIdx.x; group < written;
       group += gridDim.x * Threads) {
    const int before = keys_below(group);
    marks.offsets.store(group,
                        pads && before != 0 ? tiles.before(before) * marks.multiple : before);
  }
}

}  // namespace

void group_in_one_block(gpu_call& gpu, const radix_request& request, const group_marks& marks) {
  const auto launch = [&](auto kernel, int threads) {
    const std::int64_t blocks =
        within(marks.offsets.size / (2 * threads), 1, gpu.device().multiprocessors);
    gpu.overlapping_if_short(request.indices.size())
        .launch(kernel, gpu.as_main({grid_dims{blocks}, block_dims{threads}}), request,
                std::max(bits_of(request.indices.limit), 1), marks, gpu.carry_check(),
                gpu.faults());
  };
  const std::int64_t size = request.indices.size();
  if (size <= 256) return launch(group_in_block_kernel<128, 2>, 128);
  if (size <= 1024) return launch(group_in_block_kernel<256, 4>, 256);
  if (size <= 2048) return launch(group_in_block_kernel<256, 8>, 256);
  launch(group_in_block_kernel<512, most_in_one_block / 512>, 512);
}

}  // namespace warpfit::detail
