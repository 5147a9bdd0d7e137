// The kernel of the route `chunks`. plan.hpp explains chunks, owners, pieces and places.
//
// An operation plugs in as a `Work`, which derives from chunk_work and has these members:
//   note                                the type that it keeps in shared memory for each segment
//   note_for(segment, shift, fetched)   makes a note; the job's place p is the input's shift + p
//   visit(chunk, job, pass, faults)     processes the job's places; the whole block calls it
#pragma once

#include <warpfit/parts/balance/chunks/segment_chunk.cuh>
#include <warpfit/parts/block/chain.cuh>
#include <warpfit/parts/reducers/builtin_reducers.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {

/// The defaults of a Work. It overrides one by declaring a member of the same name.
struct chunk_work {
  static constexpr bool is_ordered = false;
  static constexpr int each = fitted::chunks::segments;  // a thread's segments in a chunk

  /// The blocks that should fit a multiprocessor. Asking for more would spill registers, and spills
  /// cost traffic to DRAM.
  static constexpr int resident = fitted::chunks::resident;

  /// The number of launches over the heavy chunks. They follow the owners' launch, which is pass 0.
  static constexpr int passes = 1;

  /// Whether the output is the listed segments, one after another. Such a Work also has room(), the
  /// positions that the output can take, and announce(), which is told where each segment starts.
  static constexpr bool concatenates = false;

  /// Starts the loads that depend only on which entries of the list a thread has, so that they are
  /// in flight together with the offsets. note_for() receives their values.
  __device__ fragment<char, each> fetch(masked_at /*entries*/,
                                        const fault_reporter& /*faults*/) const {
    return {};
  }
};

struct heavy_chunk {
  std::int64_t first_piece;
  std::int64_t end_piece;
  int slot;
  unsigned owner;
};

/// The list of heavy chunks, which owners add to in pass 0. `head` counts the slots in its high
/// bits and the pieces in its low bits. One atomic therefore reserves both, so the piece numbers
/// rise along the list and can be searched.
struct heavy_list {
  std::uint64_t* head;    // 0 between calls
  std::uint64_t* chunks;  // the owner in the high bits, the first piece in the low
  std::int64_t* starts;   // in positions, if the segments are concatenated

  /// Only bad offsets can overfill the list, and they have been reported.
  __device__ void add(const chunk_plan& plan, unsigned owner, std::int64_t start,
                      std::int64_t total) const {
    const std::uint64_t before =
        atomicAdd(reinterpret_cast<unsigned long long*>(head),
                  (1ULL << plan.piece_bits) + cuda::ceil_div(total, plan.piece));
    if (slots_in(before) >= plan.most_heavy) return;
    chunks[slots_in(before)] = std::uint64_t{owner} << plan.piece_bits | pieces_in(before);
    if (starts != nullptr) starts[slots_in(before)] = start;
  }

  __device__ static int slots_in(std::uint64_t word) {
    return static_cast<int>(word >> chunk_plan::piece_bits);
  }
  __device__ static std::int64_t pieces_in(std::uint64_t word) {
    return static_cast<std::int64_t>(word & ((1ULL << chunk_plan::piece_bits) - 1));
  }

  /// Finds the heavy chunk that holds a piece. The whole block calls it. In each round every thread
  /// probes one slot, which narrows the search by a factor of the block's size.
  __device__ heavy_chunk holder_of(const chunk_plan& plan, std::int64_t piece) const {
    const auto all =
        static_cast<int>(cuda::std::min<std::int64_t>(slots_in(*head), plan.most_heavy));
    int low = 0;
    for (int slots = all; slots > 1;) {
      const int stride = (slots + chunk_threads - 1) / chunk_threads;
      const int own = own_thread() * stride;
      const int passed =
          (__syncthreads_count(own < slots && pieces_in(chunks[low + own]) <= piece) - 1) * stride;
      low += passed;
      slots = min(stride, slots - passed);
    }
    return {pieces_in(chunks[low]), pieces_in(low + 1 < all ? chunks[low + 1] : *head), low,
            static_cast<unsigned>(slots_in(chunks[low]))};
  }
};

inline namespace WARPFIT_ABI {

/// One block's work on one chunk: the owner's in pass 0, and later that on some pieces of it.
template <class Work>
struct chunk_visit {
  static constexpr int n = Work::each;
  /// One scan adds up two things: the low bits count the segments that are not empty, and the high
  /// bits sum their lengths.
  static constexpr int count_bits = 11;

  const tile_chain<std::uint64_t>& chain;
  const segment_list& given;
  const chunk_plan& plan;
  const heavy_list& heavy;
  const Work& work;
  const fault_reporter& faults;
  int pass;

  /// In pass 0 only `taken.owner` matters. In later passes the block visits `pieces` pieces of the
  /// heavy chunk, from `piece` on.
  __device__ __forceinline__ void operator()(const heavy_chunk& taken, std::int64_t piece,
                                             int pieces) const {
    __shared__ cub::Uninitialized<segment_chunk<typename Work::note, n>> storage;
    __shared__ chunk_job job;
    auto& chunk = storage.Alias();
    const auto owner = plan.by_strips.divide(static_cast<int>(taken.owner));
    const int own = own_thread() * n;
    const std::int64_t first = std::int64_t{owner.quotient} * plan.segments + own;
    listed_segment segments[n] = {};
    decltype(work.fetch({}, faults)) fetched{};
    std::uint64_t sums = 0;
    int count = min(plan.segments - own, n);
    if (count > 0) {
      const segment_list list = given.cut();
      count = static_cast<int>(within(list.size() - first, 0, count));
      if (count > 0) {
        fetched = work.fetch({first, bits_between<n>(0, count)}, faults);
        list.template read<Work::is_ordered>(segments, first, count, faults);
      }
#pragma unroll
      for (const listed_segment& segment : segments)
        sums += (static_cast<std::uint64_t>(segment.length) << count_bits) + (segment.length != 0);
    }
    chunk.clear();

    sums = detail::before_thread(sum_reducer<std::uint64_t>{}, sums, [&](std::uint64_t all) {
      const auto length = static_cast<std::int64_t>(all >> count_bits);
      std::int64_t start = Work::is_ordered ? 0 : segments[0].begin;
      std::int64_t room =
          Work::is_ordered ? length : given.offsets.late_entries.cut(given.offsets.limit);
      if constexpr (Work::concatenates) {
        start = pass != 0 ? heavy.starts[taken.slot]
                          : chain.before(sum_reducer<std::uint64_t>{}, taken.owner, length);
        room = work.room();
      }
      if (threadIdx.x != 0) return std::uint64_t{0};
      const std::int64_t total = within(room - start, 0, length) * plan.scale;
      const std::int64_t offset = (piece - taken.first_piece) * plan.piece;
      const std::int64_t size = pass != 0 ? within(total - offset, 0, pieces * plan.piece)
                                          : own_or_list(taken.owner, start, total);
      job = {start,
             start * plan.scale,
             total,
             offset,
             taken.first_piece,
             static_cast<int>(size),
             static_cast<int>(all % (1 << count_bits)),
             owner.remainder};
      return std::uint64_t{0};
    });

    auto place = static_cast<std::int64_t>(sums >> count_bits);
    auto slot = static_cast<int>(sums % (1 << count_bits));
    if constexpr (Work::concatenates) {
      if (pass == 0) work.announce(first, count, job.position + place, segments, faults);
    }
    if (job.size <= 0) return;
    if (count > 0) {
#pragma unroll
      for (int k = 0; k < n; place += segments[k++].length) {
        if (segments[k].length == 0) continue;
        const std::int64_t scale = Work::concatenates ? plan.scale : 1;
        chunk.starts[slot] = job.relative(place * scale);
        detail::overwrite(
            chunk.notes[slot++],
            work.note_for(segments[k], (segments[k].begin - place) * scale + job.offset,
                          fetched.at[k]));
      }
    }
    __syncthreads();
    work.visit(chunk, job, pass, faults);
  }

 private:
  /// Returns the number of places that the owner visits itself: all of them, or none after it has
  /// put the chunk on the heavy list.
  __device__ std::int64_t own_or_list(unsigned owner, std::int64_t start,
                                      std::int64_t total) const {
    if (total <= plan.least_own) return total;
    if (total <= plan.most_own_among(given.cut().size())) return total;
    heavy.add(plan, owner, start, total);
    return 0;
  }
};

// A block loads the segments of one chunk, scans their lengths, and keeps each one's start and note
// in shared memory. Neighbouring threads then take neighbouring places, whichever segments those
// lie in, so accesses are coalesced and short segments leave no lanes idle. In pass 0 a block's
// tile is one chunk. In later passes it is a few consecutive pieces of the heavy chunks.
template <class Work>
__global__ void __launch_bounds__(chunk_threads,
                                  detail::resident_at_most(Work::resident, chunk_threads))
    chunks_kernel(const __grid_constant__ tile_chain<std::uint64_t> chain,
                  const __grid_constant__ segment_list list,
                  const __grid_constant__ chunk_plan plan, const __grid_constant__ heavy_list heavy,
                  const __grid_constant__ Work work, int pass,
                  const __grid_constant__ fault_reporter faults) {
  await_earlier_kernel();
  if (pass != 0 && *heavy.head == 0) return;
  const chunk_visit<Work> visit{chain, list, plan, heavy, work, faults, pass};
  const auto take_tile = [&](unsigned tile) {
    // The block's next piece, and the end of its pieces. They lie in shared memory because
    // registers are too scarce to hold them during a visit.
    __shared__ std::int64_t ends[2];
    std::int64_t piece = 0;
    if (pass != 0) {
      const std::int64_t all =
          cuda::std::min<std::int64_t>(heavy.pieces_in(*heavy.head), plan.most_pieces);
      const std::int64_t joined = cuda::std::max<std::int64_t>(
          cuda::std::min<std::int64_t>(
              static_cast<unsigned>(cuda::std::min<std::int64_t>(all, INT32_MAX)) / (4 * gridDim.x),
              plan.most_joined),
          (all >> 30) + 1);
      piece = tile * joined;
      if (piece >= all) return false;
      if (threadIdx.x == 0) ends[1] = cuda::std::min<std::int64_t>(piece + joined, all);
      __syncthreads();
    } else if (plan.has_counts && tile != 0 &&
               std::int64_t{plan.by_strips.divide(tile).quotient} * plan.segments >=
                   list.cut().size()) {
      return false;
    }
    for (;;) {
      heavy_chunk taken{0, 0, 0, tile};
      int pieces = 0;
      if (pass != 0) {
        taken = heavy.holder_of(plan, piece);
        pieces = static_cast<int>(cuda::std::min<std::int64_t>(ends[1], taken.end_piece) - piece);
        if (threadIdx.x == 0) ends[0] = piece + pieces;
      }
      visit(taken, piece, pieces);
      if (pass == 0 || (piece = ends[0]) >= ends[1]) return true;
      __syncthreads();
    }
  };
  chain.for_each_tile(take_tile, [&] {
    if (pass == Work::passes) *heavy.head = 0;
  });
}

inline tiling choose_chunk_tiling(gpu_call& gpu, int items) {
  constexpr int most_items = 64;
  return gpu.choose_tiling({{chunk_threads, items}, exactly(chunk_threads), {1, most_items}});
}

template <class Work>
void walk_chunks(gpu_call& gpu, const tiling& chosen, const segment_list& list,
                 const chunk_plan& plan, const Work& work) {
  const auto kernel = chunks_kernel<Work>;
  const auto [chunks, starts] =
      gpu.scratch(room_for<std::uint64_t>{plan.most_heavy},
                  room_for<std::int64_t>{Work::concatenates ? plan.most_heavy : 0});
  const heavy_list heavy{gpu.zeroed_words(1), chunks, Work::concatenates ? starts : nullptr};
  const tiled_launch owners = size_chain(gpu, chosen, plan.owners, plan.has_counts);
  const tile_chain<std::uint64_t> chain{gpu, owners.schedule, Work::concatenates};
  const std::int64_t helpers =
      cuda::std::min<std::int64_t>(plan.most_pieces, gpu.resident_blocks(kernel, chunk_threads));
  const tile_chain<std::uint64_t> drawn{gpu, {1 << 30, helpers, loop::grid_stride}, false};
  gpu.launch(kernel, owners.config, chain, list, plan, heavy, work, 0, gpu.faults());
  for (int pass = 1; pass <= Work::passes; ++pass) {
    gpu.overlapping().launch(kernel, launch_config{grid_dims{helpers}, block_dims{chunk_threads}},
                             drawn, list, plan, heavy, work, pass, gpu.faults());
  }
}

template <class Work>
void walk_chunks(gpu_call& gpu, const tiling& chosen, const segment_list& list,
                 const chunk_request& request, const Work& work) {
  detail::walk_chunks(
      gpu, chosen, list,
      plan_chunks(gpu.operation(), gpu.card(), list, request, chunk_threads * Work::each), work);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
