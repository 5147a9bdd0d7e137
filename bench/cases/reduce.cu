// Reductions of whole ranges.
#include <cublas_v2.h>
#include <cub/device/device_reduce.cuh>

#include <warpfit/reduce/reduce.hpp>

#include "cases/shapes.cuh"

namespace bench {
namespace {

template <class T, class Out, class Reducer>
void prepare_sum(workload& w, int64_t n, double scale = 1) {
  const auto in = random_values<T>(w, n, 1, scale);
  const auto out = w.array<Out>(1);
  w.bytes = static_cast<double>(n) * sizeof(T);
  w.measure([=](auto policy) { wf::reduce(policy, in, out, Reducer{}); });
  if constexpr (std::is_same_v<Reducer, wf::sum>) {
    w.peers["cub"] = cub_peer(w, [=](void* storage, std::size_t& bytes) {
      return cub::DeviceReduce::Sum(storage, bytes, in.data(), out.data(),
                                    static_cast<std::uint32_t>(n));
    });
  }
  // An exact sum is as close as the reference, which is itself rounded.
  const double tolerance = std::is_integral_v<T>              ? 0
                           : std::is_same_v<Reducer, wf::sum> ? sum_tolerance<Out>(n)
                           : sizeof(T) == 4                   ? 1e-7
                                                              : 1e-11;
  expect_sums(
      w, out, n, [=] __host__ __device__(int64_t i) { return term{0, static_cast<double>(in[i])}; },
      tolerance);
}

void prepare_dot(workload& w, int64_t n) {
  const auto x = random_values<float>(w, n, 1);
  const auto y = random_values<float>(w, n, 2);
  const auto out = w.array<float>(1);
  w.bytes = bytes_in(2 * n);
  w.measure([=](auto policy) { wf::dot(policy, x, y, out); });
  expect_sums(w, out, n,
              [=] __host__ __device__(int64_t i) { return term{0, double{x[i]} * y[i]}; });
  if (!w.gpu) return;
  const auto check_blas = [](cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error{cublasGetStatusString(status)};
  };
  cublasHandle_t handle = nullptr;
  check_blas(cublasCreate(&handle));
  const std::shared_ptr<cublasContext> blas{handle, cublasDestroy};
  check_blas(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
  w.peers["cublas"] = [=] {
    check_blas(cublasSdot(blas.get(), static_cast<int>(n), x.data(), 1, y.data(), 1, out.data()));
  };
}

void prepare_argmax(workload& w, int64_t n) {
  const auto in = random_values<float>(w, n, 1);
  const auto out = w.array<wf::indexed_value<float>>(1);
  w.bytes = bytes_in(n);
  w.measure([=](auto policy) { wf::reduce(policy, in, out, wf::argmax{}); });
  w.peers["cub"] = cub_peer(w, [=](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::ArgMax(storage, bytes, in.data(), &out.data()->value,
                                     &out.data()->index, n);
  });
  w.poison_before_check(out);
  w.is_right = for_all(w, n, [=] __host__ __device__(int64_t i) {
    const auto best = out[0];
    if (best.index < 0 || best.index >= n) return false;
    return i < best.index    ? in[i] < best.value
           : i == best.index ? in[i] == best.value
                             : in[i] <= best.value;
  });
}

void prepare_minmax(workload& w, int64_t n) {
  const auto in = random_values<float>(w, n, 1);
  const auto out = w.array<wf::minmax_result<float>>(1);
  w.bytes = bytes_in(n);
  w.measure([=](auto policy) { wf::reduce(policy, in, out, wf::minmax{}); });
  w.poison_before_check(out);
  const auto bounded = for_all(w, n, [=] __host__ __device__(int64_t i) {
    return out[0].min <= in[i] && in[i] <= out[0].max;
  });
  const auto above_min =
      for_all(w, n, [=] __host__ __device__(int64_t i) { return in[i] > out[0].min; });
  const auto below_max =
      for_all(w, n, [=] __host__ __device__(int64_t i) { return in[i] < out[0].max; });
  w.is_right = [=] { return bounded() && !above_min() && !below_max(); };
}

void prepare_moments(workload& w, int64_t n) {
  const auto in = random_values<float>(w, n, 1);
  const auto out = w.array<wf::moments_result<float>>(1);
  w.bytes = bytes_in(n);
  w.measure([=](auto policy) { wf::reduce(policy, in, out, wf::moments{}); });
  w.poison_before_check(out);
  const auto powers = reference_sums(w, 2, 2 * n, [=] __host__ __device__(int64_t i) {
    const double x = in[i % n];
    return i < n ? term{0, x} : term{1, x * x};
  });
  const double mean = w.read(powers.data()) / static_cast<double>(n);
  const double variance = w.read(powers.data() + 1) / static_cast<double>(n) - mean * mean;
  w.is_right = [=, &w] {
    const auto found = w.read(out.data());
    return found.count == n && is_close(found.mean, mean, sum_tolerance<float>(n)) &&
           is_close(found.variance, variance, sum_tolerance<float>(n));
  };
}

}  // namespace

case_list reduce_cases(int64_t n) {
  constexpr variants sized = variants::paths_and_sizings;
  const int64_t bytes = std::min<int64_t>(4 * n, INT32_MAX);
  return {
      {"sum_f32", [=](workload& w) { prepare_sum<float, float, wf::sum>(w, n); }, {"cub"}, sized},
      {"sum_f32_small",
       [=](workload& w) { prepare_sum<float, float, wf::sum>(w, at_least_one(n / 256)); },
       {"cub"}},
      {"sum_i8",
       [=](workload& w) { prepare_sum<std::int8_t, int64_t, wf::sum>(w, bytes, 100); },
       {"cub"}},
      {"dot_f32", [=](workload& w) { prepare_dot(w, n); }, {"cublas"}, sized},
      {"argmax_f32", [=](workload& w) { prepare_argmax(w, n); }, {"cub"}},
      {"minmax_f32", [=](workload& w) { prepare_minmax(w, n); }},
      {"moments_f32", [=](workload& w) { prepare_moments(w, n); }},
      {"exact_sum_f32", [=](workload& w) { prepare_sum<float, float, wf::exact_sum>(w, n); }},
      {"exact_sum_f64", [=](workload& w) { prepare_sum<double, double, wf::exact_sum>(w, n); }},
  };
}

}  // namespace bench
