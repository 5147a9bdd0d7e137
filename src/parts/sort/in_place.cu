#include <warpfit/runtime/dispatch/each_item.cuh>

#include "parts/sort/sorting.hpp"

namespace warpfit::detail {
namespace {

struct write_position {
  sort_key key_of;
  integer_output order;

  __device__ void operator()(std::int64_t i) const {
    key_of(i);  // reports a bad key even if nothing is ever compared with it
    order.store(i, i);
  }
};

/// Orders entry i and its partner i ^ mask, by key and then by position.
template <class Position>
struct order_pair {
  sort_key key_of;
  span<Position> order;
  std::int64_t mask;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t partner = i ^ mask;
    if (partner < i || partner >= order.size()) return;
    const Position a = order[i];
    const Position b = order[partner];
    const auto keys = load<2>(key_of.indices, [&](int k) { return k == 0 ? a : b; }, key_of.faults);
    // As unsigned, an absent key comes after every other.
    if (keys.at[0] == keys.at[1]
            ? a < b
            : static_cast<std::uint64_t>(keys.at[0]) < static_cast<std::uint64_t>(keys.at[1]))
      return;
    order[i] = b;
    order[partner] = a;
  }
};

// A bitonic sorting network, with a launch for each stage. Every comparison puts the smaller key
// first, so a partner past the end can be skipped, and any size works without padding.
template <class Position>
void run_network(gpu_call& gpu, const sort_key& key_of, span<Position> order) {
  for (std::int64_t half = 1; half < order.size(); half *= 2) {
    for_each_item(gpu, order.size(), order_pair<Position>{key_of, order, 2 * half - 1});
    for (std::int64_t distance = half / 2; distance > 0; distance /= 2) {
      for_each_item(gpu, order.size(), order_pair<Position>{key_of, order, distance});
    }
  }
}

}  // namespace

sorted_keys sort_in_place(gpu_call& gpu, const checked_indices& indices, integer_output order) {
  gpu.choose_tiling(sort_tilings);
  const sort_key key_of{indices, gpu.faults()};
  for_each_item(gpu, order.size, write_position{key_of, order});
  if (order.width == 8) {
    run_network(gpu, key_of, span{static_cast<std::int64_t*>(order.data), order.size});
  } else {
    run_network(gpu, key_of, span{static_cast<std::int32_t*>(order.data), order.size});
  }
  return {key_of, {{}, order.values()}};
}

}  // namespace warpfit::detail
