// Indices into an output whose size is a count on the device.
//
// Kernels check indices against a size that the host knows. This reader stands in front of them: it
// checks against the count, and gives only indices below it, or else `otherwise`.
#pragma once

#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/parts/read/memory.hpp>

namespace warpfit::detail {

template <class Reader>
struct limited_reader : checked_reader<Reader> {
  using given = reader_value_t<Reader>;
  using value = std::conditional_t<sizeof(given) < 4 || std::is_same_v<given, std::int32_t>,
                                   std::int32_t, std::int64_t>;
  static constexpr bool is_matrix = false;
  static constexpr int pack_size = std::min(Reader::pack_size, pack_items<value>);

  late_count slots;
  int otherwise;

  WARPFIT_HOST_DEVICE static std::int64_t columns() { return 1; }

  value at(std::int64_t position, const fault_reporter& faults, std::int64_t /*column*/ = 0) const {
    return as_value(detail::limited_to<checked_reader<Reader>>(*this, slots).at(position, faults));
  }

#ifdef __CUDACC__
  template <int N, class Started, class Where>
  __device__ fragment<value, N> finish(const Started& started, Where where,
                                       const fault_reporter& faults) const {
    const auto rows = detail::limited_to<checked_reader<Reader>>(*this, slots)
                          .template finish<N>(started, where, faults);
    fragment<value, N> found{{}, rows.present};
#pragma unroll
    for (int k = 0; k < N; ++k) found.at[k] = as_value(rows.at[k]);
    return found;
  }
#endif

 private:
  WARPFIT_HOST_DEVICE value as_value(std::int64_t row) const {
    return static_cast<value>(row == absent ? otherwise : row);
  }
};

class gpu_call;

/// Writes what a limited_reader gives for the first `count` of some stored indices.
void store_limited(gpu_call& gpu, const checked_indices& indices, const late_count& slots,
                   int otherwise, const integer_output& out, const late_count& count);

}  // namespace warpfit::detail
