#include "support/policies.hpp"

namespace test {
namespace {

using wf::block_dims;
using wf::grid_dims;
using wf::launch_dims;

static_assert(!std::is_convertible_v<grid_dims, block_dims> &&
              !std::is_convertible_v<int, block_dims>);
static_assert(!std::is_constructible_v<wf::launch_config, block_dims, grid_dims>);
static_assert(!std::is_constructible_v<block_dims, double>);

wf::launch_limits budget(int64_t threads) {
  wf::launch_limits limits;
  limits.max_block_threads = threads;
  return limits;
}

TEST(dims, are_values) {
  wf::launch_config config{grid_dims{4, 2}, block_dims{32, 1, 3}, wf::byte_count{64}};
  EXPECT_EQ(config.volume(), 768);
  EXPECT_NE(config, (wf::launch_config{config.grid, config.block}));
  config.cluster = wf::cluster_dims{2};
  config.cooperative = true;
  EXPECT_EQ(wf::detail::concat(config),
            "grid 4x2, block 32x1x3, 64 bytes shared, cluster 2, cooperative");
}

TEST(dims, do_not_narrow) {
  EXPECT_THAT([] { grid_dims{int64_t{1} << 32}.volume(); }, throws_saying("4294967296"));
  EXPECT_THAT([] { block_dims(4, -1).volume(); }, throws_saying("y is -1"));
  grid_dims grid;
  grid.x = int64_t{1} << 40;
  EXPECT_THROW(static_cast<void>(static_cast<dim3>(grid.operator dim3())), wf::argument_error);
}

TEST(fit, fills_x_first_with_whole_warps) {
  EXPECT_EQ(wf::fit(wf::domain{1000000}), (launch_dims{grid_dims{977}, block_dims{1024}}));
  EXPECT_EQ(wf::fit(wf::domain{100}), (launch_dims{grid_dims{1}, block_dims{128}}));
  EXPECT_EQ(wf::fit(wf::domain{5}), (launch_dims{grid_dims{1}, block_dims{5}}));
  EXPECT_EQ(wf::fit(wf::domain{64, 1000}, budget(256)), (launch_dims{{1, 250}, {64, 4}}));
  EXPECT_EQ(wf::fit(wf::domain{3, 1000}, budget(256)), (launch_dims{{1, 16}, {3, 64}}));
  EXPECT_EQ(wf::fit(wf::domain{31, 1000}, budget(256)), (launch_dims{{1, 125}, {32, 8}}));
}

TEST(fit, keeps_block_z_and_the_thread_budget) {
  EXPECT_EQ(wf::fit(wf::domain{1, 1, 1000}), (launch_dims{{1, 1, 16}, {1, 1, 64}}));
  EXPECT_EQ(wf::fit(wf::domain{700, 350, 2}, budget(768)).block, block_dims{704});
  EXPECT_EQ(wf::fit(wf::domain{700, 350, 2}, budget(384)).block, block_dims{384});
  EXPECT_EQ(wf::fit(wf::domain{700, 350, 2}, budget(700)).block, block_dims{672});
}

TEST(fit, takes_another_block_where_the_plain_one_passes_a_grid_limit) {
  EXPECT_EQ(wf::fit(wf::domain{4096, 100000}), (launch_dims{{8, 50000}, {512, 2}}));
}

TEST(fit, throws_where_nothing_covers_unless_the_kernel_strides) {
  const wf::domain tall{1, 1, 5000000};
  EXPECT_THAT([&] { wf::fit(tall); }, throws_saying("1 by 1 by 5000000", "strides"));
  wf::fit_options options;
  options.strides = true;
  EXPECT_EQ(wf::fit(tall, {}, options), (launch_dims{{1, 1, 65535}, {1, 1, 64}}));
}

TEST(fit, empty_and_bad_domains) {
  EXPECT_TRUE(wf::fit(wf::domain{0}).empty());
  EXPECT_TRUE(wf::fit(wf::domain{5, 0}).empty());
  EXPECT_TRUE(wf::fit(wf::domain{INT64_MAX, INT64_MAX, 0}).empty());
  EXPECT_THAT([] { wf::fit(wf::domain{5, -2}); }, throws_saying("is -2"));
  EXPECT_THAT([] { wf::fit(wf::domain{5}, budget(0)); }, throws_saying("max_block_threads is 0"));
}

TEST(fit, options) {
  const wf::domain n{10000};
  const auto with = [&](auto set) {
    wf::fit_options options;
    set(options);
    return wf::fit(n, {}, options);
  };
  EXPECT_EQ(with([](auto& o) { o.block = block_dims{100}; }),
            (launch_dims{grid_dims{100}, block_dims{100}}));
  EXPECT_EQ(with([](auto& o) { o.grid = grid_dims{100}; }),
            (launch_dims{grid_dims{100}, block_dims{128}}));
  EXPECT_EQ(with([](auto& o) { o.max_block_threads = 64; }),
            (launch_dims{grid_dims{157}, block_dims{64}}));
  EXPECT_EQ(with([](auto& o) { o.elements_per_thread = 4; }).grid, grid_dims{3});
  EXPECT_THAT([&] { with([](auto& o) { o.grid = grid_dims{2}; }); }, throws_saying("covers"));
  EXPECT_THAT([&] { with([](auto& o) { o.block = block_dims{1, 1, 65}; }); },
              throws_saying("block z is 65", "64"));
}

TEST(fit, whole_waves) {
  EXPECT_EQ(wf::detail::whole_waves(grid_dims{1000}, 264, 2), grid_dims{528});
  EXPECT_EQ(wf::detail::whole_waves(grid_dims{1000}, 264, 9), grid_dims{792});
  EXPECT_EQ(wf::detail::whole_waves(grid_dims{100}, 264, 1), grid_dims{100});
  EXPECT_EQ(wf::detail::whole_waves({5, 1000}, 264, 1), (grid_dims{4, 66}));
}

// Whether any block at all covers the domain, by trying each.
bool some_block_covers(const wf::domain<3>& d, const wf::launch_limits& l) {
  for (int64_t z = 1; z <= std::min(l.max_block.z, l.max_block_threads); ++z) {
    for (int64_t y = 1; y <= std::min(l.max_block.y, l.max_block_threads / z); ++y) {
      const int64_t x = std::min(l.max_block.x, l.max_block_threads / z / y);
      if (x * l.max_grid.x >= d.x && y * l.max_grid.y >= d.y && z * l.max_grid.z >= d.z)
        return true;
    }
  }
  return false;
}

void check_fit(const wf::domain<3>& d, const wf::launch_limits& limits, bool strides) {
  wf::fit_options options;
  options.strides = strides;
  const bool coverable = some_block_covers(d, limits);
  if (!coverable && !strides) {
    EXPECT_THROW(wf::fit(d, limits, options), wf::argument_error);
    return;
  }
  const auto [grid, block] = wf::fit(d, limits, options);
  EXPECT_TRUE(block.volume() >= 1 && block.volume() <= limits.max_block_threads);
  EXPECT_TRUE(block.x <= limits.max_block.x && block.y <= limits.max_block.y &&
              block.z <= limits.max_block.z);
  EXPECT_TRUE(grid.x <= limits.max_grid.x && grid.y <= limits.max_grid.y &&
              grid.z <= limits.max_grid.z);
  if (coverable) {
    EXPECT_EQ(grid, (grid_dims{cuda::ceil_div(d.x, block.x), cuda::ceil_div(d.y, block.y),
                               cuda::ceil_div(d.z, block.z)}));
  }
  const int64_t room = std::min(limits.max_block.x, limits.max_block_threads) / 32 * 32;
  if (d.x >= 32 && room * limits.max_grid.x >= d.x && d.y <= limits.max_grid.y &&
      d.z <= limits.max_grid.z) {
    EXPECT_EQ(block.x, std::min(room, cuda::ceil_div(d.x, 32) * 32));
  }
}

TEST(fit, covers_and_obeys_for_seeded_domains_and_limits) {
  dice random{5};
  for (int draw = 0; draw < 100000 && !HasFailure(); ++draw) {
    const auto extent = [&] {
      return 1 + random.size(random.pick<int64_t>({40, 5000, 10000000, INT64_MAX - 1}));
    };
    const wf::domain d{extent(), extent(), extent()};
    wf::launch_limits limits = budget(random.one_in(2) ? 1024 : random.between(1, 1024));
    if (random.one_in(2)) {
      limits.max_block = {random.between(1, 1024), 1 + random.size(1023), 1 + random.size(63)};
      limits.max_grid = {1 + random.size(INT32_MAX - 1), 1 + random.size(65534),
                         1 + random.size(65534)};
    }
    check_fit(d, limits, random.one_in(3));
    EXPECT_FALSE(HasFailure()) << "draw " << draw << ": " << d;
  }
}

}  // namespace
}  // namespace test
