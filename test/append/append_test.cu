#include <set>

#include "support/policies.hpp"

namespace test {
namespace {

using triples = wf::append_buffer<int32_t, std::uint16_t, float>;
using triple_view = wf::append_view<int32_t, std::uint16_t, float>;

struct append_id {
  triple_view found;

  __host__ __device__ bool operator()(int64_t id) const {
    return found.append(static_cast<int32_t>(id), static_cast<std::uint16_t>(id * 7),
                        static_cast<float>(id) / 2);
  }
};

__device__ int own_id() {
  return static_cast<int>(wf::detail::block_in_grid() * (blockDim.x * blockDim.y * blockDim.z) +
                          wf::detail::thread_in_block());
}

// Odd and even threads take turns and buffers, so that lanes meet in one append for different ones.
__global__ void append_divergent(triple_view first, triple_view second) {
  for (int turn = 0; turn < 3; ++turn) {
    if (turn != own_id() % 3)
      append_id{(turn == (own_id() + 1) % 3) == (own_id() % 2 == 0) ? first : second}(own_id());
  }
}

__global__ void append_by_block(triple_view found, int* refused) {
  for (int turn = 0; turn < 2; ++turn) {
    const int id = own_id();
    const bool wanted = id % 2 == turn;
    const bool fitted = found.append_block(wanted, id, static_cast<std::uint16_t>(id * 7),
                                           static_cast<float>(id) / 2);
    if (wanted != fitted) atomicAdd(refused, 1);
  }
}

__global__ void store_size(triple_view found, int64_t* out) { *out = found.size(); }

// The ids in the first size() slots, each once and with its columns together.
std::set<int32_t> ids_in(const triples& found, bool on_host = false) {
  const auto read = [&](auto column) {
    const wf::span filled{column.data(), found.size()};
    return on_host ? std::vector(filled.begin(), filled.end()) : download(filled);
  };
  const auto ids = read(found.column<0>());
  const auto sevens = read(found.column<1>());
  const auto halves = read(found.column<2>());
  for (std::size_t i = 0; i < ids.size() && !::testing::Test::HasFailure(); ++i) {
    EXPECT_TRUE(sevens[i] == static_cast<std::uint16_t>(ids[i] * 7) &&
                halves[i] == static_cast<float>(ids[i]) / 2)
        << i;
  }
  std::set<int32_t> distinct(ids.begin(), ids.end());
  EXPECT_EQ(distinct.size(), ids.size());
  return distinct;
}

void expect_all_ids(const triples& found, int64_t count, bool on_host = false) {
  const auto ids = ids_in(found, on_host);
  ASSERT_EQ(static_cast<int64_t>(ids.size()), count);
  EXPECT_TRUE(*ids.begin() == 0 && *ids.rbegin() == count - 1 && !found.overflowed());
}

using gpu_append = gpu_test;

TEST_F(gpu_append, every_thread_comes_back_once) {
  using wf::block_dims;
  using wf::grid_dims;
  for (const wf::launch_dims& dims :
       {wf::launch_dims{grid_dims{22}, block_dims{32}},
        wf::launch_dims{grid_dims{1}, block_dims{1024}},
        wf::launch_dims{grid_dims{100}, block_dims{1024}},
        wf::launch_dims{grid_dims{37}, block_dims{343}}, wf::launch_dims{{3, 2, 2}, {7, 7, 7}}}) {
    triples first{gpu(), dims.volume(), wf::record_origins};
    triples second{gpu(), dims.volume()};
    wf::launch(gpu(), append_divergent, dims, first.view(), second.view());
    expect_all_ids(first, dims.volume());
    expect_all_ids(second, dims.volume());
    const auto ids = download(first.column<0>());
    const auto origins = download(first.origins());
    for (std::size_t i = 0; i < ids.size(); ++i)
      ASSERT_EQ(origins[i].block * dims.block.volume() + origins[i].thread, ids[i]);
    EXPECT_TRUE(second.origins().empty());

    const auto refused = on_gpu<int>({0});
    second.clear();
    wf::launch(gpu(), append_by_block, dims, second.view(), refused.data());
    expect_all_ids(second, dims.volume());
    EXPECT_EQ(refused.get()[0], 0);
  }
}

TEST_F(gpu_append, is_cleared_and_read_inside_a_graph) {
  stream_context own;
  triples found{own.gpu, 100};
  const auto refused = on_gpu<int>({0});
  const auto size = gpu_room<int64_t>(1);
  const graph captured{own.stream, [&] {
                         found.clear();
                         wf::launch(own.gpu, append_by_block,
                                    {wf::grid_dims{3}, wf::block_dims{40}}, found.view(),
                                    refused.data());
                         wf::launch(own.gpu, store_size, {}, found.view(), size.data());
                       }};
  captured.replay();
  captured.replay();
  EXPECT_EQ(found.attempted(), 120);
  EXPECT_EQ(size.get()[0], 100);
  EXPECT_EQ(refused.get()[0], 40);
}

using append = policy_test;
ON_EVERY_POLICY(append);

TEST_P(append, overflow_is_counted_and_says_what_to_retry_with) {
  call([&](auto p) {
    triples small{p, 10};
    wf::for_each_index(p, wf::domain{12}, append_id{small.view()});
    EXPECT_TRUE(small.size() == 10 && small.attempted() == 12 && small.overflowed());
    EXPECT_EQ(ids_in(small, on_host()).size(), 10U);
    EXPECT_EQ(small.column<2>().size(), 10);

    triples none{p, 0};
    wf::for_each_index(p, wf::domain{100000}, append_id{none.view()});
    triples enough{p, none.attempted()};
    wf::for_each_index(p, wf::domain{100000}, append_id{enough.view()});
    expect_all_ids(enough, 100000, on_host());
  });
}

}  // namespace
}  // namespace test
