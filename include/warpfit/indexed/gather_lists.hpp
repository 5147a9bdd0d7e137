#pragma once

#include <optional>

#include <warpfit/indexed/detail/move/request.hpp>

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
};

void gather_lists_erased(gpu_policy policy, const lists_request& request);
void gather_lists_erased(host_policy policy, const lists_request& request);

}  // namespace detail

/// out(i, j) = table[lists(i, j)], or `empty` where that index is negative. With wf::order(o),
/// which may have any length and repeats, output row i takes list o[i]. wf::fill_with and wf::clamp
/// apply to indices that are too large, and to the order.
template <class Policy, class Table, class Lists, class Out, class... Options>
void gather_lists(const Policy& policy, Table&& table, const Lists& lists, const Out& out,
                  const detail::value_of<Table>& empty, const Options&... options) {
  using value = detail::value_of<Table>;
  static_assert(detail::is_mdspan<Lists> && detail::is_mdspan<Out>,
                "warpfit: lists and out must each be a wf::matrix or an mdspan of rank 2");
  static_assert(detail::is_integer<typename Lists::value_type>,
                "warpfit: lists must hold integers");
  static_assert(std::is_same_v<typename Out::value_type, value>,
                "warpfit: the table and the output must have one element type");
  static_assert(!(std::is_same_v<Options, detail::skip_option> || ...),
                "warpfit: gather_lists takes wf::fill_with and not wf::skip");
  detail::accepted_options<detail::bounds_kind, detail::order_kind>::check<Options...>();

  const auto bounds = detail::bounds_option(options...);
  const auto fill = detail::fill_values<value>(bounds);
  std::optional<detail::integer_array> chosen;
  if constexpr ((std::is_same_v<Options, detail::order_option> || ...)) {
    chosen = detail::option_or<detail::order_kind>(0, options...).lists;
  }
  detail::gather_lists_erased(
      detail::policy_of(policy),
      {detail::reads("table", detail::input_span(table)),
       detail::reads("lists", detail::input_rows(lists)),
       std::is_signed_v<typename Lists::value_type>, chosen,
       detail::writes("out", detail::output_rows(out)), &empty,
       fill ? &cuda::std::get<0>(*fill) : nullptr, detail::mode_of(bounds)});
}

}  // namespace warpfit
