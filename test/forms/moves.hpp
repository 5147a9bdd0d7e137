// Draws of gather, scatter and gather_lists.
#pragma once

#include "forms/target.hpp"

namespace test::forms {

template <form_set Table, form_set Indices>
void draw_gather(policy_test& t) {
  trial d{t, "gather"};
  const form_set kind = d.pick(Table);
  const int64_t width = d.width_for(kind);
  const operand<int> table{d, "table", kind, 1 + d.rows_for(width), width};
  // A plan keeps one fill value, and a zip needs two.
  const index_operand indices{d, "indices", kind == form::zip ? Indices & ~form::plan : Indices,
                              d.rows_for(width), table.rows};
  if (indices.lacks_plan()) return;
  target<int> out{d, "out", kind, indices.entries.rows, width};
  for (int64_t i = 0; i < indices.entries.kept; ++i)
    indices.row(i) < 0 ? out.fill_rows(i, i + 1, filler) : out.copy_row(i, table, indices.row(i));
  const auto call = [&](auto p) {
    table.with<Table>([&](const auto& from) {
      const auto gather = [&](const auto& at, auto... option) {
        wf::gather(p, from, at, out.like(from), option...);
      };
      if constexpr (wf::detail::is_zip<std::decay_t<decltype(from)>>) {
        indices.with<Indices>(wf::fill_with(filler, filler), gather);
      } else {
        indices.with<Indices>(wf::fill_with(filler), gather);
      }
    });
  };
  if (d.call<Indices>(call)) out.check();
}

// The arguments of a call that sends entries to the rows that indices name.
struct sent_entries {
  sent_entries(trial& d, form_set in_forms, form_set index_forms)
      : kind{d.pick(in_forms)},
        width{d.width_for(kind)},
        rows{1 + d.rows_for(width)},
        indices{d, "indices",
                (kind & form::with_count) != 0 ? index_forms & ~form::plan : index_forms,
                d.rows_for(width), rows},
        in{d, "in", kind, indices.entries.rows, width},
        out{d, "out", kind, rows, width},
        kept{std::min(in.kept, indices.entries.kept)} {}

  form_set kind;
  int64_t width;
  int64_t rows;
  index_operand indices;
  operand<int> in;
  target<int> out;
  int64_t kept;
};

template <form_set In, form_set Indices>
void draw_scatter(policy_test& t) {
  trial d{t, "scatter"};
  sent_entries e{d, In, Indices};
  const auto call = [&](auto p) {
    with_entries<In, Indices>(e.in, e.indices,
                              [&](const auto& from, const auto& at, auto... option) {
                                wf::scatter(p, from, at, e.out.like(from), option...);
                              });
  };
  if (e.indices.lacks_plan() || !d.call<In | Indices>(call)) return;
  for (int64_t i = 0; i < e.kept; ++i) {
    if (e.indices.row(i) >= 0) e.out.copy_row(e.indices.row(i), e.in, i);
  }
  // Without a plan, any writer may win a cell.
  const std::vector<int> found = e.out.found();
  for (int64_t i = 0; i < e.kept && !e.indices.is_plan(); ++i) {
    for (int64_t c = 0, row = e.indices.row(i); c < e.width && row >= 0; ++c) {
      if (found[e.out.shape.at(row, c)] == e.in(i, c)) e.out(row, c) = e.in(i, c);
    }
  }
  e.out.check();
}

// With no forms of order, there is none.
template <form_set Lists, form_set Order>
void draw_lists(policy_test& t) {
  constexpr int empty = -55;
  trial d{t, "gather_lists"};
  const operand<int> table{d, "table", form::stored, 1 + d.rows_for(1)};
  const int64_t width = d.width_for(form::matrix);
  const int64_t rows = 1 + d.rows_for(width);
  auto slots = as<int>(d.random.indices(rows * width, table.rows + 1));
  for (int& slot : slots) --slot;
  const operand<int> lists{d, "lists", d.pick(Lists), width, slots, d.random.between(0, rows)};
  std::optional<index_operand> order;
  if (Order != 0) order.emplace(d, "order", Order, d.rows_for(width), rows);
  target<int> out{d, "out", form::matrix, order ? order->entries.rows : rows, width};
  for (int64_t i = 0; i < (order ? order->entries.kept : lists.kept); ++i) {
    const int64_t list = order ? order->row(i) : i;
    for (int64_t c = 0; c < width; ++c)
      out(i, c) = list < 0 ? filler : lists(list, c) < 0 ? empty : table(lists(list, c));
  }
  const auto call = [&](auto p) {
    table.with<form::stored>([&](const auto& from) {
      lists.with<Lists>([&](const auto& at) {
        const auto gather = [&](auto... option) {
          wf::gather_lists(p, from, at, out.rows(), int{empty}, option...);
        };
        if constexpr (Order == 0) {
          gather();
        } else {
          order.value().with<Order>(wf::fill_with(filler), [&](const auto& named, auto... option) {
            gather(wf::order(named), option...);
          });
        }
      });
    });
  };
  if (d.call<Lists | Order>(call)) out.check();
}

}  // namespace test::forms
