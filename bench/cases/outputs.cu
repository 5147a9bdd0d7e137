// Calls into a functor that only stores, against the same calls into memory. Routing rows to
// several places each.
#include <warpfit/warpfit.hpp>

#include "cases/compare.cuh"

namespace bench {
namespace {

constexpr int64_t bag_width = 64;

struct store_result {
  float* out;

  __host__ __device__ void operator()(int64_t i, float result) const { out[i] = result; }
  __host__ __device__ void operator()(int64_t row, int64_t column, float result) const {
    out[row * bag_width + column] = result;
  }
};

/// Stores each row less its maximum.
struct store_shifted_row {
  float* out;

  template <class Row>
  __host__ __device__ void operator()(int64_t i, const Row& row) const {
    const float most = row.reduce([](int64_t /*j*/, float value) { return value; }, wf::maximum{});
    row.each([&](int64_t j, float value) { out[i * bag_width + j] = value - most; });
  }
};

/// The same in a second pass. Sixteen lanes take a row, four columns each.
__global__ void shift_rows(float4* rows, int64_t packs) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const float4 own = i < packs ? rows[i] : float4{};
  float most = fmaxf(fmaxf(own.x, own.y), fmaxf(own.z, own.w));
  for (int step = 1; step < bag_width / 4; step *= 2)
    most = fmaxf(most, __shfl_xor_sync(~0U, most, step));
  if (i < packs) rows[i] = {own.x - most, own.y - most, own.z - most, own.w - most};
}

/// call(policy, out), for an output of that size.
template <class Call>
void into_elements(workload& w, int64_t size, Call call) {
  const auto out = w.array<float>(size);
  w.bytes += bytes_held(out);
  compare(w, "stored", wf::into<float>(size, store_result{out.data()}), out, out, call);
}

void prepare_gather_into(workload& w, int64_t size) {
  const auto table = random_values<float>(w, at_least_one(size >> 8), 1);
  const auto indices = drawn(size, table.size())(w);
  w.bytes = bytes_held(table, indices);
  into_elements(w, size,
                [=](auto policy, const auto& out) { wf::gather(policy, table, indices, out); });
}

void prepare_scan_into(workload& w, int64_t size) {
  const auto in = whole_values<float>(w, size, 1, 1);
  w.bytes = bytes_held(in);
  into_elements(w, size,
                [=](auto policy, const auto& out) { wf::scan(policy, in, out, wf::sum{}); });
}

void prepare_segments_into(workload& w, int64_t size) {
  const auto in = whole_values<float>(w, size, 1, 7);
  const auto offsets = laid_out({lengths::uniform, 8}, size)(w);
  w.bytes = bytes_held(in, offsets);
  into_elements(w, offsets.size() - 1, [=](auto policy, const auto& out) {
    wf::reduce_segments(policy, in, offsets, out, wf::sum{});
  });
}

void prepare_by_index_into(workload& w, int64_t size) {
  const auto in = whole_values<float>(w, size, 1, 7);
  const int64_t slots = at_least_one(size >> 6);
  const auto indices = drawn(size, slots)(w);
  w.bytes = bytes_held(in, indices);
  into_elements(w, slots, [=](auto policy, const auto& out) {
    wf::reduce_by_index(policy, in, indices, out, wf::sum{});
  });
}

void prepare_bags_into(workload& w, int64_t size) {
  const int64_t rows = at_least_one(size / 4);
  const auto table = whole_values<float>(w, rows * bag_width, 1, 7);
  const auto indices = drawn(size, rows)(w);
  const auto offsets = laid_out({lengths::uniform, 16}, size)(w);
  const int64_t bags = offsets.size() - 1;
  const auto out = w.array<float>(bags * bag_width);
  w.bytes = bytes_held(table, indices, offsets, out);
  compare(w, "stored", wf::into<float>(bags, bag_width, store_result{out.data()}),
          wf::matrix(out, bags, bag_width), out, [=](auto policy, const auto& to) {
            wf::gather_reduce(policy, wf::matrix(table, rows, bag_width), indices, offsets, to,
                              wf::sum{});
          });
}

void prepare_bags_into_rows(workload& w, int64_t size) {
  const int64_t rows = at_least_one(size / 4);
  const auto cells = whole_values<float>(w, rows * bag_width, 1, 7);
  const auto table = wf::matrix(cells, rows, bag_width);
  const auto indices = drawn(size, rows)(w);
  const auto offsets = laid_out({lengths::uniform, 16}, size)(w);
  const int64_t bags = offsets.size() - 1;
  const auto out = w.array<float>(bags * bag_width);
  const auto sums = w.array<float>(out.size());
  const auto reduce = [=](auto policy, const auto& to) {
    wf::gather_reduce(policy, table, indices, offsets, to, wf::sum{});
  };
  w.bytes = bytes_held(cells, indices, offsets, out);
  w.measure([=](auto policy) {
    reduce(policy, wf::into_rows<float>(bags, bag_width, store_shifted_row{out.data()}));
  });
  w.peers["stored"] = [=, &w] {
    reduce(w.gpu.value(), wf::matrix(out, bags, bag_width));
    shift_rows<<<cuda::ceil_div(out.size() / 4, 256), 256, 0, w.stream()>>>(
        reinterpret_cast<float4*>(out.data()), out.size() / 4);
  };
  w.on_either([&](auto policy) { reduce(policy, wf::matrix(sums, bags, bag_width)); });
  w.poison_before_check(out);
  w.is_right = for_all(w, out.size(), [=] __host__ __device__(int64_t i) {
    float most = sums[i];
    for (int64_t j = 0; j < bag_width; ++j) most = fmaxf(most, sums[i - i % bag_width + j]);
    return out[i] == sums[i] - most;
  });
}

constexpr int places_each = 8;

/// A thread loads one word of a row and its list, and stores the word in each place.
template <class Word>
__global__ void spread_rows(const Word* __restrict__ in, const int32_t* __restrict__ lists,
                            unsigned words, unsigned row_words, Word* __restrict__ out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= words) return;
  const Word value = in[i];
  int32_t rows[places_each];
#pragma unroll
  for (int k = 0; k < places_each; ++k) rows[k] = lists[i / row_words * places_each + k];
#pragma unroll
  for (const int32_t row : rows) out[int64_t{row} * row_words + i % row_words] = value;
}

/// As a mixture of experts does: each row goes to eight of 64 groups, which lie one after another.
template <class Word>
void prepare_scatter_lists(workload& w, int64_t rows, int64_t width) {
  const int64_t entries = rows * places_each;
  const auto in = random_values<float>(w, rows * width, 1);
  const auto experts = drawn(entries, 64)(w);
  const auto offsets = w.array<int32_t>(65);
  const auto places = w.array<int32_t>(entries);
  const auto out = w.array<float>(entries * width);
  w.on_either([&](auto policy) { wf::group(policy, experts, offsets, wf::places(places)); });
  w.bytes = bytes_held(in, places, out);
  w.measure([=](auto policy) {
    wf::scatter_lists(policy, wf::matrix(in, rows, width), wf::matrix(places, rows, places_each),
                      wf::matrix(out, entries, width));
  });
  w.peers["plain"] = [=] {
    const auto row_words = static_cast<unsigned>(width * sizeof(float) / sizeof(Word));
    const auto words = static_cast<unsigned>(rows * row_words);
    spread_rows<<<cuda::ceil_div(words, 256U), 256>>>(reinterpret_cast<const Word*>(in.data()),
                                                      places.data(), words, row_words,
                                                      reinterpret_cast<Word*>(out.data()));
  };
  w.poison_before_check(out);
  w.is_right = for_all(w, out.size(), [=] __host__ __device__(int64_t i) {
    const int64_t entry = i / width;
    return out[places[entry] * width + i % width] == in[entry / places_each * width + i % width];
  });
}

}  // namespace

case_list output_cases(int64_t n) {
  const std::vector<std::string> stored{"stored"};
  return {
      {"into_gather", [=](workload& w) { prepare_gather_into(w, at_least_one(n / 4)); }, stored},
      {"into_scan", [=](workload& w) { prepare_scan_into(w, n); }, stored},
      {"into_segments", [=](workload& w) { prepare_segments_into(w, at_least_one(n / 4)); },
       stored},
      {"into_by_index", [=](workload& w) { prepare_by_index_into(w, at_least_one(n / 4)); },
       stored},
      {"into_bags_rows_64", [=](workload& w) { prepare_bags_into(w, at_least_one(n / bag_width)); },
       stored},
      {"into_rows_of_bags_64",
       [=](workload& w) { prepare_bags_into_rows(w, at_least_one(n / bag_width)); }, stored},
      {"scatter_lists",
       [=](workload& w) { prepare_scatter_lists<float>(w, at_least_one(n >> 5), 1); },
       {"plain"}},
      // The rows have as many bytes as 4,096 bfloat16.
      {"scatter_lists_rows_2048",
       [=](workload& w) { prepare_scatter_lists<uint4>(w, at_least_one(n >> 13), 2048); },
       {"plain"}}};
}

}  // namespace bench
