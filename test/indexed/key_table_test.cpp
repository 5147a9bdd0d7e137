// key_table and lookup.
#include <set>

#include "order/keys.hpp"

namespace test {
namespace {

using ::testing::ElementsAre;

// Half of the probes are among the keys.
template <class First, class Second, bool IsZip>
void draw_lookup(policy_test& t) {
  const int64_t size = t.random.size(most_drawn / 4);
  const int64_t probes = t.random.size(most_drawn / 4);
  auto first = draw_keys<First>(t.random, size + probes);
  auto second =
      IsZip ? draw_keys<Second>(t.random, size + probes) : std::vector<Second>(size + probes);
  for (int64_t i = size; i < size + probes && size != 0; i += 2) {
    const int64_t from = t.random.between(0, size - 1);
    first[i] = first[from];
    second[i] = second[from];
  }
  const drawn_count key_count{t, size};
  const drawn_count count{t, probes};
  const auto is_before = [&](int64_t a, int64_t b) {
    return is_below(first[a], first[b]) ||
           (!is_below(first[b], first[a]) && is_below(second[a], second[b]));
  };
  std::set<int64_t, std::function<bool(int64_t, int64_t)>> lowest{is_before};
  for (int64_t i = 0; i < key_count.value(); ++i) lowest.insert(i);
  std::vector<int> expected(probes, -7);
  const auto positions = t.put(expected, t.random.shift());
  for (int64_t i = 0; i < count.value(); ++i) {
    const auto found = lowest.find(size + i);
    expected[i] = found == lowest.end() ? -1 : static_cast<int>(*found);
  }

  const auto firsts = t.put(first, t.random.shift());
  const auto seconds = t.put(second, t.random.shift());
  const auto part = [&](int64_t begin, int64_t length) {
    const wf::span<const First> a{firsts.data() + begin, length};
    if constexpr (IsZip) {
      return wf::zip(a, wf::span<const Second>{seconds.data() + begin, length});
    } else {
      return a;
    }
  };
  using table_type = std::conditional_t<IsZip, wf::key_table<First, Second>, wf::key_table<First>>;
  const int64_t earlier = t.random.one_in(2) ? size : t.random.between(0, size);
  t.call([&](auto p) {
    table_type table{p, part(probes, earlier)};
    table.assign(p, key_count.first(part(0, size)));
    EXPECT_EQ(table.size(), size);
    wf::lookup(p, table, count.first(part(size, probes)), positions);
  });
  EXPECT_TRUE(same_bits(positions.get(), expected)) << probes << " in " << size;
}

using key_tables = policy_test;
ON_EVERY_POLICY(key_tables);

TEST_P(key_tables, differential) {
  repeat({draw_lookup<int64_t, int, false>, draw_lookup<float, int, false>,
          draw_lookup<std::uint8_t, int, false>, draw_lookup<__half, int, true>,
          draw_lookup<double, int64_t, true>});
}

// Such a table has a filter. The probes are all found, then mostly missing, and then take turns.
TEST_P(key_tables, large_tables_find_every_key_and_no_other) {
  constexpr int64_t size = 600000;
  constexpr int64_t count = 3 * size + 5;
  std::vector<int64_t> numbers(2 * size);
  std::vector<int> expected(count);
  std::vector<int64_t> wanted(count);
  for (int64_t i = 0; i < 2 * size; ++i) numbers[i] = i * 7 - 5;
  for (int64_t i = 0; i < count; ++i) {
    const bool is_present = i < size || (i < 2 * size ? i % 50 == 0 : i / 100 % 2 == 0);
    expected[i] = is_present ? static_cast<int>(i % size) : -1;
    wanted[i] = numbers[i % size + (is_present ? size : 0)];
  }
  const auto keys = put(numbers);
  const auto probes = put(wanted);
  const auto positions = room<int>(count);
  const wf::span earlier{keys.data(), size};
  const wf::span later{keys.data() + size, size};
  call([&](auto p) {
    wf::key_table<int64_t> table{p, earlier};
    table.assign(p, later);
    wf::lookup(p, table, probes, positions);
  });
  EXPECT_TRUE(same_bits(positions.get(), expected));
  const auto wide_positions = room<int64_t>(count);
  call([&](auto p) {
    const wf::key_table<int64_t, int64_t> table{p, wf::zip(later, later)};
    wf::lookup(p, table, wf::zip(probes, probes), wide_positions);
  });
  EXPECT_TRUE(same_bits(wide_positions.get(), as<int64_t>(expected)));
}

TEST(key_table, a_view_outlasts_an_assign_of_the_same_size) {
  std::vector<double> prices{0.0, 2, NAN};
  std::vector<std::int16_t> shops{-1, -1, 4};
  wf::key_table<double, std::int16_t> table{wf::host, wf::zip(prices, shops)};
  const auto view = table.view();
  EXPECT_THAT(
      (std::vector{view.find(-0.0, -1), view.find(2, -1), view.find(-NAN, 4), view.find(2, 4)}),
      ElementsAre(0, 1, 2, -1));
  shops[1] = 4;
  table.assign(wf::host, wf::zip(prices, shops));
  EXPECT_EQ(view.find(2, 4), 1);
}

using gpu_key_table = gpu_test;

TEST_F(gpu_key_table, another_side_and_a_moved_table_are_refused) {
  const auto keys = on_gpu<int>({1, 2});
  const auto positions = gpu_room<int>(2);
  wf::key_table<int> table{wf::host, std::vector<int>{1, 2}};
  EXPECT_THAT([&] { wf::lookup(gpu(), table, keys, positions); },
              throws_saying("built for wf::host"));
  EXPECT_THAT([&] { table.assign(gpu(), keys); }, throws_saying("built for wf::host"));
  const auto look_up = [&] { wf::lookup(gpu(), table, keys, positions); };
  const wf::key_table<int> taken = std::move(table);
  EXPECT_THAT(look_up, throws_saying("moved from"));
}

}  // namespace
}  // namespace test
