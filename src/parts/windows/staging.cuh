// Moving a tile or a window between global and shared memory, with a block of 1,024 threads.
#pragma once

#include <cuda_pipeline.h>

#include <warpfit/core/word.hpp>
#include <warpfit/parts/windows/windows.hpp>

namespace warpfit::detail {

/// The consecutive words that a thread takes at a time.
template <class Word>
inline constexpr int own_words =
    static_cast<int>(cuda::std::min<std::int64_t>(pack_items<Word>, 4));

template <class Word>
using word_pack = pack<Word, own_words<Word>>;

/// The words from `first` on, as far as they lie before `end`.
template <class Word>
__device__ word_pack<Word> load_words(const Word* words, int first, int end) {
  if (first + own_words<Word> <= end) return load_pack<own_words<Word>>(words + first);
  word_pack<Word> values{};
#pragma unroll
  for (int k = 0; k < own_words<Word>; ++k) {
    if (first + k < end) values.at[k] = words[first + k];
  }
  return values;
}

template <class Word>
__device__ void store_words(Word* words, int first, int end, const word_pack<Word>& values) {
  if (first + own_words<Word> <= end) return store_pack(words + first, values);
#pragma unroll
  for (int k = 0; k < own_words<Word>; ++k) {
    if (first + k < end) words[first + k] = values.at[k];
  }
}

template <class Word>
__device__ void start_staging_word(Word* to, const Word* from) {
  if constexpr (sizeof(Word) >= 4) {
    __pipeline_memcpy_async(to, from, sizeof(Word));
  } else {
    *to = *from;
  }
}

/// Starts an asynchronous copy into shared memory, which must be aligned to 16 bytes. The copy is
/// complete after __pipeline_wait_prior(0) and a barrier.
template <class Word>
__device__ void start_staging(Word* to, const Word* from, int count) {
  constexpr int wide = pack_items<Word>;
  const int own = static_cast<int>(threadIdx.x);
  const int packed = misalignment<wide>(from) == 0 ? count / wide * wide : 0;
  for (int i = own * wide; i < packed; i += largest_block * wide)
    __pipeline_memcpy_async(to + i, from + i, widest_access);
#pragma unroll 4
  for (int i = packed + own; i < count; i += largest_block) start_staging_word(to + i, from + i);
  __pipeline_commit();
}

/// Copies out of shared memory, into scratch that is aligned and padded to 16 bytes.
__device__ inline void unstage(void* to, const void* from, int bytes) {
#pragma unroll 4
  for (int i = static_cast<int>(threadIdx.x); i * widest_access < bytes; i += largest_block)
    static_cast<uint4*>(to)[i] = static_cast<const uint4*>(from)[i];
}

/// The positions that a thread's words, from `first` on, take in the binned tile. slots[entry] is
/// the position of that entry's row.
template <class Word>
__device__ pack<int, own_words<Word>> slotted_words(const std::uint16_t* slots,
                                                    const divider<int>& by_words, int first) {
  pack<int, own_words<Word>> slotted;
  if (by_words.divisor() == 1) {
    const auto own = load_aligned<own_words<Word>>(slots + first);
#pragma unroll
    for (int k = 0; k < own_words<Word>; ++k) slotted.at[k] = own.at[k];
    return slotted;
  }
#pragma unroll
  for (int k = 0; k < own_words<Word>; ++k) {
    const auto [entry, word] = by_words.divide(first + k);
    slotted.at[k] = slots[entry] * by_words.divisor() + word;
  }
  return slotted;
}

}  // namespace warpfit::detail
