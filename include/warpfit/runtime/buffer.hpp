#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <warpfit/core/span.hpp>
#include <warpfit/runtime/context.hpp>

namespace warpfit {

enum class memory {
  device,
  pinned,   ///< page-locked host memory, which kernels can reach
  managed,  ///< migrates between host and device
  host,     ///< plain host memory
};

namespace detail {

struct release_allocation {
  std::shared_ptr<context_state> owner;  // null for the host policy
  memory kind = memory::host;
  byte_count bytes = {};
  std::shared_ptr<const scratch_allocator> allocator = {};  // if the memory is a user's
  unsigned long long lent_in = 0;  // the capture during which an allocator lent it, or 0

  void operator()(void* pointer) const noexcept;
};

using allocation = std::unique_ptr<void, release_allocation>;

inline constexpr int allocation_alignment = 256;

allocation allocate(gpu_policy policy, byte_count bytes, memory kind = memory::device);
allocation allocate(host_policy policy, byte_count bytes, memory kind = memory::host);

}  // namespace detail

/// Uninitialised, move-only memory: on the device for a context, on the host for wf::host. Device
/// memory is allocated and freed in the order of the context's stream, which must outlive it.
/// The context keeps it for later buffers, until release_scratch(). Freeing any other kind waits
/// for that stream. A buffer may be made and destroyed during a capture; then its memory stays for
/// as long as the graph does.
template <class T>
class buffer {
  static_assert(std::is_trivially_destructible_v<T> && !std::is_const_v<T>,
                "warpfit: a buffer's elements must be trivially copyable and not const");
  static_assert(alignof(T) <= detail::allocation_alignment,
                "warpfit: a buffer aligns its elements to at most 256 bytes");

 public:
  using value_type = T;

  buffer() = default;

  template <class Policy, class Integer, detail::if_integers<Integer> = 0>
  buffer(const Policy& policy, Integer size)
      : memory_{detail::allocate(policy, bytes_of<T>(size))},
        size_{static_cast<std::int64_t>(size)} {}

  template <class Policy, class Integer, detail::if_integers<Integer> = 0>
  buffer(const Policy& policy, Integer size, memory kind)
      : memory_{detail::allocate(policy, bytes_of<T>(size), kind)},
        size_{static_cast<std::int64_t>(size)} {}

  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  buffer(buffer&& other) noexcept
      : memory_{std::move(other.memory_)}, size_{std::exchange(other.size_, 0)} {}
  buffer& operator=(buffer&& other) noexcept {
    memory_ = std::move(other.memory_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~buffer() = default;

  T* data() noexcept { return static_cast<T*>(memory_.get()); }
  const T* data() const noexcept { return static_cast<const T*>(memory_.get()); }
  std::int64_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  byte_count size_bytes() const { return bytes_of<T>(size_); }

  operator span<T>() noexcept { return {data(), size_}; }
  operator span<const T>() const noexcept { return {data(), size_}; }

 private:
  detail::allocation memory_;
  std::int64_t size_ = 0;
};

/// wf::span{some_buffer} is what a device lambda captures.
template <class T>
span(buffer<T>&) -> span<T>;
template <class T>
span(const buffer<T>&) -> span<const T>;

}  // namespace warpfit
