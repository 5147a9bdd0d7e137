// The arithmetic that kernels divide their work by.
#include "support/policies.hpp"

#include <warpfit/sizing/pack_split.hpp>
#include <warpfit/sizing/tiling_rules.hpp>
#include <warpfit/sizing/warp.hpp>

namespace test {
namespace {

namespace detail = wf::detail;

void count_visits(std::vector<int>& visits, const detail::index_range& range) {
  for (const int64_t i : range) ++visits.at(i);
}

TEST(launch_bounds, follow_the_threads_that_each_architecture_holds) {
  EXPECT_EQ(detail::resident_threads_of(750), 1024);
  for (const int architecture : {860, 870, 890, 1100, 1200, 1210})
    EXPECT_EQ(detail::resident_threads_of(architecture), 1536) << architecture;
  for (const int architecture : {800, 900, 1000, 1030})
    EXPECT_EQ(detail::resident_threads_of(architecture), 2048) << architecture;
}

TEST(tile_schedule, gives_each_tile_to_one_block) {
  dice random{1};
  for (int draw = 0; draw < 3000; ++draw) {
    std::vector<int> visits(random.size(3000));
    const detail::tile_schedule schedule{static_cast<int64_t>(visits.size()), 1 + random.size(200),
                                         random.tiling().loop};
    for (int64_t block = 0; block < schedule.blocks(); ++block)
      count_visits(visits, schedule.of_block(static_cast<unsigned>(block)));
    ASSERT_THAT(visits, ::testing::Each(1));
  }
}

TEST(index_range, visits_each_index_once) {
  dice random{2};
  for (int draw = 0; draw < 1000; ++draw) {
    const int64_t n = random.size(5000);
    const std::uint64_t threads = 1 + random.size(100);
    const std::uint64_t blocks = 1 + random.size(20);
    std::vector<int> visits(n);
    for (std::uint64_t i = 0; i < threads * blocks; ++i) {
      const detail::thread_place place{i % threads, threads, i / threads, blocks};
      count_visits(visits, detail::grid_stride_range(n, place));
      count_visits(visits, detail::block_stride_range(n, place));
      count_visits(visits, detail::block_stride_range(-n, place));
    }
    ASSERT_THAT(visits, ::testing::Each(2));
  }
}

TEST(index_range, ends_at_the_largest_count) {
  const detail::thread_place last{1023, 1024, INT32_MAX - 1, INT32_MAX};
  for (const auto& range :
       {detail::grid_stride_range(INT64_MAX, last),
        detail::index_range{INT64_MAX - 5, INT64_MAX, std::uint64_t{1} << 41}}) {
    int64_t previous = -1;
    for (const int64_t i : range) ASSERT_GT(i, std::exchange(previous, i));
    EXPECT_GE(previous, INT64_MAX - (int64_t{1} << 41));
  }
}

TEST(pack_split, covers_each_element_once) {
  for (int64_t size = 0; size < 100; ++size) {
    for (int64_t head = 0; head < 40; ++head) {
      for (const int tail : {0, 4}) {
        const auto split = detail::split_into_packs(size, 4, head, tail);
        std::vector<int> visits(size);
        for (int64_t i = 0; i < 4 * split.packs; ++i) ++visits.at(head + i);
        for (int64_t k = 0; k < split.edge_items(); ++k) ++visits.at(split.edge_position(k));
        ASSERT_THAT(visits, ::testing::Each(1));
        ASSERT_TRUE(split.packs == 0 || head + split.packed_items + tail <= size);
      }
    }
  }
}

template <class T>
void check_divider() {
  dice random{4};
  constexpr T most = std::numeric_limits<T>::max();
  for (int draw = 0; draw < 100000; ++draw) {
    const auto d =
        static_cast<T>(random.one_in(50) ? most - random.between(0, 3) : 1 + random.size(most - 1));
    const detail::divider<T> by{d};
    for (const T n : {T{0}, d, T(d - 1), most, T(most / d * d), T(most / d * d - 1),
                      static_cast<T>(random.size(most))}) {
      const auto [quotient, remainder] = by.divide(n);
      ASSERT_TRUE(quotient == n / d && remainder == n % d) << n << " / " << d;
    }
  }
}

TEST(divider, is_exact) {
  check_divider<int32_t>();
  check_divider<int64_t>();
}

TEST(tiling, is_completed_or_refused_with_what_is_accepted) {
  const detail::tiling_rules rules{{256, 16}, detail::whole_warps, detail::exactly(16)};
  EXPECT_EQ(detail::complete_tiling("op", {0, 0, 7}, rules), (wf::tiling{256, 16, 7}));
  for (const wf::tiling bad : {wf::tiling{33}, wf::tiling{2048}, wf::tiling{-32}, wf::tiling{0, 8},
                               wf::tiling{0, 0, -1}}) {
    EXPECT_THAT([&] { detail::complete_tiling("op", bad, rules); },
                throws_saying("a multiple of 32 up to 1024", "items_per_thread of 16"));
  }
}

}  // namespace
}  // namespace test
