// The route `chunks` of gather_segments.
#include <warpfit/parts/balance/chunks/kernel.cuh>

#include "ragged/take_call.hpp"

namespace warpfit::detail {
namespace {

/// `held`, with the bytes of `next` from byte `first` on.
__device__ uint4 overlaid(const uint4& held, const uint4& next, int first) {
  const auto word = [&](unsigned a, unsigned b, int k) {
    const unsigned taken = __funnelshift_lc(0, ~0U, max(8 * first - 32 * k, 0));
    return (a & ~taken) | (b & taken);
  };
  return {word(held.x, next.x, 0), word(held.y, next.y, 1), word(held.z, next.z, 2),
          word(held.w, next.w, 3)};
}

// Each chunk's owner finds its start in the output from a chain of the earlier chunks' totals, so
// `out_offsets` needs no pass of its own. A thread then assembles one aligned 16-byte pack of the
// output from the segments that overlap it. It extracts each segment's bytes from the one or two
// aligned packs of the input that hold them. So loads and stores are vector accesses whatever the
// alignment of the segments, except at the edges.
struct take_work : chunk_work {
  using note = std::int64_t;  // from a place to its byte in the input
  static constexpr bool is_ordered = true;
  static constexpr bool concatenates = true;

  take_call call;

  __device__ std::int64_t room() const { return call.room; }

  /// Writes the output offsets of the thread's `count` segments, the first of which starts at
  /// `start`, and reports an offset that does not fit its type.
  __device__ void announce(std::int64_t entry, int count, std::int64_t start,
                           const listed_segment (&segments)[each],
                           const fault_reporter& faults) const {
    if (entry == 0) call.made.offsets.store(0, 0);
    int failing = -1;
    listed_segment failed{};
#pragma unroll
    for (int k = 0; k < each; start += segments[k++].length) {
      if (k < count) call.made.store(entry + k, start, segments[k].length);
      if (call.made.fails(start, segments[k].length))
        failing = k, failed = {0, start, segments[k].length};
    }
    if (failing >= 0) call.made.check(entry + failing, failed.begin, failed.length, faults);
  }

  __device__ note note_for(const listed_segment& /*segment*/, std::int64_t shift,
                           char /*none*/) const {
    return shift;
  }

  __device__ void visit(const segment_chunk<note, each>& chunk, const chunk_job& job, int /*pass*/,
                        const fault_reporter& /*faults*/) const {
    std::byte* to = call.out + job.first();
    const int size = job.size;
    const int segments = job.segments;
#pragma unroll 1
    for (int place = own_thread() * widest_access - items_into_line(to); place < size;
         place += chunk_threads * widest_access) {
      const int first = max(-place, 0);
      const int end = min(size - place, widest_access);
      if (first >= end) continue;
      uint4 bytes{};
      for (int segment = chunk.find(place + first, segments), from = first; from < end;) {
        const std::int64_t source = chunk.notes[segment] + place;
        const int until = min(chunk.starts[++segment], place + end) - place;
        bytes = overlaid(bytes, read(source, from, until), from);
        from = until;
      }
      if (end - first == widest_access) {
        *reinterpret_cast<uint4*>(to + place) = bytes;
        continue;
      }
      const auto single = from_bits<pack<std::uint8_t, widest_access>>(bytes);
#pragma unroll
      for (int k = 0; k < widest_access; ++k) {
        if (k >= first && k < end) to[place + k] = std::byte{single.at[k]};
      }
    }
  }

 private:
  /// The 16 bytes of the input from `source` on, of which those from `first` to `end` matter.
  __device__ __forceinline__ uint4 read(std::int64_t source, int first, int end) const {
    const std::byte* from = call.in.data() + source;
    if (source < widest_access || source + 2 * widest_access > call.in.size()) {
      uint4 bytes{};
#pragma unroll 1
      for (int k = first; k < end; ++k) {
        const unsigned spread = static_cast<unsigned>(from[k]) * 0x01010101U;
        bytes = overlaid(bytes, {spread, spread, spread, spread}, k);
      }
      return bytes;
    }
    const int shift = misalignment<widest_access>(reinterpret_cast<const char*>(from));
    const auto* low = reinterpret_cast<const uint4*>(from - shift);
    straddling around{};
    if (shift + first < widest_access) around.low = __ldg(low);
    if (shift + end > widest_access) around.high = __ldg(low + 1);
    return around.from<1>(shift);
  }
};

}  // namespace

void take_in_chunks(gpu_call& gpu, const take_call& call) {
  const segment_list& list = call.list;
  const tiling chosen = choose_chunk_tiling(gpu, 4);  // the items are packs
  const std::int64_t room = call.room * call.element_bytes;
  const std::int64_t mean =
      cuda::ceil_div(call.in.size(), cuda::std::max<std::int64_t>(list.offsets.count, 1));
  chunk_request request{
      chunk_threads * chosen.items_per_thread * widest_access,
      mean <= room / cuda::std::max<std::int64_t>(list.size(), 1) ? mean * list.size() : room,
      room};
  request.scale = call.element_bytes;
  walk_chunks(gpu, chosen, list, request, take_work{{}, call});
}

}  // namespace warpfit::detail
