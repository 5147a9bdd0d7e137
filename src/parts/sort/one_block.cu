// The route `one_block` of group: a few thousand keys are sorted in one block's shared memory.
#include <cub/block/block_radix_sort.cuh>

#include <warpfit/core/cub_names.cuh>

#include "parts/sort/sorting.hpp"

namespace warpfit::detail {
namespace {

// Every block sorts all of the keys, which is quicker than waiting for another. Each then finds its
// share of the offsets, and the first one also writes the order and what is carried.
template <int Threads, int Items>
__global__ void __launch_bounds__(Threads)
    group_in_block_kernel(const __grid_constant__ radix_request request, int key_bits,
                          integer_output offsets, late_count written, bound_check check,
                          const __grid_constant__ fault_reporter faults) {
  using block_sort = cub::BlockRadixSort<unsigned, Threads, Items, std::uint16_t>;
  __shared__ union {
    typename block_sort::TempStorage sorting;
    unsigned keys[Threads * Items];
  } shared;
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

  offsets.size = written.cut(offsets.size);
  for (unsigned group = blockIdx.x * Threads + threadIdx.x; group < offsets.size;
       group += gridDim.x * Threads) {
    int before = 0;
#pragma unroll
    for (int step = Threads * Items; step > 0; step /= 2) {
      if (before + step <= size && shared.keys[before + step - 1] < group) before += step;
    }
    offsets.store(group, before);
  }
}

}  // namespace

void group_in_one_block(gpu_call& gpu, const radix_request& request, integer_output offsets,
                        const late_count& written) {
  const auto launch = [&](auto kernel, int threads) {
    const std::int64_t blocks =
        within(offsets.size / (2 * threads), 1, gpu.device().multiprocessors);
    gpu.overlapping_if_short(request.indices.size())
        .launch(kernel, gpu.as_main({grid_dims{blocks}, block_dims{threads}}), request,
                std::max(bits_of(request.indices.limit), 1), offsets, written, gpu.carry_check(),
                gpu.faults());
  };
  const std::int64_t size = request.indices.size();
  if (size <= 256) return launch(group_in_block_kernel<128, 2>, 128);
  if (size <= 2048) return launch(group_in_block_kernel<256, 8>, 256);
  launch(group_in_block_kernel<512, most_in_one_block / 512>, 512);
}

}  // namespace warpfit::detail
