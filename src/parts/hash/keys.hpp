// The columns of a key are joined into one value of up to 128 bits. Floating numbers are normalised
// first, so that +0 and -0 are one key, and so are all NaNs.
#pragma once

#include <warpfit/parts/hash/slots.hpp>
#include <warpfit/parts/read/key_column.hpp>

namespace warpfit::detail {

struct key_columns {
  key_column at[largest_key];
  int count;
  int bytes;  // of all columns together

  static key_columns of(span<const key_column> columns) {
    key_columns keys{};
    for (const key_column& column : columns) {
      keys.at[keys.count++] = column;
      keys.bytes += column.bytes;
    }
    return keys;
  }

  /// found[k] = the key at position(k).
  template <bool Wide, int N, class Position>
  WARPFIT_HOST_DEVICE void read(key_bits (&found)[N], Position position) const {
    WARPFIT_UNROLL
    for (key_bits& key : found) key = {};
    WARPFIT_KEEP_ROLLED
    for (int c = 0; c < count; ++c) {
      const key_column& column = at[c];
      std::uint64_t bits[N];
      with_number(column.bytes, [&](auto word) {
        WARPFIT_UNROLL
        for (int k = 0; k < N; ++k)
          bits[k] = streamed(static_cast<const decltype(word)*>(column.keys) + position(k));
      });
      if (column.infinity != 0) {
        WARPFIT_UNROLL
        for (std::uint64_t& number : bits) number = canonical_bits(number, column.infinity);
      }
      // In two steps, since a shift by 64 bits is undefined.
      const int half = 4 * column.bytes;
      WARPFIT_UNROLL
      for (int k = 0; k < N; ++k) {
        if (Wide) found[k].high = found[k].high << half << half | found[k].low >> (64 - 2 * half);
        found[k].low = c == 0 ? bits[k] : found[k].low << half << half | bits[k];
      }
    }
  }

  WARPFIT_HOST_DEVICE key_bits operator[](std::int64_t position) const {
    key_bits found[1];
    read<true>(found, [&](int /*only*/) { return position; });
    return found[0];
  }

  WARPFIT_HOST_DEVICE bool are_equal(std::int64_t one, std::int64_t other) const {
    key_bits found[2];
    read<true>(found, [&](int k) { return k == 0 ? one : other; });
    return found[0] == found[1];
  }

  /// Copies a key to the output as it is in the input, without normalising it.
  WARPFIT_HOST_DEVICE void copy(std::int64_t position, std::int64_t id) const {
    copy_each<1>([](int /*only*/) { return true; }, [&](int /*only*/) { return position; },
                 [&](int /*only*/) { return id; });
  }

  /// The same from position(k) to id(k), where has(k). Their loads are in flight together.
  template <int N, class Has, class Position, class Id>
  WARPFIT_HOST_DEVICE void copy_each(Has has, Position position, Id id) const {
    WARPFIT_KEEP_ROLLED
    for (int c = 0; c < count; ++c) {
      with_number(at[c].bytes, [&](auto word) {
        using type = decltype(word);
        type held[N] = {};
        WARPFIT_UNROLL
        for (int k = 0; k < N; ++k) {
          if (has(k)) held[k] = static_cast<const type*>(at[c].keys)[position(k)];
        }
        WARPFIT_UNROLL
        for (int k = 0; k < N; ++k) {
          if (has(k)) static_cast<type*>(at[c].out)[id(k)] = held[k];
        }
      });
    }
  }

 private:
  /// Loads with the streaming hint, so that L2 evicts the keys before the hash table.
  template <class Word>
  WARPFIT_HOST_DEVICE static Word streamed(const Word* from) {
#ifdef __CUDA_ARCH__
    return __ldcs(from);
#else
    return *from;
#endif
  }

  WARPFIT_CALLS_EITHER_SIDE
  template <class F>
  WARPFIT_HOST_DEVICE static void with_number(int size, F f) {
    if (size == 8) return f(std::uint64_t{});
    if (size == 4) return f(std::uint32_t{});
    size == 2 ? f(std::uint16_t{}) : f(std::uint8_t{});
  }
};

}  // namespace warpfit::detail
