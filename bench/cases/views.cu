// Calls on views, against the same calls on arrays that hold their values. Calls with a small count
// on the device, against the same calls on spans of that size.
#include <warpfit/warpfit.hpp>

#include "cases/compare.cuh"

namespace bench {
namespace {

struct squared {
  __host__ __device__ float operator()(float x) const { return x * x; }
};

struct reversed {
  int32_t size;

  __host__ __device__ int32_t operator()(int64_t i) const {
    return size - 1 - static_cast<int32_t>(i);
  }
};

struct hashed {
  std::uint32_t limit;

  __host__ __device__ int32_t operator()(int64_t i) const {
    return static_cast<int32_t>((scramble(static_cast<std::uint64_t>(i)) >> 32) * limit >> 32);
  }
};

struct is_even {
  __host__ __device__ bool operator()(int32_t i) const { return i % 2 == 0; }
};

template <class T, class ValueAt>
wf::span<T> tabulated(workload& w, int64_t size, ValueAt value_at) {
  const auto values = w.array<T>(size);
  each(w, size, [=] __host__ __device__(int64_t i) { values[i] = static_cast<T>(value_at(i)); });
  return values;
}

struct own_number {
  __host__ __device__ int64_t operator()(int64_t i) const { return i; }
};

template <class Call>
void on_squares(workload& w, int64_t size, wf::span<float> out, Call call) {
  const auto roots = whole_values<float>(w, size, 1, 1);
  const auto squares = w.array<float>(size);
  w.on_either([&](auto policy) { wf::transform(policy, roots, squares, squared{}); });
  w.bytes = bytes_held(roots, out);
  compare(w, "stored", wf::mapped(roots, squared{}), squares, out, call);
}

template <class Indices>
void prepare_gather(workload& w, int64_t size, Indices index_at) {
  const auto table = random_values<float>(w, size, 1);
  const auto out = w.array<float>(size);
  w.bytes = bytes_held(table, out);
  compare(w, "stored", wf::computed(size, index_at), tabulated<int32_t>(w, size, index_at), out,
          [=](auto policy, const auto& indices) { wf::gather(policy, table, indices, out); });
}

void prepare_counting(workload& w, int64_t size, int64_t bins) {
  const auto indices = drawn(size, bins)(w);
  const auto ones = w.array<int32_t>(size);
  const auto out = w.array<int32_t>(bins);
  w.fill(ones, 1);
  w.bytes = bytes_held(indices, out);
  w.accumulates = true;
  compare(w, "stored", wf::repeat(1, size), ones, out, [=](auto policy, const auto& in) {
    wf::scatter_reduce(policy, in, indices, out, wf::sum{});
  });
}

case_list computed_cases(int64_t n) {
  const int64_t quarter = at_least_one(n / 4);
  const std::vector<std::string> peers{"stored"};
  return {
      {"view_maximum",
       [=](workload& w) {
         const auto out = w.array<float>(1);
         on_squares(w, n, out, [=](auto policy, const auto& in) {
           wf::reduce(policy, in, out, wf::maximum{});
         });
       },
       peers},
      {"view_segments",
       [=](workload& w) {
         const auto offsets = laid_out({lengths::uniform, 64}, n)(w);
         const auto out = w.array<float>(offsets.size() - 1);
         on_squares(w, n, out, [=](auto policy, const auto& in) {
           wf::reduce_segments(policy, in, offsets, out, wf::sum{});
         });
       },
       peers},
      {"view_scan",
       [=](workload& w) {
         const auto out = w.array<float>(n);
         on_squares(w, n, out,
                    [=](auto policy, const auto& in) { wf::scan(policy, in, out, wf::maximum{}); });
       },
       peers},
      {"view_select_iota",
       [=](workload& w) {
         const auto out = w.array<int32_t>(n / 2 + 1);
         const auto count = w.array<int64_t>(1);
         w.bytes = bytes_held(out);
         compare(
             w, "stored", wf::iota<int32_t>(n), tabulated<int32_t>(w, n, own_number{}), out,
             [=](auto policy, const auto& in) { wf::select(policy, in, out, count, is_even{}); });
       },
       peers},
      {"view_gather_reversed",
       [=](workload& w) { prepare_gather(w, n, reversed{static_cast<int32_t>(n)}); }, peers},
      {"view_gather_hashed",
       [=](workload& w) { prepare_gather(w, n, hashed{static_cast<std::uint32_t>(n)}); }, peers},
      {"view_scatter_iota",
       [=](workload& w) {
         const auto indices = tabulated<int32_t>(w, n, reversed{static_cast<int32_t>(n)});
         const auto out = w.array<int32_t>(n);
         w.bytes = bytes_held(indices, out);
         compare(w, "stored", wf::iota<int32_t>(n), tabulated<int32_t>(w, n, own_number{}), out,
                 [=](auto policy, const auto& in) { wf::scatter(policy, in, indices, out); });
       },
       peers},
      {"view_count_256", [=](workload& w) { prepare_counting(w, quarter, 256); }, peers},
      {"view_count_uniform",
       [=](workload& w) { prepare_counting(w, quarter, at_least_one(n >> 8)); }, peers}};
}

/// call(policy, in, out, numbers, count), where `in` has the first of the numbers 0 to `bound`.
template <class Call>
bench_case counted_case(const char* name, int64_t bound, Call call) {
  const auto prepare = [=](workload& w) {
    const int64_t count = std::min<int64_t>(bound, 1000);
    const auto held = w.upload(std::vector<int64_t>{count});
    const auto in = tabulated<int32_t>(w, bound + 1, own_number{});
    const auto out = w.array<int32_t>(bound);
    w.bytes = bytes_in(2 * count);
    w.accumulates = true;
    compare(w, "known_size", wf::first(wf::span{in.data(), bound}, held),
            wf::span{in.data(), count}, out, [=](auto policy, const auto& input) {
              call(policy, input, wf::span{out.data(), input.size()}, in, held);
            });
  };
  return {concat("first_", name), prepare, {"known_size"}};
}

case_list counted_cases(int64_t n) {
  using numbers = wf::span<int32_t>;
  using count = wf::span<int64_t>;
  return {counted_case(
              "copy", n,
              [](auto p, const auto& in, numbers out, numbers, count) { wf::copy(p, in, out); }),
          counted_case("sum", n,
                       [](auto p, const auto& in, numbers out, numbers, count) {
                         wf::reduce(p, in, numbers{out.data(), 1}, wf::sum{});
                       }),
          counted_case("scan", n,
                       [](auto p, const auto& in, numbers out, numbers, count) {
                         wf::scan(p, in, out, wf::sum{});
                       }),
          counted_case("select", n,
                       [](auto p, const auto& in, numbers out, numbers, count) {
                         wf::select(p, in, numbers{out.data() + 1, out.size() - 1},
                                    numbers{out.data(), 1}, wf::where(in));
                       }),
          counted_case("gather", n,
                       [](auto p, const auto& in, numbers out, numbers table, count) {
                         wf::gather(p, table, in, out);
                       }),
          counted_case("scatter_add", n,
                       [](auto p, const auto& in, numbers out, numbers, count) {
                         wf::scatter_reduce(p, in, in, out, wf::sum{});
                       }),
          counted_case("segments", n,
                       [](auto p, const auto& /*in*/, numbers out, numbers all, count held) {
                         const numbers offsets{all.data(), out.size() + 1};
                         if (offsets.size() < all.size())
                           return wf::reduce_segments(p, numbers{all.data(), out.size()}, offsets,
                                                      out, wf::sum{});
                         wf::reduce_segments(p, all, wf::first(offsets, held), out, wf::sum{});
                       })};
}

}  // namespace

case_list view_cases(int64_t n) {
  case_list cases = computed_cases(n);
  for (bench_case& counted : counted_cases(n)) cases.push_back(std::move(counted));
  return cases;
}

}  // namespace bench
