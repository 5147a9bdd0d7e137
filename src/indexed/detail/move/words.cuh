// A stored gather or scatter as a Move of kernel.cuh, whose values are words.
#pragma once

#include <warpfit/indexed/detail/move/kernel.cuh>

#include "indexed/detail/move/call.hpp"

namespace warpfit::detail {

/// The fill of a gather of rows, whose elements may have several words.
template <class Word>
struct word_fill {
  fill_pattern pattern;

  WARPFIT_HOST_DEVICE Word operator()(std::int64_t column) const {
    return pattern.at<Word>(column);
  }
};

enum class word_layout {
  elements,    ///< both sides are plain arrays of one word each
  dense_rows,  ///< the side that is not indexed has its words side by side
  any,
};

template <direction Way, class Word, class Position, word_layout Layout>
auto word_move_of(const checked_indices& indices, const move_column& column) {
  constexpr bool has_rows = Layout != word_layout::elements;
  constexpr bool has_strides = Layout == word_layout::any;
  const auto rows_of_side = [&](const word_rows& side, std::int64_t rows) {
    constexpr std::int64_t bytes = sizeof(Word);
    return strided<Word>{reinterpret_cast<Word*>(side.data), rows, column.words,
                         side.row_stride / bytes, side.word_stride / bytes};
  };
  const divider<Position> by_words{column.words};
  if constexpr (Way == direction::gather) {
    using table = memory_reader<Word, has_rows>;
    using fill = std::conditional_t<has_rows, word_fill<Word>, uniform_fill<Word>>;
    gathered_reader<table, checked_indices, fill> from{
        table{input_rows(rows_of_side(column.from, indices.limit))}, indices};
    if constexpr (has_rows) {
      from.fill = {column.fill};
    } else {
      from.fill = {{{column.fill.at<Word>(0)}}};
    }
    using sink = memory_sink<Word, has_strides>;
    return move_packs<1, Position, has_rows, decltype(from), in_order, sink>{
        from, {}, {rows_of_side(column.to, indices.size())}, by_words};
  } else {
    using reader = memory_reader<Word, has_strides>;
    return move_packs<1, Position, has_rows, reader, checked_indices, memory_sink<Word, has_rows>>{
        reader{input_rows(rows_of_side(column.from, indices.size()))},
        indices,
        {rows_of_side(column.to, indices.limit)},
        by_words};
  }
}

/// Launches a Move over rows of `Word`. Positions of 64 bits leave registers for fewer words.
template <class Word, class Move>
void launch_rows(gpu_call& gpu, const Move& move, std::int64_t size, const late_count& count,
                 const window_gate& gate = {}, const integer_array& indices = {}) {
  constexpr fitted::move_loop loop = fitted::moves::rows(sizeof(Word));
  constexpr int batch =
      sizeof(typename Move::position) == 4 ? loop.batch : fitted::moves::rows(widest_access).batch;
  launch_move<batch>(gpu, move, size, loop, count, gate, indices);
}

/// One word at a time, for the library path.
template <class Move>
struct move_one {
  Move move;
  fault_reporter faults;

  __device__ void operator()(typename Move::position i) const {
    move.template take<1>(whole_at<typename Move::position>{i, 0}, faults);
  }
};

}  // namespace warpfit::detail
