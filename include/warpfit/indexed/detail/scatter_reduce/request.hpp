// From checked arguments to the calls of scatter_reduce. Without a plan, a call's output has 32 or
// 64 bits, and narrow.hpp gives a narrower one totals in scratch.
#pragma once

#include <warpfit/indexed/detail/plan/index_argument.hpp>
#include <warpfit/indexed/detail/scatter_reduce/grouped.hpp>
#include <warpfit/indexed/detail/scatter_reduce/planned.hpp>
#include <warpfit/indexed/detail/scatter_reduce/runner.hpp>
#include <warpfit/parts/write/each_cell.hpp>
#include <warpfit/parts/write/view_store.hpp>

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
  late_count slots = {};  // of the output
};

/// The same entries, for another reducer.
template <class Tag, class Policy, class Indices, class Reducer>
scatter_request<Policy, Indices, Tag> merged_by(const scatter_request<Policy, Indices, Reducer>& r,
                                                const Tag& reducer = {}) {
  return {r.policy, r.name, r.indices, r.mode, r.count, reducer, r.slots};
}

template <class Policy, class Indices, class Tag, class Others>
scatter_request<Policy, Others, Tag> with_indices(const scatter_request<Policy, Indices, Tag>& r,
                                                  const Others& indices, bounds_mode mode) {
  return {r.policy, r.name, indices, mode, r.count, r.reducer, r.slots};
}

/// What entries of type T are merged in: the same type as with a plan.
template <class T, class Tag, class Out>
using total_t =
    std::conditional_t<std::is_same_v<Tag, sum> && (sizeof(wider_t<T, Out>) > 4), double, float>;

/// See narrow.hpp.
template <class T, class Tag, class Out>
inline constexpr bool is_too_narrow =
    is_narrow_float<Out> ||
    (std::is_same_v<Out, float> && std::is_same_v<total_t<T, Tag, Out>, double>);

/// Without a plan, a repeated value need be stored only once. A plan's bags read a plain array.
template <bool HasPlan, class In>
auto as_scattered(const In& in) {
  if constexpr (std::is_same_v<In, repeat_view<value_of<In>>> && !HasPlan) {
    return stored_once<value_of<In>>{in};
  } else {
    return in;
  }
}

inline namespace WARPFIT_ABI {

/// The call for the request's values and indices, which are stored or views.
template <bool MayGroup = false, class Policy, class Indices, class Tag, class In, class Entries,
          class Out>
auto scatter_call_for(const scatter_request<Policy, Indices, Tag>& request, const In& in,
                      const Entries& entries, const strided<Out>& out,
                      [[maybe_unused]] bool may_store = true) {
  if constexpr (std::is_same_v<Indices, index_argument>) {
    const auto call = detail::planned_call_for<has_rows<In>>(request.name, detail::rows_of(in),
                                                             *entries.plan, out, request.reducer);
    if constexpr (is_narrow_float<Out>) {
      return call.bags;
    } else {
      return call;
    }
  } else {
    const auto checked = detail::checked_reader_of(entries, out.rows, request.mode);
    const std::uint64_t identity = detail::identity_of_view<Indices>();
    if constexpr (is_stored<In> && is_stored<Entries>) {
      stored_scatter_call<value_of<In>, Tag, Out> call{
          request.name, detail::rows_reader_of(in), checked, {out}, request.count, identity};
      if constexpr (MayGroup) call.by_groups = detail::scatter_by_groups<value_of<In>, Tag, Out>;
      return call;
    } else {
      return scatter_reduce_call<reader_t<In>, Tag, Out, std::decay_t<decltype(checked)>>{
          request.name, detail::reader_of(in), checked, {out}, request.count, identity, may_store};
    }
  }
}

template <class Policy, class Indices, class Tag, class In, class Out>
void scatter_into_narrow(const scatter_request<Policy, Indices, Tag>& request, const In& in,
                         const strided<Out>& out);

/// Merges one array or matrix into `out`, which starts as `empty` if that is given. Views that the
/// direct kernel can read are stored only if `may_store`, and if windows could repay that.
template <class Policy, class Indices, class Tag, class In, class Out>
void scatter_values(const scatter_request<Policy, Indices, Tag>& request, const In& in,
                    const strided<Out>& out,
                    std::optional<cuda::std::type_identity_t<Out>> empty = {},
                    [[maybe_unused]] bool may_store = true) {
  constexpr bool has_plan = scatter_request<Policy, Indices, Tag>::has_plan;
  if constexpr (has_atomics<Out>) {
    // Otherwise the route itself starts the output, which may save a launch.
    if (empty && (has_plan || is_too_narrow<value_of<In>, Tag, Out> || request.slots.is_set())) {
      detail::fill_cells(request.policy, request.name, out, *empty, request.slots);
      empty.reset();
    }
  }
  // With a plan, the bags round once by themselves.
  if constexpr (!has_plan && is_too_narrow<value_of<In>, Tag, Out>) {
    detail::scatter_into_narrow(request, in, out);
  } else {
    view_store store{request.policy, request.name};
    const auto call_for = [&](const auto& values, const auto& entries) {
      constexpr bool may_group =
          has_rows<In> && is_stored<In> && std::is_same_v<Policy, gpu_policy>;
      auto call = detail::scatter_call_for<may_group>(request, values, entries, out, may_store);
      if constexpr (!has_plan) {
        call.overwrites = empty.has_value();
        call.empty = empty.value_or(Out{});
      }
      return call;
    };
    detail::dispatch_inputs<!has_plan>(store, request.count, call_for,
                                       detail::as_scattered<has_plan>(in), request.indices);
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
  const auto entries = store.stored(request.indices, request.count);
  using calls = cuda::std::tuple<stored_scatter_call<value_of<Ins>, Tag, Outs>...>;
  const calls each{detail::scatter_call_for(
      request, store.stored(detail::as_scattered<false>(get<K>(in)), request.count), entries,
      get<K>(out))...};
  if constexpr (std::is_same_v<Policy, host_policy>) {
    (detail::dispatch(request.policy, get<K>(each)), ...);
  } else {
    dispatch_columns(
        request.policy, request.name,
        {get<0>(each).indices,
         request.count,
         get<0>(each).identity,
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
