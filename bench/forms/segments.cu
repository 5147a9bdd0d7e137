// The operations on segments, in every form.
#include "forms/plain.cuh"

namespace bench::forms {
namespace {

/// load(i, pack) gives N columns of entry i.
template <int N, class Offset, class Load>
std::function<void()> plain_sums(const arguments& a, const Offset* offsets, const cells& walked,
                                 Load load, cells out) {
  return each_team(a.w, segment_grid(a, walked, N), [=] __device__(int s, int pack, team own) {
    wf::detail::pack<float, N> sums{};
    const Offset end = offsets[s + 1];
#pragma unroll 4
    for (Offset i = offsets[s] + own.lane; i < end; i += own.lanes) {
      const auto values = load(i, pack);
      for (int k = 0; k < N; ++k) sums.at[k] += values.at[k];
    }
    if (N == 1) sums.at[0] = own.sum(sums.at[0]);
    if (own.lane == 0) pack_at<N>(out, s, pack) = sums;
  });
}

template <int N>
struct load_row {
  cells in;
  __device__ auto operator()(int64_t i, int pack) const { return pack_at<N>(in, i, pack); }
};

struct load_view {
  laboured<float> view;
  __device__ wf::detail::pack<float, 1> operator()(int64_t i, int) const { return {{view(i)}}; }
};

/// Calls f(n, load) with the widest load of `in` that suits `out` too.
template <class F>
void with_load(const arguments& a, const cells& in, const cells& out, F f) {
  if (a.how.is_view) return f(std::integral_constant<int, 1>{}, load_view{a.functor_on(in.data)});
  with_pack(in, out, [&](auto n) { f(n, load_row<n()>{in}); });
}

template <int N, class Picker, bool IsWeighted>
struct load_picked {
  cells table;
  Picker row_of;
  const float* weights;

  __device__ auto operator()(int64_t i, int pack) const {
    const int row = row_of(i);
    auto values = pack_at<N>(table, max(row, 0), pack);
    const float weight = row < 0 ? 0 : IsWeighted ? weights[i] : 1;
    for (float& value : values.at) value *= weight;
    return values;
  }
};

/// Calls f with `in` and `out` as the public calls take them.
template <class F>
void with_elements_or_rows(const cells& in, const cells& out, F f) {
  in.columns == 1 ? f(as_span(in), as_span(out)) : f(as_matrix(in), as_matrix(out));
}

void sum_segments(wf::gpu_policy gpu, const arguments& a, const cells& in, const cells& out) {
  if (a.with_view(in.data, [&](auto view) {
        wf::reduce_segments(gpu, view, a.offsets_as<int32_t>(), as_span(out), wf::sum{});
      }))
    return;
  with_elements_or_rows(in, out, [&](auto from, auto to) {
    a.with_offsets([&](auto offsets, auto cut) {
      wf::reduce_segments(gpu, cut(from), offsets, to, wf::sum{});
    });
  });
}

struct read_position {
  const float* in;
  __host__ __device__ float operator()(int64_t /*segment*/, int64_t position) const {
    return in[position];
  }
};

void sum_loop(wf::gpu_policy gpu, const arguments& a, const cells& in, const cells& out) {
  a.with_offsets([&](auto offsets, auto /*cut*/) {
    wf::transform_reduce_segments(gpu, offsets, read_position{in.data}, as_span(out), wf::sum{});
  });
}

trial sums_trial(workload& w, const shape& work, const form& how, decltype(&sum_segments) sum) {
  const arguments a{w, work, how, has::offsets};
  const cells in = a.entry_input();
  const cells out = a.output(a.segment_bound);
  trial made;
  made.call = [=](wf::gpu_policy gpu) { sum(gpu, a, in, out); };
  a.with_offset_type([&](auto type) {
    with_load(a, in, out, [&](auto n, auto load) {
      made.plain = plain_sums<n()>(a, a.offsets_as<decltype(type)>().data(), in, load, out);
    });
  });
  const auto segment_of = a.segment_of;
  const int64_t width = work.width;
  const auto term_of = [=] __host__ __device__(int64_t i) {
    return term{segment_of[i / width] * width + i % width, value_at(i / width, i % width)};
  };
  expect(made, w, out, reference_sums(w, a.segments * width, work.entries * width, term_of),
         poison);
  return made;
}

template <auto Sum>
trial segments_trial(workload& w, const shape& work, const form& how) {
  return sums_trial(w, work, how, Sum);
}

trial bags_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::indices | has::offsets};
  const cells table = a.table_input();
  const cells out = a.output(a.segment_bound);
  const bool is_weighted = how.with == option::own;
  const auto weights = whole_values<float>(w, is_weighted ? work.entries : 0, 1, 2);
  const auto offsets_beside = [a](auto index) {
    constexpr bool is_narrow = sizeof index < 4 || std::is_same_v<decltype(index), int32_t>;
    return a.offsets_as<std::conditional_t<is_narrow, int32_t, int64_t>>();
  };
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    with_elements_or_rows(table, out, [&](auto from, auto to) {
      if (is_weighted)
        return wf::gather_reduce(gpu, from, a.indices_as<int32_t>(), offsets_beside(0), to,
                                 wf::sum{}, wf::weights(weights));
      a.with_indices(wf::skip, [&](auto indices, auto... options) {
        const auto offsets = offsets_beside(wf::detail::value_of<decltype(indices)>{});
        if constexpr (wf::detail::has_count<decltype(indices)>) {
          wf::gather_reduce(gpu, from, indices, wf::first(offsets, a.segment_count), to, wf::sum{});
        } else {
          wf::gather_reduce(gpu, from, indices, offsets, to, wf::sum{}, options...);
        }
      });
    });
  };
  with_pack(table, out, [&](auto n) {
    with_type(how.index, [&](auto type) {
      const auto row_of = picker_for(a, type);
      using picker = std::remove_const_t<decltype(row_of)>;
      const auto* offsets = offsets_beside(type).data();
      made.plain = plain_sums<n()>(a, offsets, table,
                                   load_picked<n(), picker, false>{table, row_of, nullptr}, out);
      if constexpr (std::is_same_v<decltype(type), int32_t>) {
        const load_picked<n(), picker, true> weighted{table, row_of, weights.data()};
        if (is_weighted) made.plain = plain_sums<n()>(a, offsets, table, weighted, out);
      }
    });
  });
  const auto segment_of = a.segment_of;
  const auto rows = a.rows;
  const int64_t width = work.width;
  const auto term_of = [=] __host__ __device__(int64_t i) {
    const int64_t entry = i / width;
    const float weight = rows[entry] < 0 ? 0 : is_weighted ? weights[entry] : 1;
    return term{segment_of[entry] * width + i % width, weight * value_at(rows[entry], i % width)};
  };
  expect(made, w, out, reference_sums(w, a.segments * width, work.entries * width, term_of),
         poison);
  return made;
}

template <int N, class Offset>
std::function<void()> plain_expand(const arguments& a, const Offset* offsets, cells in, cells out) {
  return each_team(a.w, segment_grid(a, out, N), [=] __device__(int s, int pack, team own) {
    const auto values = pack_at<N>(in, s, pack);
    const Offset end = offsets[s + 1];
    for (Offset i = offsets[s] + own.lane; i < end; i += own.lanes)
      pack_at<N>(out, i, pack) = values;
  });
}

trial expand_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::offsets};
  const cells in = a.input(a.segment_bound, 0, a.segments);
  const cells out = a.output(a.bound);
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    a.with_offsets([&](auto offsets, auto /*cut*/) {
      wf::expand(gpu, as_matrix(in), offsets, as_matrix(out));
    });
  };
  a.with_offset_type([&](auto type) {
    with_pack(in, out, [&](auto n) {
      made.plain = plain_expand<n()>(a, a.offsets_as<decltype(type)>().data(), in, out);
    });
  });
  const auto segment_of = a.segment_of;
  const int64_t width = work.width;
  const int64_t size = work.entries * width;
  const auto term_of = [=] __host__ __device__(int64_t i) {
    return term{i, value_at(segment_of[i / width], i % width)};
  };
  expect(made, w, rows_of(out, a.begin, work.entries), reference_sums(w, size, size, term_of),
         poison);
  return made;
}

/// Three passes, of which the last two mostly hit the caches.
template <int N, class Offset, class Load>
std::function<void()> plain_softmax(const arguments& a, const Offset* offsets, const cells& in,
                                    Load load, cells out) {
  return each_team(a.w, segment_grid(a, in, N), [=] __device__(int s, int pack, team own) {
    const auto for_each = [&, begin = offsets[s], end = offsets[s + 1]](auto use) {
#pragma unroll 4
      for (Offset i = begin + own.lane; i < end; i += own.lanes) use(i, load(i, pack));
    };
    float largest[N];
    float sums[N] = {};
    for (float& one : largest) one = -INFINITY;
    for_each([&](Offset, auto x) {
      for (int k = 0; k < N; ++k) largest[k] = fmaxf(largest[k], x.at[k]);
    });
    if (N == 1) largest[0] = own.all(largest[0], cuda::maximum<>{});
    for_each([&](Offset, auto x) {
      for (int k = 0; k < N; ++k) sums[k] += __expf(x.at[k] - largest[k]);
    });
    if (N == 1) sums[0] = own.sum(sums[0]);
    for_each([&](Offset i, auto x) {
      for (int k = 0; k < N; ++k) x.at[k] = __fdividef(__expf(x.at[k] - largest[k]), sums[k]);
      pack_at<N>(out, i, pack) = x;
    });
  });
}

trial softmax_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::offsets};
  const cells in = a.entry_input();
  const cells out = a.output(a.bound);
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    if (a.with_view(in.data, [&](auto view) {
          wf::softmax_segments(gpu, view, a.offsets_as<int32_t>(), as_span(out));
        }))
      return;
    a.with_offsets([&](auto offsets, auto cut) {
      wf::softmax_segments(gpu, cut(as_matrix(in)), offsets, as_matrix(out));
    });
  };
  a.with_offset_type([&](auto type) {
    with_load(a, in, out, [&](auto n, auto load) {
      made.plain = plain_softmax<n()>(a, a.offsets_as<decltype(type)>().data(), in, load, out);
    });
  });
  const auto segment_of = a.segment_of;
  const int64_t width = work.width;
  const int64_t size = work.entries * width;
  const auto power = [=] __host__ __device__(int64_t i) {
    return term{segment_of[i / width] * width + i % width, exp(value_at(i / width, i % width))};
  };
  const auto totals = reference_sums(w, a.segments * width, size, power);
  const auto share = [=] __host__ __device__(int64_t i) {
    return term{i, power(i).value / totals[power(i).cell]};
  };
  expect(made, w, rows_of(out, a.begin, work.entries), reference_sums(w, size, size, share), poison,
         1e-4);
  return made;
}

template <class Offset>
std::function<void()> plain_scans(const arguments& a, const Offset* offsets, cells in, cells out) {
  return each_team(a.w, segment_grid(a, in, 1), [=] __device__(int s, int, team own) {
    float before = 0;
    const Offset end = offsets[s + 1];
    for (Offset i = offsets[s] + own.lane; i - own.lane < end; i += own.lanes) {
      float sum = i < end ? in.data[i] : 0;
      for (int step = 1; step < own.lanes; step *= 2) {
        const float earlier = __shfl_up_sync(own.mask(), sum, step, own.lanes);
        if (own.lane >= step) sum += earlier;
      }
      if (i < end) out.data[i] = before + sum;
      before += __shfl_sync(own.mask(), sum, own.lanes - 1, own.lanes);
    }
  });
}

trial scans_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::offsets};
  const cells in = a.entry_input();
  const cells out = a.output(a.bound);
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    a.with_offsets([&](auto offsets, auto cut) {
      wf::scan_segments(gpu, cut(as_span(in)), offsets, as_span(out), wf::sum{});
    });
  };
  a.with_offset_type([&](auto type) {
    made.plain = plain_scans(a, a.offsets_as<decltype(type)>().data(), in, out);
  });
  const auto used = as_span(rows_of(out, a.begin, work.entries));
  const auto segment_of = a.segment_of;
  made.reset = [=, &w] { w.fill(used, poison); };
  made.is_right = for_all(w, work.entries, [=] __host__ __device__(int64_t i) {
    const bool goes_on = i != 0 && segment_of[i] == segment_of[i - 1];
    return used[i] == (goes_on ? used[i - 1] : 0) + value_at(i, 0);
  });
  return made;
}

struct write_segment {
  float* out;
  __host__ __device__ void operator()(int64_t segment, int64_t position) const {
    out[position] = static_cast<float>(segment % 1024);
  }
};

template <class Offset>
std::function<void()> plain_loop(const arguments& a, const Offset* offsets, cells out) {
  return each_team(a.w, segment_grid(a, out, 1), [=] __device__(int s, int, team own) {
    const Offset end = offsets[s + 1];
    for (Offset i = offsets[s] + own.lane; i < end; i += own.lanes) write_segment{out.data}(s, i);
  });
}

trial loop_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::offsets};
  const cells out = a.output(a.bound);
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    a.with_offsets([&](auto offsets, auto /*cut*/) {
      wf::for_each_in_segments(gpu, offsets, write_segment{out.data});
    });
  };
  a.with_offset_type(
      [&](auto type) { made.plain = plain_loop(a, a.offsets_as<decltype(type)>().data(), out); });
  const auto segment_of = a.segment_of;
  const auto term_of = [=] __host__ __device__(int64_t i) {
    return term{i, static_cast<double>(segment_of[i] % 1024)};
  };
  expect(made, w, rows_of(out, a.begin, work.entries),
         reference_sums(w, work.entries, work.entries, term_of), poison);
  return made;
}

}  // namespace

std::vector<tried_operation> segment_operations() {
  constexpr unsigned of_elements = has::offsets | has::elements;
  constexpr unsigned any = of_elements | has::rows;
  return {
      {{"reduce_segments", any | has::view}, segments_trial<sum_segments>},
      {{"transform_reduce_segments", of_elements}, segments_trial<sum_loop>},
      {{"gather_reduce", any | has::indices | has::bounds_options | has::own_option}, bags_trial},
      {{"expand", any}, expand_trial},
      {{"softmax_segments", any | has::view}, softmax_trial},
      {{"scan_segments", of_elements}, scans_trial},
      {{"for_each_in_segments", of_elements}, loop_trial}};
}

}  // namespace bench::forms
