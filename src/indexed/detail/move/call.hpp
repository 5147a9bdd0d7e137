// A gather or scatter after its checks.
#pragma once

#include <warpfit/indexed/detail/move/request.hpp>
#include <warpfit/sizing/divider.hpp>

#include "parts/write/words.hpp"

namespace warpfit::detail {

struct move_call {
  const char* name;
  direction way;
  checked_indices indices;
  move_columns columns;
  const binned_indices* planned_bins;  // null unless a plan has some that suit the columns
  std::uint64_t identity = 0;          // see sample_memo
  late_count count = {};

  std::int64_t entries() const { return indices.values.size; }

  late_count words_of(const move_column& column) const {
    return count.of_items(entries(), column.words);
  }

  window_choice windows(const thresholds& card) const;
  ranking rank(const thresholds& card) const;

  std::int64_t work() const { return entries(); }
  std::string signature() const {
    std::string text = planned_bins != nullptr ? "plan," : "";
    for (const move_column& column : columns) text += concat(column.words, 'w', column.word, ',');
    return concat(text, 'i', 8 * indices.values.width, ",t", bits_of(indices.limit));
  }
};

/// Moves one word of an entry whose row is known already, for zips and for the host. The two steps
/// let a thread have several in flight.
template <direction Way, class Word>
struct word_move {
  WARPFIT_HOST_DEVICE static Word load(const move_column& column, std::int64_t entry,
                                       std::int64_t row, std::int64_t word) {
    if constexpr (Way == direction::scatter) {
      return column.from.at<Word>(entry, word);
    } else {
      return row == absent ? column.fill.at<Word>(word) : column.from.at<Word>(row, word);
    }
  }

  WARPFIT_HOST_DEVICE static void store(const move_column& column, std::int64_t entry,
                                        std::int64_t row, std::int64_t word, Word value) {
    if constexpr (Way == direction::gather) {
      column.to.at<Word>(entry, word) = value;
    } else {
      if (row != absent) column.to.at<Word>(row, word) = value;
    }
  }
};

/// Calls f with the direction as a compile-time constant.
template <class F>
void with_direction(direction way, F f) {
  if (way == direction::gather) return f(std::integral_constant<direction, direction::gather>{});
  f(std::integral_constant<direction, direction::scatter>{});
}

void move_on_host(host_call& host, const move_call& call);
void move_on_gpu(gpu_call& gpu, move_call call);
void move_with_cub(gpu_call& gpu, const move_call& call);

/// The direct kernel, behind a gate.
void move_directly(gpu_call& gpu, const move_call& call, const window_gate& gate);

void move_column_major(gpu_call& gpu, const move_call& call);

/// with_word, for the sizes that may pass through windows.
template <direction Way, class F>
void with_windowed_word(int bytes, F f) {
  with_word(bytes, [&](auto word) {
    if constexpr (sizeof word <= widest_entry(use_of(Way))) f(word);
  });
}

/// The windowed kernels, and the scratch in which they hold the values.
std::int64_t binned_bytes(const move_call& call, const window_shape& shape);
void gather_by_window(gpu_call& gpu, const move_call& call, const binned_indices& bins,
                      std::byte* ranked);
void scatter_by_window(gpu_call& gpu, const move_call& call, const binned_indices& bins,
                       std::byte* values);

/// Puts the values that were gathered by window in the order of the indices. With windows in L2
/// they lie in the output already, and with windows in shared memory in `ranked`. `next` is a
/// word that is 0.
void restore_order(gpu_call& gpu, const binned_indices& bins, unsigned* next,
                   const move_column& column, const std::byte* ranked);

}  // namespace warpfit::detail
