// The memory that an argument occupies, and whether two arguments share any of it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include <warpfit/core/integer_array.hpp>
#include <warpfit/core/matrix.hpp>
#include <warpfit/core/span.hpp>

namespace warpfit::detail {

enum class access {
  read,
  write,
  write_in_place,  ///< may be exactly one of the inputs
};

/// An argument's shape, with strides in elements.
struct region {
  const char* name = "";
  access use = access::read;
  const void* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  std::int64_t row_stride = 1;
  std::int64_t column_stride = 1;
  std::int64_t element_bytes = 1;
  std::int64_t alignment = 1;
  bool is_apart = false;  ///< an input that no output may overwrite, even in place

  // For the count of a wf::first: its largest valid value, and whether its type is signed.
  std::int64_t bound = largest_count;
  bool is_signed = true;

  bool empty() const { return rows == 0 || columns == 0; }
};

template <class T>
region region_of(const char* name, access use, const strided<T>& m) {
  return {name,      use,       m.data, m.rows, m.columns, m.row_stride, m.column_stride,
          sizeof(T), alignof(T)};
}

template <class T>
region region_of(const char* name, access use, span<T> range) {
  return detail::region_of(name, use, detail::rows_of(range));
}

inline region region_of(const char* name, access use, const integer_array& values) {
  return {name, use, values.data, values.size, 1, 1, 1, values.width, values.width};
}

template <class View>
region reads(const char* name, const View& view) {
  return detail::region_of(name, access::read, view);
}

template <class View>
region writes(const char* name, const View& view) {
  return detail::region_of(name, access::write, view);
}

template <class View>
region writes_in_place(const char* name, const View& view) {
  return detail::region_of(name, access::write_in_place, view);
}

template <std::size_t N>
std::array<region, N> apart(std::array<region, N> regions) {
  for (region& r : regions) r.is_apart = true;
  return regions;
}

template <std::size_t... N>
auto joined(const std::array<region, N>&... parts) {
  std::array<region, (0 + ... + N)> all;
  [[maybe_unused]] auto next = all.begin();
  ((next = std::copy(parts.begin(), parts.end(), next)), ...);
  return all;
}

/// Refuses negative sizes, null or misaligned pointers, and outputs that overlap anything.
void check_layout(const char* operation, span<const region> regions);

/// Refuses an argument whose size is not the one that `reference` calls for.
void check_size(const char* operation, const char* argument, std::int64_t size,
                const char* reference, std::int64_t expected, const char* unit = "elements");

}  // namespace warpfit::detail
