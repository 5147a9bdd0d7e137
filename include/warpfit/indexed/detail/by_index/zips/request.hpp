// Whether a zip goes by index in one pass, and what is done if not.
#pragma once

#include <warpfit/indexed/detail/by_index/zips/call.hpp>
#include <warpfit/parts/read/guarded.hpp>
#ifdef __CUDACC__
#include <warpfit/indexed/detail/by_index/zips/kernel.cuh>
#endif

namespace warpfit::detail {

/// Whether reading it may call a functor of the user's.
template <class In>
inline constexpr bool is_evaluated = !is_stored<In> && !is_valid<simple_t, uncounted_t<In>>;

/// Whether one pass beats a call for each array, or spares the storing of views. `entries` go into
/// `slots`, which have so many words each. With `has_count`, the slots are only a bound.
struct zip_shape {
  std::int64_t entries;
  std::int64_t slots;
  int words;
  bool has_views;
  bool has_count;

  bool takes_one_pass(gpu_policy policy) const;
};

/// A view that is evaluated only where the request's indices, which are stored, will be used.
template <class Request, class In>
auto unless_skipped([[maybe_unused]] const Request& request, const In& in,
                    [[maybe_unused]] std::int64_t slots) {
  if constexpr (is_evaluated<In> && !Request::has_plan) {
    return reader_view<guarded_reader<reader_t<In>>>{
        {{}, {detail::integers_of(request.indices), slots, request.mode}, detail::reader_of(in)}};
  } else {
    return in;
  }
}

inline namespace WARPFIT_ABI {

/// The same request, with its indices in memory.
template <class Store, class Request>
auto with_stored_indices([[maybe_unused]] Store& store, const Request& request) {
  if constexpr (Request::has_plan) {
    return request;
  } else {
    return detail::with_indices(request, store.stored(request.indices, request.count),
                                request.mode);
  }
}

/// Merges the zip into `out` if it `combines`, and else overwrites that. False, with nothing done,
/// if one pass is impossible or slower. The request's reducer is a wf::each.
template <class Policy, class Indices, class... Reducers, class... Ins, class... Outs,
          std::size_t... K>
bool merge_in_one_pass(
    [[maybe_unused]] const scatter_request<Policy, Indices, each_tag<Reducers...>>& request,
    [[maybe_unused]] const cuda::std::tuple<Ins...>& in,
    [[maybe_unused]] const cuda::std::tuple<strided<Outs>...>& out, [[maybe_unused]] bool combines,
    std::index_sequence<K...> /*arrays*/) {
  if constexpr (can_launch_on_views<Policy> && !std::is_same_v<Indices, index_argument> &&
                sizeof...(K) <= fitted::zip_by_index::most_arrays &&
                (has_word<Ins, Reducers, Outs> && ...)) {
    using cuda::std::get;
    using layout = entry_words<array_word<Ins, Reducers, Outs>...>;
    const gpu_policy policy = request.policy;
    const std::int64_t slots = get<0>(out).rows;
    const zip_shape shape{request.indices.size(), slots, layout::size, (is_evaluated<Ins> || ...),
                          request.slots.is_set()};
    if (!shape.takes_one_pass(policy)) return false;
    auto words = cuda::std::make_tuple(
        array_word<Ins, Reducers, Outs>{get<K>(in), get<K>(request.reducer.reducers)}...);
    view_store store{policy, request.name};
    strided<total_word> totals{};
    try {
      totals = detail::rows_in<total_word>(store, slots, layout::stride);
    } catch (const scratch_exhausted&) {
      return false;
    }
    detail::fill_cells(policy, request.name, totals, total_word{0}, request.slots);
    // Stored indices of all types share one kernel.
    std::conditional_t<is_stored<Indices>, checked_indices, checked_reader<reader_t<Indices>>>
        indices = detail::checked_reader_of(request.indices, slots, request.mode);
    auto entries = detail::map_readers(in, shape.entries, layout{});
    detail::dispatch(
        policy, zip_by_index_call<decltype(indices), decltype(entries)>{
                    request.name, indices, entries, request.count, request.slots, totals.data});
    detail::for_each_cell(policy, request.name, {slots, 1, request.slots},
                          finish_words<layout, decltype(words), cuda::std::tuple<strided<Outs>...>>{
                              totals.data, words, out, combines});
    return true;
  } else {
    return false;
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
