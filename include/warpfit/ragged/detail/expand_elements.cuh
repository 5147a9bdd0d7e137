// expand of elements, from memory or from a view.
#pragma once

#include <warpfit/parts/balance/chunks/kernel.cuh>
#include <warpfit/parts/read/reader_of.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

// A segment's note is its value, which is loaded beside its offsets. A thread searches for the
// first place of a pack, steps through the others, and stores them together.
template <class Reader, class T>
struct expand_work : chunk_work {
  using note = T;
  static constexpr int n = pack_items<T>;
  static constexpr int resident = sizeof(T) <= 4 ? 5 : chunk_work::resident;

  Reader in;
  T* out;

  __device__ auto fetch(masked_at entries, const fault_reporter& faults) const {
    return detail::load<each>(in, entries, faults);
  }

  __device__ T note_for(const listed_segment& /*segment*/, std::int64_t /*shift*/,
                        const T& value) const {
    return value;
  }

  __device__ __forceinline__ void visit(const segment_chunk<T, each>& chunk, const chunk_job& job,
                                        int /*pass*/, const fault_reporter& /*faults*/) const {
    T* to = out + job.first();
    const int size = job.size;
    const int segments = job.segments;
    const auto pack_at = [&](int place) {
      const int segment = chunk.find(place, segments);
      const int* start = chunk.starts + segment;
      const T* value = &chunk.notes[segment];
      pack<T, n> values;
#pragma unroll
      for (int k = 0; k < n; ++k) detail::overwrite(values.at[k], *value);
      if (start[1] >= place + n) return values;
#pragma unroll
      for (int k = 1; k < n; ++k) {
        if (start[1] <= place + k) ++start, ++value;
        detail::overwrite(values.at[k], *value);
      }
      return values;
    };
    // Whole packs start at `head`, though the warps start where the cache lines do.
    const int head = n > 1 ? min(detail::items_to_alignment<n>(to), size) : 0;
    const int tail = head + (size - head) / n * n;
    int place = own_thread() * n - (n > 1 ? detail::items_into_line(to) : 0);
    if (place < head) place += chunk_threads * n;
#pragma unroll 1
    for (; place < tail; place += chunk_threads * n)
      detail::store_aligned(to + place, pack_at(place));
    place = own_thread() < head ? own_thread() : tail + own_thread() - head;
    if (n > 1 && place < size)
      detail::overwrite(to[place], chunk.notes[chunk.find(place, segments)]);
  }
};

template <class Reader, class T>
void expand_elements(gpu_call& gpu, const Reader& in, const segment_list& list, T* out) {
  const tiling chosen = choose_chunk_tiling(gpu, 4 * pack_items<T>);
  const std::int64_t limit = list.offsets.limit;
  const chunk_request request{chunk_threads * chosen.items_per_thread, limit, limit};
  detail::walk_chunks(gpu, chosen, list, request, expand_work<Reader, T>{{}, in, out});
}

template <class Reader, class T>
struct viewed_expand {
  const char* name;
  Reader in;
  segment_list list;
  strided<T> out;

  std::int64_t work() const { return list.offsets.limit; }
  ranking rank(const thresholds& /*card*/) const {
    return ranking{}.then(routes::chunks, out.row_stride == 1);
  }
  std::string signature() const { return concat(type_name<Reader>(), ",s", bits_of(list.size())); }
};

template <class Reader, class T>
struct runner<viewed_expand<Reader, T>> {
  static void on_gpu(gpu_call& gpu, const viewed_expand<Reader, T>& call) {
    detail::expand_elements(gpu, call.in, call.list, call.out.data);
  }
};

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
