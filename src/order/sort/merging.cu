// The route `chunks` of the sorts.
//
// A block takes as many whole segments of its chunk as fit a tile, and sorts them together; see
// tile_sort.cuh. A segment that is longer than a tile goes on a list, tile by tile. Later kernels
// sort those tiles, and merge them in passes that each double the sorted runs. The host cannot know
// the lengths, so it queues the passes that the whole input would need, and most find nothing to
// do.
#include <warpfit/parts/balance/chunks/kernel.cuh>

#include "order/sort/keyed_tile.cuh"

namespace warpfit::detail {
namespace {

template <class Word>
using chunk_tile = keyed_tile<Word, chunk_threads>;

struct long_tile {
  std::int64_t begin;  // of its segment
  std::int64_t length;
  std::int64_t number;  // in the segment
};

struct long_tile_list {
  struct totals {
    unsigned long long listed;
    unsigned long long most_in_a_segment;
  };

  totals* total;
  long_tile* tiles;
  std::int64_t room;  // enough, unless bad offsets make segments overlap

  /// The whole warp calls it.
  __device__ void add(std::int64_t begin, std::int64_t length, int capacity) const {
    if (length <= capacity || room == 0) return;
    const std::int64_t count = cuda::ceil_div(length, capacity);
    std::int64_t first = 0;
    if (lane_in_warp() == 0) {
      first = static_cast<std::int64_t>(atomicAdd(&total->listed, count));
      atomicMax(&total->most_in_a_segment, count);
    }
    first = __shfl_sync(all_lanes, first, 0);
    for (std::int64_t k = lane_in_warp(); k < count && first + k < room; k += warp_lanes)
      tiles[first + k] = {begin, length, k};
  }

  /// Calls f(tile, from, to) for the block's share of the tiles that take part in this pass. Pass 0
  /// sorts single tiles. A segment's passes take turns between the spare and the output, and end in
  /// the output.
  template <class F>
  __device__ __forceinline__ void for_each_in(int pass, int capacity, F f) const {
    const auto merges_for = [](std::int64_t count) { return 64 - __clzll(count - 1); };
    if (total->listed == 0 ||
        pass > merges_for(static_cast<std::int64_t>(total->most_in_a_segment)))
      return;
    const auto size = cuda::std::min<std::int64_t>(static_cast<std::int64_t>(total->listed), room);
    for (std::int64_t k = blockIdx.x; k < size; k += gridDim.x) {
      const long_tile tile = tiles[k];
      const int left = merges_for(cuda::ceil_div(tile.length, capacity)) - pass;
      if (left < 0) continue;
      f(tile, left % 2 == 0 ? copy_of::spare : copy_of::output,
        left % 2 == 0 ? copy_of::output : copy_of::spare);
    }
  }
};

template <class Word>
struct sort_work : chunk_work {
  using tile_type = chunk_tile<Word>;
  using entry = entry_for<Word>;
  using note = char;
  using chunk_type = segment_chunk<note, each>;

  sorted_arrays<Word> arrays;
  segment_offsets offsets;
  long_tile_list long_tiles;

  __device__ note note_for(const listed_segment& /*segment*/, std::int64_t /*shift*/,
                           char /*none*/) const {
    return 0;
  }

  /// The block sorts the segments that start in its job, wherever they end.
  __device__ __forceinline__ void visit(const chunk_type& chunk, const chunk_job& job, int /*pass*/,
                                        const fault_reporter& /*faults*/) const {
    __shared__ entry entries[tile_type::capacity];
    int segment = chunk.find(0, job.segments);
    if (chunk.starts[segment] < 0) ++segment;
    const auto start_of = [&](int s) { return min(chunk.starts[s], job.relative(job.total)); };
#pragma unroll 1
    while (start_of(segment) < job.size) {
      const int begin = start_of(segment);
      const int after_job = chunk.find(job.size - 1, job.segments) + 1;
      const int next = start_of(after_job) - begin <= tile_type::capacity
                           ? after_job
                           : chunk.find(begin + tile_type::capacity, job.segments);
      if (next == segment) {
        if (warp_in_block() == 0) list(job, begin, start_of(segment + 1));
        ++segment;
        continue;
      }
      const tile_type tile{{entries, start_of(next) - begin}};
      tile.load(arrays, copy_of::input, one_stretch{job.first() + begin});
      sort_segments_in(tile, chunk, job, begin);
      tile.write(arrays, copy_of::input, one_stretch{job.first() + begin}, copy_of::output,
                 job.first() + begin);
      segment = next;
    }
  }

 private:
  __device__ __forceinline__ static void sort_segments_in(const tile_type& tile,
                                                          const chunk_type& chunk,
                                                          const chunk_job& job, int begin) {
    int segment = chunk.find(begin + min(own_thread() * tile_type::n, tile.size - 1), job.segments);
    int start = 0;
    int end = chunk.starts[segment] - begin;
    int longest = 0;
    tile.sort_own_run([&](entry loaded, int place) {
      if (place >= end) {
        start = end;
        end = min(chunk.starts[++segment] - begin, tile.size);
        longest = max(longest, end - start);
      }
      return loaded | entry{static_cast<unsigned>(start)} << tile_type::start_shift;
    });
    tile.merge_runs(longest, [](entry e) { return static_cast<int>(e >> tile_type::start_shift); });
  }

  __device__ void list(const chunk_job& job, int begin, int end) const {
    const std::int64_t first = job.first() + begin;
    std::int64_t length = end - begin;
    if (end == chunk_job::far) {
      const segment_offsets known = offsets.cut();
      length = known[cuda::std::min(known.segment_at(first) + 1, known.count)] - first;
    }
    long_tiles.add(first, length, tile_type::capacity);
  }
};

// A block sorts each of its tiles by itself.
template <class Word>
__global__ void __launch_bounds__(chunk_threads,
                                  resident_at_most(chunk_work::resident, chunk_threads))
    sort_long_tiles_kernel(const __grid_constant__ sorted_arrays<Word> arrays,
                           const __grid_constant__ long_tile_list list) {
  constexpr int capacity = chunk_tile<Word>::capacity;
  __shared__ entry_for<Word> entries[capacity];
  await_earlier_kernel();
  list.for_each_in(0, capacity, [&](const long_tile& own, copy_of /*from*/, copy_of to) {
    const std::int64_t done = own.number * capacity;
    const chunk_tile<Word> tile{
        {entries, static_cast<int>(within(own.length - done, 0, capacity))}};
    tile.sort_stretch(arrays, own.begin + done, to);
  });
}

/// How many of the first `taken` outputs of a merge come from its left run, which wins ties. The
/// runs lie side by side from `begin` on. The whole warp calls it, and tries 32 answers at a time.
template <class Word>
__device__ std::int64_t taken_from_left(const coded_keys<Word>& keys, std::int64_t begin,
                                        std::int64_t left, std::int64_t right, std::int64_t taken) {
  std::int64_t low = cuda::std::max<std::int64_t>(taken - right, 0);
  for (std::int64_t high = cuda::std::min(taken, left); low < high;) {
    const std::int64_t step = cuda::ceil_div(high - low, warp_lanes);
    const std::int64_t probe = low + (lane_in_warp() + 1) * step - 1;
    const bool is_taken =
        probe < high && keys[begin + probe] <= keys[begin + left + taken - probe - 1];
    low = cuda::std::min(low + step * __popc(__ballot_sync(all_lanes, is_taken)), high);
    high = cuda::std::min(low + step - 1, high);
  }
  return low;
}

// A block writes one tile of the merged run. Two of its warps search for the stretches of both
// runs that go into it, and the block merges those in shared memory. So all tiles cost the same,
// however the keys and the lengths are spread.
template <class Word>
__global__ void __launch_bounds__(chunk_threads,
                                  resident_at_most(chunk_work::resident, chunk_threads))
    merge_long_tiles_kernel(const __grid_constant__ sorted_arrays<Word> arrays,
                            const __grid_constant__ long_tile_list list, int pass) {
  constexpr int capacity = chunk_tile<Word>::capacity;
  __shared__ entry_for<Word> entries[capacity];
  __shared__ std::int64_t splits[2];
  await_earlier_kernel();
  list.for_each_in(pass, capacity, [&](const long_tile& own, copy_of from, copy_of to) {
    const std::int64_t before = (own.number >> pass << pass) * capacity;
    const std::int64_t width = std::int64_t{capacity} << (pass - 1);
    const std::int64_t left = within(own.length - before, 0, width);
    const std::int64_t right = within(own.length - before - left, 0, width);
    const std::int64_t done = own.number * capacity - before;
    const auto size = static_cast<int>(within(left + right - done, 0, capacity));
    const std::int64_t begin = own.begin + before;
    if (const int end = warp_in_block(); end < 2) {
      const std::int64_t split = taken_from_left(arrays.keys.in(arrays.at[0][from]), begin, left,
                                                 right, done + end * size);
      if (lane_in_warp() == 0) splits[end] = split;
    }
    __syncthreads();
    // The runs are sorted, and the splits in order, unless bad offsets have made segments overlap.
    const std::int64_t of_right = done - splits[0];
    const auto of_left = static_cast<int>(
        within(splits[1] - splits[0], within(size - (right - of_right), 0, size), size));
    const two_stretches source{begin + splits[0], of_left, begin + left + of_right};
    const chunk_tile<Word> tile{{entries, size}};
    tile.load(arrays, from, source);
    tile.merge({0, of_left, size}, own_thread() * tile.n < size);
    __syncthreads();
    tile.write(arrays, from, source, to, begin + done);
  });
}

template <class Word>
void merge_sort(gpu_call& gpu, const flat_sort& sort) {
  constexpr int capacity = chunk_tile<Word>::capacity;
  constexpr int items = chunk_tile<Word>::n;
  const tiling chosen =
      gpu.choose_tiling({{chunk_threads, items}, exactly(chunk_threads), exactly(items)});
  const std::int64_t size = sort.offsets.limit;
  const std::int64_t longest = sort.offsets.longest();
  sort_work<Word> work{{}, sorted_arrays<Word>{sort}, sort.offsets, {}};
  long_tile_list& list = work.long_tiles;
  if (longest > capacity) {
    list.room = 2 * (size / capacity);
    std::tie(list.total, list.tiles) =
        gpu.scratch(room_for<long_tile_list::totals>{1}, room_for<long_tile>{list.room});
    for (int a = 0; a < work.arrays.count; ++a) {
      auto& array = work.arrays.at[a];
      std::tie(array.copies[static_cast<int>(copy_of::spare)]) =
          gpu.scratch(room_for<std::byte>{size * array.bytes});
    }
    gpu.zero(list.total, bytes_of<long_tile_list::totals>(1));
  }

  // Lengths vary, so aim a little short of whole tiles.
  chunk_request request{capacity, size, size};
  request.usual = fitted::order::chunk_tiles * (capacity - capacity / 16);
  walk_chunks(gpu, chosen, segment_list{sort.offsets}, request, work);
  if (longest <= capacity) return;
  const auto sorting = sort_long_tiles_kernel<Word>;
  const launch_config config = one_wave(gpu, sorting, chunk_threads, 0, list.room);
  gpu.overlapping().launch(sorting, config, work.arrays, list);
  for (int pass = 1; std::int64_t{capacity} << (pass - 1) < longest; ++pass)
    gpu.overlapping().launch(merge_long_tiles_kernel<Word>, config, work.arrays, list, pass);
}

}  // namespace

void sort_by_merging(gpu_call& gpu, const flat_sort& sort) {
  sort.keys.bytes <= 4 ? merge_sort<std::uint32_t>(gpu, sort)
                       : merge_sort<std::uint64_t>(gpu, sort);
}

}  // namespace warpfit::detail
