// The route `hash` of factorize.
//
// The number of distinct keys is unknown. A table large enough for any input would take longer to
// clear than a few keys take to number, and would spread them over more lines than L2 holds. So the
// host queues up to three attempts, and the kernels of an attempt exit at once if the one before it
// succeeded:
//
//   1. a table that fits L2, which gives up when it gets crowded. It takes a sample first, and
//      goes no further if that has too few repeats;
//   2. a table sized by a HyperLogLog estimate of the distinct keys (Flajolet and others), or the
//      buckets of buckets.cuh if most keys differ;
//   3. the largest table.
//
// The largest table has room for the keys that the call must handle, plus those that other warps
// can still insert after one warp has counted too many. So it never fills up, and every search
// ends.
#include <cuda/atomic>

#include "indexed/detail/factorize/buckets.cuh"
#include "indexed/detail/factorize/ordering.cuh"
#include "parts/hash/owner.cuh"

namespace warpfit::detail {
namespace {

constexpr int batch = 4;
constexpr int registers = 2048;  // of the HyperLogLog sketch, for an error of 2%
constexpr int sketch_threads = 512;

// The sample is some stretches of neighbouring keys, so that it finds repeats both near and far.
constexpr int sample_threads = 64;
constexpr int sample_blocks = 256;
constexpr int sample_size = sample_blocks * sample_threads * batch;

/// One launch of insert_keys_kernel.
struct attempt {
  enum class step { sample, after_sample, whole } is;
  unsigned long long most_keys;  // a warp that counts more gives up
  const table_state* before;     // of the previous attempt, or null

  // What it clears for later kernels. Both may be null.
  unsigned* sketch;
  unsigned long long* marks;
};

/// Calls f(where) for a thread's part of each of its block's tiles, until that returns false. In a
/// sample, a block has one tile, somewhere in its share of the keys. If the keys are too few to
/// give each thread a whole batch, the tiles are smaller.
template <class F>
__device__ __forceinline__ void for_each_batch(std::int64_t size, bool is_sample, F f) {
  const auto threads = static_cast<int>(blockDim.x);
  std::int64_t tile = threads * batch;
  while (!is_sample && tile > threads && gridDim.x * (tile - threads) >= size) tile -= threads;
  std::int64_t first = blockIdx.x * tile;
  if (is_sample) {
    const std::int64_t share = size / sample_blocks;
    if (share < tile) return;
    first = blockIdx.x * share +
            static_cast<std::int64_t>(__umul64hi(mixed(blockIdx.x), share - tile + 1));
  }
  for (; first < size; first += is_sample ? size : gridDim.x * tile) {
    if (!f(spaced_at<std::int64_t>{
            first, static_cast<int>(threadIdx.x), threads,
            static_cast<int>(cuda::std::min<std::int64_t>(size - first, tile))}))
      return;
  }
}

/// Whether the sample has had clearly fewer repeats than it would if the keys fitted the table.
/// With c copies of each key, an entry meets one of its other c - 1 as often as the sample's share
/// of the input says. Uneven keys only repeat more.
__device__ bool looks_too_many(const table_state& sampled, std::int64_t size) {
  const auto entries = static_cast<float>(size);
  const float copies = entries / (0.6F * static_cast<float>(sampled.capacity));
  const float expected = 0.5F * sample_size * sample_size / entries * (copies - 1);
  return size >= sample_size && static_cast<float>(sampled.sampled_repeats) < 0.7F * expected;
}

// Builds the HyperLogLog sketch. Each block strides over the keys and fills its own sketch in
// shared memory, which it merges into the global one at the end. A register keeps the most leading
// zeros among the hashes that map to it. After the first few tiles few hashes raise their register,
// so a plain load avoids nearly all atomics.
template <bool Wide>
__global__ void __launch_bounds__(sketch_threads)
    sketch_keys_kernel(const __grid_constant__ factorize_call call, unsigned* sketch,
                       const table_state* before) {
  __shared__ unsigned own[registers];
  await_earlier_kernel();
  if (before->is_too_small == 0) return;
  if (blockIdx.x * std::int64_t{sketch_threads} >= call.size()) return;
  for (unsigned r = threadIdx.x; r < registers; r += sketch_threads) own[r] = 0;
  __syncthreads();
  for_each_batch(call.size(), false, [&](const auto& where) {
    key_bits keys[batch];
    call.keys.read<Wide>(keys, where);
#pragma unroll
    for (const key_bits& key : keys) {
      const std::uint64_t hash = hash_of<Wide>(key);
      const unsigned rank = __clz(static_cast<int>(hash >> 32)) + 1;
      const cuda::atomic_ref<unsigned, cuda::thread_scope_block> held{own[hash % registers]};
      if (rank > held.load(cuda::memory_order_relaxed)) atomicMax(own + hash % registers, rank);
    }
    return true;
  });
  __syncthreads();
  for (unsigned r = threadIdx.x; r < registers; r += sketch_threads) {
    if (own[r] > __ldcg(sketch + r)) atomicMax(sketch + r, own[r]);
  }
}

/// Twice the sketch's estimate of the distinct keys. Every warp computes it for itself, so no
/// barrier is needed.
__device__ std::int64_t capacity_for(const unsigned* sketch) {
  float sum = 0;
#pragma unroll 16
  for (int r = lane_in_warp(); r < registers; r += warp_lanes)
    sum += exp2f(-static_cast<float>(sketch[r]));
  for (int distance = 1; distance < warp_lanes; distance *= 2)
    sum += __shfl_xor_sync(all_lanes, sum, distance);
  // The estimate has no correction for small counts, so it is at least 1,477. That wastes little
  // room.
  return 2 * static_cast<std::int64_t>(0.7213F * registers * registers / sum);
}

/// Makes the table ready for another attempt, with the sketch if there is one. If the attempt
/// `before` succeeded, this only passes its result on.
__global__ void prepare_attempt_kernel(const __grid_constant__ factorize_call call,
                                       hash_table table, std::int64_t capacity,
                                       const unsigned* sketch, const table_state* before) {
  await_earlier_kernel();
  const bool is_first_thread = blockIdx.x + threadIdx.x == 0;
  if (before->is_too_small == 0) {
    if (is_first_thread) *table.state = *before;
    return;
  }
  const std::int64_t size = call.size();
  const std::int64_t estimated = sketch != nullptr ? capacity_for(sketch) : largest_count;
  if (sketch != nullptr && estimated >= size && size <= INT32_MAX) {
    if (const key_buckets buckets{table, capacity, size}; buckets.have_room()) {
      if (is_first_thread) *table.state = {capacity, 0, 0, 1, 0};
      return buckets.clear();
    }
  }
  table.clear(hash_table::useful_capacity(cuda::std::min(capacity, estimated), size));
}

/// Adds the warp's new keys to the table's count with one atomic, and returns the first id for each
/// lane's `own` keys. It clears `fits` if the call's limit is passed, or if the table is over three
/// fifths full and a larger one can follow. The whole warp calls it.
__device__ __forceinline__ unsigned long long count_new(const hash_table& table, int own,
                                                        std::int64_t capacity,
                                                        unsigned long long most_keys, bool& fits) {
  const int up_to = warp_scan(sum_reducer<int>{}, own, lane_in_warp());
  unsigned long long before = 0;
  if (lane_in_warp() == warp_lanes - 1) before = atomicAdd(&table.state->count, up_to);
  before = __shfl_sync(all_lanes, before, warp_lanes - 1);
  fits &= capacity >= table.next_capacity || 5 * before <= 3 * capacity;
  fits &= before <= most_keys;
  return before + up_to - own;
}

// One wave of blocks strides over the keys. Each thread looks up a batch of four, so that their
// probes are in flight together, and a warp counts its new keys with one atomic.
//
// If any order of ids will do, the thread that inserts a key also numbers it.
//
// For ids in order of first appearance, an entry gets its slot as a provisional id, and the slot
// keeps its key's lowest position; see ordering.cuh. Blocks move through the input in order, so
// only the first few entries of a key need an atomic to lower that position.
template <bool Wide>
__global__ void __launch_bounds__(largest_block)
    insert_keys_kernel(const __grid_constant__ factorize_call call,
                       const __grid_constant__ hash_table table,
                       const __grid_constant__ attempt now) {
  extern __shared__ open_search searches[];
  await_earlier_kernel();
  if (now.before != nullptr && now.before->is_too_small == 0) return;
  const std::int64_t size = call.size();
  if (now.sketch != nullptr && blockIdx.x == 0) {
    for (unsigned r = threadIdx.x; r < registers; r += blockDim.x) now.sketch[r] = 0;
  }
  if (now.marks != nullptr) {
    for (const std::int64_t word : grid_stride(first_appearances::words_for(size)))
      now.marks[word] = 0;
  }
  if (now.is == attempt::step::after_sample && looks_too_many(*table.state, size)) {
    if (blockIdx.x + threadIdx.x == 0) table.state->is_too_small = 1;
    return;
  }
  const auto go_on_if_all = [&](bool fits) {
    fits = __all_sync(all_lanes, fits) != 0;
    if (!fits && lane_in_warp() == 0) atomicExch(&table.state->is_too_small, 1);
    return fits;
  };
  const std::int64_t capacity = table.state->capacity;
  if (table.state->holds_buckets != 0) {
    const key_buckets buckets{table, capacity, size};
    return for_each_batch(size, false, [&](const auto& where) {
      key_bits keys[batch];
      call.keys.read<Wide>(keys, where);
      return go_on_if_all(buckets.deal<Wide>(keys, where));
    });
  }
  const bool is_sample = now.is == attempt::step::sample;
  for_each_batch(size, is_sample, [&](const auto& where) {
    key_bits keys[batch];
    call.keys.read<Wide>(keys, where);
    slot_found found[batch] = {};
    bool fits = table.insert<Wide>(found, keys, call.keys, where, capacity,
                                   searches + warp_in_block() * warp_lanes * batch);
    int news = 0;
#pragma unroll
    for (const slot_found& each : found) news += each.is_new ? 1 : 0;
    if (is_sample) {
      const int repeats = warp_scan(sum_reducer<int>{}, batch - news, lane_in_warp());
      if (lane_in_warp() == warp_lanes - 1) atomicAdd(&table.state->sampled_repeats, repeats);
    }
    if (__any_sync(all_lanes, news != 0) != 0) {
      unsigned long long id = count_new(table, news, capacity, now.most_keys, fits);
#pragma unroll
      for (slot_found& each : found) {
        if (each.is_new && !call.is_ordered) table.publish(each, id++);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (found[k].is_new && !call.is_ordered)
          call.keep(where(k), static_cast<std::int64_t>(found[k].value));
      }
      __syncwarp();
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (call.is_ordered) {
        table.keep_lowest(found[k], where(k));
        found[k].value = found[k].slot;
      }
      table.await_value(found[k]);
    }
    const auto store = [&](auto* ids) {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const std::remove_pointer_t<decltype(ids)> id = found[k].value;
        if (where.has(k)) __stcs(ids + where(k), id);
      }
    };
    call.ids.width == 8 ? store(static_cast<unsigned long long*>(call.ids.data))
                        : store(static_cast<unsigned*>(call.ids.data));
    return go_on_if_all(fits);
  });
}

}  // namespace

void factorize_by_hashing(gpu_call& gpu, const factorize_call& call) {
  const tiling chosen = gpu.choose_tiling({{256, batch}, whole_warps, exactly(batch)});
  const std::int64_t size = call.work();
  const bool is_wide = call.keys.bytes > 8;
  const auto insert = is_wide ? insert_keys_kernel<true> : insert_keys_kernel<false>;
  const byte_count shared = bytes_of<open_search>(chosen.block_threads * batch);
  if (shared.value() > gpu.card().shared_bytes)
    refuse<path_refused>(call.name, "the kernel needs ", shared, " of shared memory");
  const launch_config inserting =
      gpu.size_launch(chosen, cuda::ceil_div(size, chosen.block_threads),
                      gpu.resident_blocks(insert, chosen.block_threads, shared), shared)
          .config;

  const std::int64_t possible = most_distinct(size, call.keys.bytes);
  const std::int64_t in_flight = (inserting.volume() + warp_lanes) * batch + sample_size;
  const bool may_give_up = call.most_keys < possible - in_flight;
  const auto most_keys = static_cast<unsigned long long>(may_give_up ? call.most_keys : possible);
  const table_owner owner{gpu, may_give_up ? call.most_keys + in_flight : possible, 3};
  const bool may_outgrow_l2 = owner.may_outgrow_l2();
  const id_ordering ordering{gpu, call, owner};
  auto* sketch = reinterpret_cast<unsigned*>(gpu.zeroed_words(registers / 2));
  if (call.may_give_up != nullptr) *call.may_give_up = may_give_up;

  using step = attempt::step;
  hash_table table = owner.handle();
  owner.clear(gpu, owner.capacity_in_l2(), size, call.count);
  if (may_outgrow_l2) {
    table.next_capacity = owner.capacity();
    gpu.overlapping().launch(insert,
                             launch_config{grid_dims{sample_blocks}, block_dims{sample_threads},
                                           bytes_of<open_search>(sample_threads * batch)},
                             call, table, {step::sample, most_keys, nullptr, nullptr, nullptr});
  }
  gpu.overlapping_if_short(size).launch(insert, inserting, call, table,
                                        {may_outgrow_l2 ? step::after_sample : step::whole,
                                         most_keys, nullptr, nullptr, ordering.marks().bits});
  if (may_outgrow_l2) {
    const auto try_again = [&](unsigned* estimate) {
      const table_state* before = table.state++;
      gpu.overlapping().launch(prepare_attempt_kernel, one_wave(gpu, prepare_attempt_kernel, 512),
                               call, table, owner.capacity(), estimate, before);
      gpu.overlapping_if_short(size).launch(insert, inserting, call, table,
                                            {step::whole, most_keys, before, estimate, nullptr});
    };
    const auto sketching = is_wide ? sketch_keys_kernel<true> : sketch_keys_kernel<false>;
    gpu.overlapping().launch(sketching, one_wave(gpu, sketching, sketch_threads), call, sketch,
                             table.state);
    try_again(sketch);
    find_repeats(gpu, call, table, ordering.marks());
    table.next_capacity = 0;
    try_again(nullptr);
  }
  ordering.finish(gpu, call, table);
}

}  // namespace warpfit::detail
