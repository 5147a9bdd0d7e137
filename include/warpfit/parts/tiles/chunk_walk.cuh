// The kernel of the route `chunks`; see chunk_plan.hpp.
//
// An operation is a `Work`, which derives from chunk_work and has
//   note                                 what it keeps for each segment
//   note_for(segment, shift, fetched)    place p of the job is place shift + p of the segments'
//   input visit(chunk, job, pass, faults)      called by the whole block
#pragma once

#include <warpfit/parts/reducers/builtin_reducers.hpp>
#include <warpfit/parts/tiles/chain.cuh>
#include <warpfit/parts/tiles/segment_chunk.cuh>

namespace warpfit::detail {

/// What a Work may replace.
struct chunk_work {
  static constexpr bool is_ordered = false;
  static constexpr int resident = 6;  // blocks on a multiprocessor

  /// The launches over the heavy chunks. The owners' is pass 0.
  static constexpr int passes = 1;

  /// Whether the segments are laid one after another. Then it has room(), in positions, and
  /// announce().
  static constexpr bool packs = false;

  /// Loads that need only the entries' numbers, and so can be in flight beside the offsets.
  __device__ fragment<char, segments_of_thread> fetch(masked_at /*entries*/,
                                                      const fault_reporter& /*faults*/) const {
    return {};
  }
};

struct heavy_chunk {
  std::int64_t first_piece;
  std::int64_t pieces;
  std::int64_t start;  // in positions
  unsigned owner;
};

/// One atomic hands out a slot and the pieces' numbers, so those rise along the list.
struct heavy_list {
  std::uint64_t* head;  // 0 between calls
  heavy_chunk* chunks;

  /// Only bad offsets can overfill the list, and they have been reported.
  __device__ void add(const chunk_plan& plan, unsigned owner, std::int64_t start,
                      std::int64_t total) const {
    const std::int64_t pieces = divide_up(total, plan.piece);
    const std::uint64_t before =
        atomicAdd(reinterpret_cast<unsigned long long*>(head), (1ULL << plan.piece_bits) + pieces);
    if (slots_in(before) >= plan.most_heavy) return;
    const bool fits = pieces_in(before) + pieces <= plan.most_pieces;
    chunks[slots_in(before)] = {pieces_in(before), fits ? pieces : 0, start, owner};
  }

  __device__ static int slots_in(std::uint64_t word) {
    return static_cast<int>(word >> chunk_plan::piece_bits);
  }
  __device__ static std::int64_t pieces_in(std::uint64_t word) {
    return static_cast<std::int64_t>(word & ((1ULL << chunk_plan::piece_bits) - 1));
  }

  /// The whole block calls it, and each thread looks at one stride of the list.
  __device__ heavy_chunk holder_of(std::int64_t piece, int slots) const {
    const heavy_chunk* low = chunks;
    while (slots > 1) {
      const int stride = (slots + chunk_threads - 1) / chunk_threads;
      const int own = static_cast<int>(threadIdx.x) * stride;
      const int passed =
          (__syncthreads_count(own < slots && low[own].first_piece <= piece) - 1) * stride;
      low += passed;
      slots = min(stride, slots - passed);
    }
    return *low;
  }
};

inline namespace WARPFIT_ABI {

/// One block's work on one chunk.
template <class Work>
struct chunk_visit {
  static constexpr int n = segments_of_thread;
  static constexpr int count_bits = 11;  // below a sum of lengths, of those that are not 0

  const tile_chain<std::uint64_t>& chain;
  const chunk_plan& plan;
  const heavy_list& heavy;
  const Work& work;
  const fault_reporter& faults;
  int pass;

  /// A helper takes `pieces` from `piece` on.
  __device__ __forceinline__ void operator()(const segment_list& list, const heavy_chunk& taken,
                                             std::int64_t piece, int pieces) const {
    __shared__ cub::Uninitialized<segment_chunk<typename Work::note>> storage;
    __shared__ chunk_job job;
    auto& chunk = storage.Alias();
    const auto owner = plan.by_strips.divide(static_cast<int>(taken.owner));
    const int own = own_thread() * n;
    const std::int64_t first = std::int64_t{owner.quotient} * plan.segments + own;
    const auto count = static_cast<int>(lesser(list.size() - first, min(plan.segments - own, n)));

    listed_segment segments[n] = {};
    decltype(work.fetch({}, faults)) fetched{};
    if (count > 0) {
      fetched = work.fetch({first, bits_between<n>(0, count)}, faults);
      list.template read<Work::is_ordered>(segments, first, count, faults);
    }
    chunk.clear();
    std::uint64_t sums = 0;
#pragma unroll
    for (const listed_segment& segment : segments)
      sums += (static_cast<std::uint64_t>(segment.length) << count_bits) + (segment.length != 0);

    sums = detail::before_thread(sum_reducer<std::uint64_t>{}, sums, [&](std::uint64_t all) {
      const auto length = static_cast<std::int64_t>(all >> count_bits);
      std::int64_t start = Work::is_ordered ? taken.start : segments[0].begin;
      std::int64_t room = Work::is_ordered ? length : list.offsets.limit;
      if constexpr (Work::packs) {
        if (pass == 0) start = chain.before(sum_reducer<std::uint64_t>{}, taken.owner, length);
        room = work.room();
      }
      if (threadIdx.x != 0) return std::uint64_t{0};
      const std::int64_t total = within(room - start, 0, length) * plan.scale;
      const std::int64_t offset = (piece - taken.first_piece) * plan.piece;
      const std::int64_t size = pass != 0 ? lesser(total - offset, pieces * plan.piece)
                                          : own_or_list(list, taken.owner, start, total);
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
    if constexpr (Work::packs) {
      if (pass == 0) work.announce(first, count, job.position + place, segments, faults);
    }
    if (job.size <= 0) return;
    if (count > 0) {
#pragma unroll
      for (int k = 0; k < n; place += segments[k++].length) {
        if (segments[k].length == 0) continue;
        const std::int64_t scale = Work::packs ? plan.scale : 1;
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
  /// The places that an owner visits itself. With few owners, less is enough to hold up the call.
  __device__ std::int64_t own_or_list(const segment_list& list, unsigned owner, std::int64_t start,
                                      std::int64_t total) const {
    if (total <= plan.least_own) return total;
    const std::int64_t owners = list.size() / plan.segments * plan.by_strips.divisor();
    if (total <= plan.least_own * lesser(owners / plan.busy_owners, plan.most_own_factor))
      return total;
    heavy.add(plan, owner, start, total);
    return 0;
  }
};

// A block loads a chunk's segments, scans their lengths, keeps a note for each in shared memory,
// and visits the places coalesced. In pass 0 its tile is a chunk, and later some pieces of the
// heavy ones.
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
  const chunk_visit<Work> visit{chain, plan, heavy, work, faults, pass};
  const auto take_tile = [&](unsigned tile) {
    std::int64_t piece = 0;
    int left = 0;
    if (pass != 0) {
      const std::int64_t all = lesser(heavy.pieces_in(*heavy.head), plan.most_pieces);
      const std::int64_t joined =
          greater(within(all / (4 * gridDim.x), 1, plan.most_joined), (all >> 30) + 1);
      piece = tile * joined;
      left = static_cast<int>(within(all - piece, 0, joined));
      if (left == 0) return false;
    }
    for (;; __syncthreads()) {
      const segment_list known = list.cut();
      heavy_chunk taken{0, 0, 0, tile};
      if (pass != 0) {
        taken = heavy.holder_of(piece, lesser(heavy.slots_in(*heavy.head), plan.most_heavy));
      } else if (tile != 0 && std::int64_t{plan.by_strips.divide(tile).quotient} * plan.segments >=
                                  known.size()) {
        return false;
      }
      const auto pieces = static_cast<int>(lesser(left, taken.first_piece + taken.pieces - piece));
      if (pass != 0 && pieces <= 0) return true;
      left -= pieces;
      piece += pieces;
      visit(known, taken, piece - pieces, pieces);
      if (left == 0) return true;
    }
  };
  chain.for_each_tile(take_tile, [&] {
    if (pass == Work::passes) *heavy.head = 0;
  });
}

inline tiling choose_chunk_tiling(gpu_call& gpu, int items, int most_items = 64) {
  return gpu.choose_tiling({{chunk_threads, items}, exactly(chunk_threads), {1, most_items}});
}

template <class Work>
void walk_chunks(gpu_call& gpu, const tiling& chosen, const segment_list& list,
                 const chunk_plan& plan, const Work& work) {
  const auto kernel = chunks_kernel<Work>;
  const heavy_list heavy{gpu.zeroed_words(1),
                         std::get<0>(gpu.scratch(room_for<heavy_chunk>{plan.most_heavy}))};
  const tiled_launch owners = size_chain(gpu, chosen, plan.owners, list.is_late());
  const tile_chain<std::uint64_t> chain{gpu, owners.schedule, Work::packs};
  const std::int64_t helpers = lesser(plan.most_pieces, gpu.resident_blocks(kernel, chunk_threads));
  const tile_chain<std::uint64_t> drawn{gpu, {1 << 30, helpers, loop::grid_stride}, false};
  gpu.launch(kernel, owners.config, chain, list, plan, heavy, work, 0, gpu.faults());
  for (int pass = 1; pass <= Work::passes; ++pass) {
    gpu.overlapping().launch(kernel, launch_config{grid_dims{helpers}, block_dims{chunk_threads}},
                             drawn, list, plan, heavy, work, pass, gpu.faults());
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
