// A gather whose output is a wf::into.
//
// The direct kernel calls the functor itself. Plans, windows, the library path and the host only
// move words, so their results go through scratch.
#pragma once

#include <warpfit/indexed/detail/move/inputs.hpp>
#include <warpfit/parts/write/finish.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// Runs the direct kernel, unless that would be slower or the policy forbids it.
template <class Table, class Indices, class Output, class Option, class Otherwise>
void gather_directly(gpu_policy policy, const Table& table, const Indices& indices,
                     const Output& out, const Option& option, Otherwise otherwise) {
  using value = value_of<Output>;
  constexpr direction way = direction::gather;
  const auto fill = detail::fill_values<value>("gather", option);
  auto checked = detail::checked_reader_of(indices, table.size(), detail::mode_of(option));
  auto column = detail::viewed_column_of<way>(table, checked, out,
                                              fill ? &cuda::std::get<0>(*fill) : nullptr);
  const std::int64_t row_bytes = out.columns * std::int64_t{sizeof(value)};
  const viewed_move<way, decltype(checked), decltype(column)> call{
      "gather",
      checked,
      {column},
      detail::count_of(indices),
      {use_of(way), row_bytes, row_bytes, out.columns > 1},
      detail::identity_of_view<Indices>()};
  detail::dispatch_unless_stored(policy, call, otherwise);
}

template <class Policy, class Table, class Indices, class Output, class Option>
void gather_into(Policy policy, Table& given, const Indices& indices, const Output& out,
                 const Option& option) {
  constexpr bool types_agree = std::is_same_v<value_of<Table>, value_of<Output>>;
  static_assert(types_agree,
                "warpfit: wf::into must have the type of the table's elements, and takes no zip");
  if constexpr (types_agree) {
    constexpr const char* name = "gather";
    const auto table = detail::input_of(given);
    check_size(name, "out", out.rows, "indices", detail::entries_in(indices), "entries");
    check_size(name, "out", out.columns, "table", detail::width_of(table), "columns");
    const auto in_two_steps = [&] {
      detail::through_memory(policy, name, out, detail::count_of(indices), [&](const auto& to) {
        detail::move_inputs<direction::gather>(policy, given, indices, to, option);
      });
    };
    if constexpr (can_launch_on_views<Policy> && !std::is_same_v<Indices, index_argument> &&
                  !is_into_rows<Output>) {
      detail::check_arguments(policy, name, detail::index_regions(indices),
                              detail::regions_of("table", table));
      detail::gather_directly(policy, table, indices, out, option, in_two_steps);
    } else {
      in_two_steps();
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
