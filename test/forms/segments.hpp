// Draws of the operations that take offsets, but for gather_reduce.
#pragma once

#include <cuda/atomic>

#include "forms/target.hpp"
#include "support/softmax.hpp"

namespace test::forms {

// An input and its segments.
template <class T>
struct segmented {
  segmented(trial& d, form_set in_forms, form_set offset_forms)
      : kind{d.pick(in_forms)},
        width{d.width_for(kind)},
        in{d, "in", kind, d.rows_for(width), width},
        offsets{draw_offsets(d, offset_forms, in.kept)} {}

  form_set kind;
  int64_t width;
  operand<T> in;
  operand<int> offsets;
};

template <form_set In, form_set Offsets>
void draw_reduce_segments(policy_test& t) {
  trial d{t, "reduce_segments"};
  const segmented<int> s{d, In, Offsets};
  target<int> out{d, "out", s.kind, s.offsets.rows - 1, s.width};
  out.fill_rows(0, s.offsets.kept, 0);
  for (int64_t k = 0; k < s.offsets.kept; ++k) {
    for (int64_t i = s.offsets(k); i < s.offsets(k + 1); ++i) {
      for (int64_t c = 0; c < s.width; ++c) add_to(out(k, c), s.in(i, c));
    }
  }
  const auto call = [&](auto p) {
    with_both<In, Offsets>(s.in, s.offsets, [&](const auto& from, const auto& starts) {
      wf::reduce_segments(p, from, starts, out.rows(), wf::sum{});
    });
  };
  if (d.call<In | Offsets>(call)) out.check();
}

template <form_set In, form_set Offsets>
void draw_scan_segments(policy_test& t) {
  trial d{t, "scan_segments"};
  const segmented<int> s{d, In, Offsets};
  target<int> out{d, "out", s.in.rows};
  const bool is_exclusive = d.random.one_in(2);
  d.note(is_exclusive ? "exclusive" : "inclusive");
  for (int64_t k = 0; k < s.offsets.kept; ++k) {
    for (int i = s.offsets(k), total = 0; i < s.offsets(k + 1); total += s.in(i++))
      out(i) = is_exclusive ? total : total + s.in(i);
  }
  const auto call = [&](auto p) {
    with_both<In, Offsets>(s.in, s.offsets, [&](const auto& from, const auto& starts) {
      is_exclusive ? wf::scan_segments(p, from, starts, out.range(), wf::sum{}, wf::exclusive)
                   : wf::scan_segments(p, from, starts, out.range(), wf::sum{});
    });
  };
  if (d.call<In | Offsets>(call)) out.check();
}

template <form_set In, form_set Offsets>
void draw_softmax_segments(policy_test& t) {
  trial d{t, "softmax_segments"};
  const segmented<float> s{d, In, Offsets};
  const target<float> out{d, "out", s.kind, s.in.rows, s.width};
  const auto call = [&](auto p) {
    with_both<In, Offsets>(s.in, s.offsets, [&](const auto& from, const auto& starts) {
      wf::softmax_segments(p, from, starts, out.rows());
    });
  };
  if (!d.call<In | Offsets>(call)) return;
  const std::vector<int64_t> ends(s.offsets.values.begin(),
                                  s.offsets.values.begin() + s.offsets.kept + 1);
  EXPECT_TRUE(is_softmax(s.in.values, {s.in.rows, s.width, s.width, 1}, ends, out.found(),
                         out.shape, out.expected));
}

template <form_set In, form_set Offsets>
void draw_expand(policy_test& t) {
  trial d{t, "expand"};
  const form_set kind = d.pick(In);
  const int64_t width = d.width_for(kind);
  target<int> out{d, "out", kind, d.rows_for(width), width};
  const operand<int> offsets = draw_offsets(d, Offsets, out.shape.rows);
  const operand<int> in{d, "in", kind, offsets.rows - 1, width};
  for (int64_t k = 0; k < std::min(in.kept, offsets.kept); ++k) {
    for (int64_t i = offsets(k); i < offsets(k + 1); ++i) out.copy_row(i, in, k);
  }
  const auto call = [&](auto p) {
    with_both<In, Offsets>(in, offsets, [&](const auto& from, const auto& starts) {
      wf::expand(p, from, starts, out.rows());
    });
  };
  if (d.call<In | Offsets>(call)) out.check();
}

template <form_set In, form_set Offsets, form_set Indices>
void draw_gather_segments(policy_test& t) {
  trial d{t, "gather_segments"};
  const operand<int> in{d, "in", d.pick(In), d.rows_for(10)};
  const operand<int> offsets = draw_offsets(d, Offsets, in.kept, 300);
  if (offsets.kept == 0) return;  // no index could be in range
  const index_operand indices{d, "indices", Indices, d.rows_for(100), offsets.kept};
  target<int> out_offsets{d, "out_offsets", indices.entries.rows + 1};
  std::vector<int> taken;
  out_offsets(0) = 0;
  for (int64_t k = 0; k < indices.entries.kept; ++k) {
    if (const int64_t s = indices.row(k); s >= 0)
      taken.insert(taken.end(), in.values.begin() + offsets(s), in.values.begin() + offsets(s + 1));
    out_offsets(k + 1) = static_cast<int>(taken.size());
  }
  target<int> out{d, "out", static_cast<int64_t>(taken.size()) + d.random.between(0, 9)};
  std::copy(taken.begin(), taken.end(), out.expected.begin());
  const auto call = [&](auto p) {
    with_entries<In, Indices>(in, indices, [&](const auto& from, const auto& at, auto... option) {
      offsets.with<Offsets>([&](const auto& starts) {
        wf::gather_segments(p, from, starts, at, out.range(), out_offsets.range(), option...);
      });
    });
  };
  if (!d.call<In | Offsets | Indices>(call)) return;
  out_offsets.check();
  out.check();
}

struct note_visit {
  int* out;

  WARPFIT_HOST_DEVICE void operator()(int64_t segment, int64_t position) const {
    cuda::atomic_ref<int, cuda::thread_scope_device>{out[position]}.fetch_add(
        static_cast<int>(segment) + 1, cuda::memory_order_relaxed);
  }
};

template <form_set Offsets, form_set Order>
void draw_segment_loop(policy_test& t) {
  trial d{t, "for_each_in_segments"};
  target<int> out{d, "out", d.rows_for(10)};
  const operand<int> offsets = draw_offsets(d, Offsets, out.shape.rows, 300);
  if (offsets.kept == 0) return;  // no index could be in range
  const index_operand order{d, "order", Order, d.rows_for(100), offsets.kept};
  for (int64_t k = 0; k < order.entries.kept; ++k) {
    const int64_t s = order.row(k);
    if (s < 0) continue;
    for (int64_t i = offsets(s); i < offsets(s + 1); ++i) add_to(out(i), s + 1);
  }
  const auto call = [&](auto p) {
    with_entries<Offsets, Order>(
        offsets, order, [&](const auto& starts, const auto& named, auto... option) {
          wf::for_each_in_segments(p, starts, note_visit{out.range().data()}, wf::order(named),
                                   option...);
        });
  };
  if (d.call<Offsets | Order>(call)) out.check();
}

}  // namespace test::forms
