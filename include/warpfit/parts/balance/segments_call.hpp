// The one call behind segments, rows, columns, bags and planned scatters.
#pragma once

#include <string>

#include <warpfit/parts/balance/known_bags.hpp>
#include <warpfit/parts/balance/offsets.hpp>
#include <warpfit/parts/read/cells.hpp>
#include <warpfit/parts/read/loop.hpp>
#include <warpfit/parts/read/scores.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/parts/write/either_sink.hpp>
#include <warpfit/runtime/dispatch/gpu_call.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>

namespace warpfit::detail {

/// The route `teams` reorders a segment's elements, and passes states between lanes. Other reducers
/// are left to the route `merge_path`.
template <class Reducer>
inline constexpr bool suits_element_teams = commutes<Reducer> && sizeof(state_t<Reducer>) <= 32;

/// The reader's part of a tuning key.
template <class Reader>
std::string segments_signature([[maybe_unused]] const Reader& reader) {
  if constexpr (is_bag<Reader>) {
    const auto bag = detail::parts_of(reader);
    return concat(type_name<typename decltype(bag)::entry>(), ",t", bits_of(bag.table.size()));
  } else if constexpr (is_cells<Reader>) {
    return type_name<typename Reader::value>() + (is_padded<Reader> ? "" : ",cells");
  } else if constexpr (is_memory<Reader>) {
    return type_name<typename Reader::value>() + ",rows";
  } else {
    return type_name<Reader>();
  }
}

/// The reader is one of these:
/// - a matrix in memory, whose rows are reduced column by column;
/// - a bag of elements or of rows;
/// - a cells_reader. Its segments are its rows, unless it is a plain array;
/// - a loop_reader, whose offsets have no input to bound them;
/// - any other array, which is a view.
template <class Reader, class Reducer, class Sink>
struct segments_call {
  static constexpr bool has_views =
      !Reader::is_matrix && !is_bag<Reader> && !is_cells<Reader> && !is_loop<Reader>;
  static constexpr bool has_teams = Reader::is_matrix || suits_element_teams<Reducer>;
  /// Bags do not: the merge path gains a tenth on scattered indices, but loses a quarter on those
  /// of a mesh.
  static constexpr bool may_repay_merge_path = (!is_cells<Reader> || is_padded<Reader>) &&
                                               !is_bag<Reader> && sizeof(state_t<Reducer>) <= 8 &&
                                               Reader::item_bytes >= 4;
  /// On a view, it is compiled only where it can win.
  static constexpr bool has_merge_path =
      !Reader::is_matrix && !is_loop<Reader> && (!has_views || !has_teams || may_repay_merge_path);

  const char* name;
  Reader reader;
  segment_offsets offsets;
  Reducer reducer;
  Sink sink;
  bool is_aligned = find_alignment();  // whether a view's arrays all have their packs in one place

  bool is_empty() const { return offsets.count == 0 || sink.columns() == 0; }
  std::int64_t work() const { return offsets.limit; }
  std::int64_t values() const { return std::max(offsets.limit, offsets.count) * sink.columns(); }

  /// The library gives each segment a block, or each column of each segment a thread.
  ranking rank(const thresholds& card) const {
    // With few segments of unknown lengths, a long one would set a single thread's pace.
    constexpr std::int64_t short_length = fitted::segments::too_short_for_a_block;
    const bool are_short =
        offsets.is_uniform()
            ? offsets.length <= short_length
            : offsets.limit <= short_length * offsets.count &&
                  offsets.count >= fitted::segments::enough_threads * card.multiprocessors;
    // Where there are teams, they alone read counts.
    const bool can_take_merge_path = has_merge_path && !(has_teams && offsets.is_late());
    return ranking{}
        .prefer(routes::merge_path, can_take_merge_path && repays_merge_path(card))
        .then(routes::teams, has_teams)
        .then(routes::merge_path, can_take_merge_path)
        .prefer(routes::cub_for, are_short)
        .then(routes::cub_segmented, !Reader::is_matrix && !is_loop<Reader> && !offsets.is_late())
        .then(routes::cub_for);
  }

  /// The merge path takes three launches, but has less to do for each of many short segments.
  bool repays_merge_path(const thresholds& card) const {
    return may_repay_merge_path && !offsets.is_uniform() &&
           offsets.limit >= card.merge_path_entries && offsets.limit / 2 >= offsets.count &&
           offsets.limit / fitted::merge_path::longest_mean <= offsets.count;
  }

  std::string signature() const {
    return concat(detail::segments_signature(reader), ",c", sink.columns(), ",s",
                  bits_of(offsets.count), ',', reducer_name<Reducer>(), ',',
                  type_name<typename Sink::value>());
  }

  bool find_alignment() const {
    if constexpr (has_views) {
      return detail::aligns_together<Reader::pack_size>(reader);
    } else {
      return false;
    }
  }
};

template <class Reader, class Reducer, class Sink>
segments_call(const char*, Reader, segment_offsets, Reducer, Sink)
    -> segments_call<Reader, Reducer, Sink>;

/// The same call, in the type that its kernels are compiled for. Bags of 16 bits have one for both
/// of their usual outputs.
template <class Reader, class Reducer, class Sink>
auto sharing_kernels(const segments_call<Reader, Reducer, Sink>& call) {
  if constexpr (is_bag<Reader>) {
    using entry = typename decltype(detail::parts_of(call.reader))::entry;
    if constexpr (is_narrow_float<entry> &&
                  is_one_of<Sink, memory_sink<entry>, memory_sink<float>>) {
      return segments_call{call.name, call.reader, call.offsets, call.reducer,
                           either_sink<entry>{call.sink}};
    } else {
      return call;
    }
  } else {
    return call;
  }
}

}  // namespace warpfit::detail
