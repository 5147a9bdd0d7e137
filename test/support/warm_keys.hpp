// Keys that are too rare to be cached, and frequent enough for plain float atomics to drift.
#pragma once

#include <algorithm>
#include <cmath>

#include "support/policies.hpp"

namespace test {

inline constexpr float drifting_value = 0.99F;
inline constexpr double most_drift = 2e-4;

// The first `warm` rows each get one entry in `one_in`, at random. The rest are spread evenly.
struct warm_keys {
  warm_keys(int64_t size, int64_t table_rows, int warm, int one_in)
      : rows{table_rows}, indices(size), counts(table_rows) {
    uint64_t state = 1;
    const auto below = [&](int64_t limit) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      return static_cast<int>((state >> 32) * static_cast<uint64_t>(limit) >> 32);
    };
    for (int& index : indices) {
      index = below(one_in);
      if (index >= warm) index = below(rows);
      ++counts[index];
    }
  }

  // The largest relative error in dense rows of sums, whose terms all had that value.
  double error_of_sums(const std::vector<float>& sums, double value) const {
    const std::size_t width = sums.size() / counts.size();
    double largest = 0;
    for (std::size_t cell = 0; cell < sums.size(); ++cell) {
      const double exact = value * counts[cell / width];
      const double error = std::fabs(sums[cell] - exact) / std::max(exact, value);
      if (std::isnan(error)) return error;
      largest = std::max(largest, error);
    }
    return largest;
  }

  int64_t rows;
  std::vector<int> indices;
  std::vector<int> counts;
};

}  // namespace test
