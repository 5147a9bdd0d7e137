#pragma once

#include <warpfit/parts/balance/teams/bag_loop.cuh>
#include <warpfit/reduce/detail/segments/pieces.cuh>
#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The state after one more value, unless the reader leaves that out.
template <class Reader, class R>
__device__ state_t<R> take_cell(const Reader& reader, const R& reducer, const state_t<R>& state,
                                std::int64_t position, std::int64_t column, std::int64_t index,
                                const fault_reporter& faults) {
  pack<reader_value_t<Reader>, 1> cell[1];
  const unsigned present = detail::read_packs(
      cell, reader, aligned_at{position}, [&](int /*only*/) { return column; }, faults);
  return has_bit(present, 0) ? reducer.take(state, cell[0].at[0], index) : state;
}

template <class Reader, class Reducer>
struct state_in_segment {
  Reader reader;
  Reducer reducer;
  segment_offsets offsets;
  fault_reporter faults;

  __device__ state_t<Reducer> operator()(std::int64_t position) const {
    const std::int64_t index =
        uses_index<Reducer> ? position - offsets[offsets.segment_at(position)] : 0;
    return detail::take_cell(reader, reducer, reducer.identity(), position, 0, index, faults);
  }
};

/// One column of `count` rows that lie `step` apart, the first of which has that index in its
/// segment.
template <class Call>
__device__ auto fold_rows(const Call& call, std::int64_t first, std::int64_t index,
                          std::int64_t step, std::int64_t count, std::int64_t column,
                          const fault_reporter& faults) {
  return detail::fold(call.reducer, count, [&](const auto& state, std::int64_t i) {
    return detail::take_cell(call.reader, call.reducer, state, first + i * step, column,
                             index + i * step, faults);
  });
}

/// Like fold_rows, for rows that follow each other, with several in flight.
template <class Call>
__device__ __forceinline__ auto fold_run(const Call& call, [[maybe_unused]] std::int64_t segment,
                                         std::int64_t first, std::int64_t index, std::int64_t count,
                                         std::int64_t column, const fault_reporter& faults) {
  using reader = decltype(call.reader);
  if constexpr (is_bag<reader> || is_loop<reader> || reader::is_matrix) {
    using folded = folded_row<decltype(call.reducer), 1, true>;
    const own_entries<std::int64_t> own{first, 1, static_cast<int>(count), column, index, segment};
    cub::Uninitialized<typename folded::states> parked;
    folded total{call.reducer, parked.Alias()};
    detail::take_entries<any_index, 4>(call.reader, total, own, faults);
    return total.held.at[0];
  } else {
    return detail::fold_rows(call, first, index, 1, count, column, faults);
  }
}

/// A thread for each column of each of `parts`, which take the rows of the only segment in turn.
template <class Call>
struct fold_part {
  Call call;
  fault_reporter faults;
  std::int64_t parts;
  state_t<decltype(Call::reducer)>* partials;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t part = thread / call.sink.columns();
    const std::int64_t rows = cuda::std::max<std::int64_t>(call.offsets.length - part, 0);
    partials[thread] = detail::fold_rows(call, part, part, parts, cuda::ceil_div(rows, parts),
                                         thread % call.sink.columns(), faults);
  }
};

inline constexpr int least_piece_shift = 6;

/// So that no thread is left with a giant segment, the input is cut into pieces of 2^shift. A
/// thread for each column of each piece folds it, if it lies within a segment. Then one for each
/// column of each segment folds the rest, and merges the pieces' states.
template <class Call>
struct fold_column {
  using state = state_t<decltype(Call::reducer)>;

  Call call;
  fault_reporter faults;
  divider<std::int64_t> by_columns;
  int most_shift;
  state* of_pieces;
  bool takes_pieces;

  __device__ void operator()(std::int64_t thread) const {
    const segment_offsets offsets = call.offsets.cut();
    const std::int64_t columns = call.sink.columns();
    const auto [line, column] = by_columns.divide(thread);
    // A loop's limit is only the largest offset allowed, so its last offset sizes the pieces.
    constexpr bool measures = is_loop<decltype(Call::reader)>;
    const std::int64_t reach = measures ? offsets[offsets.count] : offsets.limit;
    const int shift =
        measures ? max(most_shift + __clzll(offsets.limit) - __clzll(reach) + 1, least_piece_shift)
                 : most_shift;
    const std::int64_t segment = takes_pieces ? offsets.segment_at(line << shift) : line;
    if (segment >= offsets.count) return;
    auto [begin, end] = offsets.checked_ends(segment, faults);
    // Its functor must not see the positions that a bad offset has been forced to.
    if (measures &&
        (end > reach || begin != offsets.raw(segment) || end != offsets.raw(segment + 1)))
      begin = end = 0;
    const std::int64_t first = (begin >> shift) + 1;
    const std::int64_t pieces = cuda::std::max<std::int64_t>((end >> shift) - first, 0);
    if (takes_pieces ? line < first || line >= first + pieces : !call.sink.takes(begin == end))
      return;

    state total = call.reducer.identity();
#pragma unroll 1
    for (int side = takes_pieces || pieces == 0 ? 1 : 0; side < 2; ++side) {
      const std::int64_t from = takes_pieces               ? line << shift
                                : side == 1 && pieces != 0 ? (first + pieces) << shift
                                                           : begin;
      const std::int64_t to = takes_pieces ? (line + 1) << shift : side == 0 ? first << shift : end;
      total = call.reducer.merge(
          total, detail::fold_run(call, segment, from, from - begin, to - from, column, faults));
    }
    if (takes_pieces) {
      of_pieces[thread] = total;
      return;
    }
    const state* own = of_pieces + first * columns + column;
    const auto next = [&](const state& s, std::int64_t k) {
      return call.reducer.merge(s, own[k * columns]);
    };
    if (pieces != 0) total = call.reducer.merge(total, detail::fold(call.reducer, pieces, next));
    call.sink.store(call.reducer, segment, column, total);
  }
};

/// Merges `count` partial states into the first `kept`; the last round stores them.
template <class Reducer, class Sink>
struct merge_partials {
  Reducer reducer;
  Sink sink;
  state_t<Reducer>* partials;
  std::int64_t count;
  std::int64_t kept;

  __device__ void operator()(std::int64_t i) const {
    state_t<Reducer> state = partials[i];
    for (std::int64_t k = i + kept; k < count; k += kept) state = reducer.merge(state, partials[k]);
    partials[i] = state;
    if (kept == sink.columns()) sink.store(reducer, 0, i, state);
  }
};

/// The columns of one long segment. Parts take its rows in turn, and rounds merge their states.
/// False, with nothing done, if the segment is too short for that.
template <class Reader, class Reducer, class Sink>
bool fold_in_parts(gpu_call& gpu, const segments_call<Reader, Reducer, Sink>& call) {
  constexpr std::int64_t fan_in = 32;
  const std::int64_t columns = call.sink.columns();
  std::int64_t parts = cuda::std::min<std::int64_t>(
      call.offsets.limit / fan_in, cuda::ceil_div(resident_threads(gpu.device()), columns));
  if (parts <= 1) return false;
  const auto [partials] = gpu.scratch(room_for<state_t<Reducer>>{parts * columns});
  detail::for_each_bulky(
      gpu, parts * columns,
      fold_part<segments_call<Reader, Reducer, Sink>>{call, gpu.faults(), parts, partials});
  while (parts > 1) {
    const std::int64_t count = std::exchange(parts, cuda::ceil_div(parts, fan_in)) * columns;
    detail::for_each(
        gpu, parts * columns,
        merge_partials<Reducer, Sink>{call.reducer, call.sink, partials, count, parts * columns});
  }
  return true;
}

template <class Reader, class Reducer, class Sink>
void fold_columns(gpu_call& gpu, const segments_call<Reader, Reducer, Sink>& call) {
  const segment_offsets& offsets = call.offsets;
  if constexpr (is_memory<Reader> && Reader::is_matrix) {
    const bool is_one_segment = offsets.count == 1 && offsets.is_uniform() && !offsets.is_late();
    if (is_one_segment && detail::fold_in_parts(gpu, call)) return;
  }
  // Pieces near the square root of the input keep both folds short. Short inputs need none.
  const std::int64_t columns = call.sink.columns();
  const std::int64_t affordable =
      fixed_workspace_bytes / (columns * std::int64_t{sizeof(state_t<Reducer>)});
  const std::int64_t longest = offsets.longest();
  int shift =
      std::clamp(std::max(bits_of(offsets.limit) / 2, bits_of(offsets.limit / (affordable + 1))),
                 least_piece_shift, 28);
  if (is_loop<Reader>) shift = std::max(shift, bits_of(offsets.limit) - 15);
  if (longest >> shift < 4 || longest <= 1024) shift = bits_of(offsets.limit);

  const std::int64_t threads = (offsets.limit >> shift) * columns;
  const auto [of_pieces] = gpu.scratch(room_for<state_t<Reducer>>{threads});
  fold_column<segments_call<Reader, Reducer, Sink>> each{
      call, gpu.faults(), divider<std::int64_t>{columns}, shift, of_pieces, true};
  // Fewer copies of the functor make rows faster, but short segments of elements slower.
  const auto fold_each = [&](std::int64_t count) {
    if constexpr (Reader::is_matrix) {
      detail::for_each_bulky<2>(gpu, count, each);
    } else {
      detail::for_each(gpu, count, each);
    }
  };
  fold_each(threads);
  each.takes_pieces = false;
  fold_each(offsets.count * columns);
}

/// The same call, in a type that a minimum shares with its maximum.
template <class Call>
auto sharing_extremes(const Call& call) {
  return segments_call{call.name, call.reader, call.offsets, detail::for_kernels(call.reducer),
                       call.sink};
}

template <class Reader, class Reducer, class Sink>
void reduce_with_block_each(gpu_call& gpu, const segments_call<Reader, Reducer, Sink>& given) {
  const auto call = detail::sharing_extremes(given);
  const auto in = detail::input_through(state_in_segment<Reader, decltype(call.reducer)>{
      call.reader, call.reducer, call.offsets, gpu.faults()});
  detail::reduce_pieces(gpu, call, in, 0);
}

/// CUB uses vector loads only on a plain pointer.
template <class T, class Reducer, class Sink,
          std::enable_if_t<std::is_arithmetic_v<T> && takes_by_merging<Reducer>, int> = 0>
void reduce_with_block_each(gpu_call& gpu,
                            const segments_call<padded_reader<T>, Reducer, Sink>& call) {
  detail::reduce_pieces(gpu, call, call.reader.data(), call.reader.padding());
}

template <class Reader, class Reducer, class Sink>
void reduce_segments_with_cub(gpu_call& gpu, const segments_call<Reader, Reducer, Sink>& call) {
  detail::require_commuting<Reducer>(call.name);
  if constexpr (commutes<Reducer>) {
    if (call.is_empty()) return check_offsets(gpu, call.offsets);
    if (gpu.takes(routes::cub_for))
      return detail::fold_columns(gpu, detail::sharing_extremes(call));
    if constexpr (!Reader::is_matrix && !is_loop<Reader>) detail::reduce_with_block_each(gpu, call);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
