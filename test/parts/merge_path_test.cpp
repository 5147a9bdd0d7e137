#include <warpfit/parts/balance/merge_path/path.hpp>

#include "support/dice.hpp"

namespace test {
namespace {

TEST(merge_path, cuts_the_work_into_bounded_stretches) {
  dice random{6};
  for (int draw = 0; draw < 3000; ++draw) {
    const int64_t size = random.size(5000);
    const auto offsets = random.offsets(size, 5000);
    const auto count = static_cast<int64_t>(offsets.size()) - 1;
    const wf::detail::merge_path path{
        wf::detail::segment_offsets::given(wf::detail::integers_of(offsets), size),
        random.pick({0, 2}), 1 + random.size(300)};
    wf::detail::segment_cut from{0, offsets[0]};
    for (int64_t tile = 0; tile < path.tiles(); ++tile) {
      const auto to = path.cut_of(tile + 1);
      ASSERT_TRUE(to.position >= from.position &&
                  to.position - from.position <= path.tile_cost + 1);
      ASSERT_TRUE(to.segment >= from.segment && to.segment - from.segment <= (path.tile_cost + 1)
                                                                                 << path.shift);
      for (int64_t s = from.segment; s < to.segment; ++s) {
        ASSERT_TRUE(offsets[s + 1] == offsets[s] ||
                    (offsets[s + 1] > from.position && offsets[s + 1] <= to.position));
        ASSERT_EQ(path.first_tile_of(s + 1), tile);
      }
      from = to;
    }
    ASSERT_TRUE(from.segment == count && from.position == offsets[count]);
  }
}

}  // namespace
}  // namespace test
