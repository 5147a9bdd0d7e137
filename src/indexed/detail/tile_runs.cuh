// How the threads of a block lie over one tile while it is binned or restored.
#pragma once

#include <warpfit/core/word.hpp>
#include <warpfit/indexed/detail/windows.hpp>

namespace warpfit::detail {

inline constexpr int run_items = 4;
inline constexpr int runs_per_thread = window_shape::items / run_items;

/// Where in the tile a thread's run of four starts. Runs lie a block's width apart.
__device__ inline int run_start(int run) {
  return (run * static_cast<int>(blockDim.x) + static_cast<int>(threadIdx.x)) * run_items;
}

/// Where this block's next tile starts; 0 if it has none, or that is the last, which may be short.
__device__ inline std::int64_t next_whole_tile(const window_shape& shape, std::int64_t tile) {
  return tile + gridDim.x < shape.tiles - 1 ? (tile + gridDim.x) * shape.tile_size : 0;
}

/// The run at `first`, as far as it lies before `end`.
template <class T>
__device__ pack<T, run_items> load_run(const T* tile, int first, int end) {
  if (first + run_items <= end) return load_pack<run_items>(tile + first);
  pack<T, run_items> values{};
#pragma unroll
  for (int k = 0; k < run_items; ++k) {
    if (first + k < end) values.at[k] = tile[first + k];
  }
  return values;
}

template <class T>
__device__ void store_run(T* tile, int first, int end, const pack<T, run_items>& values) {
  if (first + run_items <= end) return store_pack(tile + first, values);
#pragma unroll
  for (int k = 0; k < run_items; ++k) {
    if (first + k < end) tile[first + k] = values.at[k];
  }
}

/// Copies the first `count` elements of a tile, with all loads in flight together.
template <class T>
__device__ void copy_tile(const T* from, T* to, int count) {
  pack<T, run_items> values[runs_per_thread];
#pragma unroll
  for (int r = 0; r < runs_per_thread; ++r) values[r] = load_run(from, run_start(r), count);
#pragma unroll
  for (int r = 0; r < runs_per_thread; ++r) store_run(to, run_start(r), count, values[r]);
}

/// with_word for the sizes that windows take, which end at 8 bytes.
template <class F>
__device__ void with_narrow_word(int bytes, F f) {
  with_word(bytes, [&](auto word) {
    if constexpr (sizeof word <= 8) f(word);
  });
}

/// One resident wave of blocks, each with a tile in shared memory. They leave quickly behind a
/// closed gate, and know their next tile in time to prefetch it.
inline launch_config tile_launch(gpu_call& gpu, kernel_ref kernel, const window_shape& shape,
                                 int widest) {
  const int threads = shape.tile_size / window_shape::items;
  const byte_count shared{shape.tile_size * widest};
  return {grid_dims{lesser(shape.tiles, gpu.resident_blocks(kernel, threads, shared))},
          block_dims{threads}, shared};
}

}  // namespace warpfit::detail
