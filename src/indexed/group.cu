#include <warpfit/indexed/group.hpp>

#include <warpfit/runtime/detail/arguments.hpp>
#include <warpfit/runtime/detail/dispatch.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

#include "indexed/detail/sort/sorting.hpp"

namespace warpfit::detail {
namespace {

struct group_call {
  const char* name;
  checked_indices keys;
  late_count count;
  integer_output order;
  integer_output offsets;

  std::int64_t work() const { return order.size; }
  std::string signature() const { return sort_signature(keys); }
  ranking rank(const thresholds& card) const { return rank_sorts(card, keys); }
};

struct write_offset {
  sorted_keys keys;
  integer_output offsets;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t group) const {
    offsets.store(group, keys.first_from(group, keys.sorted.order.size));
  }
};

/// A key past the count is left out, and so its position comes after all others.
struct write_counted_key {
  group_call call;
  fault_reporter faults;
  integer_output keys;

  __device__ void operator()(std::int64_t i) const {
    keys.store(i, i < call.count.cut(keys.size) ? call.keys.at(i, faults) : absent);
  }
};

void group_all(gpu_call& gpu, const checked_indices& keys, integer_output order,
               integer_output offsets) {
  for_each(gpu, offsets.size, write_offset{sort_on_gpu(gpu, keys, order), offsets});
}

// The sorts need their size on the host, so they take all of the bound.
void group_counted(gpu_call& gpu, const group_call& call) {
  const std::int64_t size = call.order.size;
  const int width = sorts_narrow(call.keys) ? 4 : 8;
  const auto [keys, order] =
      gpu.scratch(room_for<std::byte>{size * width}, room_for<std::byte>{size * width});
  const integer_output counted{keys, size, width};
  const integer_output positions{order, size, width};
  for_each(gpu, size, write_counted_key{call, gpu.faults(), counted});
  group_all(gpu, {counted.values(), call.keys.limit, bounds_mode::skip}, positions, call.offsets);
  for_each(gpu, size, call.count, copy_position{positions.values(), call.order});
}

}  // namespace

template <>
struct runner<group_call> {
  static void on_host(host_call& host, group_call call) {
    call.keys.values.size = call.order.size = call.count.cut(call.order.size);
    std::vector<std::int64_t> starts;
    for_each(host, call.offsets.size,
             write_offset{sort_on_host(host, call.keys, call.order, starts), call.offsets});
  }

  static void on_gpu(gpu_call& gpu, const group_call& call) {
    if (call.count.is_set()) return group_counted(gpu, call);
    group_all(gpu, call.keys, call.order, call.offsets);
  }
};

void group_erased(gpu_policy policy, const checked_indices& keys, const late_count& count,
                  integer_output order, integer_output offsets) {
  dispatch(policy, group_call{"group", keys, count, order, offsets});
}

void group_erased(host_policy policy, const checked_indices& keys, const late_count& count,
                  integer_output order, integer_output offsets) {
  dispatch(policy, group_call{"group", keys, count, order, offsets});
}

}  // namespace warpfit::detail
