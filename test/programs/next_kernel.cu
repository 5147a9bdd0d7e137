// Other kernels, right after a warpfit call on the same stream. This file is built for nvcc's
// default architecture. There CUB launches its kernels as dependents that never wait, so they
// would read unfinished output if a kernel of ours let them start early.
#include <thrust/execution_policy.h>
#include <thrust/transform.h>
#include <cub/device/device_merge_sort.cuh>

#include <functional>
#include <iostream>
#include <stdexcept>
#include <vector>

#include <warpfit/elementwise/copy.hpp>
#include <warpfit/elementwise/fill.hpp>
#include <warpfit/indexed/factorize.hpp>
#include <warpfit/ragged/expand.hpp>
#include <warpfit/ragged/gather_segments.hpp>
#include <warpfit/scan/scan.hpp>

namespace wf = warpfit;

namespace {

wf::buffer<int> on_device(wf::context& gpu, const std::vector<int>& values) {
  wf::buffer<int> made{gpu, values.size()};
  wf::copy(gpu, values, made);
  return made;
}

__global__ void copy_kernel(const int* from, int* to, int size) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) to[i] = from[i];
}

// Launches a copy as CUB launches its sort.
void copy_without_waiting(wf::context& gpu, const wf::buffer<int>& from, wf::buffer<int>& to) {
  const auto size = static_cast<int>(from.size());
  cudaLaunchAttribute dependent{};
  dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  dependent.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{cuda::ceil_div(size, 256), 256, 0, gpu.stream(), &dependent, 1};
  if (cudaLaunchKernelEx(&config, copy_kernel, from.data(), to.data(), size) != cudaSuccess)
    throw std::runtime_error{"the copy was not launched"};
}

// The number of calls after which the next kernel saw other values than it does after a wait.
int count_early_reads(wf::context& gpu, int size) {
  std::vector<int> some(static_cast<std::size_t>(size));
  for (std::size_t i = 0; i < some.size(); ++i) some[i] = static_cast<int>(i % 1000);
  const auto keys = on_device(gpu, some);
  const auto seven = on_device(gpu, {7});
  const auto whole = on_device(gpu, {0, size});
  const auto zero = on_device(gpu, {0});
  wf::buffer<int> out{gpu, size};
  wf::buffer<int> spare{gpu, size};
  wf::buffer<int> ends{gpu, 2};
  wf::buffer<int> busy{gpu, 1 << 26};

  std::size_t bytes = 0;
  const auto sort_with = [&](void* storage) {
    return cub::DeviceMergeSort::SortKeysCopy(storage, bytes, out.data(), spare.data(), size,
                                              cuda::std::less<int>{}, gpu.stream());
  };
  if (sort_with(nullptr) != cudaSuccess) return 1;
  wf::buffer<char> storage{gpu, bytes + 1};
  std::vector<std::function<void()>> readers{
      [&] { copy_without_waiting(gpu, out, spare); },
      [&] {
        thrust::transform(thrust::cuda::par_nosync.on(gpu.stream()), out.data(), out.data() + size,
                          spare.data(), cuda::std::identity{});
      }};
  // A larger sort has several kernels, which do not wait for one another either.
  if (size <= 256) readers.emplace_back([&] { sort_with(storage.data()); });
  const auto result_of = [&](const std::function<void()>& reader) {
    reader();
    std::vector<int> values(some.size());
    wf::copy(gpu, spare, values);
    gpu.synchronize();
    return values;
  };

  const std::function<void()> calls[] = {
      [&] { wf::expand(gpu, seven, whole, out); },
      [&] { wf::gather_segments(gpu, keys, whole, zero, out, ends); },
      [&] { wf::scan_segments(gpu, keys, whole, out, wf::sum{}); },
      [&] { wf::factorize(gpu, keys, out, spare, wf::first(ends, 1)); }};
  int early = 0;
  for (const auto& call : calls) {
    for (const auto& reader : readers) {
      call();
      gpu.synchronize();
      const std::vector<int> expected = result_of(reader);
      for (int run = 0; run < 20; ++run) {
        wf::fill(gpu, out, -2);
        wf::fill(gpu, spare, -3);
        for (int k = 0; k < 4; ++k) wf::fill(gpu, busy, k);  // keeps the host ahead of the device
        call();
        early += result_of(reader) == expected ? 0 : 1;
      }
    }
  }
  return early;
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape): any failure is the test's
  if (wf::device_count() == 0) return 77;
  cudaStream_t stream = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess) return 1;
  wf::context gpu{stream};
  int early = 0;
  for (const int size : {8, 1 << 16, 1 << 20}) early += count_early_reads(gpu, size);
  std::cout << early << " kernels started early\n";
  return early == 0 ? 0 : 1;
}
