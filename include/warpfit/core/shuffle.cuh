// Shuffles of any type that can be copied as bytes. CUB has the same, but only the library path
// includes CUB, whose headers would lengthen every user's compile.
#pragma once

#include <type_traits>

namespace warpfit::detail {

/// Passes each word of a value through `shuffle`. The words are as wide as its alignment allows.
template <class T, class Shuffle>
__device__ __forceinline__ T shuffle_words(T value, Shuffle shuffle) {
  using narrow = std::conditional_t<alignof(T) == 2, unsigned short, unsigned char>;
  using word = std::conditional_t<alignof(T) >= 4, unsigned, narrow>;
  auto* words = reinterpret_cast<word*>(&value);
#pragma unroll
  for (unsigned w = 0; w < sizeof(T) / sizeof(word); ++w)
    words[w] = static_cast<word>(shuffle(unsigned{words[w]}));
  return value;
}

/// The value of a lane. All of the `members` call it.
template <class T>
__device__ __forceinline__ T shuffle(const T& value, int lane, unsigned members = ~0U) {
  return detail::shuffle_words(value,
                               [=](unsigned word) { return __shfl_sync(members, word, lane); });
}

/// The value of an earlier lane, or this lane's own if there is none. The whole warp calls it.
template <class T>
__device__ __forceinline__ T shuffle_up(const T& value, int distance) {
  return detail::shuffle_words(value,
                               [=](unsigned word) { return __shfl_up_sync(~0U, word, distance); });
}

/// The same from a later lane.
template <class T>
__device__ __forceinline__ T shuffle_down(const T& value, int distance) {
  return detail::shuffle_words(
      value, [=](unsigned word) { return __shfl_down_sync(~0U, word, distance); });
}

}  // namespace warpfit::detail
