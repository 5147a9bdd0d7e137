// The route `one_block` of factorize: a few thousand keys meet in a hash table in shared memory.
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

#include "indexed/detail/factorize/call.hpp"
#include "parts/hash/first_positions.cuh"

namespace warpfit::detail {
namespace {

using block_finder = first_positions<unsigned, bits_of(most_in_one_block - 1)>;

__global__ void __launch_bounds__(largest_block)
    factorize_in_block_kernel(const __grid_constant__ factorize_call call, unsigned slots,
                              bound_check check, const __grid_constant__ fault_reporter faults) {
  constexpr int most_words = most_in_one_block / warp_lanes;
  extern __shared__ unsigned block_table[];
  __shared__ unsigned firsts[most_words];  // a bit for each position where a key first appears
  __shared__ unsigned before[most_words];  // the bits that are set in earlier words
  auto* slot_of = reinterpret_cast<std::uint16_t*>(block_table + slots);
  const block_finder table{block_table, slots};
  table.clear();
  await_earlier_kernel();
  check(faults);
  const auto size = static_cast<unsigned>(call.size());
  __syncthreads();
  for (unsigned i = threadIdx.x; i < size; i += blockDim.x) {
    const std::uint64_t hash = hash_of(call.keys[i]);
    const unsigned tag = static_cast<unsigned>(hash) & ~block_finder::position_mask & INT32_MAX;
    slot_of[i] = table.enter(tag | i, hash >> 32, call.keys);
  }
  __syncthreads();

  const auto first_of = [&](unsigned i) { return table.first_in(slot_of[i]); };
  const unsigned words = cuda::ceil_div(size, unsigned{warp_lanes});
  for (unsigned i = threadIdx.x; i < words * warp_lanes; i += blockDim.x) {
    const unsigned bits = __ballot_sync(all_lanes, i < size && first_of(i) == i);
    if (lane_in_warp() == 0) firsts[i / warp_lanes] = bits;
  }
  __syncthreads();
  const unsigned own = threadIdx.x < words ? __popc(firsts[threadIdx.x]) : 0;
  const unsigned earlier = before_thread(sum_reducer<unsigned>{}, own, [&](unsigned all) {
    if (threadIdx.x == 0) call.found.store(0, all);
    return 0U;
  });
  if (threadIdx.x < words) before[threadIdx.x] = earlier;
  __syncthreads();

  for (unsigned i = threadIdx.x; i < size; i += blockDim.x) {
    const unsigned first = first_of(i);
    const unsigned id = before[first / warp_lanes] +
                        __popc(firsts[first / warp_lanes] & ((1U << first % warp_lanes) - 1));
    call.ids.store(i, id);
    if (first == i) call.keep(i, id);
  }
}

}  // namespace

void factorize_in_one_block(gpu_call& gpu, const factorize_call& call) {
  const std::int64_t threads =
      std::min<std::int64_t>(cuda::round_up(call.work(), warp_lanes), largest_block);
  gpu.overlapping_if_short(call.work())
      .launch(factorize_in_block_kernel,
              gpu.as_main({grid_dims{1}, block_dims{threads}, call.bytes_in_block()}), call,
              static_cast<unsigned>(call.slots_in_block()), gpu.carry_check(), gpu.faults());
}

}  // namespace warpfit::detail
