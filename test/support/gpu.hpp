#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <string>

#include <warpfit/warpfit.hpp>

#include "support/callable.hpp"

#define ASSERT_CUDA(call) ASSERT_EQ((call), cudaSuccess)

namespace test {

namespace wf = warpfit;
using std::int32_t;
using std::int64_t;
using std::uint64_t;

// From the environment, or `fallback`.
int64_t setting(const char* name, int64_t fallback);

// With no GPU, skips the running test, or fails it under WARPFIT_REQUIRE_GPU=1.
void need_gpu();

bool has_free_memory(int64_t bytes);

// Suites that derive from it have "gpu" in their names, which is how CTest tells the sides apart.
class gpu_test : public ::testing::Test {
 protected:
  void SetUp() override;
  wf::context& gpu() { return context_.value(); }

 private:
  std::optional<wf::context> context_;
};

template <class Error = wf::argument_error, class... Parts>
auto throws_saying(const Parts&... parts) {
  return ::testing::ThrowsMessage<Error>(
      ::testing::AllOf(::testing::HasSubstr(parts)..., ::testing::_));
}

void expect_index_error(callable<> call, int64_t position, int64_t value);

// A stream of its own, with a context on it.
struct stream_context {
  stream_context();
  stream_context(const stream_context&) = delete;
  stream_context& operator=(const stream_context&) = delete;
  stream_context(stream_context&&) = delete;
  stream_context& operator=(stream_context&&) = delete;
  ~stream_context();

  cudaStream_t stream = nullptr;
  wf::context gpu;
};

// What `calls` puts on a stream, as a graph.
class graph {
 public:
  graph(cudaStream_t stream, const std::function<void()>& calls);
  graph(const graph&) = delete;
  graph& operator=(const graph&) = delete;
  graph(graph&&) = delete;
  graph& operator=(graph&&) = delete;
  ~graph();

  void replay() const;
  std::size_t nodes() const { return nodes_; }

 private:
  cudaStream_t stream_;
  cudaGraphExec_t executable_ = nullptr;
  std::size_t nodes_ = 0;
};

// Makes the context believe in a small L2, so that small tables go window by window.
void shrink_l2(wf::context& gpu, int kibibytes = 24);

// Likewise for a block's shared memory. Tiles get short, and below 40 KiB no window fits there.
void shrink_shared(wf::context& gpu, int kibibytes);

}  // namespace test
