// Any reducer by index: the positions are grouped by a stable sort, or by a plan, and the groups
// are reduced as bags.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/request.hpp>
#include <warpfit/indexed/group.hpp>
#include <warpfit/parts/write/finish.hpp>

namespace warpfit::detail {

template <class T>
struct placed_value {
  T value;
  std::int64_t position;
};

struct with_position {
  template <class T>
  WARPFIT_HOST_DEVICE placed_value<T> operator()(std::int64_t position, const T& value) const {
    return {value, position};
  }
};

/// A bag whose entries carry their rows in the table. Those are its indices, which it reads a
/// second time as its factors.
template <bool IsMatrix, class T>
auto placed_entries(const strided<const T>& table, const integer_array& order) {
  using positions = broadcast_reader<std::int64_t, std::int64_t, std::int32_t>;
  const auto as_column = [&](const auto* first) {
    return positions{detail::rows_of(span{first, order.size}), table.columns};
  };
  return weighted_bag_reader<with_position, positions, T, IsMatrix>{
      {order.width == 8 ? as_column(order.as<std::int64_t>()) : as_column(order.as<std::int32_t>()),
       detail::bag_of<IsMatrix>(table, {order, table.rows})},
      order.size,
      {}};
}

/// Gives a reducer positions in the table, in place of those in the bag.
template <class R>
struct by_position {
  static constexpr bool commutes = detail::commutes<R>;

  R reducer;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state_t<R> identity() const { return reducer.identity(); }
  WARPFIT_CALLS_EITHER_SIDE
  template <class T>
  WARPFIT_HOST_DEVICE state_t<R> take(const state_t<R>& state, const placed_value<T>& entry,
                                      std::int64_t /*in_bag*/) const {
    return reducer.take(state, entry.value, entry.position);
  }
  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE state_t<R> merge(const state_t<R>& a, const state_t<R>& b) const {
    return reducer.merge(a, b);
  }
  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE finished_t<R> finish(const state_t<R>& state) const {
    return reducer.finish(state);
  }
};

template <class R>
struct no_totals {
  R reducer;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE merged_state<state_t<R>> operator()(std::int64_t /*row*/,
                                                          std::int64_t /*column*/) const {
    return {reducer.identity()};
  }
};

inline namespace WARPFIT_ABI {

template <class Policy, class Indices, class Reducer, class In, class Output>
void reduce_groups(const scatter_request<Policy, Indices, Reducer>& request, const In& given,
                   const Output& out) {
  using value = value_of<In>;
  using bound = bound_t<Reducer, value, value_of<Output>>;
  const bound reducer = detail::bind_reducer<value, value_of<Output>>(request.reducer);
  const Policy policy = request.policy;
  const char* name = request.name;
  view_store store{policy, name};
  const auto in = detail::rows_of(store.stored(given, request.count));

  integer_array order;
  integer_array offsets;
  auto sink = detail::sink_of(out);
  if constexpr (scatter_request<Policy, Indices, Reducer>::has_plan) {
    const plan_view& plan = *request.indices.plan;
    order = plan.order;
    offsets = plan.offsets;
    if (offsets.size != out.rows + 1) {
      // The plan has groups only for the rows that occur, so the others are written first.
      detail::finish_totals(policy, name, out.rows, no_totals<bound>{reducer}, reducer, sink);
      sink = {out, true, plan.destinations};
    }
  } else {
    const int width = width_for(in.rows);
    const auto integers = [&](std::int64_t size) {
      return integer_output{store.template room<std::byte>(size * width).data(), size, width};
    };
    const group_request grouping{
        name,
        {detail::integers_of(store.stored(request.indices, request.count)), out.rows, request.mode},
        request.count,
        integers(in.rows),
        integers(out.rows + 1),
        request.slots};
    detail::run_aside(policy, [&](auto side) { detail::group_erased(side, grouping); });
    order = grouping.order.values();
    offsets = grouping.offsets.values();
  }

  segment_offsets groups = segment_offsets::given(offsets, in.rows);
  groups.late_segments = request.slots;
  groups.late_entries = request.count;
  if constexpr (uses_index<bound>) {
    detail::dispatch(policy, segments_call{name, detail::placed_entries<has_rows<In>>(in, order),
                                           groups, by_position<bound>{reducer}, sink});
  } else {
    detail::dispatch(policy,
                     detail::bags_call<has_rows<In>>(name, in, {order, in.rows}, no_weights<value>,
                                                     groups, request.reducer, sink));
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
