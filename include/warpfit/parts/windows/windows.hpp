// Random access to a large table, done window by window.
//
// DRAM serves scattered accesses at a quarter of L2's rate, and L2 at a tenth of shared memory's.
// So each tile of indices is first ordered by the window of the table that they fall in, and then
// the table is worked through a window at a time. That detour only loses on indices that are local
// already, so on the route `sampled` a few blocks sample them first. See verdict.hpp for how their
// choice takes effect. The route `windows` has no samplers and no direct kernel.
#pragma once

#include <cstdint>
#include <optional>

#include <warpfit/core/word.hpp>
#include <warpfit/parts/windows/verdict.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {

/// One block's work on a window in shared memory. A window with many entries has several parts.
struct window_job {
  int window;
  int part;
  int parts;  // 0 after the last job
};

/// The kernels of each column draw their work from these.
struct work_counters {
  unsigned directory;  // its blocks that have finished
  unsigned walk[most_columns];
  unsigned restore[most_columns];
};

/// What the first kernel of a call finds out for the others.
struct window_state {
  unsigned is_chosen;  // the samplers' verdict
  int tiles;           // within the count
  int last_size;       // of the last of those
};

/// Indices ordered by window within each tile. Absent ones are left out.
struct binned_indices {
  window_shape shape{};
  window_state* state = nullptr;
  work_counters* counters = nullptr;  // the first kernel sets them to 0
  void* places = nullptr;             // in their windows: 16 bits in shared memory, 32 in L2

  std::uint16_t* starts_by_tile = nullptr;  // of the runs in their tiles: [tile][edge]
  std::uint16_t* starts_by_band = nullptr;  // the same: [band][edge][tile in the band]
  std::uint16_t* slots = nullptr;  // gather: each entry's place in its tile; if absent, tile_size

  // For windows in shared memory. A band's entries are counted window by window, and tile by tile
  // within each window.
  std::uint32_t* window_ranks = nullptr;  // of each window's first entry: [band][edge]
  std::uint32_t* run_ranks = nullptr;     // gather: of each run's first entry: [tile][edge]
  unsigned long long* window_sizes = nullptr;
  window_job* jobs = nullptr;

  verdict_slot verdict = {};  // has a mailbox if the samplers choose

  WARPFIT_HOST_DEVICE bool is_sampled() const { return verdict.mailbox != nullptr; }

#ifdef __CUDACC__
  /// Whether the windowed kernels are to run.
  __device__ bool are_chosen() const { return !is_sampled() || state->is_chosen != 0; }

  __device__ int tiles() const { return __ldg(&state->tiles); }
  __device__ int bands() const { return (tiles() + warp_lanes - 1) / warp_lanes; }
  __device__ int size_of(std::int64_t tile) const {
    return tile + 1 == tiles() ? __ldg(&state->last_size) : shape.tile_size;
  }

  /// The same, from the kernel that tells the host.
  __device__ bool announce_choice() const {
    const bool chosen = are_chosen();
    verdict.post(chosen);
    return chosen;
  }
#endif

  /// This window's start in a tile. Its end lies warp_lanes further on.
  WARPFIT_HOST_DEVICE std::uint16_t* start_in(std::int64_t band, int window, int tile) const {
    return starts_by_band + (band * shape.edges() + window) * warp_lanes + tile;
  }
};

room_for<std::byte> room_for_bins(const window_shape& shape);

/// Lays the arrays out in memory of that size.
binned_indices bins_in(std::byte* memory, const window_shape& shape);

/// An array of dense rows that is put in the same order as the indices.
struct binned_column {
  const std::byte* from;
  std::byte* to;
  int word;  // its size in bytes
  divider<int> by_words;
};

struct binned_columns {
  binned_column at[most_columns];
  int count;
};

inline bool takes_windows(const gpu_call& gpu) {
  return gpu.takes(routes::windows) || gpu.takes(routes::sampled);
}

/// The first kernel of a call, which fills in the bins' state and clears their counters.
void prepare_bins(gpu_call& gpu, const late_count& count, const binned_indices& bins);

/// The same, and it leaves a verdict in that state and in the memo, if that has a record.
void sample_locality(gpu_call& gpu, const checked_indices& indices, const late_count& count,
                     const binned_indices& bins, const sample_memo& memo = {});

/// Bins the indices and the columns, after one of those two.
void bin_by_window(gpu_call& gpu, const checked_indices& indices, const binned_indices& bins,
                   const binned_columns& columns = {});

/// Gives the memo its call's number, and says whether that call may go directly without a sample.
bool take_lease(gpu_call& gpu, sample_memo& memo);

struct windowed_call {
  checked_indices indices;
  late_count count;
  std::uint64_t identity;             // see sample_memo
  std::optional<window_shape> shape;  // none unless the route has windows
  std::int64_t extra_bytes = 0;       // of scratch for the windowed kernels, beside the bins
  const binned_indices* planned = nullptr;
};

/// What is left to launch. The direct kernel goes first, since the host's time for the other
/// launches then passes while it runs.
struct window_start {
  std::optional<window_gate> gate;          // for the direct kernel, unless that is not needed
  std::optional<binned_indices> bins = {};  // for the windowed kernels, likewise
  std::byte* extra = nullptr;
};

/// The one place that chooses between windows and the direct kernel. It takes the scratch, and
/// launches the samplers.
window_start start_windows(gpu_call& gpu, const windowed_call& call);

/// The launch of a direct kernel, whose gate may be closed or whose count may be small. Blocks that
/// find the gate closed still take time, so behind one a block has a few tiles.
inline tiled_launch size_gated_launch(gpu_call& gpu, const tiling& chosen, std::int64_t tiles,
                                      const window_gate& gate, const late_count& count) {
  const int threads = chosen.block_threads;
  if (gate.verdict == nullptr)
    return gpu.size_launch(chosen, tiles, most_blocks(gpu.device(), count, threads));
  const std::int64_t few = few_waves(gpu.device(), threads);
  if (count.is_set() || chosen.grid_blocks != 0) return gpu.size_launch(chosen, tiles, few);
  const std::int64_t each = within(tiles / few, 1, fitted::windows::gated_tiles);
  return gpu.size_launch(chosen, tiles, cuda::ceil_div(tiles, each));
}

/// Whether a call on views should store them, so that the samplers can consider windows. It is
/// false where windows cannot pay, and mostly so after the samplers have chosen the direct route.
/// No kernel on views checks that verdict, so it is forgotten now and then.
bool suits_windows(gpu_policy policy, const checked_indices& indices, const window_request& request,
                   std::uint64_t identity);

}  // namespace warpfit::detail
