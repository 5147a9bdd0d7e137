// Short weighted bags of doubles, such as the rows of a mesh's matrix.
//
// If each thread read its own bag, one load of a warp would touch many cache lines, and L1 would
// set the pace. So the warp reads all of its bags coalesced, and leaves the products in shared
// memory, where each thread adds up its own. That saves a sixth of the time on a mesh. With
// floats, a load touches half as many lines, and staging costs more than it saves.
#pragma once

#include <warpfit/parts/balance/teams/bag_loop.cuh>

namespace warpfit::detail {

template <class Index, class Reader, class Reducer>
inline constexpr bool may_stage = false;
template <class F, class Factors, class T, class Total>
inline constexpr bool
    may_stage<std::int32_t, weighted_bag_reader<F, Factors, T, false>, sum_reducer<Total>> =
        std::is_same_v<Total, double>;

/// Whether each thread is alone with a bag that has a good part of a cache line.
inline bool suits_staging(const segment_division& division) {
  const owner_plan& plan = division.plan;
  return !division.is_general && plan.ways_shift == 0 && plan.turns == 1 &&
         plan.limit >= fitted::element_teams::staged_from_mean * plan.count;
}

/// A warp's room. Each thread stages `each` products at a time, and a gap follows every 32.
template <class Product>
struct staged_products {
  static constexpr int each = 8;
  static constexpr int size = each * warp_lanes;

  Product padded[size + each];

  __device__ Product& operator[](unsigned k) { return padded[k + k / warp_lanes]; }
};

/// The whole warp calls it, with bags that follow each other. It sets `total` to this thread's sum,
/// or returns false if any index is out of range.
template <class Bag, class R>
__device__ __forceinline__ bool sum_staged(const Bag& reader, const R& reducer,
                                           const owned_segment<unsigned>& own, state_t<R>& total) {
  const auto bag = detail::parts_of(reader);
  using products = staged_products<state_t<R>>;
  constexpr int each = products::each;
  extern __shared__ uint4 staging_memory[];
  products& staged = reinterpret_cast<products*>(staging_memory)[warp_in_block()];
  const int lane = lane_in_warp();
  const unsigned begin = __shfl_sync(all_lanes, own.start, 0);
  auto left =
      static_cast<int>(__shfl_sync(all_lanes, own.start + own.length, warp_lanes - 1) - begin);
  auto next = static_cast<int>(own.start - begin);
  int end = next + own.length;

  const unsigned* indices =
      detail::pinned(bag.indices.values.template as<unsigned>() + begin + lane);
  const char* next_factor = bag.factors.cursor_at(begin + lane, 0U);
  total = reducer.identity();
#pragma unroll 1
  for (; left > 0; left -= products::size, indices += products::size) {
    const auto exists = [&](int b) { return lane + b * warp_lanes < left; };
    unsigned rows[each] = {};
#pragma unroll
    for (int b = 0; b < each; ++b) {
      if (exists(b)) rows[b] = __ldcs(indices + b * warp_lanes);
    }
    typename decltype(bag)::factor factors[each];
    bag.factors.template read_spaced<true>(factors, next_factor, warp_lanes, exists);
    // The vote also keeps the table's loads behind all of these, so that they wait only once.
    unsigned highest = 0;
#pragma unroll
    for (const unsigned row : rows) highest = max(highest, row);
    if (__any_sync(all_lanes, highest > static_cast<unsigned>(bag.indices.last_row))) return false;
    typename decltype(bag)::entry entries[each];
#pragma unroll
    for (int b = 0; b < each; ++b) entries[b] = bag.table.data()[rows[b]];
    __syncwarp();
#pragma unroll
    for (int b = 0; b < each; ++b)
      staged[b * warp_lanes + lane] = bag.weigh(factors[b], entries[b]);
    __syncwarp();
#pragma unroll 4
    for (; next < min(end, products::size); ++next) total = reducer.merge(total, staged[next]);
    next -= products::size;
    end -= products::size;
  }
  return true;
}

}  // namespace warpfit::detail
