// Streaming on random data, in arrays of 4n bytes.
#include <cuda_fp16.h>

#include <warpfit/elementwise/stream.hpp>

#include "cases/shapes.cuh"

namespace bench {
namespace {

/// With a `skew`, the three arrays start that many, twice and three times as many elements in.
template <class T>
void prepare_triad(workload& w, int64_t n, int skew) {
  const int64_t size = at_least_one(4 * n / int64_t{sizeof(T)});
  const wf::span x{random_values<T>(w, size + skew, 1, 9).data() + skew, size};
  const wf::span y{random_values<T>(w, size + 2 * skew, 2, 9).data() + 2 * skew, size};
  const wf::span out{w.array<T>(size + 3 * skew).data() + 3 * skew, size};
  const T s = wf::detail::convert<T>(3);
  const double tolerance = std::is_integral_v<T> ? 0
                           : sizeof(T) == 2      ? 1e-3
                           : sizeof(T) == 4      ? 1e-6
                                                 : 1e-15;
  w.bytes = 3.0 * static_cast<double>(size) * sizeof(T);
  w.measure([=](auto policy) { wf::triad(policy, x, s, y, out); });
  w.poison_before_check(out);
  w.is_right = for_all(w, size, [=] __host__ __device__(int64_t i) {
    using wf::detail::convert;
    const double expected = convert<double>(x[i]) + 3 * convert<double>(y[i]);
    return is_close(convert<double>(out[i]), expected, tolerance);
  });
}

void prepare_copy(workload& w, int64_t n) {
  const auto in = random_values<float>(w, n, 1);
  const auto out = w.array<float>(n);
  w.bytes = bytes_in(2 * n);
  w.measure([=](auto policy) { wf::copy(policy, in, out); });
  w.poison_before_check(out);
  w.is_right = for_all(w, n, [=] __host__ __device__(int64_t i) { return out[i] == in[i]; });
}

void prepare_scale(workload& w, int64_t n) {
  const auto in = random_values<float>(w, n, 1);
  const auto out = w.array<float>(n);
  w.bytes = bytes_in(2 * n);
  w.measure([=](auto policy) { wf::scale(policy, 3.0F, in, out); });
  w.poison_before_check(out);
  w.is_right = for_all(w, n, [=] __host__ __device__(int64_t i) { return out[i] == 3 * in[i]; });
}

void prepare_fill(workload& w, int64_t n) {
  const auto out = w.array<int32_t>(n);
  constexpr int32_t value = 0x07070707;
  w.bytes = bytes_in(n);
  w.measure([=](auto policy) { wf::fill(policy, out, int32_t{value}); });
  w.peers["memset"] = [=] { check(cudaMemsetAsync(out.data(), 7, 4 * n)); };
  w.poison_before_check(out);
  w.is_right = for_all(w, n, [=] __host__ __device__(int64_t i) { return out[i] == value; });
}

}  // namespace

case_list elementwise_cases(int64_t n) {
  constexpr variants sized = variants::paths_and_sizings;
  return {
      {"triad_f64", [=](workload& w) { prepare_triad<double>(w, n, 0); }, {}, sized},
      {"triad_f32", [=](workload& w) { prepare_triad<float>(w, n, 0); }, {}, sized},
      {"triad_f16", [=](workload& w) { prepare_triad<__half>(w, n, 0); }, {}, sized},
      {"triad_i8", [=](workload& w) { prepare_triad<std::int8_t>(w, n, 0); }, {}, sized},
      {"triad_f32_misaligned", [=](workload& w) { prepare_triad<float>(w, n, 1); }},
      {"triad_i8_misaligned", [=](workload& w) { prepare_triad<std::int8_t>(w, n, 3); }},
      {"copy_f32", [=](workload& w) { prepare_copy(w, n); }},
      {"scale_f32", [=](workload& w) { prepare_scale(w, n); }},
      {"fill_i32", [=](workload& w) { prepare_fill(w, n); }, {"memset"}},
  };
}

}  // namespace bench
