// The kernels that see only offsets, and so are compiled once.
#include <warpfit/parts/balance/merge_path/path.hpp>
#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/runtime/dispatch/each_item.cuh>

namespace warpfit::detail {
namespace {

// A thread for each cut searches the offsets, so that the tiles can start loading at once.
__global__ void find_cuts_kernel(merge_path path, std::int64_t tiles, segment_cut* cuts) {
  await_earlier_kernel();
  path.offsets = path.offsets.cut();
  for (const std::int64_t tile : grid_stride(tiles + 1)) {
    cuts[tile] = path.cut_of(tile);
  }
}

struct check_cut_offset : check_offset {
  __device__ void operator()(std::int64_t i) const { check_offset{offsets.cut(), faults}(i); }
};

}  // namespace

void find_cuts(gpu_call& gpu, const merge_path& path, segment_cut* cuts) {
  gpu.launch(find_cuts_kernel, gpu.one_thread_each(path.tiles() + 1, 128), path, path.tiles(),
             cuts);
}

void check_offsets(gpu_call& gpu, const segment_offsets& offsets) {
  for_each_item(gpu, offsets.array.size, check_cut_offset{{offsets, gpu.faults()}},
                offsets.late_segments.of_items(offsets.count, 1, 1));
}

}  // namespace warpfit::detail
