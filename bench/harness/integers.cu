#include "harness/integers.hpp"

#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/scan.h>

#include <memory>

#include "harness/data.cuh"

namespace bench {
namespace {

struct sum_up_to {
  int32_t most;

  __host__ __device__ int32_t operator()(int32_t a, int32_t b) const {
    return static_cast<int32_t>(cuda::std::min<std::int64_t>(int64_t{a} + b, most));
  }
};

/// The offsets of the pattern's first `count` segments, none past `end`.
wf::span<int32_t> first_offsets(workload& w, const length_pattern& pattern, int64_t count,
                                int32_t begin, int32_t end) {
  const wf::span<int32_t> offsets = w.array<int32_t>(count + 1);
  each(w, count + 1, [=] __host__ __device__(int64_t i) {
    offsets[i] =
        i == 0 ? begin : static_cast<int32_t>(cuda::std::min<std::int64_t>(pattern(i - 1), end));
  });
  const auto scan = [&](const auto& system) {
    thrust::inclusive_scan(system, offsets.begin(), offsets.end(), offsets.begin(), sum_up_to{end});
  };
  w.gpu ? scan(thrust::device) : scan(thrust::host);
  return offsets;
}

wf::span<int32_t> make_indices(workload& w, const index_pattern& pattern) {
  const wf::span<int32_t> indices = w.array<int32_t>(pattern.size());
  each(w, indices.size(),
       [=] __host__ __device__(int64_t i) { indices[i] = static_cast<int32_t>(pattern(i)); });
  return indices;
}

wf::span<int32_t> make_offsets(workload& w, const length_pattern& pattern, int64_t begin,
                               int64_t end) {
  wf::span<int32_t> offsets;
  for (int64_t count = (end - begin) / 16 + 1; offsets.empty() || w.read(offsets.end() - 1) < end;
       count *= 2) {
    offsets =
        first_offsets(w, pattern, count, static_cast<int32_t>(begin), static_cast<int32_t>(end));
  }
  const int32_t* last =
      std::partition_point(offsets.begin() + 1, offsets.end(),
                           [&](const int32_t& offset) { return w.read(&offset) < end; });
  return {offsets.data(), last - offsets.begin() + 1};
}

}  // namespace

integers drawn(const index_pattern& pattern) {
  return [=](workload& w) { return make_indices(w, pattern); };
}

integers drawn(int64_t size, int64_t table_rows, spread kind) {
  return drawn(
      {kind, cuda::std::max<std::int64_t>(size, 1), cuda::std::max<std::int64_t>(table_rows, 1)});
}

integers laid_out(const length_pattern& pattern, int64_t size, int64_t begin) {
  return [=](workload& w) { return make_offsets(w, pattern, begin, begin + size); };
}

integers uploaded(const std::vector<int32_t>& values) {
  return [kept = std::make_shared<std::vector<int32_t>>(values)](workload& w) {
    return w.upload(*kept);
  };
}

wf::span<int64_t> widened(workload& w, wf::span<int32_t> values) {
  const wf::span<int64_t> wide = w.array<int64_t>(values.size());
  each(w, wide.size(), [=] __host__ __device__(int64_t i) { wide[i] = values[i]; });
  return wide;
}

int64_t longest_segment(const workload& w, wf::span<int32_t> offsets) {
  const auto longest = [&](const auto& system) {
    return thrust::inner_product(system, offsets.begin() + 1, offsets.end(), offsets.begin(), 0,
                                 cuda::maximum<>{}, cuda::std::minus<>{});
  };
  return w.gpu ? longest(thrust::device) : longest(thrust::host);
}

wf::span<int32_t> segment_numbers(workload& w, wf::span<int32_t> offsets, int64_t size) {
  const wf::span<int32_t> numbers = w.array<int32_t>(size);
  each(w, size, [=] __host__ __device__(int64_t i) {
    numbers[i] = static_cast<int32_t>(segment_of(offsets, i));
  });
  return numbers;
}

}  // namespace bench
