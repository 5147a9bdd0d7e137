// The operations that move elements or rows of any type without looking at them.
#pragma once

#include <memory>

#include "array.hpp"

namespace binding {

void fill(policy, cells_out out, number value);
void copy(policy, cells_in values, cells_out out);
void gather(policy, rows_in table, indices_or_plan, rows_out out, std::optional<number> fill_with,
            out_of_range);
void gather_lists(policy, flat_in table, rows_in lists, rows_out out, number empty);
void scatter(policy, rows_in values, indices_or_plan, rows_out out, out_of_range);
void scatter_lists(policy, rows_in values, rows_in lists, rows_out out, out_of_range);
void expand(policy, rows_in values, flat_in offsets, rows_out out);

/// Zeroes the rows of a new result that lie outside all segments, which the library leaves alone.
void clear_margins(policy, rows_out out, flat_in offsets);

void gather_segments(policy, flat_in values, flat_in offsets, flat_in indices, flat_out out,
                     flat_out out_offsets, out_of_range);
i64 select(policy, rows_in values, flat_in mask, rows_out out);
std::unique_ptr<wf::index_plan> make_plan(policy, flat_in indices, i64 table_size, bool gathers,
                                          bool scatters, out_of_range);

/// Calls f with the tag of an unsigned integer that has the size of the elements of both arrays.
template <class F>
void with_word(const array& in, const array& out, F f) {
  out.require(in.type);
  switch (in.type.bits) {
    case 8:
      return f(type_tag<std::uint8_t>{});
    case 16:
      return f(type_tag<std::uint16_t>{});
    case 32:
      return f(type_tag<std::uint32_t>{});
    case 64:
      return f(type_tag<std::uint64_t>{});
    default:
      in.refuse_type("elements of 8 to 64 bits");
  }
}

/// Calls f(policy, in, out), with the arrays as matrices of such words.
template <class F>
void with_words(const policy& where, const array& in, const array& out, F f) {
  with_word(in, out, [&](auto type) {
    using word = decltype(+type);
    std::visit([&](auto p) { f(p, in.words<word>(), out.words<word>()); }, where);
  });
}

}  // namespace binding
