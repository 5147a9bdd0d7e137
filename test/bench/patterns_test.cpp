#include <map>
#include <set>

#include "patterns/lengths.hpp"
#include "support/dice.hpp"

namespace test {
namespace {

using bench::spread;
using ::testing::ElementsAre;

std::vector<int64_t> all_of(const bench::index_pattern& pattern) {
  std::vector<int64_t> indices(pattern.size());
  for (int64_t i = 0; i < pattern.size(); ++i) indices[i] = pattern(i);
  return indices;
}

std::map<int64_t, int64_t> counts_of(const bench::index_pattern& pattern) {
  std::map<int64_t, int64_t> counts;
  for (const int64_t index : all_of(pattern)) ++counts[index];
  return counts;
}

TEST(patterns, that_are_regular_have_their_shape) {
  EXPECT_THAT(all_of({spread::consecutive, 5, 3}), ElementsAre(0, 1, 2, 0, 1));
  EXPECT_THAT(all_of({spread::stride, 4, 10, 4}), ElementsAre(0, 4, 8, 2));
  EXPECT_THAT(all_of({spread::transpose, 7, 10}), ElementsAre(0, 3, 6, 1, 4, 7, 2));
  EXPECT_THAT(all_of({spread::triangles, 9, 9}), ElementsAre(0, 1, 3, 3, 1, 4, 1, 2, 4));
  EXPECT_THAT(all_of({spread::hexahedra, 9, 27}), ElementsAre(0, 1, 3, 4, 9, 10, 12, 13, 1));
  const auto neighbours = counts_of({spread::stencil, 27 * 64, 64});
  EXPECT_EQ(neighbours.size(), 64U);
  EXPECT_THAT(neighbours, ::testing::Each(::testing::Pair(::testing::_, 27)));
}

TEST(patterns, that_are_random_have_their_shares) {
  EXPECT_EQ(counts_of({spread::permutation, 1234, 1234}).size(), 1234U);
  EXPECT_EQ(counts_of({spread::active, 10000, 1 << 30, 100}).size(), 100U);
  EXPECT_NEAR(counts_of({spread::warm_key, 60000, 1 << 30, 60})[1 << 29], 1000, 100);
  EXPECT_NEAR(counts_of({spread::rmat, 100000, 1024})[0], 100000 * std::pow(0.76, 10), 400);
  const auto late = all_of({spread::then_sorted, 1000, 5000, 60});
  EXPECT_TRUE(std::is_sorted(late.begin() + 600, late.end()));
  EXPECT_FALSE(std::is_sorted(late.begin() + 590, late.end()));
  EXPECT_NE(all_of({spread::uniform, 9, 1000, 1, 1}), all_of({spread::uniform, 9, 1000, 1, 2}));
}

TEST(patterns, sorted_ones_rise_with_repeats_at_any_size) {
  dice random{3};
  for (int draw = 0; draw < 200; ++draw) {
    const auto indices =
        all_of({spread::sorted, random.size(3000), 1 + random.size(3000), 1, draw});
    ASSERT_TRUE(std::is_sorted(indices.begin(), indices.end()));
  }
  EXPECT_NEAR(counts_of({spread::sorted, 10000, 10000}).size(), 6300, 700);
}

TEST(patterns, the_degrees_of_a_graph_add_up_to_its_edges) {
  const bench::length_pattern degrees{bench::lengths::rmat, 3000};
  int64_t edges = 0;
  for (int64_t vertex = 0; vertex < 3000; ++vertex) edges += degrees(vertex);
  EXPECT_NEAR(edges, 16 * 3000, 100);
  EXPECT_GT(degrees(0), 1500);
}

}  // namespace
}  // namespace test
