#include "parts/write/words.hpp"

#include <utility>
#include <vector>

namespace warpfit::detail {
namespace {

std::int64_t row_stride_bytes(const region& r) {
  return (r.rows > 1 ? r.row_stride : r.columns) * r.element_bytes;
}

word_rows words_of(const region& r, int word) {
  return {static_cast<std::byte*>(const_cast<void*>(r.data)), row_stride_bytes(r),
          has_contiguous_rows(r) ? word : r.column_stride * r.element_bytes};
}

}  // namespace

fill_pattern fill_pattern::of(const void* value, std::int64_t element_bytes, int word) {
  fill_pattern pattern{{}, nullptr, element_bytes};
  if (value == nullptr) return pattern;
  if (word % element_bytes != 0) {
    pattern.element = static_cast<const std::byte*>(value);
    return pattern;
  }
  for (std::int64_t at = 0; at < word; at += element_bytes) {
    std::memcpy(reinterpret_cast<std::byte*>(&pattern.repeated) + at, value,
                static_cast<std::size_t>(element_bytes));
  }
  return pattern;
}

void upload_patterns(gpu_call& gpu, span<fill_pattern* const> patterns) {
  std::vector<std::byte> elements;
  for (const fill_pattern* p : patterns) {
    if (p->element != nullptr)
      elements.insert(elements.end(), p->element, p->element + p->element_bytes);
  }
  if (elements.empty()) return;
  const std::byte* next = gpu.upload(span_of(elements));
  for (fill_pattern* p : patterns) {
    if (p->element != nullptr) p->element = std::exchange(next, next + p->element_bytes);
  }
}

move_column move_column_of(const char* operation, const region& from, const region& to,
                           const void* fill) {
  const std::int64_t element = to.element_bytes;
  const std::int64_t row_bytes = to.columns * element;
  int word =
      common_word(row_bytes, from.data, to.data, row_stride_bytes(from), row_stride_bytes(to));
  if (!has_contiguous_rows(from) || !has_contiguous_rows(to)) {
    word = common_word(element, from.data, to.data);
    if (word != element) {
      refuse(operation, "rows that are not contiguous need aligned elements of 1, 2, 4, 8 or 16 ",
             "bytes; these have ", element, " bytes, aligned to ", word);
    }
  }
  if (fill != nullptr && word % element != 0) word = common_word(word, element);
  return {words_of(from, word), words_of(to, word), row_bytes / word, word,
          fill_pattern::of(fill, element, word)};
}

}  // namespace warpfit::detail
