// Launch sizing: the cost of wf::launch, for_each_index on a stencil, and the choice of axes.
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <cub/device/device_for.cuh>

#include <warpfit/elementwise/for_each_index.hpp>

#include "cases/shapes.cuh"

namespace bench {
namespace {

__global__ void mark(int* flag, int value) { *flag = value; }

void prepare_launch(workload& w) {
  constexpr int calls = 256;  // fewer than the launch queue holds, so the host never waits
  const auto flag = w.array<int>(1);
  w.host_timed_calls = calls;
  w.on_gpu = [=](wf::gpu_policy gpu) {
    for (int i = 1; i <= calls; ++i)
      wf::launch(gpu, mark, {wf::grid_dims{1}, wf::block_dims{1}}, flag.data(), i);
  };
  w.peers["bare"] = [=] {
    for (int i = 1; i <= calls; ++i) mark<<<1, 1>>>(flag.data(), i);
  };
  w.after = [] { check(cudaDeviceSynchronize()); };
  w.poison_before_check(flag);
  w.is_right = [&w, flag] { return w.read(flag.data()) == calls; };
  w.remark = "the host's time for one launch";
}

/// The mean of a point and its six neighbours, with the edges repeated.
struct stencil {
  const float* in;
  float* out;
  int nx, ny, nz;

  __host__ __device__ float at(int x, int y, int z) const {
    const int plane = nx * ny;
    const float* p = in + (z * plane + y * nx + x);
    return (*p + p[x > 0 ? -1 : 0] + p[x + 1 < nx ? 1 : 0] + p[y > 0 ? -nx : 0] +
            p[y + 1 < ny ? nx : 0] + p[z > 0 ? -plane : 0] + p[z + 1 < nz ? plane : 0]) *
           (1.0F / 7);
  }
  __host__ __device__ void operator()(int64_t x, int64_t y, int64_t z) const {
    const auto i = static_cast<int>(x), j = static_cast<int>(y), k = static_cast<int>(z);
    out[(k * ny + j) * nx + i] = at(i, j, k);
  }
};

/// `Contiguous` is the launch axis that runs along the array's contiguous one.
template <wf::axis Contiguous>
__global__ void stencil_kernel(stencil f) {
  constexpr wf::axis rows = Contiguous == wf::axis::y ? wf::axis::x : wf::axis::y;
  constexpr wf::axis planes = Contiguous == wf::axis::z ? wf::axis::x : wf::axis::z;
  for (const int64_t z : wf::grid_stride(f.nz, planes)) {
    for (const int64_t y : wf::grid_stride(f.ny, rows)) {
      for (const int64_t x : wf::grid_stride(f.nx, Contiguous)) f(x, y, z);
    }
  }
}

/// The grid is flat, since y would pass its limit on thin shapes.
__global__ void fixed_block_kernel(stencil f, unsigned blocks_x, unsigned blocks_y) {
  const unsigned x = blockIdx.x % blocks_x * 8 + threadIdx.x;
  const unsigned y = blockIdx.x / blocks_x % blocks_y * 8 + threadIdx.y;
  const unsigned z = blockIdx.x / blocks_x / blocks_y * 8 + threadIdx.z;
  if (x < f.nx && y < f.ny && z < f.nz) f(x, y, z);
}

stencil make_stencil(workload& w, int nx, int ny, int nz) {
  const int64_t size = int64_t{nx} * ny * nz;
  const auto out = w.array<float>(size);
  const stencil f{random_values<float>(w, size, 1).data(), out.data(), nx, ny, nz};
  w.bytes = bytes_in(2 * size);
  w.poison_before_check(out);
  w.is_right = for_all(w, size, [=] __host__ __device__(int64_t i) {
    const auto p = static_cast<int>(i);
    return out[i] == f.at(p % nx, p / nx % ny, p / nx / ny);
  });
  return f;
}

void prepare_stencil(workload& w, int nx, int ny, int nz) {
  const stencil f = make_stencil(w, nx, ny, nz);
  w.measure([=](auto policy) { wf::for_each_index(policy, wf::domain{nx, ny, nz}, f); });
  const auto by_division = [=] __device__(unsigned i) {
    f(i % f.nx, i / f.nx % f.ny, i / f.nx / f.ny);
  };

  w.peers["thrust"] = [=] {
    thrust::for_each_n(thrust::cuda::par_nosync, thrust::counting_iterator<unsigned>{0},
                       nx * ny * nz, by_division);
  };
  // Not ForEachInExtents, which in CUB 3.0.1 takes seconds on these shapes.
  w.peers["cub_for"] = [=] {
    check(cub::DeviceFor::Bulk(static_cast<unsigned>(nx * ny * nz), by_division));
  };
  w.peers["block_8x8x8"] = [=] {
    const auto blocks = [](int extent) { return static_cast<unsigned>(extent + 7) / 8; };
    fixed_block_kernel<<<blocks(nx) * blocks(ny) * blocks(nz), dim3{8, 8, 8}>>>(f, blocks(nx),
                                                                                blocks(ny));
  };
}

template <wf::axis Contiguous>
void prepare_axis(workload& w, int side) {
  const stencil f = make_stencil(w, side, side, side);
  const wf::launch_config config =
      wf::fit(w.gpu.value(), stencil_kernel<Contiguous>, wf::domain{side, side, side});
  w.on_gpu = [=](wf::gpu_policy gpu) { wf::launch(gpu, stencil_kernel<Contiguous>, config, f); };
}

}  // namespace

case_list launch_cases(int64_t n) {
  const auto side =
      static_cast<int>(at_least_one(std::llround(std::cbrt(static_cast<double>(n) / 2))));
  const auto length = static_cast<int>(at_least_one(n * 4000000 >> 28));
  const auto shape = [](const char* name, int nx, int ny, int nz) {
    return bench_case{name,
                      [=](workload& w) { prepare_stencil(w, nx, ny, nz); },
                      {"thrust", "cub_for", "block_8x8x8"}};
  };
  const auto axis = [side](const char* name, void (*prepare)(workload&, int)) {
    return bench_case{name, [=](workload& w) { prepare(w, side); }, {}, variants::single, true};
  };
  return {{"launch", prepare_launch, {"bare"}, variants::single, true},
          shape("stencil_cube", side, side, side),
          shape("stencil_3_by_n_by_2", 3, length, 2),
          shape("stencil_1_by_5_by_n", 1, 5, length),
          shape("stencil_n_by_2_by_3", length, 2, 3),
          axis("contiguous_axis_x", prepare_axis<wf::axis::x>),
          axis("contiguous_axis_y", prepare_axis<wf::axis::y>),
          axis("contiguous_axis_z", prepare_axis<wf::axis::z>)};
}

}  // namespace bench
