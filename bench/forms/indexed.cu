// gather, the scatters and gather_lists, in every form.
#include "forms/plain.cuh"

namespace bench::forms {
namespace {

template <int N, class Picker>
std::function<void()> plain_gather(const arguments& a, cells table, Picker row_of, cells out) {
  const cell_grid grid = entry_grid(a, is_column_major(table) ? table : out, N);
  return each_team(a.w, grid, [=] __device__(int i, int pack, team) {
    const int row = row_of(i);
    pack_at<N>(out, i, pack) =
        row < 0 ? wf::detail::pack<float, N>{} : pack_at<N>(table, row, pack);
  });
}

trial gather_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::indices};
  const cells table = a.table_input();
  const cells out = a.output(a.bound);
  trial made;
  made.indices = a.indices_as<int32_t>();
  made.call = [=](wf::gpu_policy gpu) {
    if (a.with_view(a.indices_as<int32_t>().data(),
                    [&](auto view) { wf::gather(gpu, as_span(table), view, as_span(out)); }))
      return;
    a.with_indices(wf::fill_with(0.0F), [&](auto indices, auto... options) {
      wf::gather(gpu, as_matrix(table), indices, as_matrix(out), options...);
    });
  };
  with_pack(table, out, [&](auto n) {
    with_picker(a, [&](auto row_of) { made.plain = plain_gather<n()>(a, table, row_of, out); });
  });
  if (how.is_view) made.plain = plain_gather<1>(a, table, a.functor_on(made.indices.data()), out);
  const auto rows = a.rows;
  const int64_t width = work.width;
  const int64_t size = work.entries * width;
  expect(made, w, out,
         reference_sums(w, size, size,
                        [=] __host__ __device__(int64_t i) {
                          return term{
                              i, rows[i / width] < 0 ? 0 : value_at(rows[i / width], i % width)};
                        }),
         poison);
  return made;
}

template <bool Adds, int N, class Picker>
std::function<void()> plain_scatter(const arguments& a, cells in, Picker row_of, cells out) {
  const cell_grid grid = entry_grid(a, is_column_major(out) ? out : in, N);
  return each_team(a.w, grid, [=] __device__(int i, int pack, team) {
    const int row = row_of(i);
    const auto values = pack_at<N>(in, i, pack);
    if (row < 0) return;
    auto& to = pack_at<N>(out, row, pack);
    if constexpr (!Adds) {
      to = values;
    } else if constexpr (N == 4) {
      plain::add_four(reinterpret_cast<float4*>(&to), wf::detail::from_bits<float4>(values));
    } else {
      atomicAdd(to.at, values.at[0]);
    }
  });
}

template <bool Adds>
void add_plain_scatter(trial& made, const arguments& a, const cells& in, const cells& out) {
  with_pack(in, out, [&](auto n) {
    with_picker(a, [&](auto row_of) { made.plain = plain_scatter<Adds, n()>(a, in, row_of, out); });
  });
}

/// Entries with one index hold the same values, so any of them may win.
trial scatter_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::indices};
  const cells in = a.entry_input();
  const cells out = a.output(work.table_rows);
  const auto rows = a.rows;
  const int64_t width = work.width;
  const auto expected = w.array<double>(out.rows * width);
  w.fill(expected, 0.0);
  each(w, work.entries * width, [=] __host__ __device__(int64_t i) {
    const int64_t row = rows[i / width];
    if (row >= 0)
      expected[row * width + i % width] = in(i / width, i % width) = value_at(row, i % width) + 3;
  });
  trial made;
  made.indices = a.indices_as<int32_t>();
  made.call = [=](wf::gpu_policy gpu) {
    a.with_indices(wf::skip, [&](auto indices, auto... options) {
      wf::scatter(gpu, as_matrix(in), indices, as_matrix(out), options...);
    });
  };
  add_plain_scatter<false>(made, a, in, out);
  expect(made, w, out, expected, 0);
  return made;
}

template <bool Overwrites>
trial sum_by_index_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::indices};
  const cells in = a.entry_input();
  const cells out = a.output(work.table_rows);
  trial made;
  made.indices = a.indices_as<int32_t>();
  made.accumulates = !Overwrites;
  made.call = [=](wf::gpu_policy gpu) {
    a.with_indices(wf::skip, [&](auto indices, auto... options) {
      if constexpr (Overwrites) {
        wf::reduce_by_index(gpu, as_matrix(in), indices, as_matrix(out), wf::sum{}, options...);
      } else {
        wf::scatter_reduce(gpu, as_matrix(in), indices, as_matrix(out), wf::sum{}, options...);
      }
    });
  };
  add_plain_scatter<true>(made, a, in, out);
  if (Overwrites) {
    const auto bytes = sizeof(float) * (&out(out.rows - 1, out.columns - 1) + 1 - out.data);
    made.plain = [=, &w, add = made.plain] {
      check(cudaMemsetAsync(out.data, 0, bytes, w.stream()));
      add();
    };
  }
  const auto rows = a.rows;
  const int64_t width = work.width;
  const auto sums =
      reference_sums(w, out.rows * width, work.entries * width, [=] __host__ __device__(int64_t i) {
        const int64_t row = rows[i / width];
        return term{row < 0 ? -1 : row * width + i % width, value_at(i / width, i % width)};
      });
  expect(made, w, out, sums, Overwrites ? poison : 0);
  return made;
}

template <class Picker>
std::function<void()> plain_two_sums(const arguments& a, cells in, Picker row_of, cells out) {
  return each_team(a.w, entry_grid(a, in, 1), [=] __device__(int i, int, team) {
    const int row = row_of(i);
    if (row < 0) return;
    atomicAdd(&out(row, 0), in.data[i]);
    atomicAdd(&out(row, 1), 1.0F);
  });
}

/// Each row's sum and count, in the two columns of one matrix.
trial zip_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, has::indices};
  const cells in = a.entry_input();
  const cells out = a.matrix(layout::column_major, work.table_rows, 2);
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    a.with_indices(wf::skip, [&](auto indices, auto... options) {
      wf::reduce_by_index(gpu, wf::zip(as_span(in), wf::repeat(1.0F, in.rows)), indices,
                          wf::zip(as_span(out), wf::span{&out(0, 1), out.rows}), wf::sum{},
                          options...);
    });
  };
  with_picker(a, [&](auto row_of) {
    made.plain = [=, &w, add = plain_two_sums(a, in, row_of, out)] {
      check(
          cudaMemsetAsync(out.data, 0, sizeof(float) * (out.column_stride + out.rows), w.stream()));
      add();
    };
  });
  const auto rows = a.rows;
  const auto sums =
      reference_sums(w, 2 * out.rows, 2 * work.entries, [=] __host__ __device__(int64_t i) {
        return term{rows[i / 2] < 0 ? -1 : 2 * rows[i / 2] + i % 2,
                    i % 2 == 0 ? value_at(i / 2, 0) : 1};
      });
  expect(made, w, out, sums, poison);
  return made;
}

template <class Picker>
std::function<void()> plain_lists(const arguments& a, cells table, Picker row_of, cells out) {
  const auto slots = static_cast<int>(out.columns);
  const cell_grid grid{out.rows, a.how.is_counted ? a.segment_count.data() : nullptr, slots};
  return each_team(a.w, grid, [=] __device__(int list, int slot, team) {
    const int row = row_of(list * slots + slot);
    out(list, slot) = row < 0 ? 0 : table.data[row];
  });
}

trial lists_trial(workload& w, const shape& given, const form& how) {
  constexpr int64_t slots = 6;
  shape work = given;
  work.entries -= work.entries % slots;
  arguments a{w, work, how, has::indices};
  a.segment_count = w.upload(std::vector{work.entries / slots});
  const cells table = a.table_input();
  const cells out = a.matrix(how.out, a.bound / slots, slots);
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    const auto run = [&](auto lists, auto... options) {
      wf::gather_lists(gpu, as_span(table), lists, as_matrix(out), 0.0F, options...);
    };
    const auto lists_of = [&](auto type) {
      return wf::matrix(a.indices_as<decltype(type)>(), out.rows, slots);
    };
    if (how.is_counted) return run(wf::first(lists_of(0), a.segment_count));
    if (how.with == option::clamp) return run(lists_of(0), wf::clamp);
    with_type(how.index, [&](auto type) { run(lists_of(type)); });
  };
  with_picker(a, [&](auto row_of) { made.plain = plain_lists(a, table, row_of, out); });
  const auto rows = a.rows;
  expect(made, w, out,
         reference_sums(w, work.entries, work.entries,
                        [=] __host__ __device__(int64_t i) {
                          return term{i, rows[i] < 0 ? 0 : value_at(rows[i], 0)};
                        }),
         poison);
  return made;
}

}  // namespace

std::vector<tried_operation> indexed_operations() {
  constexpr unsigned of_elements = has::indices | has::bounds_options | has::elements;
  constexpr unsigned any = of_elements | has::rows;
  return {{{"gather", any | has::view | has::verdict}, gather_trial},
          {{"scatter", any | has::verdict}, scatter_trial},
          {{"scatter_reduce", any | has::atomics}, sum_by_index_trial<false>},
          {{"reduce_by_index", any | has::verdict}, sum_by_index_trial<true>},
          {{"reduce_zip_by_index", of_elements}, zip_trial},
          {{"gather_lists", of_elements}, lists_trial}};
}

}  // namespace bench::forms
