// Short weighted bags of elements, such as the rows of a mesh's matrix.
//
// If each thread read its own bag, one load of a warp would touch many cache lines, and L1 would
// set the pace. So the warp reads all of its bags coalesced, and leaves the products in shared
// memory, where each thread adds up its own.
#pragma once

#include <warpfit/parts/balance/teams/row_loops.cuh>

namespace warpfit::detail {

template <class Index, class Reader>
inline constexpr bool may_stage = false;
template <class T, class W, class Acc, class Short>
inline constexpr bool may_stage<std::int32_t, bag_source<T, weighted<W, Acc, Short>, false>> =
    std::is_floating_point_v<Acc>;

/// A warp's room. Each thread stages `each` products at a time, and a gap follows every 32.
template <class Product>
struct staged_products {
  static constexpr int each = sizeof(Product) <= 4 ? 4 : 8;
  static constexpr int size = each * warp_lanes;

  Product padded[size + each];

  __device__ Product& operator[](unsigned k) { return padded[k + k / warp_lanes]; }
};

/// The whole warp calls it, with bags that follow each other. It sets `total` to this thread's sum,
/// or returns false if any index is out of range.
template <class T, class Weighting, class R>
__device__ __forceinline__ bool sum_staged(const bag_source<T, Weighting, false>& reader,
                                           const R& reducer, const owned_segment<unsigned>& bag,
                                           state_t<R>& total) {
  using products = staged_products<state_t<R>>;
  constexpr int each = products::each;
  extern __shared__ uint4 staging_memory[];
  products& staged = reinterpret_cast<products*>(staging_memory)[warp_in_block()];
  const int lane = lane_in_warp();
  const unsigned begin = __shfl_sync(all_lanes, bag.start, 0);
  auto left =
      static_cast<int>(__shfl_sync(all_lanes, bag.start + bag.length, warp_lanes - 1) - begin);
  auto next = static_cast<int>(bag.start - begin);
  int end = next + bag.length;

  const unsigned* indices =
      detail::pinned(reader.indices.values.template as<unsigned>() + begin + lane);
  auto weights = reader.weighting.cursor_at(begin + lane, 0);
  total = reducer.identity();
#pragma unroll 1
  for (; left > 0; left -= products::size, indices += products::size) {
    const auto exists = [&](int b) { return lane + b * warp_lanes < left; };
    unsigned rows[each] = {};
#pragma unroll
    for (int b = 0; b < each; ++b) {
      if (exists(b)) rows[b] = __ldcs(indices + b * warp_lanes);
    }
    typename Weighting::factor factors[each];
    reader.weighting.template read<true>(factors, weights, warp_lanes, exists);
    // The vote also keeps the table's loads behind all of these, so that they wait only once.
    unsigned highest = 0;
#pragma unroll
    for (const unsigned row : rows) highest = max(highest, row);
    if (__any_sync(all_lanes, highest > static_cast<unsigned>(reader.last_row))) return false;
    T entries[each];
#pragma unroll
    for (int b = 0; b < each; ++b) entries[b] = reader.table.data[rows[b]];
    __syncwarp();
#pragma unroll
    for (int b = 0; b < each; ++b)
      staged[b * warp_lanes + lane] = Weighting::apply(factors[b], entries[b]);
    __syncwarp();
#pragma unroll 4
    for (; next < min(end, products::size); ++next) total = reducer.merge(total, staged[next]);
    next -= products::size;
    end -= products::size;
  }
  return true;
}

}  // namespace warpfit::detail
