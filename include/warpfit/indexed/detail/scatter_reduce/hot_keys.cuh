// Finding out whether a block's next entries have hot keys, and which.
#pragma once

#include <warpfit/parts/read/checked_indices.hpp>
#include <warpfit/sizing/warp.hpp>

namespace warpfit::detail {

/// It lives in a block's shared memory.
class hot_keys {
 public:
  static constexpr int most_samples = 1024;
  static constexpr int counter_bytes = 4 * most_samples * sizeof(unsigned);

  /// The whole block calls it, and it is a barrier. It counts the rows at position_of(k, noise),
  /// for k below `samples`, in `counters`. True if one row has many of them, or many have several.
  template <class Indices, class PositionOf>
  __device__ __forceinline__ bool sample(const Indices& indices, int samples, unsigned* counters,
                                         PositionOf position_of, const fault_reporter& faults) {
    constexpr unsigned many = 7;
    const int thread = static_cast<int>(threadIdx.x);
    const int threads = static_cast<int>(blockDim.x);
    const auto raw_at = [&](int k) {
      return indices.raw_at(position_of(min(k, samples - 1), (k + 1) * golden_ratio), faults);
    };
    std::int64_t raw = raw_at(thread);
    for (int k = thread; k < samples; k += threads) reinterpret_cast<uint4*>(counters)[k] = {};
    if (thread == 0) count_ = 0;
    __syncthreads();
    bool is_hot = false;
    bool is_warm = false;
#pragma unroll 1
    for (int k = thread; k < samples; k += threads) {
      if (k != thread) raw = raw_at(k);
      const std::int64_t row = indices.in_range(raw) ? raw : indices.replacement(raw);
      if (row == absent) continue;
      const unsigned mixed = static_cast<unsigned>(row) * golden_ratio;
      const unsigned before =
          atomicAdd(counters + __umulhi((mixed ^ mixed >> 15) * golden_ratio, 4 * samples), 1);
      is_hot |= before >= many;
      is_warm |= before >= 2;
      // A counter's rows are mostly one, and a few tries find it.
      if (before < 3 || before > many) continue;
      if (const int place = atomicAdd(&count_, 1); place < capacity)
        rows_[place] = static_cast<unsigned>(row);
    }
    const bool has_hot = __syncthreads_or(is_hot ? 1 : 0) != 0;
    return has_hot ||
           (samples == most_samples && 12 * __syncthreads_count(is_warm ? 1 : 0) >= most_samples);
  }

  __device__ int count() const { return min(count_, capacity); }
  __device__ unsigned operator[](int k) const { return rows_[k]; }

 private:
  static constexpr int capacity = 640;  // 5 of every 8 samples

  int count_;
  unsigned rows_[capacity];
};

}  // namespace warpfit::detail
