// The kernel of the route `chunks`. plan.hpp explains chunks, owners, pieces and places.
//
// An operation plugs in as a `Work`, which derives from chunk_work and has these members:
//   note                                the type that it keeps in shared memory for each segment
//   note_for(segment, shift, fetched)   makes a note; the job's place p is the input's shift + p
//   visit(chunk, job, pass, faults)     processes the job's places; the whole block calls it
#pragma once

#include <warpfit/parts/balance/chunks/heavy_list.cuh>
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

  /// How often the helpers go over the heavy chunks. The owners' visit is pass 0.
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
  const chunk_sizes& sizes;  // in shared memory
  const heavy_list& heavy;
  const Work& work;
  const fault_reporter& faults;
  const int& pass;  // in shared memory

  /// In pass 0 only `taken.owner` matters. In later passes the block visits `pieces` pieces of the
  /// heavy chunk, from `piece` on.
  __device__ __forceinline__ void operator()(const heavy_chunk& taken, std::int64_t piece,
                                             int pieces) const {
    __shared__ unconstructed<segment_chunk<typename Work::note, n>, 1> storage;
    __shared__ chunk_job job;
    auto& chunk = storage[0];
    const auto owner = plan.by_strips.divide(static_cast<int>(taken.owner));
    const int own = own_thread() * n;
    const std::int64_t first = std::int64_t{owner.quotient} * sizes.segments + own;
    listed_segment segments[n] = {};
    decltype(work.fetch({}, faults)) fetched{};
    std::uint64_t sums = 0;
    int count = min(sizes.segments - own, n);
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
      const std::int64_t offset = (piece - taken.first_piece) * sizes.piece;
      const std::int64_t size = pass != 0 ? within(total - offset, 0, pieces * sizes.piece)
                                          : own_or_list(taken.owner, start, total);
      job = {start,
             start * plan.scale,
             total,
             offset,
             taken.first_piece,
             sizes.piece,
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
    const bool is_heavy = total > sizes.most_own;
    if (is_heavy) heavy.add(plan, owner, start, cuda::ceil_div(total, sizes.piece));
    if (!chain.draws()) heavy.close();
    return is_heavy ? 0 : total;
  }
};

// A block loads the segments of one chunk, scans their lengths, and keeps each one's start and note
// in shared memory. Neighbouring threads then take neighbouring places, whichever segments those
// lie in, so accesses are coalesced and short segments leave no lanes idle. The first blocks are
// the owners of chunks, and the others are helpers, which take pieces of the heavy chunks.
template <class Work>
__global__ void __launch_bounds__(chunk_threads,
                                  detail::resident_at_most(Work::resident, chunk_threads))
    chunks_kernel(const __grid_constant__ tile_chain<std::uint64_t> chain,
                  const __grid_constant__ segment_list list,
                  const __grid_constant__ chunk_plan plan, const __grid_constant__ heavy_list heavy,
                  const __grid_constant__ Work work, bound_check check,
                  const __grid_constant__ fault_reporter faults) {
  check(faults);
  __shared__ chunk_sizes sizes;
  __shared__ chunk_share share;
  const auto is_helper = [&] { return blockIdx.x >= chain.blocks(); };
  const auto draw_share = [&] { heavy.draw(plan, chain.blocks(), Work::passes, share); };
  if (threadIdx.x == 0) {
    share.pass = 0;
    if (is_helper()) draw_share();
    if (share.pass <= Work::passes) sizes = plan.is_late ? plan.late_sizes(list) : plan.sizes;
  }
  __syncthreads();
  const chunk_visit<Work> visit{chain, list, plan, sizes, heavy, work, faults, share.pass};
  unsigned owner = is_helper() ? 0 : chain.first_tile([&] { return sizes.owners; });
  while (is_helper() ? share.pass <= Work::passes : owner < sizes.owners) {
    heavy_chunk taken{0, 0, 0, owner};
    std::int64_t piece = 0;
    int pieces = 0;
    if (is_helper()) {
      piece = share.piece;
      taken = heavy.holder_of(plan, piece);
      pieces =
          static_cast<int>(cuda::std::min<std::int64_t>(share.end_piece, taken.end_piece) - piece);
      __syncthreads();
      if (threadIdx.x == 0) share.piece += pieces;
    }
    visit(taken, piece, pieces);
    if (is_helper()) {
      // Every thread reads the share before the barrier, after which the first may replace it.
      if (__syncthreads_or(share.piece >= share.end_piece) != 0 && threadIdx.x == 0) draw_share();
      __syncthreads();
      owner = 0;
    } else {
      owner = chain.next_tile();
    }
  }
  if (is_helper()) return;
  if (threadIdx.x == 0 && (chain.draws() || blockIdx.x >= sizes.owners)) heavy.close();
  chain.finish();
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
  const std::int64_t wave = gpu.resident_blocks(kernel, chunk_threads);
  const std::int64_t helpers = cuda::std::min<std::int64_t>(plan.most_pieces, wave);
  const heavy_list heavy{reinterpret_cast<heavy_counters*>(
                             gpu.zeroed_words(sizeof(heavy_counters) / sizeof(std::uint64_t))),
                         chunks, Work::concatenates ? starts : nullptr,
                         static_cast<unsigned>(helpers)};
  const tiled_launch owners = gpu.size_launch(chosen, plan.most_chunks * plan.by_strips.divisor(),
                                              plan.is_late ? wave : largest_count);
  const tile_chain<std::uint64_t> chain{gpu, owners.schedule, Work::concatenates};
  gpu.launch(kernel, launch_config{grid_dims{chain.blocks() + helpers}, block_dims{chunk_threads}},
             chain, list, plan, heavy, work, gpu.carry_check(), gpu.faults());
}

template <class Work>
void walk_chunks(gpu_call& gpu, const tiling& chosen, const segment_list& list,
                 const chunk_request& request, const Work& work) {
  detail::walk_chunks(gpu, chosen, list,
                      plan_chunks(gpu.operation(), gpu.card(), list, request,
                                  chunk_threads * Work::each, Work::resident),
                      work);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
