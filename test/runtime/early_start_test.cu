// A short call's kernel may start while the one before it still runs. Here that is a user's kernel,
// which lets others start at once and writes their input much later.
#include "support/policies.hpp"

namespace test {
namespace {

__global__ void write_late(wf::span<int> indices, int index) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  constexpr int cycles = 400000;
  for (const auto start = clock64(); clock64() - start < cycles;) __nanosleep(1000);
  for (int64_t i = threadIdx.x; i < indices.size(); i += blockDim.x) indices[i] = index;
}

class gpu_early_start : public gpu_test, public ::testing::WithParamInterface<int> {};

INSTANTIATE_TEST_SUITE_P(of, gpu_early_start, ::testing::Values(64, 20000));

TEST_P(gpu_early_start, a_call_waits_for_its_input) {
  constexpr int width = 32;
  constexpr int late = 2;
  const int size = GetParam();
  stream_context on;
  wf::context& gpu = on.gpu;
  std::vector<float> numbered(3 * width);
  for (int i = 0; i < 3 * width; ++i) numbered[i] = i < late * width ? 0.0F : 1.0F;
  const auto table = on_gpu(numbered);
  const auto ones = on_gpu(std::vector<float>(size, 1));
  const auto counting = on_gpu(std::vector{0, 1, 2});
  const auto whole = on_gpu(std::vector{0, size});
  const auto indices = gpu_room<int>(size);
  const auto integers = gpu_room<int>(size);
  const auto few = gpu_room<int>(4);
  const auto floats = gpu_room<float>(size);
  const auto halves = gpu_room<__half>(1 << 20);
  const auto rows = wf::matrix(table, 3, width);

  // It also runs in a graph, where the launches are close together however slow the host is.
  const auto check = [&](const char* name, const std::function<void()>& call, auto&& read,
                         double expected) {
    const auto steps = [&] {
      wf::fill(gpu, indices, 0);
      wf::fill(gpu, halves, __half{0.0F});
      write_late<<<1, 256, 0, gpu.stream()>>>(wf::span{indices.data(), size}, late);
      call();
    };
    const graph captured{on.stream, steps};
    for (const bool replays : {false, true}) {
      replays ? captured.replay() : steps();
      gpu.synchronize();
      EXPECT_EQ(read(), expected) << name;
    }
  };
  const auto at = [](const auto& array, int i) {
    return [&array, i] { return wf::detail::convert<double>(array.get()[i]); };
  };
  check(
      "segments", [&] { wf::reduce_segments(gpu, indices, whole, wf::first(few, 1), wf::sum{}); },
      at(few, 0), late * size);
  check(
      "bags",
      [&] {
        wf::gather_reduce(gpu, rows, indices, whole, wf::matrix(wf::first(floats, width), 1, width),
                          wf::sum{});
      },
      at(floats, 0), size);
  check(
      "dots",
      [&] {
        wf::dot_each_row(gpu, wf::gathered(rows, indices), wf::gathered(rows, indices), floats);
      },
      at(floats, 0), width);
  check("gather", [&] { wf::gather(gpu, counting, indices, integers); }, at(integers, 0), late);
  check("group", [&] { wf::group(gpu, indices, integers, few); }, at(few, late), 0);
  check(
      "factorize",
      [&] {
        wf::factorize(gpu, indices, integers, wf::first(few, 1), wf::span{few.data() + 1, 1});
      },
      at(few, 0), late);
  check(
      "by index", [&] { wf::reduce_by_index(gpu, ones, indices, floats, wf::sum{}); },
      at(floats, late), size);
  check(
      "16 bits", [&] { wf::scatter_reduce(gpu, ones, indices, halves, wf::sum{}); },
      at(halves, late), size);
}

}  // namespace
}  // namespace test
