// With a plan, scatter_reduce is gather_reduce over the plan's groups, and so repeats to the bit.
#pragma once

#include <warpfit/indexed/detail/move/request.hpp>
#include <warpfit/reduce/detail/segments/bags.hpp>
#include <warpfit/reduce/detail/segments/runner.hpp>

namespace warpfit::detail {

template <class Bags>
struct planned_call {
  const char* name;
  Bags bags;
  std::uint64_t identity;  // of the plan

  using value = typename decltype(detail::parts_of(bags.reader))::entry;
  static constexpr bool has_rows = decltype(bags.reader)::is_matrix;

  /// An input far beyond L2 is first gathered into the plan's order, window by window. Either way
  /// its sums are then cut into the same tiles of the merge path, so their bits do not depend on
  /// the choice.
  window_choice windows(const thresholds& card) const {
    using state = state_t<decltype(bags.reducer)>;
    if (has_rows || (std::is_floating_point_v<state> &&
                     sizeof(state) > cuda::std::max<std::int64_t>(sizeof(value), 4)))
      return {};
    window_choice choice = choose_windows(card, detail::parts_of(bags.reader).indices,
                                          {window_use::gather, sizeof(value), sizeof(value)});
    choice.pays &= work() * std::int64_t{sizeof(value)} >= card.beyond_l2_bytes;
    return choice;
  }

  ranking rank(const thresholds& card) const {
    const window_choice windowed = windows(card);
    return ranking{}
        .prefer(routes::sampled, windowed.pays)
        .then(routes::direct)
        .then(routes::cub_segmented, !has_rows)
        .then(routes::cub_for)
        .then(routes::windows, windowed.is_possible)
        .then(routes::sampled, windowed.is_possible);
  }

  std::int64_t work() const { return bags.work(); }
  std::string signature() const { return "plan," + bags.signature(); }
};

template <bool Rows, class T, class Out, class Reducer>
auto planned_call_for(const char* name, const strided<const T>& in, const plan_view& plan,
                      const strided<Out>& out, const Reducer& reducer) {
  const auto bags = detail::bags_call<Rows>(name, in, {plan.order, in.rows}, no_weights<T>,
                                            segment_offsets::given(plan.offsets, in.rows), reducer,
                                            memory_sink<Out>{out, true, plan.destinations});
  return planned_call<std::decay_t<decltype(bags)>>{name, bags, plan.filling};
}

template <class Bags>
inline constexpr bool is_precompiled<planned_call<Bags>> = is_precompiled<Bags>;

inline namespace WARPFIT_ABI {

template <class Bags>
struct runner<planned_call<Bags>> {
  static void on_host(host_call& host, const planned_call<Bags>& call) {
    runner<Bags>::on_host(host, call.bags);
  }

#ifdef __CUDACC__
  static void on_gpu(gpu_call& gpu, const planned_call<Bags>& call) {
    const Bags& bags = call.bags;
    if constexpr (!planned_call<Bags>::has_rows) {
      if (!gpu.takes(routes::cub_segmented) && !gpu.takes(routes::cub_for) && !bags.is_empty()) {
        const window_choice windowed = call.windows(gpu.card());
        const checked_indices& order = detail::parts_of(bags.reader).indices;
        const bool may_take_windows = takes_windows(gpu) && windowed.shape;
        // A plan's order never changes, so its verdict holds for good.
        if (may_take_windows && gpu.takes(routes::sampled) &&
            sample_memo::of(gpu.policy(), order, *windowed.shape, call.identity).were_local()) {
          gpu.hand_to_recalled(routes::direct);
        } else if (may_take_windows) {
          using value = typename planned_call<Bags>::value;
          const auto [sorted] = gpu.scratch(room_for<value>{order.size()});
          detail::gather_elements(gpu, detail::parts_of(bags.reader).table.data(), order, sorted,
                                  sizeof(value), call.identity);
          return detail::reduce_along_merge_path(
              gpu, segments_call{call.name, padded_reader<value>{{sorted, order.size(), 1, 1, 1}},
                                 bags.offsets, bags.reducer, bags.sink});
        }
        using tile = element_tile_shape<decltype(bags.reader), decltype(bags.reducer)>;
        const tiling& request = gpu.policy().tiling();
        if (request.block_threads != 0
                ? request.block_threads == tile::threads
                : may_take_windows || windowed.pays || bags.repays_merge_path(gpu.card())) {
          if (gpu.takes(routes::sampled)) gpu.hand_to(routes::direct);
          return detail::reduce_along_merge_path(gpu, detail::sharing_kernels(bags));
        }
      }
    }
    if (gpu.takes(routes::sampled)) gpu.hand_to(routes::direct);
    runner<Bags>::on_gpu(gpu, bags);
  }
#endif
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
