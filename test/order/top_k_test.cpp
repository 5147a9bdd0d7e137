// top_k and top_k_segments.
#include "order/keys.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

int64_t draw_k(dice& random) {
  return random.one_in(4)
             ? random.pick<int64_t>({32, 64, 256, 272, 2048, 2176}) + random.between(-1, 1)
             : random.size(random.one_in(2) ? 40 : 3000);
}

// The outputs, and what they must hold after the first `done` segments.
template <class Key, class Position>
struct expected_best {
  expected_best(policy_test& t, const layout& of_best, const layout& of_positions)
      : shapes{of_best, of_positions},
        keys{t.random.values<Key>(of_best.size())},
        places(of_positions.size(), -7),
        best{t.put(keys, t.random.shift())},
        positions{t.put(places, t.random.shift())} {}

  void expect(const std::vector<Key>& given, const std::vector<int64_t>& starts, int64_t done,
              bool is_descending) {
    const auto order = order_of(given, starts, is_descending);
    const int64_t k = shapes[0].columns;
    for (int64_t cell = 0; cell < done * k; ++cell) {
      const int64_t row = cell / k;
      const int64_t at = starts[row] + cell % k;
      const bool exists = at < starts[row + 1];
      places[shapes[1].at(row, cell % k)] =
          static_cast<Position>(exists ? order[at] - starts[row] : -1);
      if (exists) keys[shapes[0].at(row, cell % k)] = given[order[at]];
    }
    EXPECT_TRUE(same_bits(positions.get(), places))
        << k << " of " << given.size() << " in " << done;
    EXPECT_TRUE(same_bits(best.get(), keys));
  }

  layout shapes[2];
  std::vector<Key> keys;
  std::vector<Position> places;
  guarded<Key> best;
  guarded<Position> positions;
};

template <class Key>
void draw_array(policy_test& t) {
  const int64_t size =
      t.random.size(t.random.one_in(4) ? 8 * most_for_workspace() : most_for_workspace());
  const auto given = draw_keys<Key>(t.random, size);
  const auto keys = t.put(given, t.random.shift());
  const int64_t k = draw_k(t.random);
  expected_best<Key, int64_t> out{t, {1, k, k, 1}, {1, k, k, 1}};
  const drawn_count count{t, size};
  const bool is_descending = !t.random.one_in(3);
  had_scratch([&] {
    t.call([&](auto p) {
      wf::top_k(p, count.first(keys), out.best, out.positions, direction(is_descending));
    });
    out.expect(given, {0, count.value()}, 1, is_descending);
  });
}

// Rows that `AreShort` fit the registers of a warp, or just exceed them.
template <class Key, bool AreShort = false>
void draw_rows(policy_test& t) {
  const int64_t k = AreShort ? t.random.size(33) : draw_k(t.random);
  const int64_t width = t.random.size(AreShort ? 257 : most_for_workspace());
  const int64_t rows = t.random.size(2 * most_for_workspace() / (width + k + 1));
  const layout from = layout::draw(t.random, rows, width);
  const auto given = draw_keys<Key>(t.random, rows * width);
  std::vector<Key> laid_out(from.size());
  for (int64_t cell = 0; cell < rows * width; ++cell)
    laid_out[from.at(cell / width, cell % width)] = given[cell];
  const auto keys = t.put(laid_out, t.random.shift());
  expected_best<Key, int> out{t, layout::draw(t.random, rows, k), layout::draw(t.random, rows, k)};
  const drawn_count count{t, rows};
  std::vector<int64_t> starts;
  for (int64_t row = 0; row <= rows; ++row) starts.push_back(row * width);
  had_scratch([&] {
    t.call([&](auto p) {
      wf::top_k(p, count.first(from.view(keys)), out.shapes[0].view(out.best),
                out.shapes[1].view(out.positions));
    });
    out.expect(given, starts, count.value(), true);
  });
}

template <class Key>
void draw_segments_best(policy_test& t) {
  const int64_t k = draw_k(t.random);
  const int64_t size = t.random.size(2 * most_for_workspace());
  const auto given = draw_keys<Key>(t.random, size);
  const auto keys = t.put(given, t.random.shift());
  const auto starts = t.random.offsets(size, most_for_workspace() / (k + 1));
  const auto offsets = t.put(as<int>(starts));
  const int64_t rows = offsets.size() - 1;
  expected_best<Key, int> out{t, layout::draw(t.random, rows, k), layout::draw(t.random, rows, k)};
  const drawn_count count{t, rows};
  const bool is_descending = t.random.one_in(2);
  had_scratch([&] {
    t.call([&](auto p) {
      wf::top_k_segments(p, keys, count.first(offsets), out.shapes[0].view(out.best),
                         out.shapes[1].view(out.positions), direction(is_descending));
    });
    out.expect(given, starts, count.value(), is_descending);
  });
}

using best_keys = policy_test;
ON_EVERY_POLICY(best_keys);

TEST_P(best_keys, differential) {
  repeat({draw_array<float>, draw_array<double>, draw_array<int>, draw_rows<float>,
          draw_rows<__half>, draw_rows<int64_t>, draw_segments_best<float>,
          draw_segments_best<int64_t>});
}

TEST_P(best_keys, differential_short_rows) {
  repeat({draw_rows<float, true>, draw_rows<int, true>, draw_rows<__half, true>});
}

TEST_P(best_keys, close_values_do_not_overflow_the_candidates) {
  constexpr int size = 262144;
  constexpr int k = 2048;
  std::vector<float> given(size);
  for (int i = 0; i < size; ++i) given[i] = 1 + static_cast<float>(i) / (1 << 23);
  const std::vector<float> expected(given.rbegin(), given.rbegin() + k);
  const auto best = room<float>(k);
  const auto positions = room<int>(k);
  for (int turn = 0; turn < 2; ++turn, std::shuffle(given.begin(), given.end(), random.engine())) {
    const auto keys = put(given);
    had_scratch([&] {
      call([&](auto p) { wf::top_k(p, keys, best, positions); });
      EXPECT_TRUE(same_bits(best.get(), expected));
      EXPECT_EQ(given[positions.get().back()], expected.back());
    });
  }
}

TEST_P(best_keys, no_filler_beats_a_real_key) {
  const auto best = room<float>(4);
  const auto positions = room<int>(4);
  for (const float key : {-INFINITY, std::nanf("")}) {
    const auto keys = put(std::vector<float>(37, key));
    for (const bool is_descending : {true, false}) {
      call([&](auto p) { wf::top_k(p, keys, best, positions, direction(is_descending)); });
      EXPECT_THAT(positions.get(), ElementsAre(0, 1, 2, 3));
    }
  }
}

TEST_P(best_keys, outputs_that_do_not_fit_are_refused) {
  const auto keys = put<int>({1, 2, 3, 4});
  const auto best = room<int>(4);
  const auto positions = room<int>(4);
  const auto select = [&](int rows, int k) {
    return [=] {
      call([&](auto p) {
        wf::top_k(p, wf::matrix(keys, 2, 2), wf::matrix(best, rows, 2),
                  wf::matrix(positions, rows, k));
      });
    };
  };
  EXPECT_THAT(select(1, 2), throws_saying("best has 1 rows", "2"));
  EXPECT_THAT(select(2, 1), throws_saying("positions has 1 columns", "2"));
  EXPECT_THAT([&] { call([&](auto p) { wf::top_k(p, keys, keys, positions); }); },
              throws_saying("overlaps"));
}

}  // namespace
}  // namespace test
