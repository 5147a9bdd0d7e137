// Scans, ragged data and keys in a graph, under a cap on scratch, and on a full device. Each result
// is compared with the host's, which the differential tests compare with serial loops.
#include <cmath>

#include "support/full_device.hpp"
#include "support/policies.hpp"

namespace test {
namespace {

constexpr int size = 400000;
constexpr int segments = 30000;

// The arguments of every operation here, on one side.
struct table {
  explicit table(bool on_gpu) : is_on_gpu{on_gpu} {}

  template <class T>
  guarded<T> column(int64_t length) const {
    return {is_on_gpu, nullptr, length, 0};
  }

  // It also clears the outputs. Odd seeds have one segment with most of the entries.
  void draw(int seed) const {
    dice random{static_cast<uint64_t>(seed)};
    const auto integers = [&](int64_t count, int64_t most) {
      std::vector<int> drawn(count);
      for (int& value : drawn) value = static_cast<int>(random.between(0, most));
      return drawn;
    };
    std::vector<int> cuts = integers(segments + 1, seed % 2 == 0 ? size : size / 4);
    std::sort(cuts.begin(), cuts.end());
    cuts.back() = size;
    offsets.set(cuts);
    values.set(random.small_values<float>(size));
    keys.set(integers(size, seed % 2 == 0 ? segments - 1 : 9));
    mask.set(integers(size, 1));
    count.set(integers(1, size));
    reals.set(std::vector<float>(size, untouched));
    for (const guarded<int>& out : {numbers, starts})
      out.set(std::vector<int>(out.size(), untouched));
  }

  static constexpr int untouched = -99;

  bool is_on_gpu;
  guarded<float> values = column<float>(size);
  guarded<int> keys = column<int>(size);
  guarded<int> mask = column<int>(size);
  guarded<int> offsets = column<int>(segments + 1);
  guarded<int> count = column<int>(1);
  guarded<float> reals = column<float>(size);
  guarded<int> numbers = column<int>(size);
  guarded<int> starts = column<int>(segments + 1);
};

void expect_same_outputs(const table& actual, const table& expected) {
  const std::vector<float> found = actual.reals.get();
  const auto is_near = [](float a, float b) {
    return a == b || std::abs(a - b) <= 1e-4F * std::min(std::abs(b), 1.0F);
  };
  EXPECT_TRUE(std::equal(found.begin(), found.end(), expected.reals.data(), is_near));
  EXPECT_TRUE(same_bits(actual.numbers.get(), expected.numbers.get()));
  EXPECT_TRUE(same_bits(actual.starts.get(), expected.starts.get()));
}

struct operation {
  template <class F>
  operation(const char* called, F f) : name{called}, on_gpu{f}, on_host{f} {}

  const char* name;
  std::function<void(wf::gpu_policy, const table&)> on_gpu;
  std::function<void(wf::host_policy, const table&)> on_host;
};

struct note_segment {
  int* out;

  __host__ __device__ void operator()(int64_t segment, int64_t position) const {
    out[position] = static_cast<int>(segment);
  }
};

template <class Range>
auto in_fours(const Range& range) {
  return wf::matrix(range, range.size() / 4, 4);
}

std::vector<operation> operations() {
  using wf::first;
  using in = const table&;
  return {
      {"scan", [](auto p, in t) { wf::scan(p, first(t.values, t.count), t.reals, wf::sum{}); }},
      {"scan_segments",
       [](auto p, in t) { wf::scan_segments(p, t.values, t.offsets, t.reals, wf::sum{}); }},
      {"make_offsets",
       [](auto p, in t) { wf::make_offsets(p, first(t.keys, segments), t.starts); }},
      {"select",
       [](auto p, in t) {
         wf::select(p, wf::zip(t.values, t.keys), wf::zip(t.reals, t.numbers), first(t.starts, 1),
                    wf::where(t.mask));
       }},
      {"for_each_in_segments",
       [](auto p, in t) {
         wf::for_each_in_segments(p, t.offsets, note_segment{t.numbers.data()});
       }},
      {"expand",
       [](auto p, in t) { wf::expand(p, first(t.values, segments), t.offsets, t.reals); }},
      {"gather_segments",
       [](auto p, in t) {
         wf::gather_segments(p, t.values, t.offsets, first(t.keys, segments), t.reals, t.starts,
                             wf::truncate);
       }},
      {"softmax_segments",
       [](auto p, in t) { wf::softmax_segments(p, t.values, t.offsets, t.reals); }},
      {"factorize",
       [](auto p, in t) { wf::factorize(p, t.values, t.numbers, t.reals, first(t.starts, 1)); }},
      {"histogram", [](auto p, in t) { wf::histogram(p, t.keys, t.starts); }},
      {"reduce_by_index",
       [](auto p, in t) { wf::reduce_by_index(p, t.values, t.keys, t.reals, wf::maximum{}); }},
      {"group",
       [](auto p, in t) {
         wf::group(p, t.keys, t.numbers, t.starts, wf::carry(t.values, t.reals));
       }},
      {"dot_each_row", [](auto p, in t) {
         wf::dot_each_row(p, in_fours(t.values), in_fours(t.values), first(t.reals, size / 4));
       }}};
}

class gpu_conditions : public gpu_test, public ::testing::WithParamInterface<operation> {
 protected:
  void expect_right(const table& found, int seed) const {
    expected_.draw(seed);
    GetParam().on_host(wf::host, expected_);
    expect_same_outputs(found, expected_);
  }

  // False if the call was refused its scratch, and then it must have written nothing.
  bool runs_or_refuses(const table& data, int seed) {
    data.draw(seed);
    try {
      GetParam().on_gpu(gpu(), data);
    } catch (const wf::cuda_error& refusal) {
      EXPECT_THAT(refusal.what(), ::testing::HasSubstr("scratch"));
      gpu().synchronize();
      expected_.draw(seed);
      expect_same_outputs(data, expected_);
      return false;
    }
    gpu().synchronize();
    expect_right(data, seed);
    return true;
  }

 private:
  table expected_{false};
};

INSTANTIATE_TEST_SUITE_P(of, gpu_conditions, ::testing::ValuesIn(operations()),
                         [](const auto& info) { return info.param.name; });

TEST_P(gpu_conditions, a_graph_follows_its_data) {
  stream_context own;
  const table data{true};
  for (const wf::gpu_policy policy : {wf::gpu_policy{own.gpu}, own.gpu.library()}) {
    const graph captured{own.stream, [&] { GetParam().on_gpu(policy, data); }};
    for (const int seed : {0, 1, 2}) {
      data.draw(seed);
      captured.replay();
      own.gpu.synchronize();
      expect_right(data, seed);
    }
  }
}

TEST_P(gpu_conditions, a_cap_is_kept) {
  const table data{true};
  constexpr int64_t enough = 64 << 20;
  int seed = 0;
  for (const int64_t cap : {int64_t{0}, enough / 64, enough / 16, enough / 8, enough}) {
    gpu().limit_scratch(wf::byte_count{cap});
    EXPECT_TRUE(runs_or_refuses(data, seed++) || cap < enough);
    EXPECT_LE(gpu().scratch_bytes().value(), cap);
  }
}

// The pool may have room in what it holds already, so scratch comes from cudaMalloc here.
TEST_P(gpu_conditions, a_huge_allocation_may_leave_no_memory) {
  const table data{true};
  gpu().set_scratch_allocator(
      {[](wf::byte_count bytes, cudaStream_t /*stream*/) {
         void* memory = nullptr;
         if (cudaMalloc(&memory, bytes.value()) != cudaSuccess) cudaGetLastError();
         return memory;
       },
       [](void* memory, wf::byte_count /*bytes*/, cudaStream_t /*stream*/) { cudaFree(memory); }});

  // Loading a kernel takes memory too, so both ways run once beforehand.
  for (const int64_t cap : {int64_t{0}, int64_t{1} << 40}) {
    gpu().limit_scratch(wf::byte_count{cap});
    runs_or_refuses(data, 0);
  }
  gpu().release_scratch();
  {
    const auto taken = all_free_memory();
    runs_or_refuses(data, 1);
  }
  gpu().release_scratch();
  EXPECT_TRUE(runs_or_refuses(data, 2));
}

}  // namespace
}  // namespace test
