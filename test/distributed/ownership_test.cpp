#include <warpfit/distributed/detail/ownership.hpp>

#include "support/policies.hpp"

namespace test {
namespace {

namespace detail = wf::detail;

TEST(ownership, passes_over_empty_shards) {
  const auto starts = detail::starts_of({0, 2, 0, 0, 1, 0});
  EXPECT_THAT(starts, ::testing::ElementsAre(0, 0, 2, 2, 2, 3, 3));
  EXPECT_EQ(detail::owner_of(detail::input_span(starts), 0), 1);
  EXPECT_EQ(detail::owner_of(detail::input_span(starts), 1), 1);
  EXPECT_EQ(detail::owner_of(detail::input_span(starts), 2), 4);
}

TEST(ownership, what_one_rank_sends_is_what_the_other_expects) {
  dice random{8};
  for (int draw = 0; draw < 2000; ++draw) {
    const auto ranks = static_cast<int>(random.between(1, 9));
    std::vector<int64_t> sizes(ranks);
    for (int64_t& size : sizes) size = random.one_in(3) ? 0 : random.size(int64_t{1} << 40);
    sizes[random.between(0, ranks - 1)] += 1;
    const auto shards = detail::starts_of(sizes);

    std::vector<std::vector<int64_t>> asked(ranks, std::vector<int64_t>(ranks));
    std::vector<int64_t> all_starts;
    for (auto& counts : asked) {
      for (const int64_t row : random.indices(random.size(30), shards.back())) {
        const int owner = detail::owner_of(detail::input_span(shards), row);
        ASSERT_TRUE(shards[owner] <= row && row < shards[owner + 1]);
        ++counts[owner];
      }
      for (const int64_t start : detail::starts_of(counts)) all_starts.push_back(start);
    }
    for (int rank = 0; rank < ranks; ++rank) {
      const detail::traffic t = detail::traffic_of(all_starts, ranks, rank);
      for (int peer = 0; peer < ranks; ++peer) {
        ASSERT_EQ(t.own[peer + 1] - t.own[peer], asked[rank][peer]);
        ASSERT_EQ(t.foreign[peer + 1] - t.foreign[peer], asked[peer][rank]);
      }
    }
  }
}

}  // namespace
}  // namespace test
