// From checked arguments to the calls of scatter_reduce. Without a plan, outputs have 32 or 64
// bits.
#pragma once

#include <warpfit/indexed/detail/plan/index_argument.hpp>
#include <warpfit/indexed/detail/scatter_reduce/planned.hpp>
#include <warpfit/indexed/detail/scatter_reduce/runner.hpp>
#include <warpfit/parts/write/each_cell.hpp>

namespace warpfit::detail {

template <class T>
inline constexpr bool has_atomics = std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

/// `Indices` is an input, or the index_argument of a plan.
template <class Policy, class Indices, class Tag>
struct scatter_request {
  static constexpr bool has_plan = std::is_same_v<Indices, index_argument>;

  Policy policy;
  const char* name;
  Indices indices;
  bounds_mode mode;
  late_count count;
  Tag reducer;
};

inline namespace WARPFIT_ABI {

/// The values as rows in memory, or as a cell reader. One that is repeated is stored once, with a
/// stride of 0, except for a plan: its bags read elements as a plain array.
template <class In>
struct scattered_values {
  template <class Store, class Request>
  static auto stored(Store& store, const In& in, [[maybe_unused]] const Request& request) {
    if constexpr (std::is_same_v<In, repeat_view<value_of<In>>> && !Request::has_plan) {
      return strided<const value_of<In>>{store.stored(In{in.f, 1}, {}).data(), in.size(), 1, 0, 1};
    } else {
      return detail::rows_of(store.stored(in, request.count));
    }
  }

  static auto cells(const In& in) { return detail::cells_of(in); }
};

template <class Policy, class Indices, class Tag, class In, class Out>
void scatter_stored(const scatter_request<Policy, Indices, Tag>& request, const In& in,
                    const strided<Out>& out) {
  const auto& [policy, name, indices, mode, count, reducer] = request;
  view_store store{policy, name};
  const auto from = scattered_values<In>::stored(store, in, request);
  const index_argument entries = detail::stored_indices(store, indices, count);
  if constexpr (scatter_request<Policy, Indices, Tag>::has_plan) {
    const auto call =
        detail::planned_call_for<has_rows<In>>(name, from, *entries.plan, out, reducer);
    if constexpr (is_narrow_float<Out>) {
      detail::dispatch(policy, call.bags);
    } else {
      detail::dispatch(policy, call);
    }
  } else {
    detail::dispatch(
        policy, scatter_reduce_call<value_of<In>, Tag, Out>{
                    name, from, {entries.values, out.rows, mode}, out, count, entries.identity});
  }
}

/// Views that the kernel can read are stored only if `may_store`, and windows could repay that.
template <class Policy, class Indices, class Tag, class In, class Out>
void scatter_values(const scatter_request<Policy, Indices, Tag>& request, const In& in,
                    const strided<Out>& out, [[maybe_unused]] bool may_store = true) {
  const auto run_stored = [&] { detail::scatter_stored(request, in, out); };
  if constexpr ((is_stored<In> && is_stored<Indices>) ||
                scatter_request<Policy, Indices, Tag>::has_plan || !can_launch_on_views<Policy>) {
    run_stored();
  } else {
#ifdef __CUDACC__
    const auto cells = scattered_values<In>::cells(in);
    const auto checked = detail::checked_reader_of(request.indices, out.rows, request.mode);
    const scatter_reduce_call<value_of<In>, Tag, Out, std::decay_t<decltype(cells)>,
                              std::decay_t<decltype(checked)>>
        call{request.name, cells, checked, out, request.count};
    if (!has_rows<In> && (!call.has_elements() || out.rows > INT32_MAX)) return run_stored();
    const bool prefers_stored = may_store && call.has_elements() && !request.count.is_set() &&
                                detail::suits_windows(request.policy, checked, call.windowed,
                                                      detail::identity_of_view<Indices>());
    if (detail::runs_on_views(request.policy, routes::direct, prefers_stored, run_stored))
      detail::dispatch_in_place(request.policy, call);
#endif
  }
}

/// The columns of a zip in one call. Views are stored.
template <class Policy, class Indices, class Tag, class... Ins, class... Outs, std::size_t... K>
void scatter_together(const scatter_request<Policy, Indices, Tag>& request,
                      const cuda::std::tuple<Ins...>& in,
                      const cuda::std::tuple<strided<Outs>...>& out,
                      std::index_sequence<K...> /*columns*/) {
  using cuda::std::get;
  view_store store{request.policy, request.name};
  const index_argument entries = detail::stored_indices(store, request.indices, request.count);
  const checked_indices indices{entries.values, get<0>(out).rows, request.mode};
  using calls = cuda::std::tuple<scatter_reduce_call<value_of<Ins>, Tag, Outs>...>;
  const calls each{cuda::std::tuple_element_t<K, calls>{
      request.name, scattered_values<Ins>::stored(store, get<K>(in), request), indices, get<K>(out),
      request.count}...};
  if constexpr (std::is_same_v<Policy, host_policy>) {
    (detail::dispatch(request.policy, get<K>(each)), ...);
  } else {
    dispatch_columns(
        request.policy, request.name,
        {indices,
         request.count,
         entries.identity,
         {detail::column_with_steps(get<K>(each))...},
         sizeof...(K)},
        [](const scatter_columns& all) {
          return (std::string{"zip"} + ... +
                  ("," + static_cast<const cuda::std::tuple_element_t<K, calls>*>(all.at[K].call)
                             ->signature()));
        });
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
