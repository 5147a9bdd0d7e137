#pragma once

#include <optional>

#include <warpfit/indexed/detail/move/viewed.hpp>

namespace warpfit {
namespace detail {

struct lists_request {
  region table;
  region lists;
  bool lists_are_signed;
  std::optional<integer_array> order;
  region out;
  const void* empty;
  const void* fill;  // null without wf::fill_with
  bounds_mode mode;
  late_count count;  // of the output's rows
};

void gather_lists_erased(gpu_policy policy, const lists_request& request);
void gather_lists_erased(host_policy policy, const lists_request& request);

}  // namespace detail

inline namespace WARPFIT_ABI {

/// out(i, j) = table[lists(i, j)], or `empty` where that index is negative. With wf::order(o),
/// which may have any length and repeats, output row i takes list o[i]. wf::fill_with and wf::clamp
/// apply to indices that are too large, and to the order.
template <class Policy, class Table, class Lists, class Out, class Empty = detail::value_of<Table>,
          class... Options>
void gather_lists(const Policy& policy, Table&& table, const Lists& lists, const Out& out,
                  const Empty& empty, const Options&... options) {
  using namespace detail::takes;
  static_assert(!(std::is_same_v<Options, detail::skip_option> || ...),
                "warpfit: gather_lists takes wf::fill_with and not wf::skip");
  using accepted = detail::accepted_options<detail::bounds_kind, detail::order_kind>;
  accepted::check<Options...>();
  if constexpr (detail::are_accepted<detail::argument::table<Table>,
                                     detail::argument::lists<Lists, views | only_rows>,
                                     detail::argument::out<Out, only_rows>>()) {
    constexpr const char* name = "gather_lists";
    constexpr bool has_order = accepted::count<detail::order_kind, Options...> != 0;
    using value = detail::value_of<Table>;
    static_assert(std::is_same_v<detail::value_of<Out>, value>,
                  "warpfit: the table and the output must have one element type");
    static_assert(!has_order || !detail::has_count<Lists>,
                  "warpfit: with an order, wf::first goes on the order");

    const auto where = detail::policy_of(policy);
    const auto bounds = detail::bounds_option(options...);
    const auto fill = detail::fill_values<value>(name, bounds);
    const auto padding = detail::checked_value<value>(name, "empty", empty);
    const auto slots = detail::input_of(lists);
    const auto order =
        detail::option_or<detail::order_kind>(detail::order_option<span<const int>>{}, options...)
            .lists;
    const detail::region to = detail::writes("out", detail::output_rows(out));
    if constexpr (detail::is_view<Lists> || detail::is_view<std::decay_t<decltype(order)>>)
      detail::check_arguments(where, name, detail::regions_of("lists", slots),
                              detail::regions_of("the order", order), to);
    const detail::late_count count = detail::count_of(slots, order);
    detail::view_store store{where, name};
    detail::gather_lists_erased(
        where,
        {detail::reads("table", detail::input_span(table)),
         detail::reads("lists", store.stored(slots, detail::count_of(slots))),
         std::is_signed_v<detail::value_of<Lists>>,
         has_order ? std::optional{detail::integers_of(store.stored(order, count))} : std::nullopt,
         to, &padding, fill ? &cuda::std::get<0>(*fill) : nullptr, detail::mode_of(bounds), count});
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit
