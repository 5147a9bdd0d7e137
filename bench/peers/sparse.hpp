// cuSPARSE as the peer of weighted bags.
#pragma once

#include <library_types.h>

#include "harness/workload.hpp"

namespace bench {

/// out = a CSR matrix times a dense, row-major table.
struct sparse_product {
  cudaDataType value_type;
  bool has_wide_indices;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t entries;
  std::int64_t width;
  void* offsets;
  void* indices;
  void* weights;
  void* table;
  void* out;
};

/// SpMV for a width of 1 and SpMM for any other, with the CSR algorithm that is fastest on this
/// matrix, and with its analysis done beforehand. The workload's remark names the algorithm.
std::function<void()> best_sparse_product(workload& w, const sparse_product& product);

}  // namespace bench
