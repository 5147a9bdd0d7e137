// Where the arrays of binned indices lie.
#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {
namespace {

/// Calls place(array, bytes) for each array that the shape has.
template <class Place>
void for_each_array(binned_indices& bins, Place place) {
  const window_shape& shape = bins.shape;
  const auto array = [&](auto*& pointer, std::int64_t count) {
    place(pointer, cuda::round_up(count * std::int64_t{sizeof *pointer}, allocation_alignment));
  };
  const bool gathers = shape.use == window_use::gather;
  array(bins.state, 1);
  array(bins.counters, 1);
  if (shape.in_shared) array(bins.window_sizes, shape.windows);
  place(bins.places, shape.padded_entries() * (shape.in_shared ? 2 : 4));
  array(bins.starts_by_tile, shape.tiles * shape.edges());
  array(bins.starts_by_band, shape.bands() * shape.edges() * warp_lanes);
  if (gathers) array(bins.slots, shape.padded_entries());
  if (!shape.in_shared) return;
  array(bins.window_ranks, shape.bands() * shape.edges());
  if (gathers) array(bins.run_ranks, shape.tiles * shape.edges());
  // Every block of the walk ends by drawing an empty job.
  array(bins.jobs, shape.windows + 2 * shape.jobs_for(shape.entries));
}

}  // namespace

room_for<std::byte> room_for_bins(const window_shape& shape) {
  binned_indices bins{shape};
  std::int64_t total = 0;
  for_each_array(bins, [&](auto* /*array*/, std::int64_t bytes) { total += bytes; });
  return {total};
}

binned_indices bins_in(std::byte* memory, const window_shape& shape) {
  binned_indices bins{shape};
  for_each_array(bins, [&](auto*& array, std::int64_t bytes) {
    void* start = std::exchange(memory, memory + bytes);
    array = static_cast<std::decay_t<decltype(array)>>(start);
  });
  return bins;
}

}  // namespace warpfit::detail
