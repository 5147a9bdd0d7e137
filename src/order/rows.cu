#include "order/rows.hpp"

#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {
namespace {

WARPFIT_HOST_DEVICE void move_word(const row_move& move, std::int64_t row, std::int64_t word) {
  // After a bad offset, which has been reported, a part of the order may be unwritten.
  const std::int64_t source =
      move.order.size == 0 ? row : within(move.order[row], 0, move.order.size - 1);
  const move_column& column = move.column;
  with_word(column.word, [&](auto type) {
    using bits = decltype(type);
    if constexpr (sizeof type <= 8) {
      if (column.from.data == nullptr) {
        column.to.at<bits>(row, word) = static_cast<bits>(source);
        return;
      }
    }
    column.to.at<bits>(row, word) = column.from.at<bits>(source, word);
  });
}

// Neighbouring threads take neighbouring words, across the ends of rows.
__global__ void move_rows_kernel(const __grid_constant__ row_move move,
                                 divider<std::int64_t> by_words) {
  const segment_offsets offsets = move.offsets.cut();
  const std::int64_t first = offsets[0];
  for (const std::int64_t cell : grid_stride(offsets.covered() * move.column.words)) {
    const auto [row, word] = by_words.divide(cell);
    move_word(move, first + row, word);
  }
}

}  // namespace

move_column column_for(const char* operation, const carried_array& array) {
  if (array.from.data != nullptr) return move_column_of(operation, array.from, array.to, nullptr);
  const auto bytes = static_cast<int>(array.to.element_bytes);
  auto* to = static_cast<std::byte*>(const_cast<void*>(array.to.data));
  return {{}, {to, array.to.row_stride * bytes, bytes}, 1, bytes, {}};
}

region dense_at(const void* data, region like) {
  like.data = data;
  like.row_stride = like.columns;
  like.column_stride = 1;
  return like;
}

void move_rows(gpu_call& gpu, const row_move& move) {
  constexpr int threads = 256;
  const std::int64_t blocks =
      std::min(cuda::ceil_div(move.offsets.limit * move.column.words, threads),
               few_waves(gpu.device(), threads));
  gpu.launch(move_rows_kernel, launch_config{grid_dims{blocks}, block_dims{threads}}, move,
             divider<std::int64_t>{move.column.words});
}

void move_rows(host_call& host, const row_move& move) {
  const segment_offsets offsets = move.offsets.cut();
  for_each(host, offsets.covered(), [&, first = offsets[0]](std::int64_t row) {
    for (std::int64_t word = 0; word < move.column.words; ++word)
      move_word(move, first + row, word);
  });
}

region copy_to_scratch(gpu_call& gpu, const region& from, const segment_offsets& offsets) {
  const region copy =
      dense_at(std::get<0>(gpu.scratch(room_for<std::byte>{dense_bytes(from)})), from);
  move_rows(gpu, {column_for(gpu.operation(), {from, copy}), {}, offsets});
  return copy;
}

}  // namespace warpfit::detail
