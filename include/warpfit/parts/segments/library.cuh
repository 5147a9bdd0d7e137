#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <warpfit/parts/segments/pieces.cuh>
#include <warpfit/parts/sources/row_sources.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Source, class Reducer>
struct state_in_segment {
  Source source;
  Reducer reducer;
  segment_offsets offsets;
  fault_reporter faults;

  __device__ state_t<Reducer> operator()(std::int64_t position) const {
    const bool counts = uses_index<Reducer> && position != 0;
    const std::int64_t index = counts ? position - offsets[segment_at(offsets, position)] : 0;
    return source.take(reducer, reducer.identity(), position, 0, index, faults);
  }
};

/// A thread for each column of each segment; with `parts`, that many for each, which take the rows
/// in turn and leave their states in `partials`.
template <class Source, class Reducer, class Out>
struct fold_column {
  segments_call<Source, Reducer, Out> call;
  fault_reporter faults;
  std::int64_t parts = 1;
  state_t<Reducer>* partials = nullptr;

  __device__ void operator()(std::int64_t thread) const {
    const std::int64_t column = thread % call.sink.out.columns;
    const std::int64_t line = thread / call.sink.out.columns;
    const std::int64_t segment = parts == 1 ? line : 0;
    const std::int64_t part = parts == 1 ? 0 : line;
    const std::int64_t begin = call.offsets[segment];
    const std::int64_t rows = greater(call.offsets[segment + 1] - begin - part, 0);
    const auto state = detail::fold(
        call.reducer, divide_up(rows, parts), [&](const state_t<Reducer>& s, std::int64_t i) {
          const std::int64_t index = part + i * parts;
          return call.source.take(call.reducer, s, begin + index, column, index, faults);
        });
    if (parts == 1) return call.sink.store(call.reducer, segment, column, state);
    partials[thread] = state;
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

template <class Source, class Reducer, class Out>
void fold_columns(gpu_call& gpu, const segments_call<Source, Reducer, Out>& call) {
  constexpr std::int64_t fan_in = 32;
  const std::int64_t columns = call.sink.out.columns;
  std::int64_t parts = 1;
  if (call.offsets.count == 1) {
    parts =
        within(call.offsets.limit / fan_in, 1, divide_up(resident_threads(gpu.device()), columns));
  }
  const auto [partials] = gpu.scratch(room_for<state_t<Reducer>>{parts == 1 ? 0 : parts * columns});
  detail::for_each(gpu, call.offsets.count * parts * columns,
                   fold_column<Source, Reducer, Out>{call, gpu.faults(), parts, partials});
  while (parts > 1) {
    const std::int64_t count = std::exchange(parts, divide_up(parts, fan_in)) * columns;
    detail::for_each(
        gpu, parts * columns,
        merge_partials<Reducer, Out>{call.reducer, call.sink, partials, count, parts * columns});
  }
}

template <class Source, class Reducer, class Out>
void reduce_with_block_each(gpu_call& gpu, const segments_call<Source, Reducer, Out>& call) {
  const auto in = thrust::make_transform_iterator(
      thrust::counting_iterator<std::int64_t>{0},
      state_in_segment<Source, Reducer>{call.source, call.reducer, call.offsets, gpu.faults()});
  detail::reduce_pieces(gpu, call, in, 0);
}

/// CUB uses vector loads only on a plain pointer.
template <class T, class Reducer, class Out,
          std::enable_if_t<std::is_arithmetic_v<T> && takes_by_merging<Reducer>, int> = 0>
void reduce_with_block_each(gpu_call& gpu,
                            const segments_call<element_source<T>, Reducer, Out>& call) {
  detail::reduce_pieces(gpu, call, call.source.data(), call.source.padding());
}

template <class Source, class Reducer, class Out>
void reduce_segments_with_cub(gpu_call& gpu, const segments_call<Source, Reducer, Out>& call) {
  detail::require_commuting<Reducer>(call.name);
  if constexpr (commutes<Reducer>) {
    if (!call.is_empty() && gpu.takes(routes::cub_for)) detail::fold_columns(gpu, call);
    if constexpr (!has_columns<Source>) {
      if (!call.is_empty() && gpu.takes(routes::cub_segmented))
        detail::reduce_with_block_each(gpu, call);
    }
    check_offsets_with_cub(gpu, call.offsets);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
