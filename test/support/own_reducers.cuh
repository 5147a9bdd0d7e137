// Reducers as users write them.
#pragma once

#include "support/rows.hpp"

namespace test {

struct matrix_2x2 {
  unsigned a, b, c, d;
};

// Each value and its index stand for a matrix, and the matrices are multiplied from left to right.
struct ordered_product {
  static constexpr bool commutes = false;

  __host__ __device__ matrix_2x2 identity() const { return {1, 0, 0, 1}; }
  __host__ __device__ matrix_2x2 take(matrix_2x2 m, int value, int64_t index) const {
    return merge(m, {static_cast<unsigned>(value + 31 * index), 1, 1, 0});
  }
  __host__ __device__ matrix_2x2 merge(matrix_2x2 l, matrix_2x2 r) const {
    return {l.a * r.a + l.b * r.c, l.a * r.b + l.b * r.d, l.c * r.a + l.d * r.c,
            l.c * r.b + l.d * r.d};
  }
  __host__ __device__ matrix_2x2 finish(matrix_2x2 m) const { return m; }
};

// It commutes, and depends on every index. Its members are named like those of the built-in ones.
struct weighted_by_index {
  static constexpr bool uses_index = false;

  int64_t bonus;
  const char* name = "mine";

  __host__ __device__ int64_t identity() const { return 0; }
  __host__ __device__ int64_t take(int64_t total, int value, int64_t index) const {
    return total + (int64_t{value} + 8) * (index % 1000 + 1) + index;
  }
  __host__ __device__ int64_t merge(int64_t a, int64_t b) const { return a + b; }
  __host__ __device__ int64_t finish(int64_t total) const { return total + bonus; }
};

template <class Reducer>
using result_of = decltype(std::declval<Reducer>().finish(std::declval<Reducer>().identity()));

// value_at(i) may be empty, for an entry that is skipped.
template <class Reducer, class ValueAt>
result_of<Reducer> serial_fold(const Reducer& reducer, int64_t count, ValueAt value_at) {
  auto state = reducer.identity();
  for (int64_t i = 0; i < count; ++i) {
    if (const std::optional<int> value = value_at(i)) state = reducer.take(state, *value, i);
  }
  return reducer.finish(state);
}

// Runs f and returns true, or expects the library path's refusal and returns false.
template <class Reducer, class F>
bool call_unless_refused(policy_test& t, F f) {
  if (std::is_same_v<Reducer, ordered_product> && policy_test::GetParam() == runs_on::library) {
    EXPECT_THAT([&] { t.call(f); }, throws_saying("does not commute"));
    return false;
  }
  t.call(f);
  return true;
}

}  // namespace test
