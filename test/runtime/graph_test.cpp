// Graph capture, and the scratch that it and other calls draw on.
#include <numeric>

#include "support/policies.hpp"

namespace test {
namespace {

// Every asynchronous operation of the archive, at a size that needs scratch.
struct pipeline {
  static constexpr int bags = 1000;

  pipeline(wf::context& gpu, int entries)
      : size{entries}, keys{on_gpu(as<int>(dice{2}.indices(size, 1)))}, plan{gpu, keys, size} {}

  void draw(int seed) {
    dice random{static_cast<std::uint64_t>(seed)};
    host_values = random.values<float>(size);
    host_keys.resize(size);
    std::iota(host_keys.begin(), host_keys.end(), 0);
    std::shuffle(host_keys.begin(), host_keys.end(), random.engine());
    values.set(host_values);
    keys.set(host_keys);
  }

  void run(wf::gpu_policy p) {
    plan.assign(p, keys);
    wf::gather(p, values, keys, a);
    wf::scatter(p, a, plan, b);  // values again
    wf::gather(p, b, plan, a);
    wf::scatter_reduce(p, a, keys, b, wf::sum{});
    wf::scatter_reduce(p, a, plan, b, wf::sum{});  // three times the values
    wf::group(p, keys, order, offsets, wf::clamp);
    wf::gather_reduce(p, b, order, offsets, sums, wf::sum{});
    wf::reduce(p, sums, wf::span(totals.data(), 1), wf::sum{});
    wf::gather_lists(p, b, wf::matrix(keys, size / 4, 4), wf::matrix(a, size / 4, 4), 0);
    wf::reduce_segments(p, a, offsets, sums, wf::sum{});
    wf::reduce(p, sums, wf::span(totals.data() + 1, 1), wf::exact_sum{});
    wf::reduce_each_column(p, wf::matrix(b, size / bags, bags), sums, wf::sum{});
    wf::reduce_each_row(p, wf::matrix(sums, 1, bags), wf::span(totals.data() + 2, 1), wf::sum{});
    wf::fill(p, a, 1);
    wf::nstream(p, a, 1, a, a);
    wf::copy(p, values, b);
    wf::dot(p, a, b, wf::span(totals.data() + 3, 1));
  }

  void check() const {
    EXPECT_THAT(totals.get(),
                ::testing::Each(3 * std::accumulate(host_values.begin(), host_values.end(), 0.0F)));
  }

  int size;
  guarded<int> keys;
  wf::index_plan plan;
  guarded<float> values = gpu_room<float>(size), a = gpu_room<float>(size),
                 b = gpu_room<float>(size);
  guarded<int> order = gpu_room<int>(size), offsets = gpu_room<int>(bags + 1);
  guarded<float> sums = gpu_room<float>(bags), totals = gpu_room<float>(4);
  std::vector<float> host_values;
  std::vector<int> host_keys;
};

using gpu_graph = gpu_test;

TEST_F(gpu_graph, a_first_call_is_captured_and_replayed_after_larger_ones) {
  for (const wf::path choice : {wf::path::automatic, wf::path::library, wf::path::custom}) {
    stream_context own;
    shrink_l2(own.gpu);
    const wf::gpu_policy policy = choice == wf::path::library  ? own.gpu.library()
                                  : choice == wf::path::custom ? own.gpu.custom()
                                                               : own.gpu;
    pipeline small{own.gpu, 200000};
    own.gpu.release_scratch();
    const graph captured{own.stream, [&] { small.run(policy); }};
    for (int seed = 0; seed < 2; ++seed) {
      small.draw(seed);
      captured.replay();
      own.gpu.synchronize();
      small.check();

      pipeline large{own.gpu, 600000};
      large.draw(7);
      large.run(policy);
      own.gpu.synchronize();
      large.check();
      own.gpu.release_scratch();
      EXPECT_GT(own.gpu.scratch_bytes(), wf::byte_count{});
    }
  }
}

TEST_F(gpu_graph, replays_report_bad_indices_and_keep_their_fill_values) {
  stream_context own;
  const auto table = on_gpu(dice{1}.values<blob<12>>(3));
  const auto indices = on_gpu<int>({0, 3});
  const auto out = gpu_room<blob<12>>(2);
  const auto filled = gpu_room<blob<12>>(2);
  const graph captured{own.stream, [&] {
                         wf::gather(own.gpu, table, indices, filled,
                                    wf::fill_with(blob<12>{{1, 2, 3}}));
                         wf::gather(own.gpu, table, indices, out);
                       }};
  for (int round = 0; round < 3; ++round) {
    wf::fill(own.gpu, filled, blob<12>{{9}});
    captured.replay();
    expect_index_error([&] { own.gpu.synchronize(); }, 1, 3);
    EXPECT_TRUE(same_bits(filled.get(), {table.get()[0], blob<12>{{1, 2, 3}}}));
  }
}

TEST_F(gpu_graph, calls_that_wait_throw_without_spoiling_the_capture) {
  stream_context own;
  const auto values = on_gpu<float>({1, 2});
  wf::append_buffer<int> found{own.gpu, 4};
  const graph captured{own.stream, [&] {
                         EXPECT_THAT([&] { wf::reduce(own.gpu, values, wf::sum{}); },
                                     throws_saying("captured"));
                         EXPECT_THAT([&] { own.gpu.synchronize(); }, throws_saying("captured"));
                         EXPECT_THAT([&] { found.size(); }, throws_saying("captured"));
                         wf::scale(own.gpu, 2, values, values);
                       }};
  captured.replay();
  EXPECT_EQ(wf::reduce(own.gpu, values, wf::sum{}), 6);
}

TEST_F(gpu_graph, set_stream_can_enter_and_leave_a_capture) {
  const stream_context other;
  const auto values = on_gpu<float>({1, 2});
  wf::scale(gpu(), 2, values, values);
  const graph captured{other.stream, [&] {
                         gpu().set_stream(other.stream);
                         wf::scale(gpu(), 3, values, values);
                       }};
  captured.replay();
  gpu().set_stream(nullptr);
  EXPECT_EQ(wf::reduce(gpu(), values, wf::sum{}), 18);
}

using gpu_scratch = gpu_test;

TEST_F(gpu_scratch, under_a_cap_the_automatic_policy_is_still_right) {
  shrink_l2(gpu());
  pipeline work{gpu(), 300000};
  work.draw(1);
  gpu().limit_scratch(wf::byte_count{0});
  EXPECT_EQ(gpu().scratch_bytes(), wf::byte_count{0});
  work.run(gpu());
  gpu().synchronize();
  work.check();
  EXPECT_EQ(gpu().scratch_bytes(), wf::byte_count{0});
  EXPECT_THAT([&] { work.run(gpu().library()); },
              throws_saying<wf::cuda_error>("scratch", "limit is 0 bytes"));
}

TEST_F(gpu_scratch, comes_from_the_callers_allocator_and_is_not_asked_for_twice) {
  int asked = 0;
  int held = 0;
  bool is_full = false;
  {
    wf::context own;
    shrink_l2(own);
    pipeline work{own, 300000};
    work.draw(1);
    own.set_scratch_allocator(
        {[&](wf::byte_count bytes, cudaStream_t stream) {
           ++asked;
           if (is_full) throw std::bad_alloc{};
           void* memory = nullptr;
           held += cudaMallocAsync(&memory, bytes.value(), stream) == cudaSuccess ? 1 : 0;
           return memory;
         },
         [&](void* memory, wf::byte_count /*bytes*/, cudaStream_t stream) {
           held -= cudaFreeAsync(memory, stream) == cudaSuccess ? 1 : 0;
         }});
    for (const bool full : {true, false}) {
      is_full = full;
      own.release_scratch();
      work.run(own);
      EXPECT_GT(std::exchange(asked, 0), 0);
      work.run(own);
      own.synchronize();
      work.check();
      EXPECT_EQ(asked, 0);
      EXPECT_EQ(held, full ? 0 : 1);
    }
  }
  EXPECT_EQ(held, 0);
}

}  // namespace
}  // namespace test
