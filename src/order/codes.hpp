// The one encoding of keys that all of order/ shares. A key's code is an unsigned integer, and
// codes compare as keys are to be ordered. Equal keys have one code, even if their bits differ.
#pragma once

#include <warpfit/parts/read/key_column.hpp>

namespace warpfit::detail {

/// Calls f with an unsigned integer of that size, which is at most that of `Word`.
WARPFIT_CALLS_EITHER_SIDE
template <class Word, class F>
WARPFIT_HOST_DEVICE inline void with_width(int bytes, F f) {
  if constexpr (sizeof(Word) == 8) {
    if (bytes == 8) return f(std::uint64_t{});
  }
  if (bytes == 4) return f(std::uint32_t{});
  bytes == 2 ? f(std::uint16_t{}) : f(std::uint8_t{});
}

/// An array of keys, read as codes. `Word` has 32 or 64 bits, and holds any key up to its size.
template <class Word>
class coded_keys {
 public:
  coded_keys() = default;

  coded_keys(const key_column& column, bool is_descending)
      : data_{column.keys}, bytes_{column.bytes}, infinity_{static_cast<Word>(column.infinity)} {
    const Word top = Word{1} << (8 * bytes_ - 1);
    sign_ = column.is_signed ? top : 0;
    minus_ = infinity_ != 0 ? top : 0;
    magnitude_ = infinity_ != 0 ? top - 1 : 0;
    flip_ = is_descending ? top | (top - 1) : 0;
  }

  WARPFIT_HOST_DEVICE const void* data() const { return data_; }
  WARPFIT_HOST_DEVICE int bytes() const { return bytes_; }

  /// Keys of the same type in another array.
  WARPFIT_HOST_DEVICE coded_keys in(const void* data) const {
    coded_keys others = *this;
    others.data_ = data;
    return others;
  }

  /// A floating number becomes the middle of the codes plus or minus its magnitude, which makes the
  /// two zeros one. NaNs get the highest code.
  WARPFIT_HOST_DEVICE Word code_of(Word bits) const {
    const Word magnitude = bits & magnitude_;
    const Word number = (bits & minus_) != 0 ? sign_ - magnitude : bits ^ sign_;
    return (magnitude > infinity_ ? sign_ | magnitude_ : number) ^ flip_;
  }

  /// One of the keys that have this code.
  WARPFIT_HOST_DEVICE Word bits_for(Word code) const {
    const Word number = code ^ flip_;
    return number < minus_ ? (sign_ - number) | sign_ : number ^ sign_;
  }

  // The two codes that several floating keys share.
  WARPFIT_HOST_DEVICE Word code_of_zero() const { return code_of(0); }
  WARPFIT_HOST_DEVICE Word code_of_nan() const { return code_of(magnitude_); }

  /// Loads bits[k] from position(k), where has(k).
  template <int N, class Position, class Has>
  WARPFIT_HOST_DEVICE inline void load(Word (&bits)[N], Position position, Has has) const {
    with_width<Word>(bytes_, [&](auto type) {
      WARPFIT_UNROLL
      for (int k = 0; k < N; ++k) {
        if (has(k)) bits[k] = static_cast<const decltype(type)*>(data_)[position(k)];
      }
    });
  }

  /// The same, but it calls use(k, bits) for each of those keys.
  template <int N, class Position, class Has, class Use>
  WARPFIT_HOST_DEVICE inline void read_bits(Position position, Has has, Use use) const {
    Word bits[N] = {};
    load(bits, position, has);
    WARPFIT_UNROLL
    for (int k = 0; k < N; ++k) {
      if (has(k)) use(k, bits[k]);
    }
  }

  WARPFIT_HOST_DEVICE Word bits_at(std::int64_t i) const {
    Word bits = 0;
    with_width<Word>(bytes_,
                     [&](auto type) { bits = static_cast<const decltype(type)*>(data_)[i]; });
    return bits;
  }

  WARPFIT_HOST_DEVICE Word operator[](std::int64_t i) const { return code_of(bits_at(i)); }

  /// Writes a key to another array of this type.
  WARPFIT_HOST_DEVICE void store(void* array, std::int64_t i, Word bits) const {
    with_width<Word>(bytes_, [&](auto type) {
      static_cast<decltype(type)*>(array)[i] = static_cast<decltype(type)>(bits);
    });
  }

 private:
  const void* data_ = nullptr;
  int bytes_ = 0;
  Word infinity_ = 0;   // 0 for integers, as are the next two
  Word minus_ = 0;      // the sign's bit
  Word magnitude_ = 0;  // the other bits
  Word sign_ = 0;       // the sign's bit, also of a signed integer
  Word flip_ = 0;       // all of the key's bits, for a descending order
};

/// The first position from `low` to `high` for which is_before() is false, or else `high`.
template <class IsBefore>
WARPFIT_HOST_DEVICE std::int64_t first_not(std::int64_t low, std::int64_t high,
                                           IsBefore is_before) {
  WARPFIT_KEEP_ROLLED
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace warpfit::detail
