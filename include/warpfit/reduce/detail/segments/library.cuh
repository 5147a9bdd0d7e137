#pragma once

#include <warpfit/parts/balance/teams/row_loops.cuh>
#include <warpfit/parts/read/row_sources.hpp>
#include <warpfit/reduce/detail/segments/pieces.cuh>
#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Reader, class Reducer>
struct state_in_segment {
  Reader reader;
  Reducer reducer;
  segment_offsets offsets;
  fault_reporter faults;

  __device__ state_t<Reducer> operator()(std::int64_t position) const {
    const std::int64_t index =
        uses_index<Reducer> ? position - offsets[offsets.segment_at(position)] : 0;
    return reader.take(reducer, reducer.identity(), position, 0, index, faults);
  }
};

/// One column of `count` rows that lie `step` apart, the first of which has that index in its
/// segment.
template <class Call>
__device__ auto fold_rows(const Call& call, std::int64_t first, std::int64_t index,
                          std::int64_t step, std::int64_t count, std::int64_t column,
                          const fault_reporter& faults) {
  return detail::fold(call.reducer, count, [&](const auto& state, std::int64_t i) {
    return call.reader.take(call.reducer, state, first + i * step, column, index + i * step,
                            faults);
  });
}

/// The same for rows that follow each other, with several in flight.
template <class Index, class Call>
__device__ __forceinline__ auto fold_run(const Call& call, std::int64_t first, std::int64_t index,
                                         std::int64_t count, std::int64_t column,
                                         const fault_reporter& faults) {
  using reader = decltype(call.reader);
  if constexpr (has_indices<reader> || has_columns<reader>) {
    using position = position_for<Index>;
    using folded = folded_row<decltype(call.reducer), 1, true>;
    const own_entries<position> own{static_cast<position>(first), 1, static_cast<int>(count),
                                    static_cast<position>(column), static_cast<position>(index)};
    cub::Uninitialized<typename folded::states> parked;
    folded total{call.reducer, parked.Alias()};
    detail::take_entries<Index, 4>(call.reader, total, own, faults);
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
    const std::int64_t part = thread / call.sink.out.columns;
    const std::int64_t rows = greater(call.offsets.length - part, 0);
    partials[thread] = detail::fold_rows(call, part, part, parts, divide_up(rows, parts),
                                         thread % call.sink.out.columns, faults);
  }
};

/// So that no thread is left with a giant segment, the input is cut into pieces of 2^shift. A
/// thread for each column of each piece folds it, if it lies within a segment. Then one for each
/// column of each segment folds the rest, and merges the pieces' states.
template <class Index, class Call>
struct fold_column {
  using state = state_t<decltype(Call::reducer)>;

  Call call;
  fault_reporter faults;
  divider<std::int64_t> by_columns;
  int shift;
  state* of_pieces;
  bool takes_pieces;

  __device__ void operator()(std::int64_t thread) const {
    const segment_offsets offsets = call.offsets.cut();
    const std::int64_t columns = call.sink.out.columns;
    const auto [line, column] = by_columns.divide(thread);
    const std::int64_t segment = takes_pieces ? offsets.segment_at(line << shift) : line;
    if (segment >= offsets.count) return;
    const auto [begin, end] = offsets.checked_ends(segment, faults);
    const std::int64_t first = (begin >> shift) + 1;
    const std::int64_t pieces = greater((end >> shift) - first, 0);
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
          total, detail::fold_run<Index>(call, from, from - begin, to - from, column, faults));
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
template <class Reducer, class Out>
struct merge_partials {
  Reducer reducer;
  segment_sink<Out> sink;
  state_t<Reducer>* partials;
  std::int64_t count;
  std::int64_t kept;

  __device__ void operator()(std::int64_t i) const {
    state_t<Reducer> state = partials[i];
    for (std::int64_t k = i + kept; k < count; k += kept) state = reducer.merge(state, partials[k]);
    partials[i] = state;
    if (kept == sink.out.columns) sink.store(reducer, 0, i, state);
  }
};

/// Outside the lean form, a bag of elements is read just as one of rows, and shares its kernels.
template <class Call>
Call general_form(const Call& call) {
  return call;
}

template <class T, class Weighting, class Reducer, class Out>
segments_call<bag_source<T, Weighting, true>, Reducer, Out> general_form(
    const segments_call<bag_source<T, Weighting, false>, Reducer, Out>& call) {
  const auto& bag = call.reader;
  return {call.name,
          {{}, bag.table, bag.indices, bag.weighting, bag.last_row, bag.highest_taken},
          call.offsets,
          call.reducer,
          call.sink};
}

template <class Reader, class Reducer, class Out>
void fold_columns(gpu_call& gpu, const segments_call<Reader, Reducer, Out>& call) {
  auto general = detail::general_form(call);
  constexpr std::int64_t fan_in = 32;
  const segment_offsets& offsets = call.offsets;
  const std::int64_t columns = call.sink.out.columns;
  std::int64_t parts = 1;
  if (offsets.count == 1 && offsets.is_uniform() && !offsets.is_late())
    parts = within(offsets.limit / fan_in, 1, divide_up(resident_threads(gpu.device()), columns));
  if (parts == 1) {
    // The longest fold is then near the square root of the input. Short inputs need no pieces.
    const std::int64_t affordable =
        fixed_workspace_bytes / (columns * std::int64_t{sizeof(state_t<Reducer>)});
    const std::int64_t longest = offsets.is_uniform() ? offsets.length : offsets.limit;
    auto shift = static_cast<int>(within(
        greater(bits_of(offsets.limit) / 2, bits_of(offsets.limit / (affordable + 1))), 6, 28));
    if (longest >> shift < 4 || longest <= 1024) shift = bits_of(offsets.limit);
    const std::int64_t threads = (offsets.limit >> shift) * columns;
    const auto [of_pieces] = gpu.scratch(room_for<state_t<Reducer>>{threads});
    const auto run = [&, of_pieces = of_pieces](auto type, auto form) {
      fold_column<typename decltype(type)::type, decltype(form)> each{
          form, gpu.faults(), divider<std::int64_t>{columns}, shift, of_pieces, true};
      detail::for_each(gpu, threads, each);
      each.takes_pieces = false;
      detail::for_each(gpu, offsets.count * columns, each);
    };
    if constexpr (has_indices<Reader>) {
      if (call.reader.indices.values.width == 4 && detail::has_lean_form(call, 1))
        return run(type_is<std::int32_t>{}, call);
    }
    return run(type_is<void>{}, general);
  }
  const auto [partials] = gpu.scratch(room_for<state_t<Reducer>>{parts * columns});
  detail::for_each(gpu, parts * columns,
                   fold_part<decltype(general)>{general, gpu.faults(), parts, partials});
  while (parts > 1) {
    const std::int64_t count = std::exchange(parts, divide_up(parts, fan_in)) * columns;
    detail::for_each(
        gpu, parts * columns,
        merge_partials<Reducer, Out>{call.reducer, call.sink, partials, count, parts * columns});
  }
}

template <class Reader, class Reducer, class Out>
void reduce_with_block_each(gpu_call& gpu, const segments_call<Reader, Reducer, Out>& call) {
  const auto in = detail::input_through(
      state_in_segment<Reader, Reducer>{call.reader, call.reducer, call.offsets, gpu.faults()});
  detail::reduce_pieces(gpu, call, in, 0);
}

/// CUB uses vector loads only on a plain pointer.
template <class T, class Reducer, class Out,
          std::enable_if_t<std::is_arithmetic_v<T> && takes_by_merging<Reducer>, int> = 0>
void reduce_with_block_each(gpu_call& gpu,
                            const segments_call<element_source<T>, Reducer, Out>& call) {
  detail::reduce_pieces(gpu, call, call.reader.data(), call.reader.padding());
}

template <class Reader, class Reducer, class Out>
void reduce_segments_with_cub(gpu_call& gpu, const segments_call<Reader, Reducer, Out>& call) {
  detail::require_commuting<Reducer>(call.name);
  if constexpr (commutes<Reducer>) {
    if (call.is_empty()) return check_offsets(gpu, call.offsets);
    if (gpu.takes(routes::cub_for)) return detail::fold_columns(gpu, call);
    if constexpr (!has_columns<Reader>) detail::reduce_with_block_each(gpu, call);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
