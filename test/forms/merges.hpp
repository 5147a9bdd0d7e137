// Draws of scatter_reduce, reduce_by_index, gather_reduce and histogram.
#pragma once

#include "forms/moves.hpp"

namespace test::forms {

// Weights of some of those forms; with no forms, there are none.
class weights_operand {
 public:
  weights_operand(trial& d, form_set allowed, int64_t entries, int64_t width) {
    if (allowed == 0) return;
    const form_set kind = d.pick(allowed);
    const int64_t heads = (kind & form::with_rows) != 0
                              ? d.random.pick<int64_t>({1, width, width % 2 == 0 ? 2 : 1})
                              : 1;
    given_.emplace(d, "weights", kind, entries, heads);
    head_width_ = width / heads;
  }

  int64_t operator()(int64_t entry, int64_t column) const {
    return given_ ? (*given_)(entry, column / head_width_) : 1;
  }
  int64_t cut(int64_t entries) const { return given_ ? std::min(entries, given_->kept) : entries; }

  // Calls f(option...).
  template <form_set Forms, class F>
  void with(F f) const {
    if constexpr (Forms == 0) {
      f();
    } else {
      given_.value().with<Forms>([&](const auto& factors) { f(wf::weights(factors)); });
    }
  }

 private:
  std::optional<operand<int>> given_;
  int64_t head_width_ = 1;
};

inline void add_entries(sent_entries& e, const weights_operand& weights) {
  for (int64_t i = 0; i < weights.cut(e.kept); ++i) {
    for (int64_t c = 0, row = e.indices.row(i); c < e.width && row >= 0; ++c)
      add_to(e.out(row, c), weights(i, c) * e.in(i, c));
  }
}

template <form_set In, form_set Indices, form_set Weights = 0>
void draw_scatter_reduce(policy_test& t) {
  trial d{t, "scatter_reduce"};
  sent_entries e{d, In, Indices};
  if (e.indices.lacks_plan()) return;
  form_set allowed = e.indices.is_plan() ? Weights & ~form::with_count : Weights;
  if ((e.kind & form::zips) != 0) allowed &= ~form::with_rows;  // a zip's columns are no heads
  const weights_operand weights{d, allowed, e.in.rows, e.width};
  add_entries(e, weights);
  const auto call = [&](auto p) {
    with_entries<In, Indices>(
        e.in, e.indices, [&](const auto& from, const auto& at, auto... option) {
          weights.with<beside<decltype(at)>(Weights)>([&](auto... factors) {
            wf::scatter_reduce(p, from, at, e.out.like(from), wf::sum{}, option..., factors...);
          });
        });
  };
  if (d.call<In | Indices | Weights>(call)) e.out.check();
}

template <form_set In, form_set Indices>
void draw_reduce_by_index(policy_test& t) {
  trial d{t, "reduce_by_index"};
  sent_entries e{d, In, Indices};
  if (e.indices.lacks_plan()) return;
  e.out.fill_rows(0, e.rows, 0);
  add_entries(e, {d, 0, 0, 0});
  const auto call = [&](auto p) {
    with_entries<In, Indices>(
        e.in, e.indices, [&](const auto& from, const auto& at, auto... option) {
          wf::reduce_by_index(p, from, at, e.out.rows(), wf::sum{}, option...);
        });
  };
  if (d.call<In | Indices>(call)) e.out.check();
}

template <form_set Table, form_set Indices, form_set Offsets, form_set Weights = 0>
void draw_bags(policy_test& t) {
  trial d{t, "gather_reduce"};
  const form_set kind = d.pick(Table);
  const int64_t width = d.width_for(kind);
  const operand<int> table{d, "table", kind, 1 + d.rows_for(width), width};
  const index_operand indices{d, "indices", Indices, d.rows_for(width), table.rows};
  const weights_operand weights{d, Weights, indices.entries.rows, width};
  const operand<int> offsets = draw_offsets(d, Offsets, weights.cut(indices.entries.kept));
  target<int> out{d, "out", kind, offsets.rows - 1, width};
  out.fill_rows(0, offsets.kept, 0);
  for (int64_t bag = 0; bag < offsets.kept; ++bag) {
    for (int64_t i = offsets(bag); i < offsets(bag + 1); ++i) {
      for (int64_t c = 0, row = indices.row(i); c < width && row >= 0; ++c)
        add_to(out(bag, c), weights(i, c) * table(row, c));
    }
  }
  const auto call = [&](auto p) {
    with_entries<Table, Indices>(
        table, indices, [&](const auto& from, const auto& at, auto... option) {
          offsets.with<Offsets>([&](const auto& starts) {
            weights.with<Weights>([&](auto... factors) {
              wf::gather_reduce(p, from, at, starts, out.rows(), wf::sum{}, option..., factors...);
            });
          });
        });
  };
  if (d.call<Indices | Offsets | Weights>(call)) out.check();
}

template <form_set Indices>
void draw_histogram(policy_test& t) {
  trial d{t, "histogram"};
  const int64_t bins = 1 + d.rows_for(d.random.pick({1, 200}));
  const index_operand indices{d, "indices", Indices, d.rows_for(1), bins};
  target<int> counts{d, "counts", bins};
  counts.fill_rows(0, bins, 0);
  for (int64_t i = 0; i < indices.entries.kept; ++i) {
    if (indices.row(i) >= 0) ++counts(indices.row(i));
  }
  const auto call = [&](auto p) {
    indices.with<Indices>(wf::skip, [&](const auto& at, auto... option) {
      wf::histogram(p, at, counts.range(), option...);
    });
  };
  if (d.call<Indices>(call)) counts.check();
}

}  // namespace test::forms
