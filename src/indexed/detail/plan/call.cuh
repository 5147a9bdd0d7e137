// Filling a plan's arrays.
#pragma once

#include <warpfit/indexed/detail/plan/index_argument.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>
#include <warpfit/runtime/dispatch/each_item.cuh>

#include "parts/sort/sorting.hpp"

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
  ranking rank(const thresholds& /*card*/) const { return rank_sorts(given, false); }
  bool sorts() const { return arrays.offsets.size != 0; }
};

struct keep_index {
  checked_indices given;
  plan_arrays arrays;
  fault_reporter faults;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t i) const {
    const std::int64_t row = given.at(i, faults);
    if (arrays.indices.size != 0) arrays.indices.store(i, row);
    if (arrays.winners.size != 0) arrays.winners.store(i, absent);
  }
};

/// The key of each of a plan's groups. The host must know the number of groups without waiting, so
/// it cannot be the number of distinct keys. Usually there is a group for each row of the table.
/// With fewer entries than rows, there is one for each sorted entry instead: the last group of each
/// key holds all of that key's entries, and the others are empty.
struct group_keys {
  sorted_keys keys;
  plan_arrays arrays;

  WARPFIT_HOST_DEVICE std::int64_t limit() const { return keys.key_of.indices.limit; }
  WARPFIT_HOST_DEVICE std::int64_t count() const { return arrays.offsets.size - 1; }
  WARPFIT_HOST_DEVICE bool is_dense() const { return count() == limit(); }
  WARPFIT_HOST_DEVICE std::int64_t of(std::int64_t group) const {
    if (group == count()) return limit();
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
    if (!groups.is_dense()) arrays.destinations.store(group, key);
    if (key != absent) arrays.winners.store(arrays.order.values()[end - 1], key);
  }
};

/// Fills the arrays from the sorted keys. The caller sorts first, because only the sort can run out
/// of scratch, and nothing may have been written by then.
template <class Where>
void fill_plan(Where& where, const plan_call& call, const sorted_keys& keys) {
  const group_keys groups{keys, call.arrays};
  for_each_item(where, call.work(), keep_index{call.given, call.arrays, where.faults()});
  if (!call.sorts()) return;
  for_each_item(where, call.arrays.offsets.size, start_group{groups});
  for_each_item(where, groups.count(), finish_group{groups});
}

template <>
struct runner<plan_call> {
  static void on_host(host_call& host, const plan_call& call) {
    std::vector<std::int64_t> starts;
    fill_plan(
        host, call,
        call.sorts() ? sort_on_host(host, call.given, call.arrays.order, starts) : sorted_keys{});
  }

  static void on_gpu(gpu_call& gpu, const plan_call& call) {
    fill_plan(gpu, call,
              call.sorts() ? sort_on_gpu(gpu, call.given, call.arrays.order) : sorted_keys{});
    if (call.bins.state == nullptr) return;
    // Bin the indices whatever the samplers decide, so that a gather can still be forced to use
    // windows.
    sample_locality(gpu, call.given, {}, call.bins);
    bin_by_window(gpu, call.given, call.bins);
  }
};

}  // namespace warpfit::detail
