// wf::into gets each result exactly once, whatever the route.
#include <numeric>

#include "support/counts.hpp"
#include "support/noted.cuh"

namespace test {
namespace {

int64_t sum_between(const std::vector<int>& values, int64_t begin, int64_t end) {
  return std::accumulate(values.begin() + begin, values.begin() + end, int64_t{0});
}

void draw_segments_into(policy_test& t) {
  const auto values = t.random.small_values<int>(t.random.size(most_drawn));
  const auto offsets = t.random.offsets(static_cast<int64_t>(values.size()), most_drawn);
  const auto in = t.put(values, t.random.shift());
  const auto bounds = t.put(offsets);
  const int64_t segments = bounds.size() - 1;
  const bool is_counted = t.random.one_in(3);
  const int64_t kept = is_counted ? t.random.between(0, segments) : segments;
  const auto count = t.put<int64_t>({kept});
  noted out{t, segments};
  for (int64_t s = 0; s < kept; ++s)
    out.expect(s, 0, sum_between(values, offsets[s], offsets[s + 1]));
  out.check([&](auto p) {
    is_counted ? wf::reduce_segments(p, in, wf::first(bounds, count), out.elements(), wf::sum{})
               : wf::reduce_segments(p, in, bounds, out.elements(), wf::sum{});
  });
}

void draw_lines_into(policy_test& t) {
  const int64_t columns = t.random.width();
  const layout shape = layout::draw(t.random, t.random.size(most_drawn / columns), columns);
  const auto values = t.random.small_values<int>(shape.size());
  const auto in = t.put(values, t.random.shift());
  const bool of_rows = t.random.one_in(2);
  std::vector<int64_t> sums(of_rows ? shape.rows : columns);
  for (int64_t i = 0; i < shape.rows * columns; ++i)
    sums[of_rows ? i / columns : i % columns] += values[shape.at(i / columns, i % columns)];
  noted out{t, static_cast<int64_t>(sums.size())};
  for (std::size_t i = 0; i < sums.size(); ++i) out.expect(static_cast<int64_t>(i), 0, sums[i]);
  out.check([&](auto p) {
    of_rows ? wf::reduce_each_row(p, shape.view(in), out.elements(), wf::sum{})
            : wf::reduce_each_column(p, shape.view(in), out.elements(), wf::sum{});
  });
}

// A bag whose entries are all skipped is empty too.
void draw_bags_into(policy_test& t) {
  const int64_t columns = t.random.width();
  const layout from = layout::draw(t.random, 1 + t.random.size(most_drawn / columns), columns);
  const auto values = t.random.small_values<int>(from.size());
  auto indices = t.random.indices(t.random.size(most_drawn / columns), from.rows);
  t.random.spoil(indices, from.rows);
  const auto size = static_cast<int64_t>(indices.size());
  const auto factors = t.random.small_values<int>(size);
  const auto offsets = t.random.offsets(size, most_drawn / columns);
  const auto table = t.put(values, t.random.shift());
  const auto entries = t.put(indices);
  const auto weights = t.put(factors);
  const auto bounds = t.put(offsets);
  noted out{t, bounds.size() - 1, columns};
  for (int64_t cell = 0; cell < (bounds.size() - 1) * columns; ++cell) {
    const int64_t bag = cell / columns;
    std::optional<int64_t> sum;
    for (int64_t i = offsets[bag]; i < offsets[bag + 1]; ++i) {
      if (indices[i] >= 0 && indices[i] < from.rows)
        sum = sum.value_or(0) + factors[i] * values[from.at(indices[i], cell % columns)];
    }
    out.expect(bag, cell % columns, sum.value_or(-999));
  }
  out.check([&](auto p) {
    wf::gather_reduce(p, from.view(table), entries, bounds, out.rows(), wf::sum{},
                      wf::weights(weights), wf::skip, wf::if_empty(-999));
  });
}

void draw_dots_into(policy_test& t) {
  const int64_t heads = t.random.between(1, 3);
  const int64_t columns = heads * t.random.width();
  const layout shape = layout::draw(t.random, t.random.size(most_drawn / columns), columns);
  const auto values = t.random.small_values<int>(shape.size());
  const auto in = t.put(values, t.random.shift());
  noted out{t, shape.rows, heads};
  for (int64_t cell = 0; cell < shape.rows * heads; ++cell) {
    int64_t sum = 0;
    for (int64_t k = 0; k < columns / heads; ++k) {
      const int value = values[shape.at(cell / heads, cell % heads * (columns / heads) + k)];
      sum += value * value;
    }
    out.expect(cell / heads, cell % heads, sum);
  }
  out.check([&](auto p) { wf::dot_each_row(p, shape.view(in), shape.view(in), out.rows()); });
}

void draw_scan_into(policy_test& t) {
  const auto values = t.random.small_values<int>(t.random.size(most_drawn));
  const auto in = t.put(values, t.random.shift());
  const int64_t kept = t.random.one_in(2) ? in.size() : t.random.between(0, in.size());
  const auto count = t.put<int64_t>({kept});
  const int64_t total = t.random.between(0, 1);
  noted out{t, in.size() + total};
  for (int64_t i = 0, sum = 0; i < kept + total; sum += i < kept ? values[i] : 0, ++i)
    out.expect(i, 0, sum);
  out.check(
      [&](auto p) { wf::scan(p, wf::first(in, count), out.elements(), wf::sum{}, wf::exclusive); });
}

void draw_segment_scan_into(policy_test& t) {
  const auto values = t.random.small_values<int>(t.random.size(most_drawn));
  const auto in = t.put(values, t.random.shift());
  const auto offsets = t.random.offsets(in.size(), most_drawn);
  const auto bounds = t.put(offsets);
  noted out{t, in.size()};
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    for (int64_t i = offsets[s], sum = 0; i < offsets[s + 1]; ++i)
      out.expect(i, 0, sum += values[i]);
  }
  out.check([&](auto p) { wf::scan_segments(p, in, bounds, out.elements(), wf::sum{}); });
}

void draw_gather_into(policy_test& t) {
  const shape_draw shape{t.random};
  const layout from = shape.of(1 + shape.count());
  const auto values = t.random.small_values<int>(from.size());
  auto indices = t.random.indices(shape.count(), from.rows);
  t.random.spoil(indices, from.rows);
  const auto table = t.put(values, t.random.shift());
  const auto entries = t.put(indices, t.random.shift());
  const bool is_counted = t.random.one_in(3);
  const int64_t kept = is_counted ? t.random.between(0, entries.size()) : entries.size();
  const auto count = t.put<int64_t>({kept});
  noted out{t, entries.size(), shape.columns};
  for (int64_t cell = 0; cell < kept * shape.columns; ++cell) {
    const int64_t row = indices[cell / shape.columns];
    out.expect(cell / shape.columns, cell % shape.columns,
               row >= 0 && row < from.rows ? values[from.at(row, cell % shape.columns)] : 55);
  }
  out.check([&](auto p) {
    const auto gather = [&](const auto& at) {
      shape.is_rows ? wf::gather(p, from.view(table), at, out.rows(), wf::fill_with(55))
                    : wf::gather(p, table, at, out.elements(), wf::fill_with(55));
    };
    is_counted ? gather(wf::first(entries, count)) : gather(entries);
  });
}

// It adds 1 to its own input.
struct count_evaluation {
  int* visits;

  __host__ __device__ int operator()(int64_t i, int before) const { return visits[i] = before + 1; }
};

// The same sum, on the route of reducers that do not commute.
struct sum_in_order {
  static constexpr bool commutes = false;

  __host__ __device__ int identity() const { return 0; }
  __host__ __device__ int take(int sum, int value, int64_t /*index*/) const { return sum + value; }
  __host__ __device__ int merge(int a, int b) const { return a + b; }
  __host__ __device__ int finish(int sum) const { return sum; }
};

template <class Reducer>
void draw_visits_into(policy_test& t) {
  if (!wf::detail::commutes<Reducer> && t.GetParam() == runs_on::library) return;
  const int64_t size = t.random.size(most_drawn);
  const auto visits = t.put(std::vector<int>(size), t.random.shift());
  const drawn_count count{t, size};
  noted total{t, 1};
  total.expect(0, 0, count.value());
  total.check([&](auto p) {
    wf::transform_reduce(p, wf::zip(wf::iota(size), count.first(visits)),
                         count_evaluation{visits.data()}, total.elements(), Reducer{});
  });
  std::vector<int> expected(size);
  std::fill_n(expected.begin(), count.value(), 1);
  EXPECT_TRUE(same_bits(visits.get(), expected));
}

using into = policy_test;
ON_EVERY_POLICY(into);

TEST_P(into, differential_reductions) { repeat({draw_segments_into, draw_lines_into}); }
TEST_P(into, differential_bags_and_dots) { repeat({draw_bags_into, draw_dots_into}); }
TEST_P(into, differential_scans) { repeat({draw_scan_into, draw_segment_scan_into}); }
TEST_P(into, differential_visits) {
  repeat({draw_visits_into<wf::sum>, draw_visits_into<sum_in_order>});
}
TEST_P(into, differential_gather) { repeat({draw_gather_into}); }

TEST_P(into, large_segments_that_blocks_share_get_one_call) {
  const std::vector<int> offsets{2, 2, 3, 10, 3000000, 3000000, 3000700, 3999999};
  const auto ones = put(std::vector<int>(4000000, 1));
  const auto bounds = put(offsets);
  noted out{*this, 7};
  for (int s = 0; s < 7; ++s) out.expect(s, 0, offsets[s + 1] - offsets[s]);
  out.check([&](auto p) { wf::reduce_segments(p, ones, bounds, out.elements(), wf::sum{}); });
}

TEST_P(into, takes_a_whole_reduction_and_a_planned_gather) {
  const auto values = put<int>({5, 7, -2});
  const auto indices = put<int>({2, 2});
  noted total{*this, 1};
  total.expect(0, 0, 10);
  total.check([&](auto p) { wf::reduce(p, values, total.elements(), wf::sum{}); });
  noted squares{*this, 1};
  squares.expect(0, 0, 78);
  squares.check([&](auto p) { wf::dot(p, values, values, squares.elements()); });
  noted taken{*this, 2};
  taken.expect(0, 0, -2);
  taken.expect(1, 0, -2);
  taken.check(
      [&](auto p) { wf::gather(p, values, wf::index_plan{p, indices, 3}, taken.elements()); });
}

TEST_P(into, is_checked_like_an_array) {
  const auto values = put<int>({5, 7, 9});
  const noted two{*this, 2};
  EXPECT_THAT([&] { call([&](auto p) { wf::scan(p, values, two.elements(), wf::sum{}); }); },
              throws_saying("out has 2", "3"));
  EXPECT_THAT([&] { call([&](auto p) { wf::gather(p, values, values, two.elements()); }); },
              throws_saying("out has 2", "3"));
  const auto indices = put<int64_t>({0, 3});
  expect_index_error([&] { call([&](auto p) { wf::gather(p, values, indices, two.elements()); }); },
                     1, 3);
  EXPECT_THAT([] { wf::into<int>(-1, note_result{}); }, throws_saying("size", "-1"));
}

void scale_by_lambda(wf::gpu_policy gpu, wf::span<const int> in, wf::span<float> out) {
  wf::reduce(gpu, in, wf::into<int>(1, [=] __device__(int64_t i, int sum) { out[i] = sum / 4.0F; }),
             wf::sum{});
}

using into_on_gpu = gpu_test;

TEST_F(into_on_gpu, takes_a_device_lambda_and_replays_in_a_graph) {
  stream_context own;
  const auto in = on_gpu<int>({1, 2, 3});
  const auto out = on_gpu<float>({0});
  const graph recorded{own.stream,
                       [&] { scale_by_lambda(own.gpu, {in.data(), 3}, {out.data(), 1}); }};
  in.set({2, 3, 5});
  recorded.replay();
  own.gpu.synchronize();
  EXPECT_EQ(out.get()[0], 2.5F);
}

}  // namespace
}  // namespace test
