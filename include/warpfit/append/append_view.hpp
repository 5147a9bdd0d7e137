// The handle through which kernels and host loops append.
#pragma once

#include <cstdint>
#include <cuda/std/tuple>
#include <utility>

#include <warpfit/append/detail/claim_slot.hpp>
#include <warpfit/core/span.hpp>

namespace warpfit {

/// Who wrote a slot, as linear indices with x fastest. On the host both are -1.
struct append_origin {
  std::int64_t block;
  std::int64_t thread;
};

template <class... Ts>
class append_buffer;

/// A small handle to pass to a kernel or capture in a lambda. Use it on the device if its buffer
/// lies there, and otherwise on the host.
template <class... Ts>
class append_view {
 public:
  /// Writes one slot in every column, and says whether it fitted. It is safe in divergent code, and
  /// the lanes of a warp that arrive together share one atomic.
  WARPFIT_HOST_DEVICE bool append(const Ts&... values) const {
    return write(detail::claim_slot(attempted_), each_column{}, values...);
  }

#ifdef __CUDACC__
  /// append with one atomic for the whole block. Every thread of the block must call it; those with
  /// `wanted` false write nothing and get false.
  __device__ bool append_block(bool wanted, const Ts&... values) const {
    const std::int64_t slot = detail::claim_slot_in_block(attempted_, wanted);
    return wanted && write(slot, each_column{}, values...);
  }
#endif

  /// The slots that earlier kernels have filled.
  WARPFIT_HOST_DEVICE std::int64_t size() const {
    return cuda::std::min<std::int64_t>(attempted(), capacity_);
  }
  WARPFIT_HOST_DEVICE std::int64_t attempted() const {
    return static_cast<std::int64_t>(*attempted_);
  }
  WARPFIT_HOST_DEVICE std::int64_t capacity() const { return capacity_; }

  template <std::size_t K>
  WARPFIT_HOST_DEVICE auto column() const {
    return span{cuda::std::get<K>(columns_), capacity_};
  }

 private:
  friend class append_buffer<Ts...>;
  using each_column = std::index_sequence_for<Ts...>;

  append_view(cuda::std::tuple<Ts*...> columns, append_origin* origins,
              unsigned long long* attempted, std::int64_t capacity)
      : columns_{columns}, origins_{origins}, attempted_{attempted}, capacity_{capacity} {}

  template <std::size_t... K>
  WARPFIT_HOST_DEVICE bool write(std::int64_t slot, std::index_sequence<K...> /*columns*/,
                                 const Ts&... values) const {
    if (slot >= capacity_) return false;
    ((cuda::std::get<K>(columns_)[slot] = values), ...);
    if (origins_ != nullptr) {
#ifdef __CUDA_ARCH__
      origins_[slot] = {detail::block_in_grid(), detail::thread_in_block()};
#else
      origins_[slot] = {-1, -1};
#endif
    }
    return true;
  }

  cuda::std::tuple<Ts*...> columns_;
  append_origin* origins_;
  unsigned long long* attempted_;
  std::int64_t capacity_;
};

}  // namespace warpfit
