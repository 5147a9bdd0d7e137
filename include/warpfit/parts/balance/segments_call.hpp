// The one call behind segments, rows, columns, bags and planned scatters.
//
// Its reader has signature(), on_host(), and for the library take(reducer, state, position, column,
// index, faults). One of rows has `has_columns`, head_width(), and for the row kernel can_pack()
// and bytes().
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/parts/read/row_sources.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/parts/write/memory_sink.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

template <class Reader, class = void>
inline constexpr bool has_columns = false;
template <class Reader>
inline constexpr bool has_columns<Reader, std::void_t<decltype(Reader::has_columns)>> =
    Reader::has_columns;

/// A reader of the cells of rows, which are its segments.
template <class Reader>
inline constexpr bool has_cells = false;

/// Larger states are left to the route `merge_path`.
template <class Reducer>
inline constexpr bool suits_element_teams = commutes<Reducer> && sizeof(state_t<Reducer>) <= 32;

template <class Reader, class Reducer, class Out>
struct segments_call {
  static_assert(is_reader<Reader>);

  static constexpr bool has_teams = has_columns<Reader> || suits_element_teams<Reducer>;
  static constexpr bool may_repay_merge_path = !has_cells<Reader> &&
                                               sizeof(state_t<Reducer>) <= 8 &&
                                               (has_indices<Reader> || Reader::item_bytes >= 4);

  const char* name;
  Reader reader;
  segment_offsets offsets;
  Reducer reducer;
  segment_sink<Out> sink;

  bool is_empty() const { return offsets.count == 0 || sink.out.columns == 0; }
  std::int64_t work() const { return offsets.limit; }

  /// The library gives each segment a block, or each column of each segment a thread.
  ranking rank(const thresholds& card) const {
    constexpr std::int64_t too_short_for_a_block = 64;
    // With few segments of unknown lengths, a long one would set a single thread's pace.
    const bool has_short_rows = offsets.is_uniform()
                                    ? offsets.length <= too_short_for_a_block
                                    : offsets.limit <= too_short_for_a_block * offsets.count &&
                                          offsets.count >= 128 * card.multiprocessors;
    const bool has_merge_path = !has_columns<Reader> && !(has_teams && offsets.is_late());
    return ranking{}
        .prefer(routes::merge_path, has_merge_path && repays_merge_path(card))
        .then(routes::teams, has_teams)
        .then(routes::merge_path, has_merge_path)
        .prefer(routes::cub_for, has_short_rows)
        .then(routes::cub_segmented, !has_columns<Reader> && !offsets.is_late())
        .then(routes::cub_for);
  }

  /// It takes three launches, and has less to do for each of many short segments.
  bool repays_merge_path(const thresholds& card) const {
    if (!may_repay_merge_path || offsets.limit / 512 > offsets.count) return false;
    if constexpr (has_indices<Reader>) {
      return reader.indices.values.is_int32() && offsets.limit >= card.merge_path_entries;
    } else {
      // Without indices, an entry takes a quarter of the time.
      return !offsets.is_uniform() && offsets.limit >= 4 * card.merge_path_entries &&
             offsets.limit / 2 >= offsets.count;
    }
  }

  std::string signature() const {
    return concat(reader.signature(), ",c", sink.out.columns, ",s", bits_of(offsets.count), ',',
                  reducer_name<Reducer>(), ',', type_name<Out>());
  }
};

template <class Reader, class Reducer, class Out>
segments_call(const char*, Reader, segment_offsets, Reducer, segment_sink<Out>)
    -> segments_call<Reader, Reducer, Out>;

template <class T, class Reducer, class Out>
inline constexpr bool is_precompiled<segments_call<element_source<T>, Reducer, Out>> =
    is_stock_reduction<T, Reducer, Out>;

template <class T, class Reducer, class Out>
inline constexpr bool is_precompiled<segments_call<row_source<T>, Reducer, Out>> =
    is_stock_reduction<T, Reducer, Out>;

/// The call with the counts that its offsets wait for, where those can be read.
template <class Call>
WARPFIT_HOST_DEVICE Call cut_call(Call call) {
  call.offsets = call.offsets.cut();
  return call;
}

/// check_offset for every offset.
void check_offsets(gpu_call& gpu, const segment_offsets& offsets);

}  // namespace warpfit::detail
