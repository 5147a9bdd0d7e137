#include "parts/write/across_layouts.hpp"

#include <warpfit/parts/write/row_major.hpp>
#include <warpfit/runtime/tuning/fitted.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {
namespace {

constexpr int tile_entries = 256;  // and threads

/// The most words of a row that a tile has.
template <class Word>
constexpr int widest_strip = sizeof(Word) <= 4 ? 16 : 64 / sizeof(Word);

struct tile_grid {
  divider<int> by_width;            // of a strip
  divider<std::int64_t> by_strips;  // in a row
  bool has_strips_outside;          // all entries of one strip come before the next strip's
};

// A block moves a tile of 256 entries by a strip of their words, through shared memory. So on
// either side its threads can lie along what is contiguous there: the entries of a column, or the
// words of a row. A column-major table is taken strip by strip, and the few columns in use then
// stay in L2.
template <class Word>
__global__ void __launch_bounds__(tile_entries, resident_at_most(4, tile_entries))
    across_layouts_kernel(const __grid_constant__ layout_move move, tile_grid grid,
                          const __grid_constant__ fault_reporter faults) {
  using indexed = layout_move::indexed;
  constexpr int most = widest_strip<Word>;
  __shared__ Word staged[most][tile_entries + 2];
  __shared__ std::int64_t rows[tile_entries];
  const move_column& column = move.column;
  const int thread = static_cast<int>(threadIdx.x);
  const std::int64_t entries = move.count.cut(move.entries);
  const std::int64_t tiles = cuda::ceil_div(entries, tile_entries);

  for (std::int64_t job = blockIdx.x; job < tiles * grid.by_strips.divisor(); job += gridDim.x) {
    const std::int64_t tile =
        grid.has_strips_outside ? job % tiles : grid.by_strips.divide(job).quotient;
    const std::int64_t strip =
        grid.has_strips_outside ? job / tiles : grid.by_strips.divide(job).remainder;
    const std::int64_t first = tile * tile_entries;
    const std::int64_t first_word = strip * grid.by_width.divisor();
    const auto size = static_cast<int>(within(entries - first, 0, tile_entries));
    const auto width =
        static_cast<int>(within(column.words - first_word, 0, grid.by_width.divisor()));

    __syncthreads();
    if (move.side != indexed::neither && thread < size)
      rows[thread] = move.indices.at(first + thread, faults);
    __syncthreads();

    // Calls visit(k, entry, word) for each of the thread's cells on one side.
    const auto for_each_cell = [&](const word_rows& side, auto visit) {
      const int own = own_thread();
      if (side.is_column_major()) {
#pragma unroll
        for (int k = 0; k < most; ++k) {
          if (own < size && k < width) visit(k, own, k);
        }
        return;
      }
#pragma unroll
      for (int k = 0; k < most; ++k) {
        const auto [entry, word] = grid.by_width.divide(own + k * tile_entries);
        if (entry < size && word < width) visit(k, entry, word);
      }
    };
    Word held[most] = {};
    for_each_cell(column.from, [&](int k, int entry, int word) {
      const std::int64_t row = move.side == indexed::source ? rows[entry] : first + entry;
      if (row != absent) held[k] = column.from.at<Word>(row, first_word + word);
    });
    for_each_cell(column.from, [&](int k, int entry, int word) { staged[word][entry] = held[k]; });
    __syncthreads();
    for_each_cell(column.to, [&](int /*k*/, int entry, int word) {
      const std::int64_t row = move.side == indexed::neither ? 0 : rows[entry];
      if (row == absent && !move.fills) return;
      column.to.at<Word>(move.side == indexed::target ? row : first + entry, first_word + word) =
          row != absent ? staged[word][entry]
                        : from_bits<pack<Word, 16 / sizeof(Word)>>(column.fill.repeated).at[0];
    });
  }
}

void launch_tiles(gpu_call& gpu, const layout_move& move) {
  const move_column& column = move.column;
  const word_rows& table = move.side == layout_move::indexed::source ? column.from : column.to;
  const bool is_by_column =
      move.side != layout_move::indexed::neither && table.is_column_major() && !move.are_rising;
  with_word(column.word, [&](auto type) {
    using word = decltype(type);
    const std::int64_t cached =
        gpu.card().l2_window_bytes / (std::max<std::int64_t>(move.indices.limit, 1) * column.word);
    const std::int64_t most = is_by_column
                                  ? within(cached, widest_strip<word> / 2, widest_strip<word>)
                                  : widest_strip<word>;
    const std::int64_t strips = cuda::ceil_div(column.words, most);
    const std::int64_t blocks =
        std::min({cuda::ceil_div(move.entries, tile_entries) * strips,
                  most_blocks(gpu.device(), move.count, tile_entries), std::int64_t{INT32_MAX}});
    gpu.launch(across_layouts_kernel<word>,
               launch_config{grid_dims{blocks}, block_dims{tile_entries}}, move,
               tile_grid{divider<int>{cuda::ceil_div(column.words, strips)},
                         divider<std::int64_t>{strips}, is_by_column},
               gpu.faults());
  });
}

/// Points `column.from` at a row-major copy of its `rows`, if that pays and there is room.
bool copy_source(gpu_call& gpu, move_column& column, std::int64_t rows, std::int64_t rows_read) {
  using fit = fitted::layouts;
  if (!column.from.is_column_major() || column.words < fit::least_copied_columns ||
      rows_read * column.words < fit::least_values_read ||
      rows > fit::most_rows_for_a_read * rows_read)
    return false;
  move_column copy = column;
  try {
    copy.to = {std::get<0>(gpu.scratch(room_for<std::byte>{rows * column.row_bytes()})),
               column.row_bytes(), column.word};
  } catch (const scratch_exhausted&) {
    return false;
  }
  launch_tiles(gpu, {copy, rows});
  column.from = copy.to;
  return true;
}

}  // namespace

void move_across_layouts(gpu_call& gpu, layout_move move) {
  // A count may be far below its bound, and then the copy would not pay.
  if (move.side == layout_move::indexed::source && !move.count.is_set())
    copy_source(gpu, move.column, move.indices.limit, move.entries);
  launch_tiles(gpu, move);
}

const void* row_major_copy(gpu_call& gpu, const region& table, std::int64_t rows_read) {
  if (common_word(table.element_bytes, table.data) != table.element_bytes) return nullptr;
  move_column column = move_column_of(gpu.operation(), table, table, nullptr);
  return copy_source(gpu, column, table.rows, rows_read) ? column.from.data : nullptr;
}

}  // namespace warpfit::detail
