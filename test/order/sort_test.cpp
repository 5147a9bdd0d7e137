// sort and sort_segments.
#include "order/keys.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

// An array of a sort, and its output, which may be the same memory.
template <class T>
struct sorted_array {
  sorted_array(policy_test& t, std::vector<T> given)
      : values{std::move(given)},
        is_in_place{t.random.one_in(3)},
        held{is_in_place ? values : t.random.values<T>(static_cast<int64_t>(values.size()))},
        in{t.put(values, t.random.shift())},
        out{is_in_place ? in : t.put(held, t.random.shift())} {}

  void expect(const std::vector<int64_t>& order, int64_t begin, int64_t end) const {
    auto expected = held;
    for (int64_t i = begin; i < end; ++i) expected[i] = values[order[i]];
    EXPECT_TRUE(same_bits(out.get(), expected)) << values.size() << " of " << sizeof(T) << " bytes";
  }

  std::vector<T> values;
  bool is_in_place;
  std::vector<T> held;
  guarded<T> in;
  guarded<T> out;
};

// Calls sort(options...) with no carry, with one of values, or with a zip that has the positions.
template <class Value, class Sort>
void check_carried(policy_test& t, const std::vector<int64_t>& order, int64_t begin, int64_t end,
                   Sort sort) {
  const auto size = static_cast<int64_t>(order.size());
  const sorted_array<Value> values{t, t.random.values<Value>(size)};
  const auto positions = t.put(std::vector<int64_t>(size, -7));
  const int64_t kind = t.random.between(0, 3);
  if (kind == 0) return sort();
  if (kind == 1) sort(wf::carry(values.in, values.out));
  if (kind == 2) sort(wf::carry(wf::iota(size), positions));
  if (kind == 3)
    sort(wf::carry(wf::zip(values.in, wf::iota(size)), wf::zip(values.out, positions)));
  if (kind != 2) values.expect(order, begin, end);
  std::vector<int64_t> expected(size, -7);
  if (kind != 1) std::copy(order.begin() + begin, order.begin() + end, expected.begin() + begin);
  EXPECT_TRUE(same_bits(positions.get(), expected));
}

template <class Key, class Value>
void draw_sort(policy_test& t) {
  const int64_t size = t.random.size(most_for_workspace());
  const sorted_array<Key> keys{t, draw_keys<Key>(t.random, size)};
  const drawn_count count{t, size};
  const bool is_counted = t.random.one_in(4);
  const int64_t end = is_counted ? count.value() : size;
  const bool is_descending = t.random.one_in(3);
  const auto order = order_of(keys.values, {0, end}, is_descending);
  had_scratch([&] {
    check_carried<Value>(t, order, 0, end, [&](const auto&... carry) {
      t.call([&](auto p) {
        is_counted ? wf::sort(p, count.first(keys.in), keys.out, direction(is_descending), carry...)
                   : wf::sort(p, keys.in, keys.out, carry..., direction(is_descending));
      });
    });
    keys.expect(order, 0, end);
  });
}

template <class Key, class Value>
void draw_segments(policy_test& t) {
  const int64_t size = t.random.size(most_for_workspace());
  const sorted_array<Key> keys{t, draw_keys<Key>(t.random, size)};
  const auto starts = t.random.offsets(size, t.random.one_in(2) ? size + 5 : 20);
  const auto offsets = t.put(starts, t.random.shift());
  const drawn_count count{t, offsets.size() - 1};
  const bool is_descending = t.random.one_in(3);
  const int64_t end = starts[count.value()];
  const auto order =
      order_of(keys.values, {starts.begin(), starts.begin() + count.value() + 1}, is_descending);
  had_scratch([&] {
    check_carried<Value>(t, order, starts[0], end, [&](const auto&... carry) {
      t.call([&](auto p) {
        wf::sort_segments(p, keys.in, count.first(offsets), keys.out, direction(is_descending),
                          carry...);
      });
    });
    keys.expect(order, starts[0], end);
  });
}

// Equal lengths, which are often next to those at which a kernel changes its ways.
void draw_equal_segments(policy_test& t) {
  const int64_t usual = t.random.pick<int64_t>({2, 17, 34, 68, 544, 4352, 8704, 17408});
  const int64_t length = usual + t.random.between(-1, 2);
  const int64_t segments = t.random.size(most_for_workspace()) / length;
  const sorted_array<int> keys{t, draw_keys<int>(t.random, segments * length + 3)};
  std::vector<int64_t> starts;
  for (int64_t s = 0; s <= segments; ++s) starts.push_back(s * length);
  const auto offsets = t.put(as<int>(starts));
  const bool are_given = t.random.one_in(2);
  had_scratch([&] {
    t.call([&](auto p) {
      are_given ? wf::sort_segments(p, keys.in, offsets, keys.out)
                : wf::sort_segments(p, keys.in, wf::equal_segments(segments, length), keys.out);
    });
    keys.expect(order_of(keys.values, starts, false), 0, starts.back());
  });
}

template <class First, class Second>
void draw_zip(policy_test& t) {
  const int64_t size = t.random.size(most_for_workspace());
  const sorted_array<First> first{t, draw_keys<First>(t.random, size)};
  const sorted_array<Second> second{t, draw_keys<Second>(t.random, size)};
  const sorted_array<int> values{t, t.random.values<int>(size)};
  const drawn_count count{t, size};
  const bool is_descending = t.random.one_in(3);
  const auto order = order_by(size, {0, count.value()}, [&](int64_t a, int64_t b) {
    if (is_descending) std::swap(a, b);
    return is_below(first.values[a], first.values[b]) ||
           (!is_below(first.values[b], first.values[a]) &&
            is_below(second.values[a], second.values[b]));
  });
  had_scratch([&] {
    t.call([&](auto p) {
      wf::sort(p, count.first(wf::zip(first.in, second.in)), wf::zip(first.out, second.out),
               wf::carry(values.in, values.out), direction(is_descending));
    });
    first.expect(order, 0, count.value());
    second.expect(order, 0, count.value());
    values.expect(order, 0, count.value());
  });
}

void draw_bits_and_rows(policy_test& t) {
  const int64_t width = t.random.width();
  const int64_t size = t.random.size(most_for_workspace() / width);
  const int64_t bits = t.random.between(0, 62);
  std::vector<int64_t> drawn(size);
  for (int64_t& key : drawn) key = t.random.between(0, (int64_t{1} << bits) - 1);
  const sorted_array<int64_t> keys{t, drawn};
  const bool is_descending = t.random.one_in(3);
  const auto order = order_of(drawn, {0, size}, is_descending);
  const layout from = layout::draw(t.random, size, width);
  const layout to = layout::draw(t.random, size, width);
  const auto rows = t.random.values<float>(from.size());
  auto expected = t.random.values<float>(to.size());
  const auto in = t.put(rows);
  const auto out = t.put(expected);
  for (int64_t cell = 0; cell < size * width; ++cell)
    expected[to.at(cell / width, cell % width)] = rows[from.at(order[cell / width], cell % width)];
  had_scratch([&] {
    t.call([&](auto p) {
      wf::sort(p, keys.in, keys.out, wf::bits(bits), wf::carry(from.view(in), to.view(out)),
               direction(is_descending));
    });
    keys.expect(order, 0, size);
    EXPECT_TRUE(same_bits(out.get(), expected));
  });
}

using sorts = policy_test;
ON_EVERY_POLICY(sorts);

TEST_P(sorts, differential) {
  repeat({draw_sort<int, float>, draw_sort<std::uint32_t, double>, draw_sort<float, int>,
          draw_sort<int64_t, std::uint8_t>, draw_sort<double, blob<12, 4>>,
          draw_sort<__half, std::uint16_t>, draw_zip<std::int8_t, float>,
          draw_zip<double, uint64_t>, draw_bits_and_rows});
}

TEST_P(sorts, differential_segments) {
  repeat({draw_segments<float, int>, draw_segments<int64_t, std::uint8_t>,
          draw_segments<__nv_bfloat16, blob<12, 4>>, draw_equal_segments});
}

TEST_P(sorts, nans_come_last_and_zeros_stay_in_order_at_any_size) {
  const float nan = std::nanf("7");
  for (const int64_t more : {0, 20000}) {
    std::vector<float> given{5, -nan, 1, nan, -INFINITY, 0.0F, -0.0F, 0.0F, -0.0F, -1};
    std::vector<float> expected{-INFINITY, -1, 0.0F, -0.0F, 0.0F, -0.0F, 1, 5, -nan, nan};
    given.insert(given.end(), more, 2);
    expected.insert(expected.begin() + 7, more, 2);
    const auto keys = put(given);
    const auto order = room<int>(keys.size());
    had_scratch([&] {
      call([&](auto p) { wf::sort(p, keys, keys, wf::carry(wf::iota<int>(keys.size()), order)); });
      EXPECT_TRUE(same_bits(keys.get(), expected));
      const auto found = order.get();
      EXPECT_THAT(std::vector(found.begin(), found.begin() + 6), ElementsAre(4, 9, 5, 6, 7, 8));
    });
  }
}

TEST_P(sorts, a_slice_leaves_the_rest_alone) {
  const auto keys = put<int>({9, 8, 7, 6, 5, 4});
  const auto offsets = put<int>({2, 5});
  call([&](auto p) { wf::sort_segments(p, keys, offsets, keys); });
  EXPECT_THAT(keys.get(), ElementsAre(9, 8, 5, 6, 7, 4));
}

TEST_P(sorts, a_key_beyond_its_bits_is_reported) {
  for (const int bad : {16, -1}) {
    for (const int64_t size : {5, 10000}) {
      std::vector<int> given(size, 15);
      const int64_t place = bad < 0 ? size - 1 : 3;
      given[place] = bad;
      const auto keys = put(given);
      const auto sorted = room<int>(size);
      had_scratch([&] {
        expect_index_error([&] { call([&](auto p) { wf::sort(p, keys, sorted, wf::bits(4)); }); },
                           place, bad);
      });
    }
  }
  EXPECT_THAT([] { wf::bits(65); }, throws_saying("wf::bits", "65"));
}

// Such segments overlap, and some of them are long.
TEST_P(sorts, bad_offsets_are_reported_and_touch_nothing_outside) {
  const int64_t size = most_for_workspace() / 4;
  std::vector<int64_t> starts(3000);
  for (int64_t& start : starts) start = random.between(0, size);
  starts[0] = 5;
  starts[1] = 2;
  starts[7] = size + 9;
  const auto offsets = put(starts);
  const auto keys = put(random.values<int>(size));
  const auto best = room<int>(2999 * 3);
  const auto positions = room<int>(2999 * 3);
  expect_index_error([&] { call([&](auto p) { wf::sort_segments(p, keys, offsets, keys); }); }, 1,
                     2);
  expect_index_error(
      [&] {
        call([&](auto p) {
          wf::top_k_segments(p, keys, offsets, wf::matrix(best, 2999, 3),
                             wf::matrix(positions, 2999, 3));
        });
      },
      1, 2);
}

TEST_P(sorts, arrays_that_do_not_fit_are_refused) {
  const auto keys = put<int>({3, 1, 2});
  const auto other = room<int>(3);
  const auto sort = [&](const auto& sorted, const auto& in, const auto& out) {
    return [=] { call([&](auto p) { wf::sort(p, keys, sorted, wf::carry(in, out)); }); };
  };
  EXPECT_THAT(sort(room<int>(2), keys, other), throws_saying("sorted has 2", "3"));
  EXPECT_THAT(sort(keys, keys, other), throws_saying("only its own input"));
  EXPECT_THAT(sort(other, keys, other), throws_saying("overlaps"));
}

TEST_P(sorts, rows_of_no_columns_are_left_alone) {
  const auto keys = put<int>({3, 1, 2});
  const auto cells = put<int>({7, 8, 9});
  const auto rows = wf::matrix(cells, 3, 0, 1);
  call([&](auto p) { wf::sort(p, keys, keys, wf::carry(rows, rows)); });
  EXPECT_THAT(keys.get(), ElementsAre(1, 2, 3));
  EXPECT_THAT(cells.get(), ElementsAre(7, 8, 9));
}

TEST_P(sorts, a_layout_that_cannot_be_carried_leaves_the_keys_alone) {
  const auto keys = put<int>({3, 1, 2});
  const auto in = put(random.values<blob<12, 4>>(6));
  const auto out = room<blob<12, 4>>(6);
  const layout by_columns{3, 2, 1, 3};
  const auto carry = wf::carry(by_columns.view(in), by_columns.view(out));
  EXPECT_THROW(call([&](auto p) { wf::sort(p, keys, keys, carry); }), wf::argument_error);
  EXPECT_THAT(keys.get(), ElementsAre(3, 1, 2));
}

using gpu_sorts = gpu_test;

TEST_F(gpu_sorts, a_small_one_is_one_launch_and_a_graph_sorts_new_keys) {
  stream_context own;
  dice random{5};
  for (const int64_t size : {8192, 50000}) {
    const auto keys = gpu_room<float>(size);
    const auto order = gpu_room<int64_t>(size);
    const graph sorting{own.stream,
                        [&] { wf::sort(own.gpu, keys, keys, wf::carry(wf::iota(size), order)); }};
    EXPECT_EQ(sorting.nodes() == 1, size == 8192 && own.gpu.device().compute_capability >= 80);
    for (int turn = 0; turn < 3; ++turn) {
      const auto given = draw_keys<float>(random, size);
      keys.set(given);
      sorting.replay();
      EXPECT_TRUE(same_bits(order.get(), order_of(given, {0, size}, false)));
    }
  }
}

}  // namespace
}  // namespace test
