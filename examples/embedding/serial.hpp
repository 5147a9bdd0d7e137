// The embedding bag's answers, by plain loops on the host.
#pragma once

#include <vector>

#include "embedding/embedding.hpp"

namespace example::serial {

/// Forward, `in` is the table and the result has a row for each bag. Backward, it is the other way.
inline std::vector<float> embed(const std::vector<int>& ids, const std::vector<int>& offsets,
                                const std::vector<float>& in, std::size_t result_rows,
                                std::size_t width, bool is_backward) {
  std::vector<float> sums(result_rows * width);
  for (std::size_t bag = 0; bag + 1 < offsets.size(); ++bag) {
    for (int k = offsets[bag]; k < offsets[bag + 1]; ++k) {
      const float* from = &in[(is_backward ? bag : ids[k]) * width];
      float* to = &sums[(is_backward ? ids[k] : bag) * width];
      for (std::size_t c = 0; c < width; ++c) to[c] += from[c];
    }
  }
  return sums;
}

}  // namespace example::serial
