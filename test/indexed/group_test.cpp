#include "support/counts.hpp"
#include "support/rows.hpp"

namespace test {
namespace {

// The positions in the order of their keys, and then where each group starts.
template <class Position>
std::pair<std::vector<Position>, std::vector<Position>> grouped(const index_draw& keys,
                                                                int64_t size) {
  std::vector<std::vector<Position>> members(keys.table_size + 1);
  for (int64_t i = 0; i < size; ++i)
    members[keys.row(i) < 0 ? keys.table_size : keys.row(i)].push_back(static_cast<Position>(i));
  std::vector<Position> positions;
  std::vector<Position> starts;
  for (const auto& group : members) {
    starts.push_back(static_cast<Position>(positions.size()));
    positions.insert(positions.end(), group.begin(), group.end());
  }
  return {positions, starts};
}

template <class Position, int64_t Most = most_drawn>
void draw_group(policy_test& t) {
  const int64_t groups = 1 + t.random.size(Most);
  const int64_t size = Most == most_drawn ? t.random.size(Most) : t.random.between(Most / 2, Most);
  const index_draw keys{t.random, size, groups};
  const auto in = t.put(as<Position>(keys.values), t.random.shift());
  const auto order = t.room<Position>(size, t.random.shift());
  const auto offsets = t.room<Position>(groups + 1, t.random.shift());
  if (!keys.run(wf::skip, [&](auto... option) {
        t.call([&](auto p) { wf::group(p, in, order, offsets, option...); });
      }))
    return;
  const auto [positions, starts] = grouped<Position>(keys, size);
  EXPECT_TRUE(same_bits(order.get(), positions));
  EXPECT_TRUE(same_bits(offsets.get(), starts));
}

template <class A, class B>
void draw_carry(policy_test& t) {
  const bool has_scratch = policy_test::GetParam() != runs_on::no_scratch;
  const int64_t groups = 1 + t.random.size(8 * most_drawn);
  const int64_t bound = t.random.size(most_drawn);
  const index_draw keys{t.random, bound, groups};
  const drawn_count count{t, bound};
  const bool is_counted = t.random.one_in(3) && has_scratch && !keys.fails();
  const auto in = t.put(as<int32_t>(keys.values));
  const auto order = t.room<int32_t>(bound);
  const auto offsets = t.room<int32_t>(groups + 1);
  const auto first = t.random.values<A>(bound);
  const auto second = t.random.values<B>(bound);
  const auto a = t.put(first, t.random.shift());
  const auto b = t.put(second, t.random.shift());
  const auto sorted_a = t.room<A>(bound, t.random.shift());
  const auto sorted_b = t.room<B>(bound, t.random.shift());
  auto expected_a = sorted_a.get();
  auto expected_b = sorted_b.get();
  const auto carried = wf::carry(wf::zip(a, b), wf::zip(sorted_a, sorted_b));
  if (!keys.run(wf::skip, [&](auto... option) {
        t.call([&](auto p) {
          is_counted ? wf::group(p, count.first(in), order, offsets, carried, option...)
                     : wf::group(p, in, order, offsets, option..., carried);
        });
      }))
    return;
  const auto [positions, starts] = grouped<int32_t>(keys, is_counted ? count.value() : bound);
  for (std::size_t k = 0; k < positions.size(); ++k) {
    expected_a[k] = first[positions[k]];
    expected_b[k] = second[positions[k]];
  }
  EXPECT_TRUE(same_bits(offsets.get(), starts));
  EXPECT_TRUE(same_bits(sorted_a.get(), expected_a));
  EXPECT_TRUE(same_bits(sorted_b.get(), expected_b));
}

template <class T>
void draw_without_order(policy_test& t) {
  const int64_t groups = 1 + t.random.size(8 * most_drawn);
  const int64_t bound = t.random.size(most_drawn);
  const index_draw keys{t.random, bound, groups};
  const drawn_count count{t, bound};
  const bool is_counted = t.random.one_in(3) && !keys.fails();
  const bool has_second = t.random.one_in(2);
  const auto in = t.put(as<int32_t>(keys.values), t.random.shift());
  const auto offsets = t.room<int32_t>(groups + 1);
  const auto values = t.random.values<T>(bound);
  const auto a = t.put(values, t.random.shift());
  const auto sorted = t.room<T>(bound, t.random.shift());
  const auto sorted_keys = t.room<int32_t>(bound);
  auto expected = sorted.get();
  auto expected_keys = sorted_keys.get();
  if (!keys.run(wf::skip, [&](auto... option) {
        t.call([&](auto p) {
          const auto carrying = [&](const auto& carried) {
            is_counted ? wf::group(p, count.first(in), offsets, carried, option...)
                       : wf::group(p, in, offsets, carried, option...);
          };
          has_second ? carrying(wf::carry(wf::zip(a, in), wf::zip(sorted, sorted_keys)))
                     : carrying(wf::carry(a, sorted));
        });
      }))
    return;
  const auto [positions, starts] = grouped<int32_t>(keys, is_counted ? count.value() : bound);
  for (std::size_t k = 0; k < positions.size(); ++k) {
    expected[k] = values[positions[k]];
    if (has_second) expected_keys[k] = static_cast<int32_t>(keys.values[positions[k]]);
  }
  EXPECT_TRUE(same_bits(offsets.get(), starts));
  EXPECT_TRUE(same_bits(sorted.get(), expected));
  EXPECT_TRUE(same_bits(sorted_keys.get(), expected_keys));
}

using group = policy_test;
ON_EVERY_POLICY(group);

TEST_P(group, differential) { repeat({draw_group<int32_t>, draw_group<int64_t>}); }

TEST_P(group, differential_carry) {
  repeat({draw_carry<int32_t, float>, draw_carry<double, int32_t>, draw_carry<float, blob<3>>});
}

TEST_P(group, differential_without_order) {
  if (GetParam() == runs_on::no_scratch) return;
  repeat({draw_without_order<float>, draw_without_order<double>, draw_without_order<blob<3>>});
}

TEST_P(group, large_draws_take_the_long_tiles) {
  if (GetParam() != runs_on::automatic) return;
  for (int seed = 0; seed < 6; ++seed) {
    random = dice{static_cast<uint64_t>(seed)};
    draw_group<int32_t, 4000000>(*this);
  }
}

TEST_P(group, a_bad_last_key_is_reported) {
  for (const int size : {700, 50001}) {
    std::vector<int> given(size, 7);
    given.back() = 200;
    const auto keys = put(given);
    const auto order = room<int>(size);
    const auto offsets = room<int>(201);
    expect_index_error([&] { call([&](auto p) { wf::group(p, keys, order, offsets); }); }, size - 1,
                       200);
  }
}

}  // namespace
}  // namespace test
