#include "support/rows.hpp"

namespace test {
namespace {

template <class Position>
void draw_group(policy_test& t) {
  const int64_t groups = 1 + t.random.size(most_drawn);
  const int64_t size = t.random.size(most_drawn);
  const index_draw keys{t.random, size, groups};
  const auto in = t.put(as<Position>(keys.values), t.random.shift());
  const auto order = t.room<Position>(size, t.random.shift());
  const auto offsets = t.room<Position>(groups + 1, t.random.shift());
  if (!keys.run(wf::skip, [&](auto... option) {
        t.call([&](auto p) { wf::group(p, in, order, offsets, option...); });
      }))
    return;
  std::vector<std::vector<Position>> members(groups + 1);
  for (int64_t i = 0; i < size; ++i)
    members[keys.row(i) < 0 ? groups : keys.row(i)].push_back(static_cast<Position>(i));
  std::vector<Position> positions;
  std::vector<Position> starts;
  for (const auto& group : members) {
    starts.push_back(static_cast<Position>(positions.size()));
    positions.insert(positions.end(), group.begin(), group.end());
  }
  EXPECT_TRUE(same_bits(order.get(), positions));
  EXPECT_TRUE(same_bits(offsets.get(), starts));
}

using group = policy_test;
ON_EVERY_POLICY(group);

TEST_P(group, differential) { repeat({draw_group<int32_t>, draw_group<int64_t>}); }

}  // namespace
}  // namespace test
