// Indices and offsets of any integer type. Their width is a run-time matter, so that no kernel is
// compiled once for each.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include <warpfit/core/count.hpp>
#include <warpfit/core/pack.hpp>
#include <warpfit/core/span.hpp>
#ifdef __CUDACC__
#include <warpfit/core/cache_hints.cuh>
#endif

namespace warpfit::detail {

/// The bytes of a signed integer that holds every number up to `most`: 4 or 8.
constexpr int width_for(std::int64_t most) { return most <= INT32_MAX ? 4 : 8; }

struct integer_array {
  const void* data = nullptr;
  std::int64_t size = 0;
  int width = 4;
  bool is_signed = true;

  template <class T>
  WARPFIT_HOST_DEVICE const T* as() const {
    return static_cast<const T*>(data);
  }
  WARPFIT_HOST_DEVICE bool is_int32() const { return width == 4 && is_signed; }

  /// The largest value that the type holds, or largest_count if that is less.
  WARPFIT_HOST_DEVICE std::int64_t largest() const {
    return width == 8 ? INT64_MAX : (std::int64_t{1} << (8 * width - (is_signed ? 1 : 0))) - 1;
  }

  WARPFIT_HOST_DEVICE integer_array from(std::int64_t first) const {
    return {as<char>() + first * width, size - first, width, is_signed};
  }

  /// An unsigned 64-bit value from 2^63 up comes back negative.
  WARPFIT_HOST_DEVICE std::int64_t operator[](std::int64_t i) const {
    if (is_int32()) return as<std::int32_t>()[i];
    if (width == 8) return as<std::int64_t>()[i];
    if (width == 4) return as<std::uint32_t>()[i];
    if (width == 2) return is_signed ? as<std::int16_t>()[i] : +as<std::uint16_t>()[i];
    return is_signed ? as<std::int8_t>()[i] : +as<std::uint8_t>()[i];
  }

  /// values[k] = (*this)[position(k)]. The type is tested once, so the loads are in flight
  /// together.
  template <int N, class Position>
  WARPFIT_HOST_DEVICE void read(std::int64_t (&values)[N], Position position) const {
    if (is_int32()) {
      WARPFIT_UNROLL
      for (int k = 0; k < N; ++k) values[k] = as<std::int32_t>()[position(k)];
    } else if (width == 8) {
      WARPFIT_UNROLL
      for (int k = 0; k < N; ++k) values[k] = as<std::int64_t>()[position(k)];
    } else {
      std::uint32_t bits[N];
      if (width == 4) {
        WARPFIT_UNROLL
        for (int k = 0; k < N; ++k) bits[k] = as<std::uint32_t>()[position(k)];
      } else if (width == 2) {
        WARPFIT_UNROLL
        for (int k = 0; k < N; ++k) bits[k] = as<std::uint16_t>()[position(k)];
      } else {
        WARPFIT_UNROLL
        for (int k = 0; k < N; ++k) bits[k] = as<std::uint8_t>()[position(k)];
      }
      const std::uint32_t sign = is_signed ? 1U << (8 * width - 1) : 0;
      WARPFIT_UNROLL
      for (int k = 0; k < N; ++k) values[k] = std::int64_t{bits[k] ^ sign} - sign;
    }
  }

  /// On the host: calls f with a function from a position to its value, which for int32_t tests no
  /// type.
  template <class F>
  void with_reader(F f) const {
    if (is_int32())
      return f([from = as<std::int32_t>()](std::int64_t i) { return std::int64_t{from[i]}; });
    f([all = *this](std::int64_t i) { return all[i]; });
  }

#ifdef __CUDACC__
  /// Calls read(typed) with the address as a pointer to unsigned integers of the array's width.
  template <class Read>
  __device__ __forceinline__ void with_unsigned(const void* address, Read read) const {
    if (width == 4) return read(static_cast<const unsigned*>(address));
    if (width == 8) return read(static_cast<const unsigned long long*>(address));
    if (width == 2) return read(static_cast<const unsigned short*>(address));
    read(static_cast<const unsigned char*>(address));
  }

  /// The usual case, which has a faster way: aligned integers of 32 bits from `first` on.
  __device__ bool is_usual(std::int64_t first) const {
    return width == 4 && misalignment<4>(as<std::int32_t>() + first) == 0;
  }

  /// That way: `count` packs, `step` apart, which are read once. Those past `count` become 0.
  template <int N>
  __device__ void read_usual(pack<std::int32_t, 4> (&packs)[N], std::int64_t first, int step,
                             int count = N) const {
    const std::int32_t* from = as<std::int32_t>() + first;
#pragma unroll
    for (int p = 0; p < N; ++p)
      packs[p] = p < count ? load_once<4>(from + p * step) : pack<std::int32_t, 4>{};
  }

  /// The four values from `first` on, which are read once.
  __device__ void read_four(std::int64_t (&values)[4], std::int64_t first) const {
    if (is_int32() && misalignment<4>(as<std::int32_t>() + first) == 0) {
      pack<std::int32_t, 4> usual[1];
      read_usual(usual, first, 0);
#pragma unroll
      for (int k = 0; k < 4; ++k) values[k] = usual[0].at[k];
    } else {
      read(values, [first](int k) { return first + k; });
    }
  }

  __device__ void prefetch(std::int64_t first, int count) const {
    prefetch_to_l2(from(first).data, count * width);
  }
#endif
};

template <class T>
integer_array erase_integers(const T* data, std::int64_t size) {
  static_assert(is_integer<T>, "warpfit: indices, keys and offsets must be integers");
  return {data, size, static_cast<int>(sizeof(T)), std::is_signed_v<T>};
}

template <class Range>
integer_array integers_of(Range&& range) {
  const auto values = detail::input_span(range);
  return detail::erase_integers(values.data(), values.size());
}

/// Where an operation writes integers of 32 or 64 bits.
struct integer_output {
  void* data = nullptr;
  std::int64_t size = 0;
  int width = 4;

  WARPFIT_HOST_DEVICE void store(std::int64_t i, std::int64_t value) const {
    if (width == 8) {
      static_cast<std::int64_t*>(data)[i] = value;
    } else {
      static_cast<std::int32_t*>(data)[i] = static_cast<std::int32_t>(value);
    }
  }
  WARPFIT_HOST_DEVICE integer_array values() const { return {data, size, width, true}; }
};

/// An output that must hold every value up to `largest`.
template <class Range>
integer_output integer_output_of(const char* operation, const char* argument, Range&& range,
                                 std::int64_t largest) {
  using value = value_of<Range>;
  static_assert(is_integer<value> && sizeof(value) >= 4,
                "warpfit: counts, positions and offsets are written as integers of 32 or 64 bits");
  constexpr auto most = std::numeric_limits<std::make_signed_t<value>>::max();
  if (largest > most) {
    refuse(operation, argument, " has ", 8 * sizeof(value),
           " bits and is written as a signed integer, up to ", most, ", but there are ", largest,
           " entries");
  }
  const auto values = detail::output_span(range);
  return {values.data(), values.size(), sizeof(value)};
}

}  // namespace warpfit::detail
