// cub::DeviceSegmentedReduce, made fit for long segments.
//
// CUB gives each segment one block, whose threads add their shares one value at a time. That is
// slow for a long segment, and its sum stalls. So the input is cut into pieces of 2^shift. A
// segment's head runs to the end of its second piece, and the pieces after that are its tails. CUB
// reduces the tails and the heads in one call, and then a thread merges each long segment's states.
#pragma once

#include <cub/device/device_segmented_reduce.cuh>

#include <warpfit/parts/balance/segments_call.hpp>
#include <warpfit/parts/reducers/cub_adaptors.hpp>
#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// CUB's segments are first the pieces, which are empty unless they are tails, and then the heads.
struct segment_pieces {
  segment_offsets offsets;
  int shift;
  std::int64_t padding;  // after each segment of the input
  std::int64_t count;

  __device__ std::int64_t first_tail(std::int64_t segment) const {
    return (offsets[segment] >> shift) + 2;
  }

  /// The segment of which this piece is a tail; offsets.count if there is none.
  __device__ std::int64_t owner_of(std::int64_t piece) const {
    if (piece < first_tail(0) || piece << shift >= offsets[offsets.count]) return offsets.count;
    const std::int64_t segment = offsets.segment_at(piece << shift);
    return segment != offsets.count && piece >= first_tail(segment) ? segment : offsets.count;
  }
};

/// The start or end of one of CUB's segments. An end is never before its start, even on bad
/// offsets.
template <bool IsEnd>
struct piece_edge {
  segment_pieces pieces;

  __device__ std::int64_t operator()(std::int64_t i) const {
    const bool is_head = i >= pieces.count;
    const std::int64_t segment = is_head ? i - pieces.count : pieces.owner_of(i);
    if (segment == pieces.offsets.count) return 0;
    std::int64_t around[2];
    pieces.offsets.read(around, [&](int k) { return segment + k; });
    const std::int64_t begin =
        is_head ? within(around[0], 0, pieces.offsets.limit) : i << pieces.shift;
    const std::int64_t most = cuda::std::min<std::int64_t>(
        ((begin >> pieces.shift) + (is_head ? 2 : 1)) << pieces.shift, pieces.offsets.limit);
    return (IsEnd ? within(around[1], begin, most) : begin) + segment * pieces.padding;
  }
};

/// It also checks the offsets. A head that has tails leaves its state under the first one's number.
template <class Reducer, class Sink>
struct store_piece {
  Reducer reducer;
  Sink sink;
  segment_pieces pieces;
  state_t<Reducer>* of_tails;
  state_t<Reducer>* of_heads;
  fault_reporter faults;

  __device__ void operator()(std::int64_t i, const state_t<Reducer>& state) const {
    if (i < pieces.count) {
      of_tails[i] = state;
      return;
    }
    const segment_offsets& offsets = pieces.offsets;
    const std::int64_t segment = i - pieces.count;
    const auto [begin, end] = offsets.checked_ends(segment, faults);
    const std::int64_t first_tail = (begin >> pieces.shift) + 2;
    if (end > first_tail << pieces.shift) {
      of_heads[first_tail] = state;
    } else if (sink.takes(begin == end)) {
      sink.store(reducer, segment, 0, state);
    }
  }
};

/// Run at each long segment's first tail.
template <class Reducer, class Sink>
struct merge_pieces {
  store_piece<Reducer, Sink> stored;

  __device__ void operator()(std::int64_t piece) const {
    const segment_pieces& pieces = stored.pieces;
    const std::int64_t segment = pieces.owner_of(piece);
    if (segment == pieces.offsets.count || piece != pieces.first_tail(segment)) return;
    const std::int64_t last = (pieces.offsets[segment + 1] - 1) >> pieces.shift;
    const auto next = [&](const state_t<Reducer>& state, std::int64_t k) {
      return stored.reducer.merge(state,
                                  k == 0 ? stored.of_heads[piece] : stored.of_tails[piece + k - 1]);
    };
    stored.sink.store(stored.reducer, segment, 0,
                      detail::fold(stored.reducer, last - piece + 2, next));
  }
};

/// `in` gives a state, or a value that merges like one, for each position.
template <class Call, class In>
void reduce_pieces(gpu_call& gpu, const Call& call, In in, std::int64_t padding) {
  using reducer = decltype(call.reducer);
  using state = state_t<reducer>;
  using store = store_piece<reducer, decltype(call.sink)>;
  const segment_offsets& offsets = call.offsets;
  // The pieces are few enough for the fixed workspace.
  constexpr int least_shift = 16;
  constexpr std::int64_t most_pieces = fixed_workspace_bytes / 2 / (2 * sizeof(state));
  const auto shift = static_cast<int>(
      cuda::std::max<std::int64_t>(least_shift, bits_of(offsets.limit / most_pieces)));
  const bool has_tails = (offsets.is_uniform() ? offsets.length : offsets.limit) > std::int64_t{1}
                                                                                       << shift;
  const std::int64_t count = has_tails ? (offsets.limit >> shift) + 1 : 0;

  const segment_pieces pieces{offsets, shift, padding, count};
  store stored{call.reducer, call.sink, pieces, nullptr, nullptr, gpu.faults()};
  const auto reduce = [&](void* storage, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Reduce(
        storage, bytes, in, detail::output_through(stored), count + offsets.count,
        detail::input_through(piece_edge<false>{pieces}),
        detail::input_through(piece_edge<true>{pieces}), merge_operator<reducer>{call.reducer},
        lazy_identity<reducer>{call.reducer}, gpu.stream());
  };
  const auto room = detail::storage_for(gpu, reduce);
  std::byte* storage = nullptr;
  std::tie(storage, stored.of_tails, stored.of_heads) =
      gpu.scratch(room, room_for<state>{count}, room_for<state>{count});
  detail::run_cub(gpu, reduce, storage, room);
  detail::for_each_bulky(gpu, count, merge_pieces<reducer, decltype(call.sink)>{stored});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
