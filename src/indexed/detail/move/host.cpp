#include "indexed/detail/move/call.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

template <direction Way, class Word, class RowAt>
void move_entries(const move_column given, std::int64_t begin, std::int64_t end, RowAt row_at) {
  using move = word_move<Way, Word>;
  const auto move_all = [&](const move_column& column, std::int64_t words) {
    for (std::int64_t entry = begin; entry < end; ++entry) {
      const std::int64_t row = row_at(entry);
      for (std::int64_t word = 0; word < words; ++word)
        move::store(column, entry, row, word, move::load(column, entry, row, word));
    }
  };
  if (given.is_flat()) return move_all(as_flat<Word>(given), 1);
  move_all(given, given.words);
}

}  // namespace

void move_on_host(host_call& host, const move_call& call) {
  // Threads that wrote to a small table would mostly pass its cache lines to and fro.
  const bool stays_on_one =
      call.way == direction::scatter && call.indices.limit * call.columns.row_bytes() <= 64 << 10;
  const std::int64_t grain =
      stays_on_one
          ? call.entries()
          : cuda::ceil_div(host_grain, std::max<std::int64_t>(call.columns.at[0].words, 1));
  for_each_range(call.count.cut(call.entries()), grain, [&](std::int64_t begin, std::int64_t end) {
    call.indices.with_row_at(host.faults(), [&](auto row_at) {
      for (const move_column& column : call.columns) {
        with_direction(call.way, [&](auto way) {
          with_word(column.word, [&](auto word) {
            move_entries<decltype(way)::value, decltype(word)>(column, begin, end, row_at);
          });
        });
      }
    });
  });
}

}  // namespace warpfit::detail
