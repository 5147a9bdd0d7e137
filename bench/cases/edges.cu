// Work on the rows at both ends of an edge, through wf::gathered and with no copy: a bag's backward
// pass, which is also message passing, and dot products.
#include <warpfit/indexed/scatter_reduce.hpp>
#include <warpfit/reduce/segments.hpp>

#include "cases/shapes.cuh"
#include "peers/plain.cuh"
#include "peers/sparse.hpp"

namespace bench {
namespace {

constexpr int width = 64;
constexpr int lanes = width / 4;
constexpr int threads = 256;

/// A team of threads for each edge, each with one vector.
struct edge_thread {
  int64_t edge;
  int lane;

  __device__ edge_thread()
      : edge{(int64_t{blockIdx.x} * threads + threadIdx.x) / lanes},
        lane{static_cast<int>(threadIdx.x % lanes)} {}
  __device__ float4 read(const float* rows, int64_t row) const {
    return reinterpret_cast<const float4*>(rows)[row * lanes + lane];
  }
};

unsigned blocks_for(int64_t edges) {
  return static_cast<unsigned>((edges * lanes + threads - 1) / threads);
}

__global__ void add_rows(const float* __restrict__ rows, wf::span<int32_t> from,
                         wf::span<int32_t> to, float* out) {
  const edge_thread own;
  if (own.edge >= from.size()) return;
  plain::add_four(reinterpret_cast<float4*>(out) + int64_t{to[own.edge]} * lanes + own.lane,
                  own.read(rows, from[own.edge]));
}

template <int Heads>
__global__ void multiply_rows(const float* __restrict__ a, const float* __restrict__ b,
                              wf::span<int32_t> from, wf::span<int32_t> to, float* out) {
  const edge_thread own;
  const int64_t edge = min(own.edge, from.size() - 1);
  const float4 x = own.read(a, from[edge]);
  const float4 y = own.read(b, to[edge]);
  float total = x.x * y.x + x.y * y.y + x.z * y.z + x.w * y.w;
  for (int distance = lanes / Heads / 2; distance > 0; distance /= 2)
    total += __shfl_xor_sync(~0U, total, distance);
  if (own.lane % (lanes / Heads) == 0 && own.edge == edge)
    out[edge * Heads + own.lane / (lanes / Heads)] = total;
}

/// Bags of 16 entries. Each entry's bag number is given.
struct edges {
  wf::span<int32_t> offsets;
  wf::span<int32_t> from;
  wf::span<int32_t> to;
  wf::span<float> bags;
  int64_t table_rows;

  edges(workload& w, int64_t size, spread kind)
      : offsets{laid_out({lengths::equal, 16}, size)(w)},
        table_rows{std::max<int64_t>(size / 4, 16)} {
    from = segment_numbers(w, offsets, size);
    to = drawn(size, table_rows, kind)(w);
    bags = whole_values<float>(w, (offsets.size() - 1) * width, 1, 7);
  }

  auto of_bags() const { return wf::gathered(wf::matrix(bags, bags.size() / width, width), from); }
};

void prepare_backward(workload& w, int64_t size, spread kind) {
  const edges e{w, size, kind};
  const auto out = w.array<float>(e.table_rows * width);
  w.bytes = bytes_held(e.from, e.to, e.bags, out, out);
  w.measure([=](auto policy) {
    wf::scatter_reduce(policy, e.of_bags(), e.to, wf::matrix(out, e.table_rows, width), wf::sum{});
  });
  w.peers["atomics"] = [=] {
    add_rows<<<blocks_for(size), threads>>>(e.bags.data(), e.from, e.to, out.data());
  };
  expect_exact_sums(w, out, size * width, [=] __host__ __device__(int64_t i) {
    return term{int64_t{e.to[i / width]} * width + i % width,
                e.bags[int64_t{e.from[i / width]} * width + i % width]};
  });
  w.reset = [&w, out] { w.fill(out, 0.0F); };
  w.accumulates = true;
}

template <int Heads>
void prepare_dots(workload& w, int64_t size) {
  const edges e{w, size, spread::uniform};
  const auto table = whole_values<float>(w, e.table_rows * width, 2, 7);
  const auto out = w.array<float>(size * Heads);
  w.bytes = bytes_held(e.from, e.to, e.bags, table, out);
  w.measure([=](auto policy) {
    wf::dot_each_row(policy, e.of_bags(),
                     wf::gathered(wf::matrix(table, e.table_rows, width), e.to),
                     wf::matrix(out, size, Heads));
  });
  w.peers["plain"] = [=] {
    multiply_rows<Heads>
        <<<blocks_for(size), threads>>>(e.bags.data(), table.data(), e.from, e.to, out.data());
  };
  expect_exact_sums(w, out, size * width, [=] __host__ __device__(int64_t i) {
    const int64_t edge = i / width;
    return term{i / (width / Heads), e.bags[int64_t{e.from[edge]} * width + i % width] *
                                         table[int64_t{e.to[edge]} * width + i % width]};
  });
  if (!w.gpu || Heads != 1) return;
  // cuSPARSE multiplies the old output by 0, which would keep a NaN.
  w.reset = [&w, out] { w.fill(out, 0.5F); };
  w.reset();
  w.peers["cusparse"] =
      sampled_product(w, {CUDA_R_32F, false, e.offsets.size() - 1, e.table_rows, size, width,
                          e.offsets.data(), e.to.data(), out.data(), table.data(), e.bags.data()});
}

}  // namespace

case_list edge_cases(int64_t n) {
  const int64_t size = at_least_one(n / width);
  return {
      {"bags_backward",
       [=](workload& w) { prepare_backward(w, size, spread::uniform); },
       {"atomics"}},
      {"bags_backward_zipf",
       [=](workload& w) { prepare_backward(w, size, spread::zipf); },
       {"atomics"}},
      {"row_dots_gathered", [=](workload& w) { prepare_dots<1>(w, size); }, {"plain", "cusparse"}},
      {"row_dots_4_heads", [=](workload& w) { prepare_dots<4>(w, size); }, {"plain"}}};
}

}  // namespace bench
