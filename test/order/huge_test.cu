// Positions past 2^31 and 2^32, and a key_table's view in a kernel.
#include "support/huge.cuh"

namespace test {
namespace {

using ::testing::ElementsAre;

struct finds_each_value {
  wf::key_table_view<byte> table;
  int64_t first;

  __device__ bool operator()(int64_t value) const {
    return table.find(static_cast<byte>(value)) == (value == 0    ? 0
                                                    : value > 250 ? -1
                                                                  : first + 200 * value);
  }
};

struct is_sorted_pattern {
  const byte* keys;
  int64_t size;

  __device__ bool operator()(int64_t i) const {
    const auto before = [&](int64_t value) {
      return value * (size / 251) + min(value, size % 251);
    };
    return i >= before(keys[i]) && i < before(keys[i] + 1);
  }
};

TEST_P(gpu_huge, the_end_of_an_array_is_sorted_selected_and_searched) {
  if (!has_free_memory(3 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> memory{gpu(), n};
  const wf::span<byte> keys{memory.data(), n};
  constexpr int64_t tail = 50200;  // 200 times each value of the pattern
  wf::fill(gpu(), keys, 0);
  write_pattern(gpu(), {keys.end() - tail, tail});

  const auto best = gpu_room<byte>(2);
  const auto positions = gpu_room<int64_t>(2);
  wf::top_k(gpu(), keys, best, positions);
  EXPECT_THAT(positions.get(), ElementsAre(n - tail + 250, n - tail + 501));

  const auto offsets = on_gpu<int64_t>({n - tail, n});
  wf::sort_segments(gpu(), keys, offsets, keys);
  const auto values = on_gpu<byte>({1, 250});
  for (const char* route : {"direct", "tiles"}) {
    wf::search_sorted(gpu().route(route), keys, values, positions);
    EXPECT_THAT(positions.get(), ElementsAre(n - tail + 200, n - 200));
  }

  const auto starts = gpu_room<int64_t>(252);
  EXPECT_EQ(wf::find_runs(gpu(), keys, gpu_room<byte>(251), starts), 251);
  EXPECT_EQ(starts.get()[250], n - 200);

  const wf::key_table<byte> table{gpu(), keys};
  wf::lookup(gpu(), table, values, positions);
  EXPECT_THAT(positions.get(), ElementsAre(n - tail + 200, n - 200));
  EXPECT_TRUE(holds_for_all(256, finds_each_value{table.view(), n - tail}));
}

TEST_P(gpu_huge, a_giant_segment_is_sorted) {
  if (!has_free_memory(3 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<byte> keys{gpu(), n};
  write_pattern(gpu(), keys);
  const auto offsets = on_gpu<int64_t>({0, n});
  wf::sort_segments(gpu(), keys, offsets, keys);
  EXPECT_TRUE(holds_for_all(n, is_sorted_pattern{keys.data(), n}));
  write_pattern(gpu(), keys);
  wf::sort(gpu(), keys, keys);
  EXPECT_TRUE(holds_for_all(n, is_sorted_pattern{keys.data(), n}));
}

}  // namespace
}  // namespace test
