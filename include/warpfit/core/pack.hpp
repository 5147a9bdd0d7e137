// Several elements moved by one wide access.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <warpfit/core/config.hpp>

namespace warpfit::detail {

inline constexpr int widest_access = 16;

constexpr bool is_power_of_two(std::size_t n) { return n != 0 && (n & (n - 1)) == 0; }

/// How many elements of each type fit one access: 1 if any of them cannot be packed.
template <class... Ts>
constexpr int count_pack_items() {
  std::size_t widest = 1;
  ((widest = sizeof(Ts) > widest ? sizeof(Ts) : widest), ...);
  const bool packable = ((is_power_of_two(sizeof(Ts)) && alignof(Ts) == sizeof(Ts)) && ...);
  return packable && widest <= widest_access ? static_cast<int>(widest_access / widest) : 1;
}

template <class... Ts>
inline constexpr int pack_items = count_pack_items<Ts...>();

template <class T, int N>
inline constexpr std::size_t pack_alignment =
    N == 1 ? alignof(T) : (sizeof(T) * N < widest_access ? sizeof(T) * N : widest_access);

/// Room for N elements whose constructor is missing, or may not run on the device.
template <class T, int N>
struct unconstructed {
  alignas(T) unsigned char bytes[N * sizeof(T)];

  WARPFIT_HOST_DEVICE T& operator[](int k) { return reinterpret_cast<T*>(bytes)[k]; }
  WARPFIT_HOST_DEVICE const T& operator[](int k) const {
    return reinterpret_cast<const T*>(bytes)[k];
  }
};

template <class T, int N>
using array_of =
    std::conditional_t<std::is_trivially_default_constructible_v<T>, T[N], unconstructed<T, N>>;

template <class T, int N>
struct alignas(pack_alignment<T, N>) pack {
  array_of<T, N> at;
};

template <class T, int N>
struct loose_items {
  array_of<T, N> at;
};

/// N elements of any type: a pack where the type allows one.
template <class T, int N>
using bundle = std::conditional_t<(pack_items<T> > 1), pack<T, N>, loose_items<T, N>>;

/// An assignment that also takes a type with const members.
template <class T>
WARPFIT_HOST_DEVICE void overwrite(T& element, const T& value) {
  if constexpr (std::is_copy_assignable_v<T>) {
    element = value;
  } else {
    ::memcpy(static_cast<void*>(&element), &value, sizeof value);
  }
}

/// The bytes by which a pointer lies past the start of a pack of N.
template <int N, class T>
WARPFIT_HOST_DEVICE int misalignment(const T* pointer) {
  return static_cast<int>(reinterpret_cast<std::uintptr_t>(pointer) % pack_alignment<T, N>);
}

/// The elements from `pointer` to the next pack boundary.
template <int N, class T>
WARPFIT_HOST_DEVICE int items_to_alignment(const T* pointer) {
  return (N - detail::misalignment<N>(pointer) / static_cast<int>(sizeof(T))) % N;
}

template <class To, class From>
WARPFIT_HOST_DEVICE To from_bits(const From& bits) {
  static_assert(sizeof(To) == sizeof(From));
  To value;
  ::memcpy(static_cast<void*>(&value), &bits, sizeof value);
  return value;
}

/// The type that a pack is loaded and stored as. Packs of class types, such as half and bfloat16,
/// go as 32-bit words, because the compiler would copy them member by member.
template <class T, int N>
using pack_bits = std::conditional_t<std::is_class_v<T> && (N > 1) && sizeof(T) * N % 4 == 0,
                                     pack<std::uint32_t, (sizeof(T) * N + 3) / 4>, pack<T, N>>;

template <int N, class T>
WARPFIT_HOST_DEVICE pack<T, N> load_aligned(const T* pointer) {
  if constexpr (std::is_same_v<pack_bits<T, N>, pack<T, N>>) {
    return *reinterpret_cast<const pack<T, N>*>(pointer);
  } else {
    const pack_bits<T, N> bits = *reinterpret_cast<const pack_bits<T, N>*>(pointer);
    return detail::from_bits<pack<T, N>>(bits);
  }
}

/// One access where the pointer allows it, else one for each element.
template <int N, class T>
WARPFIT_HOST_DEVICE pack<T, N> load_pack(const T* pointer) {
  if (detail::misalignment<N>(pointer) == 0) return detail::load_aligned<N>(pointer);
  pack<T, N> values;
  WARPFIT_UNROLL
  for (int i = 0; i < N; ++i) detail::overwrite(values.at[i], pointer[i]);
  return values;
}

template <class T, int N>
WARPFIT_HOST_DEVICE void store_aligned(T* pointer, const pack<T, N>& values) {
  if constexpr (std::is_same_v<pack_bits<T, N>, pack<T, N>>) {
    *reinterpret_cast<pack<T, N>*>(pointer) = values;
  } else {
    *reinterpret_cast<pack_bits<T, N>*>(pointer) = detail::from_bits<pack_bits<T, N>>(values);
  }
}

/// Like store_aligned, but a single struct is also written with one store, if its size and
/// alignment allow.
template <class T, int N>
WARPFIT_HOST_DEVICE void store_whole(T* pointer, const pack<T, N>& values) {
  if constexpr (N == 1 && pack_items<T> > 1 && sizeof(T) > 1) {
    using word =
        std::conditional_t<sizeof(T) == 2, std::uint16_t,
                           std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
    *reinterpret_cast<word*>(pointer) = detail::from_bits<word>(values);
  } else {
    detail::store_aligned(pointer, values);
  }
}

template <class T, int N>
WARPFIT_HOST_DEVICE void store_pack(T* pointer, const pack<T, N>& values) {
  if (detail::misalignment<N>(pointer) == 0) return detail::store_aligned(pointer, values);
  WARPFIT_UNROLL
  for (int i = 0; i < N; ++i) pointer[i] = values.at[i];
}

}  // namespace warpfit::detail
