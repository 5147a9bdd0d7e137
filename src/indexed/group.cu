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

}  // namespace

template <>
struct runner<group_call> {
  static void on_host(host_call& host, const group_call& call) {
    std::vector<std::int64_t> starts;
    for_each(host, call.offsets.size,
             write_offset{sort_on_host(host, call.keys, call.order, starts), call.offsets});
  }

  static void on_gpu(gpu_call& gpu, const group_call& call) {
    for_each(gpu, call.offsets.size,
             write_offset{sort_on_gpu(gpu, call.keys, call.order), call.offsets});
  }
};

namespace {

template <class Policy>
void checked_group(Policy policy, const group_call& call) {
  check_size(call.name, "order", call.order.size, "keys", call.keys.values.size);
  if (call.offsets.size == 0) {
    refuse(call.name, "offsets is empty; it needs one entry more than there are groups");
  }
  check_arguments(policy, call.name,
                  {reads("keys", call.keys.values), writes("order", call.order.values()),
                   writes("offsets", call.offsets.values())});
  dispatch(policy, call);
}

}  // namespace

void group_erased(gpu_policy policy, const checked_indices& keys, integer_output order,
                  integer_output offsets) {
  checked_group(policy, {"group", keys, order, offsets});
}

void group_erased(host_policy policy, const checked_indices& keys, integer_output order,
                  integer_output offsets) {
  checked_group(policy, {"group", keys, order, offsets});
}

}  // namespace warpfit::detail
