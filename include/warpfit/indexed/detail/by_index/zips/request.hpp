// Whether a zip goes by index in one pass, and what is done if not. A single array whose output has
// a count on the device goes the same way, since only that kernel adapts to the count.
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

/// `entries` go into `slots`, which have so many words each. With `has_count`, the slots are only a
/// bound.
struct zip_shape {
  std::int64_t entries;
  std::int64_t slots;
  int words;
  int threads;  // of a block
  bool has_views;
  bool has_count;

  /// The slots that one pass should take. It is -1 if a call for each array is better, and is less
  /// than `slots` if that is so for a count above it.
  std::int64_t slots_for_one_pass(gpu_policy policy) const;
};

/// The counts of some entries, and of the slots that they go into.
struct counted_work {
  late_count entries;
  late_count slots;
};

/// Gives all of the work to the first if it has up to `most_slots`, and else to the second. The
/// other gets counts of 0. They lie in `room`, which has four places.
std::pair<counted_work, counted_work> split_by_slots(gpu_policy policy, const char* operation,
                                                     const zip_shape& shape,
                                                     const counted_work& all,
                                                     std::int64_t most_slots, std::int64_t* room);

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

/// If the output's slots have a count, the same request with indices that are below it or absent.
template <bool HasCount, class Store, class Request>
auto with_limited_indices([[maybe_unused]] Store& store, const Request& request,
                          [[maybe_unused]] std::int64_t slots) {
  if constexpr (HasCount) {
    const checked_indices bounds{{}, slots, request.mode};
    return detail::with_indices(
        request, store.limited(request.indices, request.count, bounds, request.slots, absent),
        bounds_mode::skip);
  } else {
    return request;
  }
}

template <class Policy, class Request, class Ins, class Outputs>
inline constexpr bool may_take_one_pass = false;
template <class Indices, class... Reducers, class... Ins, class... Outs>
inline constexpr bool
    may_take_one_pass<gpu_policy, scatter_request<gpu_policy, Indices, each_tag<Reducers...>>,
                      cuda::std::tuple<Ins...>, cuda::std::tuple<strided<Outs>...>> =
        can_launch_on_views<gpu_policy> && !std::is_same_v<Indices, index_argument> &&
        sizeof...(Ins) <= fitted::zip_by_index::most_arrays &&
        (has_word<Ins, Reducers, Outs> && ...);

/// Merges the zip into `out` if it `combines`, and else overwrites that. The request's reducer is a
/// wf::each. It returns the work that is left for other calls, if there may be any. That is all of
/// it where one pass is impossible or slower.
template <class Policy, class Request, class... Ins, class... Outs, std::size_t... K>
std::optional<counted_work> merge_in_one_pass(
    [[maybe_unused]] view_store<Policy>& store, const Request& request,
    [[maybe_unused]] const cuda::std::tuple<Ins...>& in,
    [[maybe_unused]] const cuda::std::tuple<strided<Outs>...>& out, [[maybe_unused]] bool combines,
    std::index_sequence<K...> /*arrays*/) {
  const counted_work all{request.count, request.slots};
  if constexpr (may_take_one_pass<Policy, Request, cuda::std::tuple<Ins...>,
                                  cuda::std::tuple<strided<Outs>...>>) {
    using cuda::std::get;
    using layout =
        entry_words<array_word<Ins, reducer_at_t<K, decltype(Request::reducer)>, Outs>...>;
    const auto& [policy, name, given, mode, count, each, counted_slots] = request;
    const zip_shape shape{given.size(),    get<0>(out).rows,           layout::size,
                          layout::threads, (is_evaluated<Ins> || ...), counted_slots.is_set()};
    const std::int64_t slots = shape.slots_for_one_pass(policy);
    if (slots < 0) return all;
    typename layout::parts words{{get<K>(in), get<K>(each.reducers)}...};
    span<total_word> totals;
    std::int64_t* counts = nullptr;
    try {
      totals = store.template room<total_word>(layout::words_for(slots));
      if (slots < shape.slots) counts = store.template room<std::int64_t>(4).data();
    } catch (const scratch_exhausted&) {
      return all;
    }
    const auto [own, left] = counts != nullptr
                                 ? split_by_slots(policy, name, shape, all, slots, counts)
                                 : std::pair{all, counted_work{}};
    detail::fill_cells(policy, name, detail::rows_of(totals), total_word{0},
                       own.slots.of_items(slots, layout::stride, layout::words_for(1)));
    // Stored indices of all types share one kernel.
    using indices = decltype(Request::indices);
    using reader =
        std::conditional_t<is_stored<indices>, checked_indices, checked_reader<reader_t<indices>>>;
    auto entries = detail::map_readers(in, shape.entries, layout{});
    detail::dispatch(policy, zip_by_index_call<reader, decltype(entries)>{
                                 name, detail::checked_reader_of(given, slots, mode), entries,
                                 own.entries, own.slots, totals.data()});
    detail::for_each_cell(policy, name, {slots, 1, own.slots},
                          finish_words<layout, cuda::std::tuple<strided<Outs>...>>{
                              totals.data(), words, out, combines});
    return counts != nullptr ? std::optional{left} : std::nullopt;
  } else {
    return all;
  }
}

/// merge_in_one_pass, for outputs that are overwritten. Then it calls otherwise(request) for the
/// work that is left, as with_limited_indices gives it.
template <bool HasCount, class Request, class... Ins, class Outputs, class Otherwise>
void reduce_in_one_pass(Request request, const cuda::std::tuple<Ins...>& in, const Outputs& out,
                        Otherwise otherwise) {
  view_store store{request.policy, request.name};
  const auto left =
      detail::merge_in_one_pass(store, request, in, out, false, std::index_sequence_for<Ins...>{});
  if (!left) return;
  request.count = left->entries;
  request.slots = left->slots;
  otherwise(detail::with_limited_indices<HasCount>(store, request, cuda::std::get<0>(out).rows));
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
