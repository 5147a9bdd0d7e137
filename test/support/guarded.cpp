#include "support/guarded.hpp"

#include <algorithm>
#include <new>

namespace test {
namespace {

constexpr std::byte guard_byte{guarded_bytes::pattern};

// Sanitizers see a stray read only where no guard lies.
int64_t guard_bytes() {
  static const int64_t bytes = setting("WARPFIT_NO_GUARDS", 0) != 0 ? 0 : 256;
  return bytes;
}

void copy_bytes(bool with_gpu, void* to, const void* from, int64_t bytes) {
  if (bytes == 0) return;
  if (with_gpu) {
    ASSERT_CUDA(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  } else {
    std::memcpy(to, from, bytes);
  }
}

std::shared_ptr<std::byte> allocate(bool on_gpu, int64_t bytes) {
  constexpr std::align_val_t alignment{256};
  if (!on_gpu) {
    return {static_cast<std::byte*>(operator new(bytes, alignment)),
            [](std::byte* p) { operator delete(p, alignment); }};
  }
  static const wf::context owner;
  static const wf::buffer<char> keeps_the_pool_warm{owner, 1};
  const auto buffer = std::make_shared<wf::buffer<std::byte>>(owner, bytes);
  return {buffer, buffer->data()};
}

bool is_untouched(bool on_gpu, const std::byte* guard, int64_t bytes) {
  std::vector<std::byte> found(bytes);
  copy_bytes(on_gpu, found.data(), guard, bytes);
  return std::all_of(found.begin(), found.end(), [](std::byte b) { return b == guard_byte; });
}

}  // namespace

guarded_bytes::guarded_bytes(bool on_gpu, const void* values, int64_t bytes, int64_t shift)
    : on_gpu_{on_gpu}, front_{guard_bytes() + shift}, bytes_{bytes} {
  std::vector<std::byte> image(front_ + bytes + guard_bytes(), guard_byte);
  const auto total = static_cast<int64_t>(image.size());
  const std::shared_ptr<std::byte> owner = allocate(on_gpu, total);
  if (values != nullptr) copy_bytes(false, image.data() + front_, values, bytes);
  copy_bytes(on_gpu, owner.get(), image.data(), total);
  memory_ = {owner.get(), [owner, on_gpu, bytes, front = front_](const std::byte* memory) {
               EXPECT_TRUE(is_untouched(on_gpu, memory, front)) << "written before the array";
               EXPECT_TRUE(is_untouched(on_gpu, memory + front + bytes, guard_bytes()))
                   << "written after the array";
             }};
}

void guarded_bytes::write(const void* values) const { copy_bytes(on_gpu_, data(), values, bytes_); }

void guarded_bytes::read(void* values) const { copy_bytes(on_gpu_, values, data(), bytes_); }

::testing::AssertionResult same_bytes(const void* actual, const void* expected,
                                      std::size_t actual_size, std::size_t expected_size,
                                      std::size_t element_bytes) {
  if (actual_size != expected_size) {
    return ::testing::AssertionFailure() << actual_size << " elements, not " << expected_size;
  }
  const auto* a = static_cast<const unsigned char*>(actual);
  const auto* e = static_cast<const unsigned char*>(expected);
  const auto* end = a + actual_size * element_bytes;
  const auto* wrong = std::mismatch(a, end, e).first;
  if (wrong == end) return ::testing::AssertionSuccess();
  const std::size_t i = (wrong - a) / element_bytes;
  const auto bytes_at = [&](const unsigned char* p) {
    return ::testing::PrintToString(
        std::vector<int>(p + i * element_bytes, p + (i + 1) * element_bytes));
  };
  return ::testing::AssertionFailure()
         << "element " << i << " of " << actual_size << " has the bytes " << bytes_at(a) << ", not "
         << bytes_at(e);
}

}  // namespace test
