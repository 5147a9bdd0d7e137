// Random access far beyond L2, done window by window.
//
// DRAM serves scattered accesses at about a quarter of L2's rate. So each tile of indices is first
// ordered by the window of the table that they fall in, and then the whole device works through one
// window at a time, which stays in L2. That detour only loses on indices that are local already,
// so a few blocks sample them first, and both sets of kernels are launched behind their verdict.
#pragma once

#include <cstdint>
#include <optional>

#include <warpfit/indexed/detail/checked_indices.hpp>
#include <warpfit/runtime/detail/gpu_call.hpp>

namespace warpfit::detail {

struct window_shape {
  static constexpr int items = 16;  // indices of each thread while binning
  static constexpr int most_windows = 512;

  std::int64_t entries;
  std::int64_t table_rows;
  std::int64_t tiles;
  int tile_size;
  int shift;  // from an index to its window
  int windows;
  int granule_shift;  // from an index to the piece of the table that the samplers count

  std::int64_t padded_entries() const { return tiles * tile_size; }
  std::int64_t start_count() const { return tiles * (windows + 1); }
};

/// Empty where the table is too small, or the indices too few, to gain. `row_bytes` is the size
/// of a table element, and `widest` that of the largest element that passes through shared memory.
std::optional<window_shape> shape_windows(const device_info& device, const checked_indices& indices,
                                          std::int64_t row_bytes, std::int64_t widest);

/// What the samplers found, each on its own stretch of the indices.
struct locality_votes {
  static constexpr int samplers = 16;

  int scattered;
  int with_hot_keys;
};

/// Lets a kernel run only under one verdict. Without votes the verdict is "direct".
struct window_gate {
  const locality_votes* votes = nullptr;
  bool avoids_hot_keys = false;

  WARPFIT_HOST_DEVICE bool windowed() const {
    return votes != nullptr && 2 * votes->scattered > locality_votes::samplers &&
           !(avoids_hot_keys && votes->with_hot_keys != 0);
  }
};

/// Indices ordered by window within each tile. Absent ones are left out.
struct binned_indices {
  static constexpr std::uint16_t no_slot = 0xffff;

  window_shape shape{};
  window_gate gate;
  std::uint32_t* rows = nullptr;
  std::uint16_t* starts = nullptr;  // [window][tile], and a last window of each tile's total
  std::uint16_t* slots = nullptr;   // where each entry went in its tile; optional
};

/// An array that is put in the same order as the indices.
struct binned_column {
  const std::byte* from;
  std::byte* to;
  int bytes;
};

inline constexpr int most_columns = 8;

struct binned_columns {
  binned_column at[most_columns];
  int count;
};

/// Samples the indices into `votes`, and bins them and the columns if the gate then says so.
void bin_by_window(gpu_call& gpu, const checked_indices& indices, locality_votes* votes,
                   const binned_indices& bins, const binned_columns& columns = {});

/// The scratch that gather_elements takes for windows of this shape.
std::int64_t gather_scratch_bytes(const window_shape& shape);

/// The custom path of gather, as one step of another operation.
void gather_elements(gpu_call& gpu, const void* table, const checked_indices& indices, void* out,
                     int element_bytes);

/// The blocks of a direct kernel behind a gate: few enough to leave quickly when it is closed.
inline std::int64_t most_gated_blocks(const gpu_call& gpu, const window_gate& gate, int threads) {
  constexpr int waves = 32;
  return gate.votes == nullptr ? largest_count : waves * resident_threads(gpu.device()) / threads;
}

/// Calls windowed(shape) if the shape allows it and its scratch can be had, else direct(). A
/// caller's own tiling is for the direct kernel, and so rules windows out.
template <class Windowed, class Direct>
void windowed_or_direct(gpu_call& gpu, const std::optional<window_shape>& shape, Windowed windowed,
                        Direct direct) {
  if (!shape || gpu.policy().tiling() != tiling{}) return direct();
  try {
    windowed(*shape);
  } catch (const scratch_exhausted&) {
    direct();
  }
}

}  // namespace warpfit::detail
