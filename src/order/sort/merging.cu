// The route `chunks` of the sorts.
//
// A block takes as many whole segments of its chunk as fit a tile, and sorts them together; see
// tile_sort.cuh. A segment that is longer than a tile goes on a list, tile by tile. A second kernel
// sorts those tiles, and merges them in passes that each double the sorted runs.
#include <warpfit/parts/balance/chunks/kernel.cuh>

#include "order/sort/long_tiles.cuh"

namespace warpfit::detail {
namespace {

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
      sort_tile(entries, chunk, job, segment, next, start_of(next));
      segment = next;
    }
  }

 private:
  /// Sorts the segments from `first` to below `last`, which ends at the place `end`.
  __device__ __forceinline__ void sort_tile(entry* entries, const chunk_type& chunk,
                                            const chunk_job& job, int first, int last,
                                            int end) const {
    const int begin = chunk.starts[first];
    const tile_source source{copy_of::input, job.first() + begin, end - begin};
    const tile_type tile{{entries, end - begin}, arrays, source};
    const auto start_of = [&](int segment) { return min(chunk.starts[segment], end) - begin; };
    int longest = 0;
    bool counts = false;
    tile.load([&] {
#pragma unroll 1
      for (int segment = first + own_thread(); segment < last; segment += chunk_threads)
        longest = max(longest, start_of(segment + 1) - start_of(segment));
      counts = __syncthreads_and(tile.suits_counting(longest)) != 0;
    });
    tile_order order;
    if (counts) {
      order = tile.order_by_counting([&](int place) {
        const int segment = chunk.find(begin + place, job.segments);
        return int2{start_of(segment), start_of(segment + 1)};
      });
    } else {
      int segment = chunk.find(begin + min(own_thread() * tile.n, tile.size - 1), job.segments);
      int start = 0;
      int next = start_of(segment);
      order = tile.order_segments(longest, [&](int place) {
        if (place >= next) start = cuda::std::exchange(next, chunk.starts[++segment] - begin);
        return start;
      });
    }
    tile.write(order, copy_of::output, source.first);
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
    std::tie(list.tiles) = gpu.scratch(room_for<long_tile>{list.room});
    list.counters = reinterpret_cast<long_tile_counters*>(
        gpu.zeroed_words(sizeof(long_tile_counters) / sizeof(std::uint64_t)));
    for (int a = 0; a < work.arrays.count; ++a) {
      auto& array = work.arrays.at[a];
      std::tie(array.copies[static_cast<int>(copy_of::spare)]) =
          gpu.scratch(room_for<std::byte>{size * array.bytes});
    }
  }

  // Lengths vary, so aim a little short of whole tiles.
  chunk_request request{capacity, size, size};
  request.usual = fitted::order::chunk_tiles * (capacity - capacity / 16);
  request.fewest = chunk_threads;
  walk_chunks(gpu, chosen, segment_list{sort.offsets}, request, work);
  if (longest <= capacity) return;
  const auto kernel = sort_long_tiles_kernel<Word>;
  gpu.overlapping().launch(kernel, one_wave(gpu, kernel, chunk_threads, 0, list.room), work.arrays,
                           list);
}

}  // namespace

void sort_by_merging(gpu_call& gpu, const flat_sort& sort) {
  sort.keys.bytes <= 4 ? merge_sort<std::uint32_t>(gpu, sort)
                       : merge_sort<std::uint64_t>(gpu, sort);
}

}  // namespace warpfit::detail
