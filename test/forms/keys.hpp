// Draws of group, factorize and select.
#pragma once

#include <map>
#include <numeric>

#include "forms/target.hpp"

namespace test::forms {

template <form_set Carried, form_set Keys>
void draw_group(policy_test& t) {
  trial d{t, "group"};
  const form_set kind = d.pick(Carried);
  const int64_t width = d.width_for(kind);
  const int64_t groups = 1 + d.rows_for(1);
  const index_operand keys{d, "keys", Keys, d.rows_for(width), groups};
  const operand<int> in{d, "the carried input", kind, keys.entries.rows, width};
  target<int> out{d, "the carried output", kind, in.rows, width};
  target<int> order{d, "order", in.rows};
  target<int> offsets{d, "offsets", groups + 1};
  const int64_t kept = std::min(in.kept, keys.entries.kept);
  const auto group_of = [&](int64_t i) { return keys.row(i) < 0 ? groups : keys.row(i); };
  std::vector<int> next(groups + 2);
  for (int64_t i = 0; i < kept; ++i) ++next[group_of(i) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::copy_n(next.begin(), groups + 1, offsets.expected.begin());
  for (int i = 0; i < kept; ++i) {
    const int place = next[group_of(i)]++;
    order(place) = i;
    out.copy_row(place, in, i);
  }
  const auto call = [&](auto p) {
    with_entries<Carried, Keys>(in, keys, [&](const auto& from, const auto& by, auto... option) {
      wf::group(p, by, order.range(), offsets.range(), wf::carry(from, out.like(from)), option...);
    });
  };
  if (!d.call<Carried | Keys>(call)) return;
  for (const target<int>* each : {&offsets, &order, &out}) each->check();
}

template <form_set Keys>
void draw_factorize(policy_test& t) {
  trial d{t, "factorize"};
  const form_set kind = d.pick(Keys);
  const int64_t width = d.width_for(kind);
  const operand<int> keys{d, "keys", kind, d.rows_for(width), width};
  target<int> ids{d, "ids", keys.rows};
  target<int> distinct{d, "distinct", form::zip, keys.rows, width};
  target<int> count{d, "count", 1};
  std::map<std::pair<int, int>, int> seen;
  for (int64_t i = 0; i < keys.kept; ++i) {
    const auto [at, is_new] =
        seen.try_emplace({keys(i), keys(i, width - 1)}, static_cast<int>(seen.size()));
    ids(i) = at->second;
    if (is_new) distinct.copy_row(at->second, keys, i);
  }
  count(0) = static_cast<int>(seen.size());
  const auto call = [&](auto p) {
    keys.with<Keys>([&](const auto& from) {
      if constexpr (wf::detail::is_zip<std::decay_t<decltype(from)>>) {
        wf::factorize(p, from, ids.range(), distinct.like(from), count.range());
      } else {
        wf::factorize(p, from, ids.range(), distinct.range(), count.range());
      }
    });
  };
  if (!d.call<Keys>(call)) return;
  for (const target<int>* each : {&count, &ids, &distinct}) each->check();
}

// Expects the first rows in the order that was found, if they are the same rows.
inline void allow_any_order(target<int>& out, int64_t rows) {
  const auto sorted_rows = [&](const std::vector<int>& cells) {
    std::map<std::vector<int>, int> copies;
    std::vector<int> row(out.shape.columns);
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t c = 0; c < out.shape.columns; ++c) row[c] = cells[out.shape.at(i, c)];
      ++copies[row];
    }
    return copies;
  };
  const std::vector<int> found = out.found();
  if (sorted_rows(found) != sorted_rows(out.expected)) return;
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t c = 0; c < out.shape.columns; ++c) out(i, c) = found[out.shape.at(i, c)];
  }
}

template <form_set In, form_set Mask>
void draw_select(policy_test& t) {
  trial d{t, "select"};
  const form_set kind = d.pick(In);
  const int64_t width = d.width_for(kind);
  const operand<int> in{d, "in", kind, d.rows_for(width), width};
  auto flags = d.random.small_values<int>(in.rows);
  for (int& flag : flags) flag = std::max(flag, 0);
  const operand<int> mask{d, "mask", d.pick(Mask), 1, flags, d.random.between(0, in.rows)};
  target<int> out{d, "out", kind, in.rows, width};
  target<int> count{d, "count", 1};
  count(0) = 0;
  for (int64_t i = 0; i < std::min(in.kept, mask.kept); ++i) {
    if (mask(i) != 0) out.copy_row(count(0)++, in, i);
  }
  const bool is_ordered = !d.random.one_in(4);
  d.note(is_ordered ? "in order" : "unordered");
  const auto call = [&](auto p) {
    in.with<In>([&](const auto& from) {
      mask.with<Mask>([&](const auto& by) {
        is_ordered
            ? wf::select(p, from, out.like(from), count.range(), wf::where(by))
            : wf::select(p, from, out.like(from), count.range(), wf::where(by), wf::unordered);
      });
    });
  };
  if (!d.call<In | Mask>(call)) return;
  if (!is_ordered) allow_any_order(out, count(0));
  count.check();
  out.check();
}

}  // namespace test::forms
