// From the arguments of gather and scatter to the archive, or to a kernel that reads their views.
#pragma once

#include <warpfit/core/views.hpp>
#include <warpfit/indexed/detail/move/request.hpp>
#include <warpfit/parts/write/view_store.hpp>
#include <warpfit/runtime/dispatch/arguments.hpp>
#ifdef __CUDACC__
#include <warpfit/indexed/detail/move/viewed.cuh>
#endif

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// `from` is the table of a gather, or the values of a scatter.
template <direction Way, class Policy, class... Ins, class Indices, class... Ts, class Option,
          std::size_t... K>
void move_columns_by(Policy policy, const cuda::std::tuple<Ins...>& from, const Indices& indices,
                     const cuda::std::tuple<strided<Ts>...>& to, const Option& option,
                     std::index_sequence<K...> columns) {
  using cuda::std::get;
  constexpr bool gathers = Way == direction::gather;
  constexpr const char* name = gathers ? "gather" : "scatter";
  constexpr bool has_plan = std::is_same_v<Indices, index_argument>;
  detail::refuse_count_with_plan<Indices, cuda::std::tuple<Ins...>>();
  const late_count count = detail::count_of(from, indices);
  const auto run_stored = [&] {
    view_store store{policy, name};
    detail::request_columns(
        policy, Way, cuda::std::make_tuple(detail::rows_of(store.stored(get<K>(from), count))...),
        detail::stored_indices(store, indices, count), to, option, count, columns);
  };
  if constexpr (is_view<Indices> || (is_view<Ins> || ...)) {
    const std::int64_t table_rows = gathers ? get<0>(from).size() : get<0>(to).rows;
    const auto check = [&](const auto& table, const char* table_name, const auto& entries,
                           const char* entries_name) {
      detail::check_sizes(name, entries_name, entries, "indices", detail::entries_in(indices),
                          "entries");
      detail::check_sizes(name, table_name, table, "the zip's first range", table_rows);
    };
    gathers ? check(from, "table", to, "out") : check(to, "out", from, "in");
    check_size(name, "out", get<0>(to).columns, gathers ? "table" : "in",
               detail::width_of(get<0>(from)), "columns");
    detail::check_arguments(policy, name, detail::regions_of(gathers ? "table" : "in", from),
                            detail::index_regions(indices), detail::writes("out", get<K>(to))...);
  }
  // A scatter must write a small element whole, which only a word can promise.
  if constexpr ((is_stored<Indices> && (is_stored<Ins> && ...)) || has_plan ||
                !can_launch_on_views<Policy> ||
                (!gathers && ((sizeof(Ts) <= 8 && pack_items<Ts> == 1) || ...))) {
    run_stored();
  } else {
#ifdef __CUDACC__
    const auto fills = detail::fill_values<Ts...>(name, option);
    const checked_indices bounds = detail::checked_reader_of(
        indices, gathers ? get<0>(from).size() : get<0>(to).rows, detail::mode_of(option));
    const std::int64_t widest = std::max({get<K>(to).columns * std::int64_t{sizeof(Ts)}...});
    const window_request request{gathers ? window_use::gather : window_use::scatter, widest, widest,
                                 get<0>(to).columns > 1};
    const bool prefers_stored =
        !count.is_set() &&
        suits_windows(policy, bounds, request, detail::identity_of_view<Indices>());
    if (!detail::runs_on_views(policy, routes::direct, prefers_stored, run_stored)) return;
    (detail::dispatch_in_place(
         policy, detail::viewed_move_of<Way>(name, get<K>(from), indices, bounds.mode, get<K>(to),
                                             fills ? &get<K>(*fills) : nullptr, count)),
     ...);
#endif
  }
}

template <direction Way, class Policy, class From, class Indices, class To, class Option>
void request_move(Policy policy, From& from, const Indices& indices, To& to, const Option& option) {
  const auto readers = detail::inputs_of(from);
  const auto targets = detail::output_rows_of_each(to);
  constexpr bool types_agree = detail::have_one_type(decltype(&readers){}, decltype(&targets){});
  static_assert(types_agree, "warpfit: both sides must have the same element types");
  if constexpr (types_agree) {
    detail::move_columns_by<Way>(
        policy, readers, indices, targets, option,
        std::make_index_sequence<cuda::std::tuple_size_v<decltype(readers)>>{});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
