// Any reducer by index: the positions are grouped by a stable sort, or by a plan, and the groups
// are reduced as bags.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/request.hpp>
#include <warpfit/indexed/group.hpp>

namespace warpfit::detail {

template <class T>
struct placed_value {
  T value;
  std::int64_t position;
};

/// A bag's weighting, whose factor is the entry's row in the table.
template <class T>
struct with_position {
  using value = placed_value<T>;
  struct factor {
    std::int64_t position;
  };

  integer_array order;

  bool can_pack(int /*columns*/) const { return true; }
  bool is_narrow() const { return true; }
  std::int64_t heads() const { return 1; }
  WARPFIT_HOST_DEVICE int head_of(std::int64_t /*column*/) const { return 0; }
  WARPFIT_HOST_DEVICE factor at(std::int64_t entry, int /*head*/) const { return {order[entry]}; }
  WARPFIT_HOST_DEVICE static value apply(factor of, const T& entry) { return {entry, of.position}; }

#ifdef __CUDACC__
  __device__ unsigned cursor_at(unsigned entry, unsigned /*column*/) const { return entry; }

  /// The lean kernels take tables of fewer than 2^31 rows, so the lower half is enough.
  template <bool Once, int N, class Exists>
  __device__ void read(factor (&factors)[N], unsigned& cursor, int step, Exists exists) const {
#pragma unroll
    for (int k = 0; k < N; ++k, cursor += step)
      factors[k] = {exists(k) ? *order.from(cursor).template as<std::int32_t>() : 0};
  }
#endif
};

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

template <class R, class Out>
struct set_empty {
  R reducer;
  strided<Out> out;

  WARPFIT_CALLS_EITHER_SIDE
  WARPFIT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t column,
                                      const fault_reporter& /*faults*/) const {
    out(row, column) = detail::finish_as<Out>(reducer, reducer.identity());
  }
};

inline namespace WARPFIT_ABI {

template <class Policy, class Indices, class Reducer, class In, class Out>
void reduce_groups(const scatter_request<Policy, Indices, Reducer>& request, const In& given,
                   const strided<Out>& out) {
  using value = value_of<In>;
  using bound = bound_t<Reducer, value, Out>;
  const bound reducer = detail::bind_reducer<value, Out>(request.reducer);
  const Policy policy = request.policy;
  const char* name = request.name;
  view_store store{policy, name};
  const auto in = detail::rows_of(store.stored(given, request.count));

  integer_array order;
  integer_array offsets;
  segment_sink<Out> sink{out};
  if constexpr (scatter_request<Policy, Indices, Reducer>::has_plan) {
    const plan_view& plan = *request.indices.plan;
    order = plan.order;
    offsets = plan.offsets;
    if (offsets.size != out.rows + 1) {
      sink = {out, true, plan.destinations};
      detail::for_each_cell(policy, name, {out.rows, out.columns},
                            set_empty<bound, Out>{reducer, out});
    }
  } else {
    const int width = in.rows <= INT32_MAX ? 4 : 8;
    const auto integers = [&](std::int64_t size) {
      return integer_output{store.template room<std::byte>(size * width).data(), size, width};
    };
    const group_request grouping{
        name,
        {detail::integers_of(store.stored(request.indices, request.count)), out.rows, request.mode},
        request.count,
        integers(in.rows),
        integers(out.rows + 1)};
    detail::run_aside(policy, [&](auto side) { detail::group_erased(side, grouping); });
    order = grouping.order.values();
    offsets = grouping.offsets.values();
  }

  segment_offsets groups = segment_offsets::given(offsets, in.rows);
  groups.late_entries = request.count;
  const checked_indices positions{order, in.rows};
  if constexpr (uses_index<bound>) {
    using reader = bag_source<value, with_position<value>, has_rows<In>>;
    detail::dispatch(policy, segments_call{name, reader{{}, in, positions, {order}}, groups,
                                           by_position<bound>{reducer}, sink});
  } else {
    detail::dispatch(policy, detail::bags_call<has_rows<In>>(name, in, positions, no_weights<value>,
                                                             groups, request.reducer, sink));
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
