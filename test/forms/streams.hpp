// Draws of the operations that walk whole arrays or matrices: streaming, reductions and scans.
#pragma once

#include "forms/target.hpp"

namespace test::forms {

template <form_set X, form_set Y>
void draw_streaming(policy_test& t) {
  trial d{t, "copy, scale, add, triad and nstream"};
  const operand<float> x{d, "x", d.pick(X), d.rows_for(1)};
  const operand<float> y{d, "y", d.pick(Y), x.rows};
  target<float> copied{d, "copy", x.rows};
  target<float> scaled{d, "scale", x.rows};
  target<float> added{d, "add", x.rows};
  target<float> triads{d, "triad", x.rows};
  target<float> streamed{d, "nstream", x.rows};
  for (int64_t i = 0; i < x.kept; ++i) {
    copied(i) = x(i);
    scaled(i) = 2 * x(i);
    if (i >= y.kept) continue;
    added(i) = x(i) + y(i);
    triads(i) = x(i) + 2 * y(i);
    streamed(i) += triads(i);
  }
  const auto call = [&](auto p) {
    with_both<X, Y>(x, y, [&](const auto& a, const auto& b) {
      wf::copy(p, a, copied.range());
      wf::scale(p, 2, a, scaled.range());
      wf::add(p, a, b, added.range());
      wf::triad(p, a, 2, b, triads.range());
      wf::nstream(p, a, 2, b, streamed.range());
    });
  };
  if (!d.call<X | Y>(call)) return;
  for (const target<float>* each : {&copied, &scaled, &added, &triads, &streamed}) each->check();
}

struct alternating_sum {
  WARPFIT_HOST_DEVICE int operator()(int a, int b = 0) const { return a - b; }
};

template <form_set In>
void draw_functors(policy_test& t) {
  trial d{t, "transform and transform_reduce"};
  const form_set kind = d.pick(In);
  const operand<int> in{d, "in", kind, d.rows_for(1), d.width_for(kind)};
  target<int> out{d, "transform", in.rows};
  target<int> total{d, "transform_reduce", 1};
  total(0) = 0;
  for (int64_t i = 0; i < in.kept; ++i) {
    out(i) = in(i) - (in.columns == 2 ? in(i, 1) : 0);
    add_to(total(0), out(i));
  }
  const auto call = [&](auto p) {
    in.with<In>([&](const auto& from) {
      wf::transform(p, from, out.range(), alternating_sum{});
      wf::transform_reduce(p, from, alternating_sum{}, total.range(), wf::sum{});
    });
  };
  if (!d.call<In>(call)) return;
  out.check();
  total.check();
}

template <form_set X, form_set Y>
void draw_reduce_and_dot(policy_test& t) {
  trial d{t, "reduce and dot"};
  const operand<int> x{d, "x", d.pick(X), d.rows_for(1)};
  const operand<int> y{d, "y", d.pick(Y), x.rows};
  target<int> total{d, "reduce", 1};
  target<int> product{d, "dot", 1};
  total(0) = product(0) = 0;
  for (int64_t i = 0; i < x.kept; ++i) {
    add_to(total(0), x(i));
    if (i < y.kept) add_to(product(0), int64_t{x(i)} * y(i));
  }
  const auto call = [&](auto p) {
    with_both<X, Y>(x, y, [&](const auto& a, const auto& b) {
      wf::reduce(p, a, total.range(), wf::sum{});
      wf::dot(p, a, b, product.range());
    });
  };
  if (!d.call<X | Y>(call)) return;
  total.check();
  product.check();
}

template <form_set In>
void draw_scans(policy_test& t) {
  trial d{t, "scan and make_offsets"};
  auto lengths = d.random.small_values<int>(d.rows_for(1));
  for (int& length : lengths) length = std::abs(length);
  const operand<int> in{d, "in",    d.pick(In),
                        1, lengths, d.random.between(0, static_cast<int64_t>(lengths.size()))};
  target<int> inclusive{d, "scan", in.rows};
  target<int> exclusive{d, "the exclusive scan", in.rows + 1};
  target<int> offsets{d, "make_offsets", in.rows + 1};
  exclusive(0) = offsets(0) = 0;
  for (int64_t i = 0; i < in.kept; ++i)
    inclusive(i) = exclusive(i + 1) = offsets(i + 1) = offsets(i) + in(i);
  const auto call = [&](auto p) {
    in.with<In>([&](const auto& from) {
      wf::scan(p, from, inclusive.range(), wf::sum{});
      wf::scan(p, from, exclusive.range(), wf::sum{}, wf::exclusive);
      wf::make_offsets(p, from, offsets.range());
    });
  };
  if (!d.call<In>(call)) return;
  for (const target<int>* each : {&inclusive, &exclusive, &offsets}) each->check();
}

template <form_set A, form_set B>
void draw_lines(policy_test& t) {
  trial d{t, "reduce_each_row, reduce_each_column and dot_each_row"};
  const int64_t width = d.width_for(form::matrix);
  const operand<int> a{d, "a", d.pick(A), d.rows_for(width), width};
  const operand<int> b{d, "b", d.pick(B), a.rows, width};
  target<int> rows{d, "reduce_each_row", a.rows};
  target<int> columns{d, "reduce_each_column", width};
  target<int> dots{d, "dot_each_row", a.rows};
  const bool takes_rows =
      a.kind != form::counted_matrix || width == 1 || a.shape.column_stride == 1;
  rows.fill_rows(0, takes_rows ? a.kept : 0, 0);
  columns.fill_rows(0, width, 0);
  dots.fill_rows(0, std::min(a.kept, b.kept), 0);
  for (int64_t i = 0; i < a.kept; ++i) {
    for (int64_t c = 0; c < width; ++c) {
      if (takes_rows) rows(i) += a(i, c);
      columns(c) += a(i, c);
      if (i < b.kept) dots(i) += a(i, c) * b(i, c);
    }
  }
  const auto call = [&](auto p) {
    with_both<A, B>(a, b, [&](const auto& left, const auto& right) {
      if (takes_rows) wf::reduce_each_row(p, left, rows.range(), wf::sum{});
      wf::reduce_each_column(p, left, columns.range(), wf::sum{});
      wf::dot_each_row(p, left, right, dots.range());
    });
  };
  if (!d.call<A | B>(call)) return;
  for (const target<int>* each : {&rows, &columns, &dots}) each->check();
}

}  // namespace test::forms
