// cuSPARSE as the peer of weighted bags and of dot products.
#pragma once

#include <library_types.h>

#include "harness/workload.hpp"

namespace bench {

/// out = a CSR matrix times a dense, row-major table. Values of 16 bits are added in float.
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

inline constexpr int slice_rows = 32;

/// SpMV in the sliced ELL format. The product's offsets are those of slices of `slice_rows`, whose
/// indices and weights lie column by column. `entries` counts the real ones, and `stored` adds the
/// padding, which has the index -1.
std::function<void()> sliced_product(workload& w, const sparse_product& product,
                                     std::int64_t stored);

/// SDDMM, in which the product's parts trade places: `weights` receives, for each entry, the dot
/// product of its row of `out` and its row of `table`.
std::function<void()> sampled_product(workload& w, const sparse_product& product);

}  // namespace bench
