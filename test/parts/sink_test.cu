// The kernels of segments hand each result to their sink exactly once, whatever the route.
#include <cuda/atomic>

#include "support/policies.hpp"

namespace test {
namespace {

// Adds each result, and 1,000,000 for the call, to the cell that it belongs to.
struct note_result {
  int* cells;
  int64_t columns;

  __host__ __device__ void operator()(int64_t row, int64_t column, int result) const {
    cuda::atomic_ref<int, cuda::thread_scope_device>{cells[row * columns + column]}.fetch_add(
        result + 1000000, cuda::memory_order_relaxed);
  }
};

template <class Input>
void check_functor_sink(policy_test& t, const Input& ones, int64_t columns) {
  namespace detail = wf::detail;
  const std::vector<int> offsets{2, 2, 3, 10, 90000, 90000, 90700, 99999};
  const auto bounds = t.put(offsets);
  std::vector<int> expected;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s)
    expected.insert(expected.end(), columns, offsets[s + 1] - offsets[s] + 1000000);
  const auto cells = t.put(std::vector<int>(expected.size()));
  t.call([&](auto p) {
    detail::dispatch(detail::policy_of(p),
                     detail::segments_call{
                         "reduce_segments", detail::segments_reader_of(ones),
                         detail::segment_offsets::given(
                             detail::integers_of(detail::input_of(bounds)), ones.size()),
                         detail::bind_reducer<int, int>(wf::sum{}),
                         detail::functor_sink<int, note_result>{{cells.data(), columns}, columns}});
  });
  EXPECT_EQ(cells.get(), expected);
}

using sinks = policy_test;
ON_EVERY_POLICY(sinks);

TEST_P(sinks, a_functor_is_called_once_for_each_result) {
  const auto ones = put(std::vector<int>(400000, 1));
  check_functor_sink(*this, wf::detail::input_of(ones), 1);
  check_functor_sink(*this, wf::detail::input_of(wf::matrix(ones, 100000, 4)), 4);
}

}  // namespace
}  // namespace test
