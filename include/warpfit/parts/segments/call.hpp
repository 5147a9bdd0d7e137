// The one call behind segments, rows, columns, bags and planned scatters.
//
// For the host and the library, its source has signature() and take(reducer, state, position,
// column, index, faults). One of rows has `has_columns`, and for the row kernel batch, can_pack(),
// bytes() and take_rows().
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/parts/segments/offsets.hpp>
#include <warpfit/parts/sources/row_sources.hpp>
#include <warpfit/parts/sources/segment_sink.hpp>
#include <warpfit/runtime/detail/dispatch.hpp>

namespace warpfit::detail {

template <class Source, class = void>
inline constexpr bool has_columns = false;
template <class Source>
inline constexpr bool has_columns<Source, std::void_t<decltype(Source::has_columns)>> =
    Source::has_columns;

template <class Source, class Reducer, class Out>
struct segments_call {
  static_assert(is_source<Source>);

  const char* name;
  Source source;
  segment_offsets offsets;
  Reducer reducer;
  segment_sink<Out> sink;

  bool is_empty() const { return offsets.count == 0 || sink.out.columns == 0; }
  std::int64_t work() const { return offsets.limit; }

  /// The library gives each segment a block, or each column of each segment a thread.
  ranking rank(const thresholds& card) const {
    constexpr std::int64_t too_short_for_a_block = 64;
    const bool has_short_rows = offsets.is_uniform() && offsets.length <= too_short_for_a_block;
    return ranking{}
        .prefer(routes::merge_path, !is_small_matrix(card))
        .prefer(routes::cub_for, has_columns<Source> || has_short_rows)
        .then(routes::cub_segmented, !has_columns<Source>)
        .then(routes::merge_path)
        .then(routes::cub_for);
  }

  /// One whose rows or columns give the library's thread, or its block, the right amount to do.
  bool is_small_matrix(const thresholds& card) const {
    const std::int64_t length = offsets.length;
    const bool suits_a_thread = length <= (has_columns<Source> ? 32 : 8);
    const bool suits_a_block =
        !has_columns<Source> && length >= 256 && length <= 16384 && offsets.count <= 4096;
    return commutes<Reducer> && offsets.is_uniform() && (suits_a_thread || suits_a_block) &&
           offsets.limit * sink.out.columns <= card.small_matrix_values;
  }

  std::string signature() const {
    return concat(source.signature(), ",c", sink.out.columns, ",s", bits_of(offsets.count), ',',
                  reducer_name<Reducer>(), ',', type_name<Out>());
  }
};

template <class Source, class Reducer, class Out>
segments_call(const char*, Source, segment_offsets, Reducer, segment_sink<Out>)
    -> segments_call<Source, Reducer, Out>;

template <class T, class Reducer, class Out>
inline constexpr bool is_precompiled<segments_call<element_source<T>, Reducer, Out>> =
    is_stock_reduction<T, Reducer, Out>;

template <class T, class Reducer, class Out>
inline constexpr bool is_precompiled<segments_call<row_source<T>, Reducer, Out>> =
    is_stock_reduction<T, Reducer, Out>;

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
