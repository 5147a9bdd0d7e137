// The reader of an array whose value i is f(i).
#pragma once

#include <cstdint>

#include <warpfit/parts/read/reader.hpp>

namespace warpfit::detail {

template <class F, class T>
struct computed_reader : without_arrays {
  using value = T;
  static constexpr int item_bytes = sizeof(T);  // as if it were stored
  static constexpr int pack_size = pack_items<T>;

  mutable F f;
  std::int64_t length;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return length; }
  T at(std::int64_t i, const fault_reporter& /*faults*/, std::int64_t /*column*/ = 0) const {
    return f(i);
  }

#ifdef __CUDACC__
  template <int N, class Where>
  __device__ fragment<T, N> start(Where where, const fault_reporter& /*faults*/) const {
    fragment<T, N> values{};
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (!where.has(k)) continue;
      detail::overwrite<T>(values.at[k], f(std::int64_t{where(k)}));
      values.present |= 1U << k;
    }
    return values;
  }
#endif
};

}  // namespace warpfit::detail
