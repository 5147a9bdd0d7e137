// Test arrays, with guard bytes on both sides that are checked when the array is freed.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <vector>

#include "support/gpu.hpp"

namespace test {

class guarded_bytes {
 public:
  static constexpr int pattern = 0xa5;

  // `values` may be null, which leaves the pattern, in every byte.
  guarded_bytes(bool on_gpu, const void* values, int64_t bytes, int64_t shift);

  std::byte* data() const { return memory_.get() + front_; }
  void write(const void* values) const;
  void read(void* values) const;

 private:
  bool on_gpu_;
  int64_t front_;
  int64_t bytes_;
  std::shared_ptr<std::byte> memory_;
};

// A range that starts `shift` elements past an aligned address.
template <class T>
class guarded {
 public:
  guarded(bool on_gpu, const T* values, int64_t size, int64_t shift)
      : bytes_{on_gpu, values, size * int64_t{sizeof(T)}, shift * int64_t{sizeof(T)}},
        size_{size} {}

  T* data() const { return reinterpret_cast<T*>(bytes_.data()); }
  int64_t size() const { return size_; }

  void set(const std::vector<T>& values) const { bytes_.write(values.data()); }
  std::vector<T> get() const {
    std::vector<T> values(size_);
    bytes_.read(values.data());
    return values;
  }

 private:
  guarded_bytes bytes_;
  int64_t size_;
};

template <class T>
guarded<T> on_gpu(const std::vector<T>& values) {
  return {true, values.data(), static_cast<int64_t>(values.size()), 0};
}

template <class T>
guarded<T> gpu_room(int64_t size) {
  return {true, nullptr, size, 0};
}

// Reads any device range, without guards.
template <class Range>
auto download(const Range& range) {
  std::vector<std::remove_const_t<std::remove_pointer_t<decltype(range.data())>>> values(
      range.size());
  EXPECT_EQ(
      cudaMemcpy(values.data(), range.data(), values.size() * sizeof(values[0]), cudaMemcpyDefault),
      cudaSuccess);
  return values;
}

::testing::AssertionResult same_bytes(const void* actual, const void* expected,
                                      std::size_t actual_size, std::size_t expected_size,
                                      std::size_t element_bytes);

template <class T>
::testing::AssertionResult same_bits(const std::vector<T>& actual, const std::vector<T>& expected) {
  return same_bytes(actual.data(), expected.data(), actual.size(), expected.size(), sizeof(T));
}

// An element that is only bytes.
template <int Size, int Alignment = 1>
struct alignas(Alignment) blob {
  std::uint8_t bytes[Size];
};

}  // namespace test
