// Random access to a large table, done window by window.
//
// DRAM serves scattered accesses at a quarter of L2's rate, and L2 at a tenth of shared memory's.
// So each tile of indices is first ordered by the window of the table that they fall in, and then
// the table is worked through a window at a time. That detour only loses on indices that are local
// already, so on the route `sampled` a few blocks sample them first. The windowed kernels and the
// direct one are all launched; each reads the samplers' verdict, and leaves if it was not chosen.
// The route `windows` has no samplers and no direct kernel.
#pragma once

#include <cstdint>

#include <warpfit/core/word.hpp>
#include <warpfit/parts/windows/verdict.hpp>

namespace warpfit::detail {

/// One block's work on a window in shared memory. A window with many entries has several parts.
struct window_job {
  int window;
  int part;
  int parts;  // 0 after the last job
};

/// The kernels of each column draw their work from these.
struct work_counters {
  unsigned walk[most_columns];
  unsigned restore[most_columns];
};

/// Indices ordered by window within each tile. Absent ones are left out.
struct binned_indices {
  window_shape shape{};
  unsigned* windowed = nullptr;       // the samplers' verdict
  work_counters* counters = nullptr;  // binning leaves them at 0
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
  sample_memo memo = {};

  WARPFIT_HOST_DEVICE bool is_sampled() const { return verdict.mailbox != nullptr; }
  WARPFIT_HOST_DEVICE window_gate gate() const { return {windowed}; }

#ifdef __CUDACC__
  /// Whether the windowed kernels are to run.
  __device__ bool are_chosen() const { return !is_sampled() || *windowed != 0; }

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

/// The bins as this call's route uses them.
inline binned_indices for_route(gpu_call& gpu, binned_indices bins, const sample_memo& memo) {
  bins.memo = memo;
  if (gpu.takes(routes::sampled))
    bins.verdict = gpu.let_device_choose(routes::direct, routes::windows);
  return bins;
}

/// Leaves the verdict in the bins, and in their memo if they have one.
void sample_locality(gpu_call& gpu, const checked_indices& indices, const binned_indices& bins);

/// Bins the indices and the columns, after sampling them if the samplers choose.
void bin_by_window(gpu_call& gpu, const checked_indices& indices, const binned_indices& bins,
                   const binned_columns& columns = {});

/// The one place that chooses between windows and the direct kernel. It returns the gate that the
/// caller is to put before its direct kernel, or none if that kernel is not needed.
///
/// On the routes `windows` and `sampled`, choose() gives the call's window_choice, and
/// by_window(shape, memo) launches the windowed kernels and returns their bins.
template <class Choose, class ByWindow>
std::optional<window_gate> run_windows(gpu_call& gpu, const checked_indices& indices,
                                       std::uint64_t identity, Choose choose, ByWindow by_window) {
  const std::optional<window_shape> shape = takes_windows(gpu) ? choose().shape : std::nullopt;
  if (!shape) {
    if (gpu.takes(routes::sampled)) gpu.hand_to(routes::direct);
    return window_gate{};
  }
  const auto memo = sample_memo::of(gpu.policy(), indices, *shape, identity);
  if (const auto recalled = recall_direct(gpu, memo)) return recalled;
  const binned_indices bins = by_window(*shape, memo);
  if (!bins.is_sampled()) return std::nullopt;
  return bins.gate();
}

/// The blocks of a direct kernel, whose gate may be closed or whose count may be small.
inline std::int64_t most_gated_blocks(const gpu_call& gpu, const window_gate& gate,
                                      const late_count& count, int threads) {
  return gate.verdict != nullptr ? few_waves(gpu.device(), threads)
                                 : most_blocks(gpu.device(), count, threads);
}

/// Whether a call on views should store them, so that the samplers can consider windows. It is
/// false where windows cannot pay, and mostly so after the samplers have chosen the direct route.
/// No kernel on views checks that memo, so it is forgotten now and then.
bool suits_windows(gpu_policy policy, const checked_indices& indices, const window_request& request,
                   std::uint64_t identity);

/// One resident wave of a windowed kernel's blocks, or one for each of `units` if that is fewer.
inline launch_config one_wave(gpu_call& gpu, kernel_ref kernel, int threads,
                              std::int64_t shared_bytes = 0, std::int64_t units = largest_count) {
  const byte_count shared{shared_bytes};
  return {
      grid_dims{cuda::std::min<std::int64_t>(units, gpu.resident_blocks(kernel, threads, shared))},
      block_dims{threads}, shared};
}

}  // namespace warpfit::detail
