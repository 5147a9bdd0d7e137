#include "parts/hash/owner.cuh"

#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {
namespace {

__global__ void clear_table_kernel(hash_table table, std::int64_t capacity, std::int64_t entries,
                                   late_count count) {
  await_earlier_kernel();
  table.clear(hash_table::useful_capacity(capacity, count.cut(entries)));
}

/// A table that stays in L2 is at most half full. A small call lasts as long as its longest search,
/// so its table is sparser. It has some thousands of slots at least, so that a few hot keys seldom
/// share their first probe.
std::int64_t slots_for(std::int64_t keys, std::int64_t in_l2) {
  const std::int64_t sparse =
      within(4 * keys, fitted::factorize::least_slots, fitted::factorize::sparse_slots);
  return cuda::round_up(std::max(keys + keys / 4 + 1, std::min(std::max(2 * keys, sparse), in_l2)),
                        2);
}

}  // namespace

table_owner::table_owner(gpu_call& gpu, std::int64_t most_keys, int attempts)
    : in_l2_{cuda::round_up(gpu.card().kept_in_l2_bytes / std::int64_t{sizeof(hash_slot)}, 2)},
      capacity_{slots_for(most_keys, in_l2_)} {
  in_l2_ = std::min(in_l2_, capacity_);
  std::tie(handle_.slots, handle_.state) =
      gpu.scratch(room_for<hash_slot>{capacity_ + 2}, room_for<table_state>{attempts});
}

void table_owner::clear(gpu_call& gpu, std::int64_t capacity, std::int64_t entries,
                        const late_count& count) const {
  constexpr int threads = 512;
  gpu.overlapping_if_short(capacity).launch(
      clear_table_kernel, one_wave(gpu, clear_table_kernel, threads, 0, capacity / threads + 1),
      handle_, capacity, entries, count);
}

}  // namespace warpfit::detail
