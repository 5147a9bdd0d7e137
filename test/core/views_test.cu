// A call on views must do exactly what it does on arrays that hold their values.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/reverse_iterator.h>

#include <numeric>

#include "support/counts.hpp"
#include "support/own_reducers.cuh"

namespace test {
namespace {

using ::testing::ElementsAre;

// It notes a call for a position out of range.
struct read_checked {
  wf::span<const int> values;
  int* stray;

  __host__ __device__ int operator()(int64_t i) const {
    if (i >= 0 && i < values.size()) return values[i];
    *stray = 1;
    return 0;
  }
};

struct combine {
  __host__ __device__ int operator()(int a, int b, std::int16_t c) const { return 2 * a - b + c; }
};

struct is_less {
  __host__ __device__ bool operator()(int a, int b) const { return a < b; }
};

struct is_positive {
  __host__ __device__ bool operator()(int a) const { return a > 0; }
};

// One nested view of values and one of indices, with a count, and the arrays that they stand for.
struct viewed_draw {
  policy_test& t;
  int64_t size = t.random.size(t.random.one_in(4) ? 60000 : 5000);
  int64_t width = size > 5000 ? 1 : t.random.pick({1, 3, 4, 16});
  int64_t rows = 1 + t.random.size(t.random.one_in(2) && width == 1 ? 60000 : 3000);
  bool is_counted = t.random.one_in(3);
  drawn_count count{t, size};
  int64_t kept = is_counted ? count.value() : size;

  std::vector<int> own = t.random.small_values<int>(size);
  std::vector<int> cells = t.random.small_values<int>(rows * width);
  std::vector<int> keys = as<int>(t.random.indices(size, rows));
  guarded<int> stray = t.put<int>({0});
  guarded<int> column = t.put(own, t.random.shift());
  guarded<int> table = t.put(cells, t.random.shift());
  guarded<int> indices = t.put(keys, t.random.shift());
  guarded<int> values = t.put(combined());

  std::vector<int> combined() const {
    std::vector<int> all(size);
    for (int64_t i = 0; i < size; ++i) all[i] = combine{}(own[i], cells[keys[i]], 1);
    return all;
  }

  auto value_view() const {
    return wf::mapped(
        wf::zip(column, wf::gathered(table, indices), wf::repeat<std::int16_t>(1, size)),
        combine{});
  }
  auto index_view() const {
    return wf::computed(size, read_checked{head(indices, kept), stray.data()});
  }
  auto table_rows() const { return wf::matrix(table, rows, width); }

  // An empty count takes the kernels of a call without wf::first, and saves compiling both.
  template <class View>
  auto cut(const View& view) const {
    auto counted = count.first(view);
    if (!is_counted) counted.count = {};
    return counted;
  }

  template <class T = int, class Viewed, class Stored>
  void compare(int64_t out_size, Viewed viewed, Stored stored) const {
    const auto found = t.room<T>(out_size, t.random.shift());
    const auto expected = t.put(found.get());
    t.call([&](auto p) { viewed(p, found); });
    t.call([&](auto p) { stored(p, expected); });
    EXPECT_TRUE(same_bits(found.get(), expected.get()))
        << kept << " of " << size << " by " << width;
    EXPECT_EQ(stray.get()[0], 0);
  }
};

void draw_tiles(policy_test& t) {
  const viewed_draw d{t};
  const auto view = d.cut(d.value_view());
  const auto array = head(d.values, d.kept);
  d.compare(
      d.size, [&](auto p, auto& out) { wf::copy(p, view, out); },
      [&](auto p, auto& out) { wf::copy(p, array, head(out, d.kept)); });
  d.compare(
      1, [&](auto p, auto& out) { wf::dot(p, view, d.index_view(), out); },
      [&](auto p, auto& out) { wf::dot(p, array, head(d.indices, d.kept), out); });
  d.compare(
      d.size, [&](auto p, auto& out) { wf::scan(p, view, out, wf::sum{}); },
      [&](auto p, auto& out) { wf::scan(p, array, head(out, d.kept), wf::sum{}); });
  d.compare<int64_t>(
      d.size + 1, [&](auto p, auto& out) { wf::make_offsets(p, d.cut(d.index_view()), out); },
      [&](auto p, auto& out) {
        wf::make_offsets(p, head(d.indices, d.kept), head(out, d.kept + 1));
      });
}

void draw_selections(policy_test& t) {
  const viewed_draw d{t};
  const auto view = d.cut(d.value_view());
  std::vector<std::uint8_t> positive;
  std::vector<std::uint8_t> less;
  for (const int value : d.combined()) {
    less.push_back(value < d.own[positive.size()] ? 1 : 0);
    positive.push_back(value > 0 ? 1 : 0);
  }
  const auto by_mask = [&](const std::vector<std::uint8_t>& flags, const auto& in,
                           const auto& out_of) {
    return [&, in, mask = t.put(flags)](auto p, auto& out) {
      wf::select(p, in, out_of(out), head(out, 1), wf::where(head(mask, d.kept)));
    };
  };
  const auto one = [&](const guarded<int>& out) { return wf::span{out.data() + 1, d.size}; };
  const auto two = [&](const guarded<int>& out) {
    return wf::zip(one(out), wf::span{out.data() + 1 + d.size, d.size});
  };
  const auto array = head(d.values, d.kept);
  d.compare(
      d.size + 1,
      [&](auto p, auto& out) { wf::select(p, view, one(out), head(out, 1), is_positive{}); },
      by_mask(positive, array, one));
  d.compare(
      2 * d.size + 1,
      [&](auto p, auto& out) {
        wf::select(p, wf::zip(view, d.column), two(out), head(out, 1), is_less{});
      },
      by_mask(less, wf::zip(array, head(d.column, d.kept)), two));
  d.compare(
      d.size + 1,
      [&](auto p, auto& out) {
        wf::select(p, d.index_view(), one(out), head(out, 1),
                   wf::where(wf::mapped(view, is_positive{})));
      },
      by_mask(positive, head(d.indices, d.kept), one));
}

void draw_indexed(policy_test& t) {
  const viewed_draw d{t};
  const auto indices = d.cut(d.index_view());
  const auto known = head(d.indices, d.kept);
  const auto rows_of = [&](const guarded<int>& out, int64_t height) {
    return wf::matrix(out, height, d.width);
  };
  d.compare(
      d.size, [&](auto p, auto& out) { wf::gather(p, d.table, indices, out); },
      [&](auto p, auto& out) { wf::gather(p, d.table, known, head(out, d.kept)); });
  const auto taken = t.room<int>(d.size * d.width);
  t.call([&](auto p) { wf::gather(p, d.table_rows(), d.indices, rows_of(taken, d.size)); });
  d.compare(
      d.size * d.width,
      [&](auto p, auto& out) { wf::gather(p, d.table_rows(), indices, rows_of(out, d.size)); },
      [&](auto p, auto& out) { wf::gather(p, d.table_rows(), known, rows_of(out, d.kept)); });
  // Entries with one index are alike, so it does not matter which one wins.
  const auto gathered = wf::gathered(d.table_rows(), d.indices);
  d.compare(
      d.rows * d.width,
      [&](auto p, auto& out) { wf::scatter(p, gathered, indices, rows_of(out, d.rows)); },
      [&](auto p, auto& out) {
        wf::scatter(p, rows_of(taken, d.kept), known, rows_of(out, d.rows));
      });
  d.compare(
      d.rows,
      [&](auto p, auto& out) { wf::scatter_reduce(p, d.value_view(), indices, out, wf::sum{}); },
      [&](auto p, auto& out) {
        wf::scatter_reduce(p, head(d.values, d.kept), known, out, wf::sum{});
      });
  const auto to = t.put(as<int>(t.random.indices(d.size, d.rows)));
  d.compare(
      d.rows * d.width,
      [&](auto p, auto& out) {
        wf::scatter_reduce(p, d.cut(gathered), to, rows_of(out, d.rows), wf::sum{});
      },
      [&](auto p, auto& out) {
        wf::scatter_reduce(p, rows_of(taken, d.kept), head(to, d.kept), rows_of(out, d.rows),
                           wf::sum{});
      });
  d.compare(
      d.size,
      [&](auto p, auto& out) { wf::dot_each_row(p, d.cut(gathered), rows_of(taken, d.size), out); },
      [&](auto p, auto& out) {
        wf::dot_each_row(p, rows_of(taken, d.kept), rows_of(taken, d.kept), head(out, d.kept));
      });
  d.compare(
      d.width,
      [&](auto p, auto& out) { wf::reduce_each_column(p, d.cut(gathered), out, wf::sum{}); },
      [&](auto p, auto& out) {
        wf::reduce_each_column(p, rows_of(taken, d.kept), out, wf::sum{});
      });
}

void draw_segments(policy_test& t) {
  const viewed_draw d{t};
  const auto offsets = t.put(as<int>(t.random.offsets(d.kept, 20000)));
  const int64_t segments = std::max<int64_t>(offsets.size() - 1, 0);
  const auto starts =
      wf::computed(offsets.size(), read_checked{head(offsets, offsets.size()), d.stray.data()});
  const auto view = d.cut(d.value_view());
  d.compare(
      segments, [&](auto p, auto& out) { wf::reduce_segments(p, view, starts, out, wf::sum{}); },
      [&](auto p, auto& out) { wf::reduce_segments(p, d.values, offsets, out, wf::sum{}); });
  d.compare(
      d.size, [&](auto p, auto& out) { wf::scan_segments(p, view, starts, out, wf::sum{}); },
      [&](auto p, auto& out) { wf::scan_segments(p, d.values, offsets, out, wf::sum{}); });
  const auto half = head(d.table, d.rows / 2);
  d.compare(
      segments,
      [&](auto p, auto& out) {
        wf::gather_reduce(p, half, d.index_view(), offsets, out, wf::sum{}, wf::weights(view),
                          wf::skip);
      },
      [&](auto p, auto& out) {
        wf::gather_reduce(p, half, d.indices, offsets, out, wf::sum{}, wf::weights(d.values),
                          wf::skip);
      });
  const auto product = t.room<matrix_2x2>(1);
  const auto all = d.combined();
  if (call_unless_refused<ordered_product>(
          t, [&](auto p) { wf::reduce(p, view, product, ordered_product{}); }))
    EXPECT_TRUE(same_bits(product.get(), {serial_fold(ordered_product{}, d.kept,
                                                      [&](int64_t i) { return all[i]; })}));
}

using views = policy_test;
ON_EVERY_POLICY(views);

TEST_P(views, differential) { repeat({draw_tiles, draw_selections, draw_indexed, draw_segments}); }

// The kernel for long calls, with and without hot keys.
TEST_P(views, large_scatters_count_every_entry) {
  const viewed_draw d{*this, 17000000, 1, 50000, false};
  d.compare(
      d.rows,
      [&](auto p, auto& out) {
        wf::scatter_reduce(p, d.value_view(), d.cut(d.index_view()), out, wf::sum{});
      },
      [&](auto p, auto& out) { wf::scatter_reduce(p, d.values, d.indices, out, wf::sum{}); });
}

TEST_P(views, gathered_indices_are_checked_or_take_an_option) {
  const auto table = put<int>({10, 20, 30});
  const auto indices = put<int>({0, 1, 2, 0, 1, 7, -1, 2});
  const auto out = room<int>(8);
  expect_index_error([&] { call([&](auto p) { wf::copy(p, wf::gathered(table, indices), out); }); },
                     5, 7);
  call([&](auto p) { wf::copy(p, wf::gathered(table, indices, wf::fill_with(4)), out); });
  EXPECT_THAT(out.get(), ElementsAre(10, 20, 30, 10, 20, 4, 4, 30));
  call([&](auto p) { wf::copy(p, wf::gathered(table, indices, wf::clamp), out); });
  EXPECT_THAT(out.get(), ElementsAre(10, 20, 30, 10, 20, 30, 10, 30));
}

TEST_P(views, an_output_may_be_only_what_a_mapped_view_reads) {
  const auto values = put<int>({1, 0, 2});
  const auto other = put<int>({0, 1, 2});
  const auto sums = wf::mapped(wf::zip(values, other, wf::repeat<std::int16_t>(1, 3)), combine{});
  call([&](auto p) { wf::copy(p, sums, values); });
  EXPECT_THAT(values.get(), ElementsAre(3, 0, 3));
  EXPECT_THAT([&] { call([&](auto p) { wf::copy(p, wf::gathered(values, other), values); }); },
              throws_saying("overlaps a gathered table"));
  EXPECT_THAT([&] { wf::mapped(wf::zip(values, head(other, 2)), is_less{}); },
              throws_saying("has 2"));
}

TEST_P(views, take_iterators) {
  const auto values = put<int>({1, 2, 3});
  const auto out = room<int>(3);
  call([&](auto p) {
    wf::add(p, wf::iterated(thrust::make_reverse_iterator(values.data() + 3), 3),
            wf::iterated(thrust::counting_iterator<int>{10}, 3), out);
  });
  EXPECT_THAT(out.get(), ElementsAre(13, 13, 13));
}

using gpu_views = gpu_test;

void append_odd(wf::gpu_policy p, wf::append_view<int> found) {
  wf::for_each_index(p, wf::domain{1000}, [=] __device__(int64_t i) {
    if (i % 2 != 0) found.append(1);
  });
}

TEST_F(gpu_views, an_append_feeds_the_next_call_unless_it_overflows) {
  for (const int capacity : {800, 300}) {
    wf::append_buffer<int> found{gpu(), capacity};
    append_odd(gpu(), found.view());
    const auto total = [&](auto... option) {
      return wf::reduce(gpu(), wf::first(found.column<0>(), found.count(), option...), wf::sum{});
    };
    EXPECT_EQ(total(wf::truncate), std::min(capacity, 500));
    if (capacity >= 500) {
      EXPECT_EQ(total(), 500);
    } else {
      expect_index_error([&] { total(); }, 0, 500);
    }
  }
}

}  // namespace
}  // namespace test
