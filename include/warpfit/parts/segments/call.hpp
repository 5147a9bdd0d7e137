// The one call behind segments, rows, columns, bags and planned scatters.
//
// A source has `has_columns` and signature(). For the host and the library it has
// take(reducer, state, position, column, index, faults). For the kernels, one without columns has
// item_bytes, resident_blocks, phase(), prefetch() and run(), and one with columns has pack_size,
// batch, can_pack(), bytes() and take_rows().
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/parts/segments/offsets.hpp>
#include <warpfit/parts/sources/source.hpp>
#include <warpfit/runtime/detail/dispatch.hpp>

namespace warpfit::detail {

template <class Out>
struct segment_sink {
  strided<Out> out;

  /// If there are any, segment s is combined into row destinations[s], or dropped if that is
  /// negative. No two segments have the same destination.
  integer_array destinations = {};

  WARPFIT_CALLS_EITHER_SIDE
  template <class R>
  WARPFIT_HOST_DEVICE void store(const R& reducer, std::int64_t segment, std::int64_t column,
                                 const state_t<R>& state) const {
    if constexpr (takes_by_merging<R>) {
      if (destinations.size != 0) {
        segment = destinations[segment];
        if (segment >= 0) out(segment, column) = combined(reducer, out(segment, column), state);
        return;
      }
    }
    out(segment, column) = finish_as<Out>(reducer, state);
  }

#ifdef __CUDACC__
  /// Stores the `wanted` states, of which state k is for segment + k * segment_step and
  /// column + k * column_step.
  template <class R, int N>
  __device__ void store_each(const R& reducer, const state_t<R> (&states)[N], unsigned wanted,
                             std::int64_t segment, int segment_step, std::int64_t column,
                             int column_step) const {
    if (takes_by_merging<R> && destinations.size != 0) {
#pragma unroll 1
      for (int k = 0; k < N; ++k) {
        state_t<R> state = states[0];
#pragma unroll
        for (int i = 1; i < N; ++i) state = i == k ? states[i] : state;
        if (has_bit(wanted, k))
          store(reducer, segment + k * segment_step, column + k * column_step, state);
      }
      return;
    }
    Out* to = &out(segment, column);
    const std::int64_t step = segment_step * out.row_stride + column_step * out.column_stride;
#pragma unroll
    for (int k = 0; k < N; ++k, to += step) {
      if (has_bit(wanted, k)) *to = finish_as<Out>(reducer, states[k]);
    }
  }
#endif
};

template <class Source, class Reducer, class Out>
struct segments_call {
  const char* name;
  Source source;
  segment_offsets offsets;
  Reducer reducer;
  segment_sink<Out> sink;

  std::int64_t work() const { return offsets.limit; }
  /// A small matrix is one launch for the library and two for the kernel. That decides it where the
  /// library's thread, or its block, for each row or column has the right amount to do.
  bool prefers_library() const {
    const std::int64_t length = offsets.length;
    const bool suits_a_thread = length <= (Source::has_columns ? 32 : 8);
    const bool suits_a_block =
        !Source::has_columns && length >= 256 && length <= 16384 && offsets.count <= 4096;
    return commutes<Reducer> && offsets.is_uniform() && (suits_a_thread || suits_a_block) &&
           offsets.limit * sink.out.columns <= 1 << 22;
  }

  std::string signature() const {
    return concat(source.signature(), ",c", sink.out.columns, ",s", bits_of(offsets.count), ',',
                  reducer_name<Reducer>(), ',', type_name<Out>());
  }
};

template <class Source, class Reducer, class Out>
segments_call(const char*, Source, segment_offsets, Reducer, segment_sink<Out>)
    -> segments_call<Source, Reducer, Out>;

/// Checks offset i against the one before it.
struct check_offset {
  segment_offsets offsets;
  fault_reporter faults;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t i) const {
    offsets.check(i, i == 0 ? 0 : offsets.raw(i - 1), offsets.raw(i), faults);
  }
};

/// check_offset for every offset, through CUB.
void check_offsets_with_cub(gpu_call& gpu, const segment_offsets& offsets);

}  // namespace warpfit::detail
