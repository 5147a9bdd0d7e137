// A reader that is evaluated only at the entries whose indices will be used.
#pragma once

#include <warpfit/parts/read/checked_indices.hpp>

namespace warpfit::detail {

/// The other entries read as zeros. It reports no bad index.
template <class Reader>
struct guarded_reader : without_arrays {
  using value = reader_value_t<Reader>;
  static constexpr int item_bytes = Reader::item_bytes;
  static constexpr int pack_size = Reader::pack_size;

  checked_indices indices;
  Reader reader;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return reader.size(); }

  value at(std::int64_t position, const fault_reporter& faults, std::int64_t /*column*/ = 0) const {
    return is_used(position) ? reader.at(position, faults) : loose_items<value, 1>{}.at[0];
  }

#ifdef __CUDACC__
  template <int N, class Where>
  __device__ fragment<value, N> start(Where where, const fault_reporter& faults) const {
    unsigned wanted = 0;
    unsigned used = 0;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      wanted |= where.has(k) ? 1U << k : 0;
      used |= where.has(k) && is_used(where(k)) ? 1U << k : 0;
    }
    auto values = detail::load<N>(reader, some_of<Where>{where, used}, faults);
    values.present = wanted;
    return values;
  }
#endif

 private:
  WARPFIT_HOST_DEVICE bool is_used(std::int64_t position) const {
    return indices.clamps() || indices.in_range(indices.values[position]);
  }
};

}  // namespace warpfit::detail
