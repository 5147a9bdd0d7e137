// Run under mpirun. Every rank draws the same data, and compares its part with one context's
// result.
#include <cmath>

#include <warpfit/distributed/distributed.hpp>

#include "distributed/mpi_world.hpp"
#include "support/own_reducers.cuh"

namespace test {
namespace {

namespace across = wf::distributed;

mpi_world* world = nullptr;
ncclComm_t communicator = nullptr;

class gpu_ranks : public ::testing::Test {
 protected:
  // This rank's stretch of `size`, from an uneven split in which some may be empty.
  std::pair<int64_t, int64_t> own_part(int64_t size) {
    std::vector<int64_t> cuts{0, size};
    for (int r = 1; r < ranks.size(); ++r)
      cuts.push_back(
          random.pick<int64_t>({0, size, random.between(0, size), random.between(0, size)}));
    std::sort(cuts.begin(), cuts.end());
    return {cuts[ranks.rank()], cuts[ranks.rank() + 1] - cuts[ranks.rank()]};
  }

  template <class T>
  static wf::span<T> part_of(const guarded<T>& whole, std::pair<int64_t, int64_t> part,
                             int64_t width = 1) {
    return {whole.data() + part.first * width, part.second * width};
  }

  bool is_last() const { return ranks.rank() == ranks.size() - 1; }
  std::string last_rank() const { return "on rank " + std::to_string(ranks.size() - 1); }

  wf::context gpu;
  across::team ranks{gpu, communicator};
  dice random{1};
};

TEST_F(gpu_ranks, reductions_match_one_context) {
  for (int draw = 0; draw < 20; ++draw) {
    const auto values = random.values<int>(random.size(most_drawn));
    std::vector<double> wide(values.size());
    for (double& value : wide)
      value = std::ldexp(static_cast<double>(random.between(-99999, 99999)),
                         static_cast<int>(random.between(-99, 99)));
    const auto whole = on_gpu(values);
    const auto doubles = on_gpu(wide);
    const auto part = own_part(whole.size());
    const auto shard = part_of(whole, part);
    EXPECT_EQ(across::reduce(ranks, shard, wf::sum{}), wf::reduce(gpu, whole, wf::sum{}));
    EXPECT_EQ(across::reduce(ranks, shard, wf::minimum{}), wf::reduce(gpu, whole, wf::minimum{}));
    EXPECT_EQ(across::dot(ranks, shard, shard), wf::dot(gpu, whole, whole));
    EXPECT_EQ(across::reduce(ranks, part_of(doubles, part), wf::argmax{}).index,
              wf::reduce(gpu, doubles, wf::argmax{}).index);
    EXPECT_EQ(across::reduce(ranks, part_of(doubles, part), wf::exact_sum{}),
              wf::reduce(gpu, doubles, wf::exact_sum{}));
    const matrix_2x2 product =
        serial_fold(ordered_product{}, whole.size(), [&](int64_t i) { return values[i]; });
    EXPECT_TRUE(
        same_bits<matrix_2x2>({across::reduce(ranks, shard, ordered_product{})}, {product}));
  }
}

TEST_F(gpu_ranks, gather_and_scatter_reduce_match_one_context) {
  for (int draw = 0; draw < 20; ++draw) {
    const int64_t width = random.width();
    const int64_t rows = 1 + random.size(most_drawn / width);
    auto entries = random.indices(random.size(most_drawn / width), rows);
    random.spoil(entries, rows);
    const auto values = random.small_values<float>(rows * width);
    const auto table = on_gpu(values);
    const auto expected_table = on_gpu(values);
    const auto indices = on_gpu(entries);
    const auto out = gpu_room<float>(indices.size() * width);
    const auto expected_out = gpu_room<float>(out.size());
    const auto as_rows = [&](const auto& range) {
      return wf::matrix(range, range.size() / width, width);
    };
    wf::gather(gpu, as_rows(expected_table), indices, as_rows(expected_out), wf::fill_with(3));
    wf::scatter_reduce(gpu, as_rows(expected_out), indices, as_rows(expected_table), wf::sum{},
                       wf::skip);

    const auto owned = own_part(rows);
    const auto asked = own_part(indices.size());
    const auto shard = part_of(table, owned, width);
    const auto own_out = part_of(out, asked, width);
    across::gather(ranks, as_rows(shard), part_of(indices, asked), as_rows(own_out),
                   wf::fill_with(3));
    across::scatter_reduce(ranks, as_rows(own_out), part_of(indices, asked), as_rows(shard),
                           wf::sum{}, wf::skip);
    EXPECT_TRUE(same_bits(download(own_out), download(part_of(expected_out, asked, width))));
    EXPECT_TRUE(same_bits(download(shard), download(part_of(expected_table, owned, width))));
  }
}

TEST_F(gpu_ranks, an_error_on_one_rank_is_thrown_on_all) {
  const auto shard = on_gpu<float>({1, 2});
  const int rows = 2 * ranks.size();
  const auto indices = on_gpu<int>({0, is_last() ? rows : 1});
  const auto out = on_gpu<float>({5, 5});
  expect_index_error([&] { across::gather(ranks, shard, indices, out); }, 1, rows);
  EXPECT_THAT([&] { across::scatter_reduce(ranks, out, indices, shard, wf::sum{}); },
              throws_saying<wf::index_error>(last_rank()));
  const wf::span uneven{out.data(), is_last() ? 1 : 2};
  EXPECT_THAT([&] { across::gather(ranks, shard, indices, uneven); },
              throws_saying(last_rank(), "out has 1"));
  EXPECT_THAT([&] { across::dot(ranks, shard, uneven); }, throws_saying(last_rank(), "y has 1"));
  if (ranks.size() > 1) {
    EXPECT_THAT(
        [&] {
          is_last() ? across::dot(ranks, shard, shard) : across::reduce(ranks, shard, wf::sum{});
        },
        throws_saying("rank 0 calls wf::distributed::reduce", "calls wf::distributed::dot"));
  }
  across::gather(ranks, shard, indices, out, wf::clamp);
  EXPECT_THAT(out.get(), ::testing::ElementsAre(1, 2));
  EXPECT_THAT([&] { across::team(gpu, nullptr).size(); }, throws_saying<wf::error>("NCCL failed"));
}

TEST_F(gpu_ranks, an_earlier_calls_error_on_one_rank_is_thrown_on_all) {
  const auto shard = on_gpu<float>({1, 2});
  const auto indices = on_gpu<int>({is_last() ? 2 : 0});
  const auto first_row = on_gpu<int>({0});
  const auto out = gpu_room<float>(1);
  const std::function<void()> calls[] = {[&] { across::reduce(ranks, shard, wf::sum{}); },
                                         [&] { across::dot(ranks, shard, shard); },
                                         [&] { across::gather(ranks, shard, first_row, out); }};
  for (const auto& call : calls) {
    wf::gather(gpu, shard, indices, out);
    ASSERT_CUDA(cudaDeviceSynchronize());
    EXPECT_THAT(call, throws_saying<wf::index_error>(last_rank(), "wf::gather"));
    EXPECT_NO_THROW(call());
  }
}

TEST_F(gpu_ranks, a_team_waits_ten_minutes_unless_told_otherwise) {
  EXPECT_EQ(ranks.timeout(), std::chrono::minutes{10});
}

// The last rank leaves after one call, as if it had died. This comes last, as it spoils the
// communicator.
TEST_F(gpu_ranks, the_others_throw_and_unwind_when_one_is_gone) {
  const auto shard = on_gpu<float>({1, 2});
  const auto indices = on_gpu<int>({0});
  const auto out = gpu_room<float>(1);
  const auto start = std::chrono::steady_clock::now();
  {
    const wf::context own;
    const wf::buffer<int> pinned{own, 1, wf::memory::pinned};
    across::team impatient{own, communicator, std::chrono::seconds{2}};
    across::gather(impatient, shard, indices, out);
    if (!is_last()) {
      const auto gather = [&] { across::gather(impatient, shard, indices, out); };
      EXPECT_THAT(gather, throws_saying<wf::error>("timeout of 2 s"));
      EXPECT_THAT(gather, throws_saying<wf::error>("an earlier exchange"));
    }
  }
  EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds{10});
  MPI_Barrier(MPI_COMM_WORLD);
  world->abort();
}

}  // namespace
}  // namespace test

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): it fails the test
  ::testing::InitGoogleTest(&argc, argv);
  if (warpfit::device_count() == 0) return test::setting("WARPFIT_REQUIRE_GPU", 0) != 0 ? 1 : 77;
  mpi_world world;
  test::world = &world;
  test::communicator = world.communicator();
  return RUN_ALL_TESTS();
}
