// Zips by index, reduced loops, attention, functors and routing, past 2^31 and 2^32 entries.
#include "support/huge.cuh"

namespace test {
namespace {

struct remainder_of_three {
  __host__ __device__ int operator()(int64_t i) const { return static_cast<int>(i % 3); }
};

struct pattern_at {
  __host__ __device__ int64_t operator()(int64_t /*segment*/, int64_t i) const {
    return pattern(i);
  }
};

TEST_P(gpu_huge, a_zip_and_a_loop_reduce_every_position) {
  const auto counts = gpu_room<int64_t>(3);
  const auto latest = gpu_room<int64_t>(3);
  wf::reduce_by_index(gpu(), wf::zip(wf::repeat(int64_t{1}, n), wf::iota(n)),
                      wf::computed(n, remainder_of_three{}), wf::zip(counts, latest),
                      wf::each(wf::sum{}, wf::maximum{}));
  for (int key = 0; key < 3; ++key) {
    EXPECT_EQ(counts.get()[key], (n - key + 2) / 3);
    EXPECT_EQ(latest.get()[key], n - 1 - (n - 1 - key) % 3);
  }
  wf::transform_reduce_segments(gpu(), on_gpu<int64_t>({0, 3, n - 1, n}), pattern_at{}, counts,
                                wf::sum{});
  EXPECT_THAT(counts.get(), ::testing::ElementsAre(3, pattern_sum(n - 1) - 3, pattern(n - 1)));
}

// Only the last two entries count.
struct favour_the_end {
  int64_t size;

  __host__ __device__ float operator()(int64_t /*bag*/, int64_t i, int64_t /*head*/) const {
    return i + 2 >= size ? 0.0F : -INFINITY;
  }
};

struct add_one_more {
  byte* out;

  __host__ __device__ void operator()(int64_t i, float value) const {
    out[i] += static_cast<byte>(value) + 1;
  }
};

TEST_P(gpu_huge, attention_and_a_functor_reach_the_last_entry) {
  if (!has_free_memory(7 * n)) GTEST_SKIP() << "too little memory";
  wf::buffer<float> table{gpu(), 251};
  wf::copy(gpu(), wf::iota<float>(251), table);
  wf::buffer<byte> indices{gpu(), n};
  write_pattern(gpu(), indices);
  const auto mean = gpu_room<float>(1);
  wf::gather_reduce(gpu(), table, indices, on_gpu<int64_t>({0, n}), mean, wf::sum{},
                    wf::softmax_weights(1, favour_the_end{n}));
  EXPECT_FLOAT_EQ(mean.get()[0], (pattern(n - 2) + pattern(n - 1)) / 2.0F);

  wf::buffer<byte> out{gpu(), n};
  wf::fill(gpu(), out, 255);
  wf::gather(gpu(), table, indices, wf::into<float>(n, add_one_more{out.data()}));
  EXPECT_TRUE(holds_for_all(n, has_pattern{out.data(), 1}));
}

// Position i has the key i % 251, and every group has been padded to `length`.
struct is_routed {
  const int64_t* places;
  const byte* routed;
  int64_t length;

  __device__ bool operator()(int64_t i) const {
    return places[i] == i % 251 * length + i / 251 && routed[places[i]] == pattern(i);
  }
};

TEST_P(gpu_huge, every_key_is_routed_to_its_place) {
  if (!has_free_memory(19 * n)) GTEST_SKIP() << "too little memory";
  const int64_t length = n / 251 + 9;
  wf::buffer<byte> keys{gpu(), n};
  wf::buffer<int64_t> places{gpu(), n};
  wf::buffer<byte> routed{gpu(), 251 * length};
  write_pattern(gpu(), keys);
  wf::group(gpu(), keys, gpu_room<int64_t>(252), wf::places(places), wf::pad_to(length));
  wf::scatter_lists(gpu(), keys, wf::matrix(places, n, 1), routed);
  EXPECT_TRUE(holds_for_all(n, is_routed{places.data(), routed.data(), length}));
}

}  // namespace
}  // namespace test
