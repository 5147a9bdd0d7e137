// The route `one_block` of factorize: a few thousand keys meet in a hash table in shared memory.
//
// A slot holds no key, but the position where its key first appears, below some bits of the key's
// hash. So it has 32 bits for keys of any size, and atomicMin keeps the first position.
#include <warpfit/parts/block/block_scan.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>

#include "indexed/detail/factorize/call.hpp"

namespace warpfit::detail {
namespace {

constexpr unsigned vacant = UINT32_MAX;
constexpr unsigned position_mask = most_in_one_block - 1;

/// Returns the slot of the key at `position`. There is always a vacant one.
__device__ unsigned find_or_claim(const key_columns& keys, unsigned* table, unsigned slots,
                                  unsigned position) {
  const key_bits key = keys[position];
  const std::uint64_t hash = hash_of(key);
  const unsigned own = (static_cast<unsigned>(hash) & ~position_mask & INT32_MAX) | position;
  for (unsigned slot = __umulhi(hash >> 32, slots);; slot = slot + 1 == slots ? 0 : slot + 1) {
    const cuda::atomic_ref<unsigned, cuda::thread_scope_block> entry{table[slot]};
    unsigned held = entry.load(cuda::memory_order_relaxed);
    if (held == vacant) held = atomicCAS(table + slot, vacant, own);
    if (held == vacant) return slot;
    if ((held ^ own) > position_mask || !(keys[held & position_mask] == key)) continue;
    if (own < held) atomicMin(table + slot, own);
    return slot;
  }
}

__global__ void __launch_bounds__(largest_block)
    factorize_in_block_kernel(const __grid_constant__ factorize_call call, unsigned slots,
                              bound_check check, const __grid_constant__ fault_reporter faults) {
  constexpr int most_words = most_in_one_block / warp_lanes;
  extern __shared__ unsigned block_table[];
  __shared__ unsigned firsts[most_words];  // a bit for each position where a key first appears
  __shared__ unsigned before[most_words];  // the bits that are set in earlier words
  auto* slot_of = reinterpret_cast<std::uint16_t*>(block_table + slots);
  check(faults);
  const auto size = static_cast<unsigned>(call.size());
  for (unsigned slot = threadIdx.x; slot < slots; slot += blockDim.x) block_table[slot] = vacant;
  __syncthreads();
  for (unsigned i = threadIdx.x; i < size; i += blockDim.x)
    slot_of[i] = find_or_claim(call.keys, block_table, slots, i);
  __syncthreads();

  const auto first_of = [&](unsigned i) { return block_table[slot_of[i]] & position_mask; };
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
  gpu.launch(factorize_in_block_kernel,
             gpu.as_main({grid_dims{1}, block_dims{threads}, call.bytes_in_block()}), call,
             static_cast<unsigned>(call.slots_in_block()), gpu.carry_check(), gpu.faults());
}

}  // namespace warpfit::detail
