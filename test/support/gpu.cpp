#include "support/gpu.hpp"

#include <cstdlib>

namespace test {

int64_t setting(const char* name, int64_t fallback) {
  const char* text = std::getenv(name);
  return text != nullptr && *text != '\0' ? std::stoll(text) : fallback;
}

void need_gpu() {
  if (wf::device_count() > 0) return;
  if (setting("WARPFIT_REQUIRE_GPU", 0) != 0)
    FAIL() << "WARPFIT_REQUIRE_GPU is set, and there is no GPU";
  GTEST_SKIP();
}

bool has_free_memory(int64_t bytes) {
  std::size_t available = 0;
  std::size_t total = 0;
  cudaMemPool_t pool = nullptr;  // it still holds what earlier tests have freed
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(cudaDeviceGetDefaultMemPool(&pool, 0), cudaSuccess);
  EXPECT_EQ(cudaMemPoolTrimTo(pool, 0), cudaSuccess);
  return cudaMemGetInfo(&available, &total) == cudaSuccess &&
         static_cast<int64_t>(available) > bytes;
}

void gpu_test::SetUp() {
  need_gpu();
  if (wf::device_count() > 0) context_.emplace();
}

void expect_index_error(callable<> call, int64_t position, int64_t value) {
  try {
    call();
    ADD_FAILURE() << "no index_error";
  } catch (const wf::index_error& failure) {
    EXPECT_EQ(failure.position(), position) << failure.what();
    EXPECT_EQ(failure.value(), value) << failure.what();
  }
}

stream_context::stream_context() {
  EXPECT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  gpu.set_stream(stream);
}

stream_context::~stream_context() { cudaStreamDestroy(stream); }

graph::graph(cudaStream_t stream, const std::function<void()>& calls) : stream_{stream} {
  cudaGraph_t recorded = nullptr;
  EXPECT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  EXPECT_NO_THROW(calls());
  EXPECT_EQ(cudaStreamEndCapture(stream, &recorded), cudaSuccess);
  EXPECT_EQ(cudaGraphInstantiate(&executable_, recorded), cudaSuccess);
  EXPECT_EQ(cudaGraphGetNodes(recorded, nullptr, &nodes_), cudaSuccess);
  cudaGraphDestroy(recorded);
}

graph::~graph() { cudaGraphExecDestroy(executable_); }

void graph::replay() const { EXPECT_EQ(cudaGraphLaunch(executable_, stream_), cudaSuccess); }

void shrink_l2(wf::context& gpu, int kibibytes) {
  const_cast<wf::device_info&>(gpu.device()).l2_cache = wf::byte_count{kibibytes * 1024};
}

void shrink_shared(wf::context& gpu, int kibibytes) {
  static const wf::byte_count real = wf::context{}.device().shared_per_block;
  const_cast<wf::device_info&>(gpu.device()).shared_per_block =
      std::min(real, wf::byte_count{kibibytes * 1024});
}

}  // namespace test
