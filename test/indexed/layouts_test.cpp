// Wide and column-major matrices, at the sizes from which they have kernels of their own. The
// random draws are too small for most of those.
#include "support/softmax.hpp"

namespace test {
namespace {

// A matrix of small whole numbers on the device, and what it should hold.
struct filled {
  filled(int64_t rows, int64_t columns, bool is_column_major, int seed)
      : shape{rows, columns, is_column_major ? 1 : columns, is_column_major ? rows + 1 : 1},
        cells{dice{static_cast<uint64_t>(seed)}.small_values<float>(shape.size())},
        memory{on_gpu(cells)} {}

  wf::matrix_view<float> view() const { return shape.view(memory); }
  float& at(int64_t row, int64_t column) { return cells[shape.at(row, column)]; }
  void set_row(int64_t row, filled& from, int64_t source) {
    for (int64_t c = 0; c < shape.columns; ++c) at(row, c) = from.at(source, c);
  }
  void add_row(int64_t row, filled& from, int64_t source) {
    for (int64_t c = 0; c < shape.columns; ++c) at(row, c) += from.at(source, c);
  }
  void clear() {
    for (int64_t i = 0; i < shape.rows * shape.columns; ++i)
      at(i / shape.columns, i % shape.columns) = 0;
  }
  ::testing::AssertionResult is_right() const { return same_bits(memory.get(), cells); }

  layout shape;
  std::vector<float> cells;
  guarded<float> memory;
};

struct sides {
  int64_t columns;
  bool in_is_column_major;
  bool out_is_column_major;
};

class gpu_layouts : public gpu_test, public ::testing::WithParamInterface<sides> {
 protected:
  const int64_t many = 1300000 / GetParam().columns;

  filled input(int64_t rows) const {
    return {rows, GetParam().columns, GetParam().in_is_column_major, 1};
  }
  filled output(int64_t rows) const {
    return {rows, GetParam().columns, GetParam().out_is_column_major, 2};
  }

  // One in eight is -1.
  std::vector<int> keys_below(int64_t rows) const {
    dice random{3};
    std::vector<int> keys(many);
    for (int& key : keys)
      key = random.one_in(8) ? -1 : static_cast<int>(random.between(0, rows - 1));
    return keys;
  }

  // Short segments, with a long one among them.
  std::vector<int64_t> offsets() const {
    dice random{4};
    std::vector<int64_t> starts{0};
    while (starts.back() < many)
      starts.push_back(
          std::min(starts.back() + (starts.size() == 3 ? many / 3 : random.between(0, 6)), many));
    return starts;
  }
};

INSTANTIATE_TEST_SUITE_P(of, gpu_layouts,
                         ::testing::Values(sides{33, false, false}, sides{128, false, false},
                                           sides{16384, false, false}, sides{70, true, true},
                                           sides{5, true, true}, sides{64, true, false},
                                           sides{33, false, true}));

TEST_P(gpu_layouts, large_gathers_and_scatters) {
  for (const int64_t rows : {many / 9, 3 * many}) {
    std::vector<int> keys = keys_below(rows);
    filled table = input(rows);
    filled gathered = output(many);
    filled zeros = input(1);
    zeros.clear();
    wf::gather(gpu(), table.view(), on_gpu(keys), gathered.view(), wf::fill_with(0.0F));
    for (int64_t i = 0; i < many; ++i)
      keys[i] < 0 ? gathered.set_row(i, zeros, 0) : gathered.set_row(i, table, keys[i]);
    EXPECT_TRUE(gathered.is_right());

    // Entries with one index hold the same row, so it does not matter which wins.
    filled placed = input(rows);
    placed.clear();
    placed.memory.set(placed.cells);
    wf::scatter(gpu(), gathered.view(), on_gpu(keys), placed.view(), wf::skip);
    for (const int key : keys) {
      if (key >= 0) placed.set_row(key, table, key);
    }
    EXPECT_TRUE(placed.is_right());
  }
}

TEST_P(gpu_layouts, large_sums_by_index_on_either_route) {
  for (const int64_t rows : {int64_t{7}, many / 3}) {
    for (const char* route : {"direct", "grouped"}) {
      const std::vector<int> keys = keys_below(rows);
      filled in = input(many);
      filled added = output(rows);
      filled sums = output(rows);
      wf::scatter_reduce(gpu().route(route), in.view(), on_gpu(keys), added.view(), wf::sum{},
                         wf::skip);
      wf::reduce_by_index(gpu().route(route), in.view(), on_gpu(keys), sums.view(), wf::sum{},
                          wf::skip);
      sums.clear();
      for (int64_t i = 0; i < many; ++i) {
        if (keys[i] < 0) continue;
        added.add_row(keys[i], in, i);
        sums.add_row(keys[i], in, i);
      }
      EXPECT_TRUE(added.is_right()) << route;
      EXPECT_TRUE(sums.is_right()) << route;
    }
  }
}

TEST_P(gpu_layouts, large_bags_and_expansions) {
  const std::vector<int64_t> starts = offsets();
  const auto segments = static_cast<int64_t>(starts.size()) - 1;
  const std::vector<int> keys = keys_below(segments);
  filled table = input(segments);
  filled sums = output(segments);
  filled expanded = output(many);
  wf::gather_reduce(gpu(), table.view(), on_gpu(keys), on_gpu(starts), sums.view(), wf::sum{},
                    wf::skip);
  wf::expand(gpu(), table.view(), on_gpu(starts), expanded.view());
  sums.clear();
  for (int64_t s = 0; s < segments; ++s) {
    for (int64_t i = starts[s]; i < starts[s + 1]; ++i) {
      if (keys[i] >= 0) sums.add_row(s, table, keys[i]);
      expanded.set_row(i, table, s);
    }
  }
  EXPECT_TRUE(sums.is_right());
  EXPECT_TRUE(expanded.is_right());
}

TEST_P(gpu_layouts, large_softmax) {
  const filled in = input(many);
  const filled out = output(many);
  wf::softmax_segments(gpu(), in.view(), on_gpu(offsets()), out.view());
  EXPECT_TRUE(is_softmax(in.cells, in.shape, offsets(), out.memory.get(), out.shape, out.cells));
}

TEST_P(gpu_layouts, large_selections_fill_what_room_they_have) {
  std::vector<std::uint8_t> mask;
  for (const int key : keys_below(2)) mask.push_back(key == 1 ? 1 : 0);
  const int64_t matches = std::count(mask.begin(), mask.end(), 1);
  filled in = input(many);
  for (const int64_t room : {many, matches / 2}) {
    filled out = output(room);
    const auto count = gpu_room<int>(1);
    wf::select(gpu(), in.view(), out.view(), count, wf::where(on_gpu(mask)), wf::truncate);
    for (int64_t i = 0, kept = 0; i < many && kept < room; ++i) {
      if (mask[i] != 0) out.set_row(kept++, in, i);
    }
    EXPECT_TRUE(out.is_right());
    EXPECT_EQ(count.get()[0], matches);
  }
}

}  // namespace
}  // namespace test
