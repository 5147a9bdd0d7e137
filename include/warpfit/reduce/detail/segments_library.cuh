#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_segmented_reduce.cuh>

#include <warpfit/reduce/detail/segment_sources.hpp>
#include <warpfit/runtime/detail/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// A segment's start or end, in an input with `padding` after each segment.
struct offset_at {
  segment_offsets offsets;
  int is_end;
  std::int64_t padding;

  __device__ std::int64_t operator()(std::int64_t s) const {
    return offsets[s + is_end] + s * padding;
  }
};

template <class Source, class Reducer>
struct state_in_segment {
  Source source;
  Reducer reducer;
  segment_offsets offsets;
  fault_reporter faults;

  __device__ state_t<Reducer> operator()(std::int64_t position) const {
    std::int64_t index = 0;
    if constexpr (uses_index<Reducer>) {
      // With ends that cost nothing, the cut at a position lies in that position's segment.
      const merge_path path{offsets, 63};
      const std::int64_t segment = path.cut_at(position, 0, offsets.count).segment;
      index = position == 0 ? 0 : position - offsets[segment];
    }
    return source.take(reducer, reducer.identity(), position, 0, index, faults);
  }
};

template <class Reducer, class Sink>
struct store_segment {
  Reducer reducer;
  Sink sink;

  __device__ void operator()(std::int64_t segment, const state_t<Reducer>& state) const {
    sink.store(reducer, segment, 0, state);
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
    const auto state =
        fold(call.reducer, divide_up(rows, parts), [&](const state_t<Reducer>& s, std::int64_t i) {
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
  for_each(gpu, call.offsets.count * parts * columns,
           fold_column<Source, Reducer, Out>{call, gpu.faults(), parts, partials});
  while (parts > 1) {
    const std::int64_t count = std::exchange(parts, divide_up(parts, fan_in)) * columns;
    for_each(
        gpu, parts * columns,
        merge_partials<Reducer, Out>{call.reducer, call.sink, partials, count, parts * columns});
  }
}

template <class Call, class In, class Begin, class End>
void reduce_between(gpu_call& gpu, const Call& call, In in, Begin begin, End end) {
  using reducer = decltype(call.reducer);
  const thrust::counting_iterator<std::int64_t> zero{0};
  const auto out =
      output_through(store_segment<reducer, decltype(call.sink)>{call.reducer, call.sink});
  run_cub(gpu, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Reduce(
        storage, bytes, in, out, call.offsets.count, thrust::make_transform_iterator(zero, begin),
        thrust::make_transform_iterator(zero, end), merge_operator<reducer>{call.reducer},
        lazy_identity<reducer>{call.reducer}, gpu.stream());
  });
}

template <class Source, class Reducer, class Out>
void reduce_with_block_each(gpu_call& gpu, const segments_call<Source, Reducer, Out>& call) {
  const auto in = thrust::make_transform_iterator(
      thrust::counting_iterator<std::int64_t>{0},
      state_in_segment<Source, Reducer>{call.source, call.reducer, call.offsets, gpu.faults()});
  reduce_between(gpu, call, in, offset_at{call.offsets, 0, 0}, offset_at{call.offsets, 1, 0});
}

/// CUB uses vector loads only on a plain pointer.
template <class T, class Reducer, class Out,
          std::enable_if_t<std::is_arithmetic_v<T> && takes_by_merging<Reducer>, int> = 0>
void reduce_with_block_each(gpu_call& gpu,
                            const segments_call<element_source<T>, Reducer, Out>& call) {
  const std::int64_t padding = call.source.padding();
  reduce_between(gpu, call, call.source.data(), offset_at{call.offsets, 0, padding},
                 offset_at{call.offsets, 1, padding});
}

template <class Source, class Reducer, class Out>
void run_library(gpu_call& gpu, const segments_call<Source, Reducer, Out>& call) {
  require_commuting<Reducer>(call.name);
  if constexpr (commutes<Reducer>) {
    const segment_offsets& offsets = call.offsets;
    if (offsets.count != 0 && call.sink.out.columns != 0) {
      constexpr std::int64_t too_short_for_a_block = 64;
      if (Source::has_columns ||
          (offsets.is_uniform() && offsets.length <= too_short_for_a_block)) {
        fold_columns(gpu, call);
      } else if constexpr (!Source::has_columns) {
        reduce_with_block_each(gpu, call);
      }
    }
    check_offsets_with_cub(gpu, offsets);
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
