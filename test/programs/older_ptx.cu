// A file that lists the architectures 80 and 90, but runs its PTX for 80, as "80;90-real" does on a
// GPU after Hopper. That code cannot wait for an earlier kernel, so it must not overlap one.
#include <iostream>
#include <vector>

#include <warpfit/elementwise/copy.hpp>
#include <warpfit/elementwise/fill.hpp>
#include <warpfit/reduce/segments.hpp>

namespace wf = warpfit;

namespace {

// A reducer of this file's own, so that its kernels are this file's.
struct own_sum {
  __host__ __device__ int identity() const { return 0; }
  __host__ __device__ int take(int total, int value, std::int64_t /*index*/) const {
    return total + value;
  }
  __host__ __device__ int merge(int a, int b) const { return a + b; }
  __host__ __device__ int finish(int total) const { return total; }
};

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): any failure is the test's
  if (wf::device_count() == 0) return 77;
  constexpr int size = 1 << 26;
  constexpr std::size_t segments = 1 << 20;
  cudaStream_t stream = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess) return 1;
  wf::context gpu{stream};
  if (gpu.device().compute_capability < 80) return 77;
  wf::buffer<int> ones{gpu, size};
  wf::buffer<int> offsets{gpu, segments + 1};
  wf::buffer<int> out{gpu, segments};

  // The lengths change from run to run, so a kernel that starts early finds the wrong cuts.
  int wrong = 0;
  for (int run = 0; run < 6; ++run) {
    const auto length = [&](std::size_t s) {
      return run % 2 == 0 ? 64 : s < segments / 2 ? 32 : 96;
    };
    std::vector<int> ends(segments + 1);
    for (std::size_t s = 0; s < segments; ++s) ends[s + 1] = ends[s] + length(s);
    wf::copy(gpu, ends, offsets);
    for (int k = 0; k < 4; ++k) wf::fill(gpu, ones, 1);  // keeps the host ahead of the device
    wf::reduce_segments(gpu.route("merge_path"), ones, offsets, out, own_sum{});
    std::vector<int> sums(segments);
    wf::copy(gpu, out, sums);
    gpu.synchronize();
    for (std::size_t s = 0; s < segments; ++s) wrong += sums[s] == length(s) ? 0 : 1;
  }
  std::cout << wrong << " sums are wrong\n";
  return wrong == 0 ? 0 : 1;
}
