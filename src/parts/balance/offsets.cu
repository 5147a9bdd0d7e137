// The kernels that see only offsets, and so are compiled once.
#include <warpfit/parts/balance/merge_path/path.hpp>
#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/runtime/dispatch/each_item.cuh>

namespace warpfit::detail {
namespace {

// A thread for each cut searches the offsets, so that the tiles can start loading at once. Where
// the offsets cover few of the tiles, there are threads enough for half a warp each.
__global__ void find_cuts_kernel(merge_path path, std::int64_t tiles, segment_cut* cuts,
                                 span<std::uint64_t> to_clear) {
  constexpr int lanes = merge_path::searching_lanes;
  for (const std::int64_t word : grid_stride(to_clear.size())) to_clear[word] = 0;
  path.offsets = path.offsets.cut();
  const std::int64_t used = path.tiles_in_use();
  const std::int64_t shared =
      used * lanes <= gridDim.x * std::int64_t{blockDim.x} && used <= tiles ? used : 0;
  for (const std::int64_t thread : grid_stride(shared * lanes)) {
    const segment_cut found = path.cut_by_lanes(thread / lanes);
    if (thread % lanes == 0) cuts[thread / lanes] = found;
  }
  for (const std::int64_t tile : grid_stride(tiles + 1)) {
    if (tile >= shared) cuts[tile] = path.cut_of(tile);
  }
}

struct check_cut_offset : check_offset {
  __device__ void operator()(std::int64_t i) const { check_offset{offsets.cut(), faults}(i); }
};

}  // namespace

void find_cuts(gpu_call& gpu, const merge_path& path, segment_cut* cuts,
               span<std::uint64_t> to_clear) {
  const std::int64_t threads = std::max(path.tiles() + 1, resident_threads(gpu.device()) / 8);
  gpu.launch(find_cuts_kernel, gpu.one_thread_each(threads, 128), path, path.tiles(), cuts,
             to_clear);
}

void check_offsets(gpu_call& gpu, const segment_offsets& offsets) {
  const bool may_pass_count =
      offsets.is_uniform() && !offsets.is_whole && offsets.late_entries.is_set();
  for_each_item(gpu, may_pass_count ? offsets.count + 1 : offsets.array.size,
                check_cut_offset{{offsets, gpu.faults()}},
                offsets.late_segments.of_items(offsets.count, 1, 1));
}

}  // namespace warpfit::detail
