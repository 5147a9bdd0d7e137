// Buffers and scratch under capture, and when memory runs out.
#include "runtime/memory/buffer_pool.hpp"
#include "support/guarded.hpp"

namespace test {
namespace {

class gpu_memory : public gpu_test {
 protected:
  // By scratch and by buffers.
  static uint64_t pool_in_use() {
    cudaMemPool_t for_scratch = nullptr;
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    EXPECT_EQ(cudaDeviceGetDefaultMemPool(&for_scratch, 0), cudaSuccess);
    uint64_t total = 0;
    for (cudaMemPool_t pool : {for_scratch, wf::detail::buffer_pool::of(0)->keeping()}) {
      uint64_t used = 0;
      EXPECT_EQ(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used), cudaSuccess);
      total += used;
    }
    return total;
  }
};

TEST_F(gpu_memory, that_is_allocated_under_capture_can_be_used) {
  stream_context own;
  const auto totals = gpu_room<int64_t>(2);
  const uint64_t before = pool_in_use();
  {
    const graph captured{
        own.stream, [&] {
          for (int step = 0; step < 20; ++step) {
            wf::buffer<int> temporary{own.gpu, 1 << 20};
            wf::fill(own.gpu, temporary, step);
            wf::reduce(own.gpu, temporary, wf::span(totals.data(), 1), wf::sum{});
          }
          int* raw = nullptr;
          ASSERT_CUDA(cudaMallocAsync(reinterpret_cast<void**>(&raw), 400, own.stream));
          wf::fill(own.gpu, wf::span(raw, 100), 3);
          wf::reduce(own.gpu, wf::span(raw, 100), wf::span(totals.data() + 1, 1), wf::sum{});
          ASSERT_CUDA(cudaFreeAsync(raw, own.stream));
          std::vector<int> plain(4);
          if (!own.gpu.device().reaches_host_memory) {
            EXPECT_THAT([&] { wf::fill(own.gpu, plain, 1); }, throws_saying("plain host memory"));
          }
        }};
    if (HasFailure()) return;
    captured.replay();
    captured.replay();
    EXPECT_THAT(totals.get(), ::testing::ElementsAre(19 << 20, 300));
    EXPECT_LE(pool_in_use(), before + (6 << 20));  // one buffer, and the graph's workspace
  }
  own.gpu.release_scratch();
  EXPECT_EQ(pool_in_use(), before);
}

TEST_F(gpu_memory, of_a_buffer_destroyed_under_capture_lasts_as_long_as_the_graph) {
  stream_context own;
  const auto total = gpu_room<int64_t>(1);
  const uint64_t before = pool_in_use();
  for (const wf::memory kind : {wf::memory::device, wf::memory::pinned}) {
    std::optional<wf::buffer<int>> older{std::in_place, own.gpu, 1000, kind};
    wf::fill(own.gpu, *older, 2);
    const graph captured{own.stream, [&] {
                           wf::reduce(own.gpu, *older, total, wf::sum{});
                           older.reset();
                           wf::buffer<int> temporary{own.gpu, 1000};
                           wf::fill(own.gpu, temporary, 7);
                         }};
    own.gpu.release_scratch();
    wf::buffer<int> newer{own.gpu, 1000, kind};
    wf::fill(own.gpu, newer, 5);
    captured.replay();
    captured.replay();
    EXPECT_THAT(total.get(), ::testing::ElementsAre(2000));
  }
  own.gpu.release_scratch();
  EXPECT_EQ(pool_in_use(), before);
}

TEST_F(gpu_memory, of_a_buffer_made_under_capture_lasts_as_long_as_the_graph) {
  stream_context own;
  const uint64_t before = pool_in_use();
  {
    std::optional<wf::buffer<int>> made;
    const graph captured{own.stream, [&] { wf::fill(own.gpu, made.emplace(own.gpu, 1024), 1); }};
    made.reset();
    own.gpu.release_scratch();
    EXPECT_EQ(pool_in_use(), before + 4096);
  }
  own.gpu.release_scratch();
  EXPECT_EQ(pool_in_use(), before);
}

TEST_F(gpu_memory, of_the_buffers_of_destroyed_graphs_does_not_pile_up) {
  stream_context own;
  constexpr int step = 1 << 18;
  const uint64_t before = pool_in_use();
  for (int size = step; size <= 40 * step; size += step) {
    const graph captured{own.stream, [&] {
                           wf::buffer<char> temporary{own.gpu, size};
                           wf::fill(own.gpu, temporary, 1);
                         }};
    captured.replay();
    ASSERT_CUDA(cudaStreamSynchronize(own.stream));
  }
  EXPECT_LE(pool_in_use(), before + 4 * 40 * step);  // CUDA may be late to let go of a few graphs
}

TEST_F(gpu_memory, for_scratch_is_free_once_its_graphs_are_gone) {
  stream_context own;
  constexpr int step = 100000;
  const auto keys = on_gpu(std::vector<int>(20 * step));
  const auto order = gpu_room<int>(20 * step);
  const auto offsets = gpu_room<int>(2);
  for (int size = step; size <= 20 * step; size += step) {
    const graph captured{own.stream, [&] {
                           wf::group(own.gpu.library(), wf::span(keys.data(), size),
                                     wf::span(order.data(), size), offsets);
                         }};
    captured.replay();
    EXPECT_EQ(offsets.get()[1], size);
  }
  own.gpu.release_scratch();
  EXPECT_EQ(own.gpu.scratch_bytes(), wf::byte_count{0});
}

TEST_F(gpu_memory, that_was_short_once_is_asked_for_again) {
  bool is_full = true;
  wf::context own;
  own.set_scratch_allocator({[&](wf::byte_count bytes, cudaStream_t stream) {
                               void* memory = nullptr;
                               if (!is_full) cudaMallocAsync(&memory, bytes.value(), stream);
                               return memory;
                             },
                             [](void* memory, wf::byte_count /*bytes*/, cudaStream_t stream) {
                               cudaFreeAsync(memory, stream);
                             }});
  shrink_l2(own);
  const auto indices = on_gpu(std::vector<int>(1 << 20));
  const auto out = gpu_room<int>(1 << 20);
  for (int call = 0; call < 5 && own.scratch_bytes() == wf::byte_count{0}; ++call) {
    wf::gather(own, indices, indices, out);
    is_full = false;
    if (own.scratch_bytes() != wf::byte_count{0}) continue;
    EXPECT_THAT(own.last_call().reason, ::testing::HasSubstr("lacks scratch"));
  }
  EXPECT_GT(own.scratch_bytes(), wf::byte_count{0});
}

}  // namespace
}  // namespace test
