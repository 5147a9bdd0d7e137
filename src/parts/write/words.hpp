// One array of a gather, a scatter or a selection, seen as rows of words.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>

#include <warpfit/core/region.hpp>
#include <warpfit/core/word.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>

namespace warpfit::detail {

/// Strides are in bytes.
struct word_rows {
  std::byte* data;
  std::int64_t row_stride;
  std::int64_t word_stride;

  WARPFIT_HOST_DEVICE bool is_column_major() const { return row_stride < word_stride; }

  template <class Word>
  WARPFIT_HOST_DEVICE Word& at(std::int64_t row, std::int64_t word) const {
    return *reinterpret_cast<Word*>(data + row * row_stride + word * word_stride);
  }
};

/// The words of a row that is filled with one value. Where a word holds whole elements they are all
/// alike; else the element's own words repeat, and are read from memory.
struct fill_pattern {
  uint4 repeated;
  const std::byte* element;  // on the host until the path makes it reachable
  std::int64_t element_bytes;

  /// `value` may be null, for zeros.
  static fill_pattern of(const void* value, std::int64_t element_bytes, int word);

  template <class Word>
  WARPFIT_HOST_DEVICE Word at(std::int64_t word) const {
    Word result;
    if (element != nullptr) {
      memcpy(&result, element + word * std::int64_t{sizeof(Word)} % element_bytes, sizeof result);
    } else {
      const uint4 words = repeated;
      memcpy(&result, &words, sizeof result);
    }
    return result;
  }
};

/// Copies the elements of those patterns that have one to the device, and points them there.
void upload_patterns(gpu_call& gpu, span<fill_pattern* const> patterns);

struct move_column {
  word_rows from;
  word_rows to;
  std::int64_t words;  // in a row
  int word;            // its size in bytes
  fill_pattern fill;

  WARPFIT_HOST_DEVICE std::int64_t row_bytes() const { return words * word; }

  /// Whether a side has its words side by side, with nothing between the rows.
  WARPFIT_HOST_DEVICE bool is_dense(const word_rows& side) const {
    return words != 0 && side.row_stride == row_bytes() && (words == 1 || side.word_stride == word);
  }

  WARPFIT_HOST_DEVICE bool is_dense() const { return is_dense(from) && is_dense(to); }

  bool is_column_major() const {
    return words > 1 && (from.is_column_major() || to.is_column_major());
  }

  /// Whether both sides are plain arrays of one word each.
  WARPFIT_HOST_DEVICE bool is_flat() const { return words == 1 && is_dense(); }
};

struct move_columns {
  move_column at[most_columns];
  int count;

  const move_column* begin() const { return at; }
  const move_column* end() const { return at + count; }

  std::int64_t row_bytes() const {
    std::int64_t bytes = 0;
    for (const move_column& column : *this) bytes += column.row_bytes();
    return bytes;
  }
  std::int64_t widest_row() const {
    std::int64_t bytes = 0;
    for (const move_column& column : *this)
      bytes = cuda::std::max<std::int64_t>(bytes, column.row_bytes());
    return bytes;
  }
  bool are_dense() const {
    return std::all_of(begin(), end(), [](const move_column& one) { return one.is_dense(); });
  }
  bool are_flat() const { return std::all_of(begin(), end(), std::mem_fn(&move_column::is_flat)); }
};

/// The column with what is known of a plain array made constant.
template <class Word>
WARPFIT_HOST_DEVICE move_column as_flat(move_column column) {
  column.from.row_stride = sizeof(Word);
  column.to.row_stride = sizeof(Word);
  column.fill.element = nullptr;
  return column;
}

/// Takes the widest word that both sides allow. Throws for a layout that no word fits.
move_column move_column_of(const char* operation, const region& from, const region& to,
                           const void* fill);

}  // namespace warpfit::detail
