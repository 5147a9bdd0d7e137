// With a plan, scatter_reduce is gather_reduce over the plan's groups, and so repeats to the bit.
#pragma once

#include <warpfit/indexed/detail/plan/index_argument.hpp>
#include <warpfit/parts/segments/paths.hpp>
#include <warpfit/parts/sources/bag_source.hpp>

namespace warpfit::detail {

template <class Bags>
struct planned_call {
  const char* name;
  Bags bags;

  std::int64_t work() const { return bags.work(); }
  std::string signature() const { return "plan," + bags.signature(); }
};

template <bool Rows, class T, class Out, class Reducer>
auto planned_call_for(const char* name, const strided<const T>& in, const plan_view& plan,
                      const strided<Out>& out, const Reducer& reducer) {
  const auto bags =
      bags_call<Rows>(name, in, {plan.order, in.rows}, static_cast<const arithmetic_t<T>*>(nullptr),
                      segment_offsets::given(plan.offsets, in.rows), reducer,
                      segment_sink<Out>{out, plan.destinations});
  return planned_call<std::decay_t<decltype(bags)>>{name, bags};
}

template <class Bags>
inline constexpr bool is_precompiled<planned_call<Bags>> = is_precompiled<Bags>;

inline namespace WARPFIT_ABI {

template <class Bags>
void run_host(host_call& host, const planned_call<Bags>& call) {
  run_host(host, call.bags);
}

#ifdef __CUDACC__
template <class Bags>
void run_library(gpu_call& gpu, const planned_call<Bags>& call) {
  run_library(gpu, call.bags);
}

/// An input far beyond L2 is first gathered into the plan's order, window by window.
template <class Bags>
void run_custom(gpu_call& gpu, const planned_call<Bags>& call) {
  const Bags& bags = call.bags;
  const auto direct = [&] { run_custom(gpu, bags); };
  if constexpr (decltype(bags.source)::has_columns) {
    direct();
  } else {
    using value = typename decltype(bags.source.table)::value_type;
    const checked_indices& order = bags.source.indices;
    const std::int64_t size = order.values.size;
    const auto windowed = [&](const window_shape& /*shape*/) {
      const auto [sorted] = gpu.scratch(room_for<value>{size});
      gather_elements(gpu, bags.source.table.data, order, sorted, sizeof(value));
      run_custom(gpu, segments_call{call.name, element_source<value>{{sorted, size, 1, 1, 1}},
                                    bags.offsets, bags.reducer, bags.sink});
    };
    const window_request request{window_use::gather, sizeof(value), sizeof(value)};
    windowed_or_direct(gpu, shape_windows(gpu.device(), order, request), windowed, direct);
  }
}
#endif

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
