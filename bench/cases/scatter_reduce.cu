// scatter_reduce, against plain atomics and against sorting with ReduceByKey.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cuda/atomic>

#include <warpfit/indexed/scatter_reduce.hpp>

#include "cases/shapes.cuh"

namespace bench {
namespace {

struct atomic_add {
  __device__ void operator()(float* target, float value) const { atomicAdd(target, value); }
};

/// The usual way, by integer atomics on the bits. It does not promise that NaN wins.
struct atomic_max {
  __device__ void operator()(float* target, float value) const {
    if (value >= 0) {
      atomicMax(reinterpret_cast<int*>(target), __float_as_int(value));
    } else {
      atomicMin(reinterpret_cast<unsigned*>(target), __float_as_uint(value));
    }
  }
};

template <class Atomic, class Position>
__global__ void merge_each(wf::span<float> in, const int32_t* indices, Position width, float* out) {
  const Position i = Position{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= in.size()) return;
  const int64_t target = width == 1 ? indices[i] : indices[i / width] * int64_t{width} + i % width;
  Atomic{}(out + target, in[i]);
}

__global__ void add_runs(const int32_t* runs, const int32_t* keys, const float* sums, float* out) {
  const int64_t run = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (run < *runs) out[keys[run]] += sums[run];
}

unsigned blocks_for(int64_t threads) { return static_cast<unsigned>((threads + 255) / 256); }

template <class Atomic>
std::function<void()> atomics_peer(wf::span<float> in, const int32_t* indices, int64_t width,
                                   float* out) {
  return [=] {
    if (in.size() > INT32_MAX)
      return merge_each<Atomic><<<blocks_for(in.size()), 256>>>(in, indices, width, out);
    merge_each<Atomic>
        <<<blocks_for(in.size()), 256>>>(in, indices, static_cast<unsigned>(width), out);
  };
}

std::function<void()> sorting_peer(workload& w, wf::span<float> in, wf::span<int32_t> indices,
                                   wf::span<float> out) {
  const auto size = static_cast<int>(in.size());
  const int64_t most_runs = std::min(in.size(), out.size());
  int32_t* keys = w.array<int32_t>(size).data();
  float* values = w.array<float>(size).data();
  int32_t* found = w.array<int32_t>(most_runs).data();
  float* sums = w.array<float>(most_runs).data();
  int32_t* runs = w.array<int32_t>(1).data();
  const int bits = std::max(wf::detail::bits_of(out.size() - 1), 1);
  const auto sort = cub_peer(w, [=](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, indices.data(), keys, in.data(), values,
                                           size, 0, bits);
  });
  const auto reduce = cub_peer(w, [=](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(storage, bytes, keys, found, values, sums, runs,
                                          cuda::std::plus<>{}, size);
  });
  return [=] {
    sort();
    reduce();
    add_runs<<<blocks_for(most_runs), 256>>>(runs, found, sums, out.data());
  };
}

/// Plain atomics add one value at a time, so a hot key's sum drifts far more than a blocked one.
constexpr double atomic_tolerance = 2e-3;

void prepare_scatter_add(workload& w, wf::span<int32_t> indices, int64_t table_rows, int64_t width,
                         bool is_planned) {
  const int64_t size = indices.size();
  const auto in = random_values<float>(w, size * width, 1);
  const auto out = w.array<float>(table_rows * width);
  w.bytes = bytes_in(size + in.size() + 2 * std::min(in.size(), out.size()));
  expect_sums(
      w, out, in.size(),
      [=] __host__ __device__(int64_t i) {
        return term{indices[i / width] * width + i % width, in[i]};
      },
      atomic_tolerance);
  w.reset = [&w, out] { w.fill(out, 0.0F); };
  w.accumulates = true;

  const auto add = [=](auto policy, const auto& by) {
    as_rows(width, in, out,
            [&](auto from, auto to) { wf::scatter_reduce(policy, from, by, to, wf::sum{}); });
  };
  if (is_planned) {
    w.measure(
        [=, plan = plan_for(w, indices, table_rows, add)](auto policy) { add(policy, *plan); });
  } else {
    w.measure([=](auto policy) { add(policy, indices); });
  }
  w.peers["atomics"] = atomics_peer<atomic_add>(in, indices.data(), width, out.data());
  if (width == 1) w.peers["sort_by_key"] = sorting_peer(w, in, indices, out);
}

/// Every run starts from zeros, since an output that holds the maxima already would only be read.
void prepare_scatter_max(workload& w, wf::span<int32_t> indices, int64_t table_rows,
                         int64_t width) {
  const auto in = random_values<float>(w, indices.size() * width, 1);
  const auto out = w.array<float>(table_rows * width);
  const auto expected = w.array<int>(out.size());  // positive floats are ordered as their bits are
  w.bytes = bytes_in(indices.size() + in.size() + 2 * std::min(in.size(), out.size()));
  w.fill(expected, 0);
  each(w, in.size(), [=] __host__ __device__(int64_t i) {
    cuda::atomic_ref<int, cuda::thread_scope_device>{
        expected[indices[i / width] * width + i % width]}
        .fetch_max(wf::detail::from_bits<int>(in[i]), cuda::memory_order_relaxed);
  });
  w.is_right = for_all(w, out.size(), [=] __host__ __device__(int64_t i) {
    return wf::detail::from_bits<int>(out[i]) == expected[i];
  });
  w.before = [&w, out] { w.fill(out, 0.0F); };
  w.measure([=](auto policy) {
    as_rows(width, in, out, [&](auto from, auto to) {
      wf::scatter_reduce(policy, from, indices, to, wf::maximum{});
    });
  });
  w.peers["atomics"] = atomics_peer<atomic_max>(in, indices.data(), width, out.data());
}

bench_case scatter_max_case(std::string name, const integers& indices, int64_t table_rows,
                            int64_t width) {
  return {std::move(name),
          [=](workload& w) { prepare_scatter_max(w, indices(w), table_rows, width); },
          {"atomics"}};
}

}  // namespace

bench_case scatter_add_case(std::string name, const integers& indices, int64_t table_rows,
                            int64_t width, bool is_planned) {
  bench_case made{std::move(name), [=](workload& w) {
                    prepare_scatter_add(w, indices(w), table_rows, width, is_planned);
                  }};
  if (!is_planned) made.peers.emplace_back("atomics");  // they do not repeat their bits
  if (width == 1) made.peers.emplace_back("sort_by_key");
  return made;
}

case_list scatter_reduce_cases(int64_t n) {
  const int64_t size = at_least_one(n / 4);
  const int64_t middle = at_least_one(n / 256);
  case_list cases{
      scatter_add_case("scatter_add_256", drawn(size, 256), 256, 1, false),
      scatter_add_case("scatter_add_zipf", drawn(size, middle, spread::zipf), middle, 1, false),
      scatter_add_case("scatter_add_uniform", drawn(size, middle), middle, 1, false),
      scatter_add_case("scatter_add_large_table", drawn(size, n), n, 1, false),
      scatter_add_case("scatter_add_plan", drawn(size, middle), middle, 1, true)};
  // Plain atomics are no peer here: one float stops growing at 2^24, so their sum is wrong.
  cases.push_back(
      scatter_add_case("scatter_add_equal", drawn(size, middle, spread::equal), middle, 1, false));
  cases.back().peers = {"sort_by_key"};
  for (const int64_t width : {16, 128}) {
    const int64_t rows = at_least_one(2 * n / width);
    cases.push_back(scatter_add_case(concat("scatter_add_rows_", width), drawn(n / width, rows),
                                     rows, width, false));
  }
  const int64_t rows = at_least_one(n / 64);
  cases.push_back(scatter_add_case("scatter_add_rows_16_zipf", drawn(rows, rows, spread::zipf),
                                   rows, 16, false));
  cases.insert(cases.end(),
               {scatter_max_case("scatter_max_256", drawn(size, 256), 256, 1),
                scatter_max_case("scatter_max_uniform", drawn(size, middle), middle, 1),
                scatter_max_case("scatter_max_rows_16", drawn(rows, middle), middle, 16)});
  return cases;
}

}  // namespace bench
