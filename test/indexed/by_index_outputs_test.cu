// reduce_by_index with wf::into, with wf::if_empty, and into plain indices.
#include "support/noted.cuh"

namespace test {
namespace {

// Rows of small values, and for each cell of the output the positions that belong to it.
struct indexed_rows {
  explicit indexed_rows(policy_test& t)
      : shape{t.random},
        slots{1 + shape.count()},
        from{shape.of(shape.count())},
        values{t.random.small_values<int>(from.size())},
        members(slots),
        in{t.put(values, t.random.shift())},
        indices{t.put(draw_indices(t))} {}

  int at(int64_t position, int64_t column) const { return values[from.at(position, column)]; }

  // The first of a slot's positions with the greatest value; -1 if it has none.
  int64_t best(int64_t slot, int64_t column) const {
    const auto& own = members[slot];
    const auto found = std::max_element(own.begin(), own.end(), [&](int64_t a, int64_t b) {
      return at(a, column) < at(b, column);
    });
    return found == own.end() ? -1 : *found;
  }

  int64_t sum(int64_t slot, int64_t column) const {
    int64_t total = 0;
    for (const int64_t position : members[slot]) total += at(position, column);
    return total;
  }

  template <class Result, class Reducer, class... Options>
  void check(policy_test& t, Result result_of, Reducer reducer, Options... options) const {
    noted out{t, slots, shape.columns};
    for (int64_t cell = 0; cell < slots * shape.columns; ++cell) {
      const int64_t slot = cell / shape.columns;
      out.expect(slot, cell % shape.columns, result_of(slot, cell % shape.columns));
    }
    out.check([&](auto p) {
      if constexpr (!std::is_same_v<Reducer, wf::argmax>) {
        if (shape.is_rows)
          return wf::reduce_by_index(p, from.view(in), indices, out.rows(), reducer, wf::skip,
                                     options...);
      }
      wf::reduce_by_index(p, in, indices, out.elements(), reducer, wf::skip, options...);
    });
  }

  shape_draw shape;
  int64_t slots;
  layout from;
  std::vector<int> values;
  std::vector<std::vector<int64_t>> members;
  guarded<int> in;
  guarded<int> indices;

 private:
  std::vector<int> draw_indices(policy_test& t) {
    auto drawn = as<int>(t.random.indices(from.rows, slots + 1));
    for (int64_t i = 0; i < from.rows; ++i) {
      if (drawn[i] < slots) members[drawn[i]].push_back(i);
    }
    return drawn;
  }
};

void draw_by_index_into(policy_test& t) {
  const indexed_rows e{t};
  const auto or_else = [&](auto result_of) {
    return [&e, result_of](int64_t slot, int64_t column) -> int64_t {
      return e.members[slot].empty() ? -999 : result_of(slot, column);
    };
  };
  const auto sum = [&](int64_t slot, int64_t column) { return e.sum(slot, column); };
  const auto best = [&](int64_t slot, int64_t column) { return e.best(slot, column); };
  const auto greatest = [&](int64_t slot, int64_t column) {
    return e.at(best(slot, column), column);
  };
  const auto empty = wf::if_empty(-999);
  switch (t.random.between(0, e.shape.is_rows ? 2 : 4)) {
    case 0:
      return e.check(t, sum, wf::sum{});
    case 1:
      return e.check(t, or_else(sum), wf::sum{}, empty);
    case 2:
      return e.check(t, or_else(greatest), wf::maximum{}, empty);
    case 3:
      return e.check(t, best, wf::argmax{});
    default:
      return e.check(t, or_else(best), wf::argmax{}, empty);
  }
}

using by_index_outputs = policy_test;
ON_EVERY_POLICY(by_index_outputs);

TEST_P(by_index_outputs, differential) { repeat({draw_by_index_into}); }

TEST_P(by_index_outputs, only_a_slot_with_no_values_gets_the_empty_result) {
  const float lowest = -std::numeric_limits<float>::infinity();
  const auto in = put<float>({lowest, 2, 4});
  const auto indices = put<int>({0, 2, 2});
  const auto out = room<float>(3);
  call([&](auto p) { wf::reduce_by_index(p, in, indices, out, wf::maximum{}, wf::if_empty(0)); });
  EXPECT_THAT(out.get(), ::testing::ElementsAre(lowest, 0, 4));
  call([&](auto p) { wf::reduce_by_index(p, in, indices, out, wf::mean{}, wf::if_empty(-1)); });
  EXPECT_THAT(out.get(), ::testing::ElementsAre(lowest, -1, 3));
}

// Such a plan has groups only for the rows that occur.
TEST_P(by_index_outputs, a_plan_into_many_rows_gives_each_one_result) {
  constexpr int slots = 5000;
  const auto in = put<int>({2, 3, 7});
  const auto indices = put<int>({4000, 4000, 1});
  noted out{*this, slots};
  for (int k = 0; k < slots; ++k) out.expect(k, 0, k == 4000 ? 6 : k == 1 ? 7 : -1);
  out.check([&](auto p) {
    wf::reduce_by_index(p, in, wf::index_plan{p, indices, slots}, out.elements(), wf::product{},
                        wf::if_empty(-1));
  });
}

}  // namespace
}  // namespace test
