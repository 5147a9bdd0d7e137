#include "indexed/detail/factorize/buckets.cuh"

namespace warpfit::detail {
namespace {

constexpr int bucket_threads = 512;

// A block takes a bucket at a time. It enters the bucket's words in a table in shared memory, and
// then knows each key's first position.
__global__ void __launch_bounds__(bucket_threads, resident_at_most(4, bucket_threads))
    find_repeats_kernel(const __grid_constant__ factorize_call call, hash_table table,
                        first_appearances repeats) {
  using finder = key_buckets::repeat_finder;
  constexpr unsigned most_slots = 5 * key_buckets::most_words / 4;
  __shared__ key_buckets::word slots[most_slots];
  __shared__ std::uint16_t slot_of[key_buckets::most_words];
  if (table.state->holds_buckets == 0 || table.state->is_too_small != 0) return;
  const key_buckets buckets{table, table.state->capacity, call.size()};
  for (unsigned bucket = blockIdx.x; bucket < buckets.count(); bucket += gridDim.x) {
    const key_buckets::word* entries = buckets[bucket] + 1;
    const auto size = static_cast<unsigned>(*buckets[bucket]);
    const finder firsts{slots, most_slots};
    for (unsigned i = 4 * threadIdx.x; i < size; i += 4 * bucket_threads) touch(entries + i);
    firsts.clear();
    __syncthreads();
    for (unsigned i = threadIdx.x; i < size; i += bucket_threads)
      slot_of[i] = firsts.enter(entries[i], entries[i] >> 32, call.keys);
    __syncthreads();
    for (unsigned i = threadIdx.x; i < size; i += bucket_threads) {
      const unsigned position = finder::position_in(entries[i]);
      const unsigned first = firsts.first_in(slot_of[i]);
      if (first == position) continue;
      repeats.mark(position);
      call.ids.store(position, first);
    }
    __syncthreads();
  }
}

}  // namespace

void find_repeats(gpu_call& gpu, const factorize_call& call, const hash_table& table,
                  const first_appearances& repeats) {
  gpu.launch(find_repeats_kernel, one_wave(gpu, find_repeats_kernel, bucket_threads), call, table,
             repeats);
}

}  // namespace warpfit::detail
