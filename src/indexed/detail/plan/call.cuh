// Filling a plan's arrays.
#pragma once

#include <warpfit/indexed/detail/plan/index_argument.hpp>
#include <warpfit/runtime/detail/dispatch.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

#include "indexed/detail/sort/sorting.hpp"

namespace warpfit::detail {

struct plan_arrays {
  integer_output indices;
  integer_output winners;
  integer_output order;
  integer_output offsets;
  integer_output destinations;
};

struct plan_call {
  const char* name;
  checked_indices given;
  plan_arrays arrays;
  binned_indices bins;

  std::int64_t work() const { return given.values.size; }
  std::string signature() const { return sort_signature(given); }
  ranking rank(const thresholds& card) const { return rank_sorts(card, given); }
};

struct keep_index {
  checked_indices given;
  plan_arrays arrays;
  fault_reporter faults;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t i) const {
    arrays.indices.store(i, given.at(i, faults));
    arrays.winners.store(i, absent);
  }
};

/// The number of groups has to be known without waiting. So there is one for each row of the table.
/// With fewer entries than rows, each sorted position is a group, and all but the last of each key
/// are empty.
struct group_keys {
  sorted_keys keys;
  plan_arrays arrays;

  WARPFIT_HOST_DEVICE std::int64_t limit() const { return keys.key_of.indices.limit; }
  WARPFIT_HOST_DEVICE bool is_dense() const { return arrays.destinations.size == limit(); }
  WARPFIT_HOST_DEVICE std::int64_t of(std::int64_t group) const {
    if (group == arrays.destinations.size) return limit();
    return is_dense() ? group : keys[group];
  }
};

struct start_group {
  group_keys groups;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t group) const {
    const std::int64_t key = groups.of(group);
    const bool starts_here = !groups.is_dense() && (group == 0 || groups.keys[group - 1] < key);
    groups.arrays.offsets.store(
        group, starts_here ? group : groups.keys.first_from(key, groups.arrays.order.size));
  }
};

struct finish_group {
  group_keys groups;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t group) const {
    const plan_arrays& arrays = groups.arrays;
    const std::int64_t end = arrays.offsets.values()[group + 1];
    const std::int64_t key = end > arrays.offsets.values()[group] ? groups.of(group) : absent;
    arrays.destinations.store(group, key);
    if (key != absent) arrays.winners.store(arrays.order.values()[end - 1], key);
  }
};

/// The sort comes first, since only it can run out of scratch.
template <class Where>
void fill_plan(Where& where, const plan_call& call, const sorted_keys& keys) {
  const group_keys groups{keys, call.arrays};
  for_each(where, call.work(), keep_index{call.given, call.arrays, where.faults()});
  for_each(where, call.arrays.offsets.size, start_group{groups});
  for_each(where, call.arrays.destinations.size, finish_group{groups});
}

template <>
struct runner<plan_call> {
  static void on_host(host_call& host, const plan_call& call) {
    fill_plan(host, call, sort_on_host(host, call.given, call.arrays.order));
  }

  static void on_gpu(gpu_call& gpu, const plan_call& call) {
    fill_plan(gpu, call, sort_on_gpu(gpu, call.given, call.arrays.order));
    if (call.bins.votes == nullptr) return;
    // They are binned whatever the votes, so that a gather can be forced to use windows.
    sample_locality(gpu, call.given, call.bins);
    bin_by_window(gpu, call.given, call.bins);
  }
};

}  // namespace warpfit::detail
