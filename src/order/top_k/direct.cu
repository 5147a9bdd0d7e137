// The route `direct` of top_k, for a few keys of segments that the host knows to be short.
//
// A warp holds a whole segment in its registers. In each of k rounds it finds the lowest code, and
// then the lowest position that has it, and drops that entry. It needs no shared memory.
#include "order/top_k/call.hpp"

namespace warpfit::detail {
namespace {

constexpr int direct_threads = 128;
constexpr int most_keys_of_a_lane = 8;

__device__ unsigned lowest_in_warp(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(all_lanes, value);
#else
  for (int distance = 1; distance < warp_lanes; distance *= 2)
    value = min(value, __shfl_xor_sync(all_lanes, value, distance));
  return value;
#endif
}

template <int N>
__global__ void __launch_bounds__(direct_threads)
    top_k_direct_kernel(const __grid_constant__ top_k_call call,
                        const __grid_constant__ coded_keys<unsigned> keys, bound_check check,
                        const __grid_constant__ fault_reporter faults) {
  constexpr unsigned none = ~0U;  // as a position. A real key may have it as its code.
  constexpr int warps = direct_threads / warp_lanes;
  await_earlier_kernel();
  check(faults);
  const segment_offsets offsets = call.offsets.cut();
  const auto k = static_cast<int>(call.out.k());
#pragma unroll 1
  for (std::int64_t segment = std::int64_t{blockIdx.x} * warps + warp_in_block();
       segment < offsets.count; segment += std::int64_t{gridDim.x} * warps) {
    const auto [begin, end] = offsets.checked_ends(segment, faults);
    const std::int64_t first = begin + segment * call.gap;
    const auto length = static_cast<unsigned>(end - begin);
    unsigned codes[N] = {};
    unsigned positions[N];
#pragma unroll
    for (int j = 0; j < N; ++j) positions[j] = j * warp_lanes + lane_in_warp();
    keys.load(
        codes, [&](int j) { return first + lane_in_warp() + j * warp_lanes; },
        [&](int j) { return positions[j] < length; });
#pragma unroll
    for (int j = 0; j < N; ++j) {
      codes[j] = positions[j] < length ? keys.code_of(codes[j]) : none;
      if (positions[j] >= length) positions[j] = none;
    }

    unsigned own = none;  // the position whose rank is this lane's number
#pragma unroll 1
    for (int rank = 0; rank < k; ++rank) {
      unsigned code = none;
#pragma unroll
      for (const unsigned held : codes) code = min(code, held);
      code = lowest_in_warp(code);
      unsigned position = none;
#pragma unroll
      for (int j = 0; j < N; ++j) {
        if (codes[j] == code) position = min(position, positions[j]);
      }
      position = lowest_in_warp(position);
      if (lane_in_warp() == rank) own = position;
#pragma unroll
      for (int j = 0; j < N; ++j) {
        if (positions[j] == position) codes[j] = positions[j] = none;
      }
    }
    if (lane_in_warp() < k)
      call.out.store(segment, lane_in_warp(), static_cast<int>(own), keys, first);
  }
}

}  // namespace

bool can_select_directly(const top_k_call& call) {
  return call.keys.bytes <= 4 && call.out.k() <= warp_lanes &&
         call.offsets.longest() <= warp_lanes * most_keys_of_a_lane;
}

void select_directly(gpu_call& gpu, const top_k_call& call) {
  constexpr int few = most_keys_of_a_lane / 2;
  const bool are_few = call.offsets.longest() <= warp_lanes * few;
  const int items = are_few ? few : most_keys_of_a_lane;
  const tiling chosen =
      gpu.choose_tiling({{direct_threads, items}, exactly(direct_threads), exactly(items)});
  const tiled_launch tiled =
      gpu.size_launch(chosen, cuda::ceil_div(call.offsets.count, direct_threads / warp_lanes),
                      few_waves(gpu.device(), direct_threads));
  gpu.overlapping_if_short(call.work())
      .launch(are_few ? top_k_direct_kernel<few> : top_k_direct_kernel<most_keys_of_a_lane>,
              tiled.config, call, coded_keys<unsigned>{call.keys, call.is_descending},
              gpu.carry_check(), gpu.faults());
}

}  // namespace warpfit::detail
