#include "indexed/detail/move/call.hpp"

namespace warpfit::detail {
namespace {

template <direction Way>
void move_entry(const move_column& column, std::int64_t entry, std::int64_t row) {
  with_word(column.word, [&](auto type) {
    using move = word_move<Way, decltype(type)>;
    for (std::int64_t word = 0; word < column.words; ++word) {
      move::store(column, entry, row, word, move::load(column, entry, row, word));
    }
  });
}

}  // namespace

void move_on_host(host_call& host, const move_call& call) {
  const fault_reporter faults = host.faults();
  const std::int64_t grain = divide_up(host_grain, greater(call.columns.at[0].words, 1));
  with_direction(call.way, [&](auto way) {
    for_each_chunk(call.entries(), grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t entry = begin; entry < end; ++entry) {
        const std::int64_t row = call.indices.at(entry, faults);
        for (int c = 0; c < call.columns.count; ++c)
          move_entry<decltype(way)::value>(call.columns.at[c], entry, row);
      }
    });
  });
}

}  // namespace warpfit::detail
