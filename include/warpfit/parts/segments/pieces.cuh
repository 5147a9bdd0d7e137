// cub::DeviceSegmentedReduce, made fit for long segments.
//
// CUB gives each segment one block, whose threads add their shares one value at a time. That is
// slow for a long segment, and its sum stalls. So the input is cut into pieces of 2^shift. A
// segment's head runs to the end of its second piece, and the pieces after that are its tails. CUB
// reduces the tails and the heads, and then a thread merges each long segment's states.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_segmented_reduce.cuh>

#include <warpfit/parts/reducers/cub_adaptors.hpp>
#include <warpfit/parts/segments/call.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The segment that holds a position, or `count` after the last; position 0 gives segment 0 even if
/// that is empty. With a shift of 63, segment ends cost nothing and the cut is a plain search.
__device__ inline std::int64_t segment_at(const segment_offsets& offsets, std::int64_t position) {
  return merge_path{offsets, 63}.cut_at(position, 0, offsets.count).segment;
}

struct segment_pieces {
  segment_offsets offsets;
  int shift;
  std::int64_t padding;      // after each segment of the input
  std::int64_t* tail_edges;  // each piece's start and end; equal if it is no tail

  __device__ std::int64_t first_tail(std::int64_t segment) const {
    return (offsets[segment] >> shift) + 2;
  }

  /// The end of the segment, or else of the piece before `next`. It is never before `begin`, even
  /// on bad offsets.
  __device__ std::int64_t end_of(std::int64_t segment, std::int64_t begin,
                                 std::int64_t next) const {
    return within(offsets[segment + 1], begin, next << shift) + segment * padding;
  }
};

struct find_tail {
  segment_pieces pieces;

  __device__ void operator()(std::int64_t piece) const {
    const std::int64_t begin = piece << pieces.shift;
    const std::int64_t segment = segment_at(pieces.offsets, begin);
    const bool is_tail = segment != pieces.offsets.count && piece >= pieces.first_tail(segment);
    pieces.tail_edges[2 * piece] = is_tail ? begin + segment * pieces.padding : 0;
    pieces.tail_edges[2 * piece + 1] = is_tail ? pieces.end_of(segment, begin, piece + 1) : 0;
  }
};

/// The start or end of a tail, or of a head.
template <int IsEnd>
struct piece_edge {
  segment_pieces pieces;
  bool of_tails;

  __device__ std::int64_t operator()(std::int64_t i) const {
    if (of_tails) return pieces.tail_edges[2 * i + IsEnd];
    const std::int64_t begin = pieces.offsets[i];
    return IsEnd ? pieces.end_of(i, begin, (begin >> pieces.shift) + 2)
                 : begin + i * pieces.padding;
  }
};

/// A head that has tails leaves its state at the piece before them, which is no tail.
template <class Reducer, class Sink>
struct store_piece {
  Reducer reducer;
  Sink sink;
  segment_pieces pieces;
  state_t<Reducer>* states;
  bool of_tails;

  __device__ void operator()(std::int64_t i, const state_t<Reducer>& state) const {
    if (of_tails) {
      states[i] = state;
    } else if (pieces.offsets[i + 1] > pieces.first_tail(i) << pieces.shift) {
      states[pieces.first_tail(i) - 1] = state;
    } else {
      sink.store(reducer, i, 0, state);
    }
  }
};

/// Run at each long segment's first tail.
template <class Reducer, class Sink>
struct merge_pieces {
  store_piece<Reducer, Sink> stored;

  __device__ void operator()(std::int64_t piece) const {
    const segment_pieces& pieces = stored.pieces;
    const std::int64_t segment = segment_at(pieces.offsets, piece << pieces.shift);
    if (segment == pieces.offsets.count || piece != pieces.first_tail(segment)) return;
    const std::int64_t last = (pieces.offsets[segment + 1] - 1) >> pieces.shift;
    const auto next = [&](const state_t<Reducer>& state, std::int64_t k) {
      return stored.reducer.merge(state, stored.states[piece - 1 + k]);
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
  constexpr std::int64_t most_pieces = fixed_workspace_bytes / 2 / (sizeof(state) + 16);
  const auto shift = static_cast<int>(greater(least_shift, bits_of(offsets.limit / most_pieces)));
  const bool has_tails = (offsets.is_uniform() ? offsets.length : offsets.limit) >> shift != 0;
  const std::int64_t count = has_tails ? (offsets.limit >> shift) + 1 : 0;

  segment_pieces pieces{offsets, shift, padding, nullptr};
  state* states = nullptr;
  const auto reduce = [&](bool of_tails) {
    return [&, of_tails](void* storage, std::size_t& bytes) {
      const thrust::counting_iterator<std::int64_t> zero{0};
      return cub::DeviceSegmentedReduce::Reduce(
          storage, bytes, in,
          detail::output_through(store{call.reducer, call.sink, pieces, states, of_tails}),
          of_tails ? count : offsets.count,
          thrust::make_transform_iterator(zero, piece_edge<0>{pieces, of_tails}),
          thrust::make_transform_iterator(zero, piece_edge<1>{pieces, of_tails}),
          merge_operator<reducer>{call.reducer}, lazy_identity<reducer>{call.reducer},
          gpu.stream());
    };
  };
  const auto room = detail::storage_for(gpu, reduce(false));
  std::byte* storage = nullptr;
  std::tie(storage, pieces.tail_edges, states) =
      gpu.scratch(room, room_for<std::int64_t>{2 * count}, room_for<state>{count});
  for_each(gpu, count, find_tail{pieces});
  if (has_tails) detail::run_cub(gpu, reduce(true), storage, room);
  detail::run_cub(gpu, reduce(false), storage, room);
  detail::for_each(
      gpu, count,
      merge_pieces<reducer, decltype(call.sink)>{{call.reducer, call.sink, pieces, states, false}});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
