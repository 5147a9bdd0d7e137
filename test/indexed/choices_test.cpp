// The choice of route on five cards, with no GPU.
#include <warpfit/indexed/detail/scatter_reduce/cache_layout.hpp>

#include "indexed/detail/move/call.hpp"
#include "parts/sort/sorting.hpp"
#include "support/dice.hpp"

namespace test {
namespace {

namespace detail = wf::detail;
using detail::thresholds;
using detail::window_shape;
using detail::window_use;

struct card {
  const char* name;
  int capability;
  int multiprocessors;
  int l2_mebibytes;
  int shared_kibibytes;

  thresholds running(std::initializer_list<int> architectures) const {
    wf::device_info device;
    device.compute_capability = capability;
    device.multiprocessors = multiprocessors;
    device.l2_cache = wf::byte_count{l2_mebibytes << 20};
    device.shared_per_block = wf::byte_count{shared_kibibytes << 10};
    return detail::thresholds_for(device, {architectures.begin(), architectures.size()});
  }
  int64_t l2() const { return int64_t{l2_mebibytes} << 20; }
  int64_t shared() const { return shared_kibibytes << 10; }
};

constexpr card h100{"H100", 90, 132, 50, 227};
constexpr card cards[] = {{"T4", 75, 40, 4, 64},
                          {"A100", 80, 108, 40, 163},
                          {"RTX_4090", 89, 128, 72, 99},
                          h100,
                          {"B200", 100, 148, 126, 227}};

std::string first_of(const detail::ranking& ranked) {
  return std::find_if(ranked.begin(), ranked.end(), [](auto entry) { return entry.can_run; })
      ->way->name;
}

detail::move_call gather_of(int64_t entries, int64_t rows, std::initializer_list<int> row_bytes) {
  detail::move_call call{
      "gather", detail::direction::gather, {{nullptr, entries}, rows}, {}, nullptr};
  for (const int bytes : row_bytes) {
    const auto side = [&](int64_t count) {
      return detail::region{"", detail::access::read, nullptr, count, 1, 1, 1, bytes};
    };
    call.columns.at[call.columns.count++] =
        move_column_of("gather", side(rows), side(entries), nullptr);
  }
  return call;
}

template <class Tag = wf::sum>
auto scatter_reduce_of(int64_t entries, int64_t rows, int64_t width) {
  return detail::stored_scatter_call<float, Tag, float>{
      "scatter_reduce",
      detail::memory_reader<float, true>{{nullptr, entries, width, width, 1}},
      {{nullptr, entries}, rows},
      {{nullptr, rows, width, width, 1}}};
}

class choices : public ::testing::TestWithParam<card> {
 protected:
  const card device = GetParam();
  const thresholds limits = device.running({10 * device.capability});
};

INSTANTIATE_TEST_SUITE_P(on, choices, ::testing::ValuesIn(cards),
                         [](const auto& tried) { return std::string{tried.param.name}; });

TEST_P(choices, of_windows_fit_the_shared_memory) {
  dice random{1};
  int shapes = 0;
  for (int draw = 0; draw < 20000; ++draw) {
    const auto use = random.pick({window_use::gather, window_use::scatter, window_use::merge});
    const int64_t bytes = use == window_use::merge ? random.pick({4, 8}) : random.between(1, 20);
    const int64_t rows = random.size(int64_t{1} << 32);
    const bool has_rows = use != window_use::merge && !detail::is_power_of_two(bytes);
    const auto shape = choose_windows(limits, {{nullptr, random.size(int64_t{1} << 33)}, rows},
                                      {use, bytes, bytes, has_rows})
                           .shape;
    if (!shape) continue;
    ++shapes;
    const int64_t room = device.shared() - (shape->in_shared ? window_shape::reserve_in_shared : 0);
    const int64_t for_a_scan = 256;
    ASSERT_LE(shape->bytes_to_bin(use == window_use::gather ? 0 : bytes) + for_a_scan,
              device.shared());
    ASSERT_LE(use == window_use::gather ? shape->bytes_to_restore(bytes) : 0, room + 16);
    ASSERT_LE(shape->in_shared ? shape->bytes_to_walk(bytes) : 0, room);
    ASSERT_LE(shape->in_shared ? 0 : 4 * shape->window_rows() * bytes, device.l2());
    ASSERT_GE(int64_t{shape->windows} * shape->window_rows(), rows);
  }
  EXPECT_GT(shapes, 10000);
}

TEST_P(choices, of_a_cache_fit_the_shared_memory) {
  dice random{2};
  for (int draw = 0; draw < 20000; ++draw) {
    const auto layout = detail::lay_out_cache(limits, random.size(1 << 24), 1 + random.size(2000),
                                              random.pick({4, 8, 16}), 1 + random.size(1 << 20));
    ASSERT_LE(layout.shared_bytes, device.shared());
  }
  EXPECT_FALSE(scatter_reduce_of(1, device.shared() / 4 + 1, 1).fits_cache(limits));
}

TEST_P(choices, use_wide_atomics_only_where_the_code_that_runs_has_them) {
  const auto rows = scatter_reduce_of(1 << 22, 1 << 20, 64);
  const bool has_them = device.capability >= 90;
  EXPECT_EQ(rows.takes_packs(device.running({750, 900})), has_them);
  EXPECT_FALSE(rows.takes_packs(device.running({750})));
  EXPECT_FALSE(scatter_reduce_of<wf::maximum>(1 << 22, 1 << 20, 64).takes_packs(limits));
}

TEST_P(choices, for_a_gather_follow_the_cards_l2) {
  const auto route = [&](int64_t entries, int64_t rows, std::initializer_list<int> row_bytes) {
    return first_of(gather_of(entries, rows, row_bytes).rank(limits));
  };
  const int64_t fitting = device.l2() / 4;
  EXPECT_EQ(route(1 << 28, fitting / 2, {4}), "direct");
  EXPECT_EQ(route(1 << 28, 2 * fitting, {4}), "sampled");
  EXPECT_EQ(route(1000, 2 * fitting, {4}), "direct");
  EXPECT_EQ(route(1 << 28, fitting, {64}), "direct");
  EXPECT_EQ(route(1 << 28, fitting / 2, {4, 4}), "by_column");
}

TEST_P(choices, for_segments_follow_their_number_and_size) {
  const auto route = [&](int64_t size, int64_t count) {
    const detail::segments_call call{"", detail::padded_reader<float>{{nullptr, size, 1, 1, 1}},
                                     detail::segment_offsets::given({nullptr, count + 1}, size),
                                     detail::sum_reducer<float>{}, detail::memory_sink<float>{}};
    return first_of(call.rank(limits));
  };
  EXPECT_EQ(route(100000, 3000), "teams");
  EXPECT_EQ(route(1 << 28, 1 << 23), "merge_path");
  EXPECT_EQ(route(1 << 28, 1000), "teams");
}

TEST_P(choices, for_many_wide_rows_that_meet_group_them_first) {
  const auto route = [&](int64_t entries, int64_t rows, int64_t width) {
    auto call = scatter_reduce_of(entries, rows, width);
    call.by_groups = [](detail::gpu_call& /*gpu*/, const decltype(call)& /*call*/) {};
    return first_of(call.rank(limits));
  };
  EXPECT_EQ(route(1 << 20, 1 << 16, 512), "grouped");
  EXPECT_EQ(route(1 << 10, 1 << 6, 512), "direct");
  EXPECT_EQ(route(1 << 26, 1 << 16, 8), "direct");
}

TEST(sort_choice, takes_cub_for_many_groups_and_keeps_the_slow_one_for_last) {
  const auto ranked = [](int64_t groups, bool moves_one_word) {
    return detail::rank_sorts({{nullptr, 1 << 26, 4, true}, groups}, moves_one_word);
  };
  EXPECT_EQ(first_of(ranked(1024, true)), "radix_sort");
  EXPECT_EQ(first_of(ranked(1025, false)), "radix_sort");
  const detail::ranking many = ranked(1025, true);
  EXPECT_EQ(first_of(many), "cub_sort");
  EXPECT_STREQ((many.end() - 1)->way->name, "sort_in_place");
}

TEST(window_choice, is_for_large_tables_and_many_indices) {
  const auto choice = [&](int64_t entries, int64_t rows, window_use use = window_use::gather) {
    return choose_windows(h100.running({900}), {{nullptr, entries}, rows}, {use, 4, 4});
  };
  const auto large = choice(1 << 28, (1 << 28) + 1).shape.value();
  EXPECT_TRUE(large.in_shared);
  EXPECT_EQ((1 << 28) / large.window_rows() + 1, large.windows);
  EXPECT_GE(large.padded_entries(), 1 << 28);
  EXPECT_FALSE(choice(1 << 30, 1 << 30).shape.value().in_shared);
  EXPECT_FALSE(choice(1 << 28, 1 << 20).pays);
  EXPECT_TRUE(choice(1 << 26, 1 << 20, window_use::merge).pays);
  EXPECT_FALSE(choice(1 << 26, 1 << 10, window_use::merge).pays);
  EXPECT_FALSE(choice(1 << 20, 1 << 28).pays);
  EXPECT_FALSE(choice(int64_t{1} << 33, int64_t{1} << 33).is_possible);
}

TEST(window_choice, weighs_what_the_samplers_saw) {
  const auto shape = [&](int64_t entries, int64_t rows) {
    return choose_windows(h100.running({900}), {{nullptr, entries}, rows},
                          {window_use::scatter, 4, 4})
        .shape.value();
  };
  const auto pays = [](const window_shape& of, const detail::locality& seen) {
    return of.costs.windows(seen, of.entries) < of.costs.direct(seen);
  };
  const detail::locality scattered{1, 1, 1, 0, false, false};
  EXPECT_TRUE(pays(shape(1 << 26, 1 << 26), scattered));
  EXPECT_FALSE(pays(shape(1 << 26, 1 << 26), {1.0F / 8, 1.0F / 16, 0.004F, 0, false, true}))
      << "consecutive";
  EXPECT_FALSE(pays(shape(1 << 26, 1 << 26), {0.5F, 0.25F, 0.016F, 0, false, true}))
      << "a short stride";
  EXPECT_FALSE(pays(shape(1 << 22, 1 << 29), scattered)) << "no two entries share a sector";
  EXPECT_FALSE(pays(shape(1 << 24, 1 << 12), {0.25F, 0, 0.01F, 0, false, false})) << "long runs";
  EXPECT_TRUE(pays(shape(1 << 24, 1 << 10), {0.9F, 0, 0, 0.98F, false, false})) << "a tiny table";
}

}  // namespace
}  // namespace test
