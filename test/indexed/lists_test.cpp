#include "support/rows.hpp"

namespace test {
namespace {

template <class T>
void draw_lists(policy_test& t) {
  dice& random = t.random;
  const int64_t k = random.size(3000);
  const layout from = layout::draw(random, 1 + random.size(most_drawn / (k + 1)), k);
  const bool ordered = random.one_in(2);
  const layout to =
      layout::draw(random, ordered ? random.size(most_drawn / (k + 1)) : from.rows, k);
  const auto values = random.values<T>(1 + random.size(most_drawn));
  const auto size = static_cast<int64_t>(values.size());
  const auto extras = random.values<T>(2);
  auto entries = random.indices(from.size(), size);
  if (random.one_in(2)) random.spoil(entries, size);
  const auto chosen = random.indices(to.rows, from.rows);
  auto expected = random.values<T>(to.size());

  const auto table = t.put(values, random.shift());
  const auto lists = t.put(as<int>(entries), random.shift());
  const auto order = t.put(chosen);
  const auto out = t.put(expected, random.shift());
  t.call([&](auto p) {
    const auto fill = wf::fill_with(extras[1]);
    if (ordered)
      return wf::gather_lists(p, table, from.view(lists), to.view(out), extras[0], fill,
                              wf::order(order));
    wf::gather_lists(p, table, from.view(lists), to.view(out), extras[0], fill);
  });
  for (int64_t i = 0; i < to.rows * k; ++i) {
    const int64_t index = entries[from.at(ordered ? chosen[i / k] : i / k, i % k)];
    expected[to.at(i / k, i % k)] = index < 0       ? extras[0]
                                    : index >= size ? extras[1]
                                                    : values[index];
  }
  EXPECT_TRUE(same_bits(out.get(), expected));
}

using lists = policy_test;
ON_EVERY_POLICY(lists);

TEST_P(lists, differential) {
  repeat({draw_lists<blob<1>>, draw_lists<blob<4, 4>>, draw_lists<blob<12, 4>>});
}

TEST_P(lists, with_an_order_and_an_empty_slot) {
  const auto table = put<int>({10, 20, 30, 40});
  const auto entries = put<int>({3, -2, 0, 1, 2, 2});
  const auto order = put<int>({2, 0, 1});
  const auto out = room<int>(6);
  const auto run = [&] {
    call([&](auto p) {
      wf::gather_lists(p, table, wf::matrix(entries, 3, 2), wf::matrix(out, 3, 2), 0,
                       wf::order(order));
    });
  };
  run();
  EXPECT_THAT(out.get(), ::testing::ElementsAre(30, 30, 40, 0, 10, 20));
  entries.set({3, -2, 0, 4, 9, 2});
  expect_index_error(run, 3, 4);
  order.set({2, 0, -1});
  EXPECT_THAT(run, throws_saying<wf::index_error>("order[2] is -1"));
}

using gpu_lists = gpu_test;

TEST_F(gpu_lists, every_list_is_written_under_any_launch) {
  const auto values = dice{1}.values<blob<4, 4>>(3075);
  std::vector<int> entries(3075);
  for (int i = 0; i < 3075; ++i) entries[i] = i;
  const auto table = on_gpu(values);
  const auto lists = on_gpu(entries);
  for (const int blocks : {1, 2, 7, 37}) {
    for (const int threads : {1, 32, 343, 1024}) {
      const auto out = gpu_room<blob<4, 4>>(3075);
      wf::gather_lists(gpu().custom({threads, 0, blocks}), table, wf::matrix(lists, 1025, 3),
                       wf::matrix(out, 1025, 3), {});
      EXPECT_EQ(gpu().last_call().launch,
                (wf::launch_config{wf::grid_dims{blocks}, wf::block_dims{threads}}));
      EXPECT_TRUE(same_bits(out.get(), values));
    }
  }
}

}  // namespace
}  // namespace test
