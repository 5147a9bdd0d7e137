// The reader of some neighbouring columns of another reader's rows.
#pragma once

#include <cstdint>

#include <warpfit/parts/read/reader.hpp>

namespace warpfit::detail {

template <class Matrix>
struct column_range : Matrix {
  std::int64_t first;
  std::int64_t width;

  WARPFIT_HOST_DEVICE std::int64_t columns() const { return width; }

  auto at(std::int64_t position, const fault_reporter& faults, std::int64_t column = 0) const {
    return Matrix::at(position, faults, first + column);
  }

  template <int N>
  bool can_pack() const {
    return Matrix::template can_pack<N>() && first % N == 0 && width % N == 0;
  }

#ifdef __CUDACC__
  template <int N, class Row>
  __device__ auto start_pack(const Row& row, std::int64_t column) const {
    return Matrix::template start_pack<N>(row, first + column);
  }
#endif
};

template <class Matrix>
struct reader_value<column_range<Matrix>> : reader_value<Matrix> {};

}  // namespace warpfit::detail
