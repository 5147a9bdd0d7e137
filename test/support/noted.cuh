// An output of wf::into that shows how often each result came, and what it was.
#pragma once

#include <cuda/atomic>

#include "support/rows.hpp"
#include "support/scratch.hpp"

namespace test {

// Adds each result, and `once` for the call, to the cell that it belongs to.
struct note_result {
  static constexpr int64_t once = int64_t{1} << 40;

  int64_t* cells;
  int64_t columns;

  __host__ __device__ void operator()(int64_t i, int result) const { (*this)(i, 0, result); }
  __host__ __device__ void operator()(int64_t row, int64_t column, int result) const {
    cuda::atomic_ref<int64_t, cuda::thread_scope_device>{cells[row * columns + column]}.fetch_add(
        result + once, cuda::memory_order_relaxed);
  }
};

class noted {
 public:
  noted(policy_test& t, int64_t rows, int64_t columns = 1)
      : t_{t},
        rows_{rows},
        columns_{columns},
        expected_(rows * columns),
        cells_{t.put(expected_)} {}

  auto elements() const { return wf::into<int>(rows_, note_result{cells_.data(), 1}); }
  auto rows() const { return wf::into<int>(rows_, columns_, note_result{cells_.data(), columns_}); }

  // A cell without this must get no result.
  void expect(int64_t row, int64_t column, int64_t result) {
    expected_[row * columns_ + column] = result + note_result::once;
  }

  template <class F>
  void check(F call) const {
    if (had_scratch([&] { t_.call(call); })) EXPECT_TRUE(same_bits(cells_.get(), expected_));
  }

 private:
  policy_test& t_;
  int64_t rows_;
  int64_t columns_;
  std::vector<int64_t> expected_;
  guarded<int64_t> cells_;
};

}  // namespace test
