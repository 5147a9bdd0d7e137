// A tile of a sort: how its entries are made from the keys, and how the arrays follow them.
#pragma once

#include <cuda_pipeline.h>

#include <warpfit/core/cache_hints.cuh>
#include <warpfit/runtime/tuning/fitted.hpp>

#include "order/sort/sorts.hpp"
#include "order/tile_sort.cuh"

namespace warpfit::detail {

/// An array is read from one of its three copies, and written to another. Only long segments need
/// the spare.
enum class copy_of { input, output, spare };

/// The keys come first, and are moved like the others, so that they keep their bits.
template <class Word>
struct sorted_arrays {
  coded_keys<Word> keys;
  int count;
  struct array {
    void* copies[3];
    int bytes;

    __device__ void* operator[](copy_of which) const { return copies[static_cast<int>(which)]; }
  } at[flat_sort::most_carried + 1];

  explicit sorted_arrays(const flat_sort& sort)
      : keys{sort.keys, sort.is_descending}, count{sort.count + 1}, at{} {
    const flat_array own{sort.keys.keys, sort.keys.out, sort.keys.bytes};
    for (int a = 0; a < count; ++a) {
      const flat_array& given = a == 0 ? own : sort.carried[a - 1];
      at[a] = {{const_cast<void*>(given.from), given.to, nullptr}, given.bytes};
    }
  }
};

/// Where a tile comes from: one stretch of the arrays, or two that are to be merged.
struct tile_source {
  copy_of copy;
  std::int64_t first;
  int first_size;
  std::int64_t second = 0;
};

/// A sort's result: the place that each key was loaded to is at[its rank * stride].
struct tile_order {
  const std::uint16_t* at;
  int stride;
};

/// A tile is loaded, put in order in one of three ways, and written. The whole block makes each
/// call, and each but write() ends with a barrier.
///
/// From its highest bits down, an entry has its segment's start, the key's code, and the place in
/// the tile that it was loaded to.
template <class Word, int Threads>
struct keyed_tile : entry_tile<entry_for<Word>> {
  using entry = entry_for<Word>;
  using entry_tile<entry>::n;
  using entry_tile<entry>::entries;
  using entry_tile<entry>::size;
  static constexpr int capacity = Threads * n;
  static constexpr int place_bits = 16;
  static constexpr int start_shift = place_bits + 8 * sizeof(Word);

  const sorted_arrays<Word>& arrays;
  const tile_source& source;

  /// Calls meanwhile() while the keys are on their way.
  template <class F>
  __device__ __forceinline__ void load(F meanwhile) const {
    const int own = own_thread();
    if (own > 0 && own < arrays.count && arrays.at[own][source.copy] != nullptr) {
      const auto* array = static_cast<const char*>(arrays.at[own][source.copy]);
      const int bytes = arrays.at[own].bytes;
      prefetch_to_l2(array + source.first * bytes, source.first_size * bytes);
      prefetch_to_l2(array + source.second * bytes, (size - source.first_size) * bytes);
    }
    start_staging<Word>(0);
    meanwhile();
    finish_staging();
  }

  /// Whether order_by_counting() is quicker than a sort, with a segment of this length.
  __device__ bool suits_counting(int length) const {
    using fit = fitted::order;
    return (length + fit::steps_to_find) * max(size, Threads) <= fit::counted_steps * Threads;
  }

  /// Each key counts the keys of its segment that go before it. That is quadratic, but keeps all
  /// threads busy and has no passes. ends_of(place) gives the segment's first place and its end.
  template <class EndsOf>
  __device__ __forceinline__ tile_order order_by_counting(EndsOf ends_of) const {
    Word* codes = staged<Word>();
    // The compiler reads the codes four at a time, so the last four must not reach the origins.
    auto* origins = reinterpret_cast<std::uint16_t*>(codes + cuda::round_up(size, 4));
#pragma unroll 2
    for (int place = own_thread(); place < size; place += Threads)
      codes[place] = arrays.keys.code_of(codes[place]);
    __syncthreads();
#pragma unroll 1
    for (int place = own_thread(); place < size; place += Threads) {
      const auto [begin, end] = ends_of(place);
      const auto key_at = [&](unsigned at) { return entry{codes[at]} << 32 | at; };
      const entry own = key_at(place);
      int rank = begin;
#pragma unroll 4
      for (int other = begin; other < end; ++other) rank += key_at(other) < own ? 1 : 0;
      origins[rank] = static_cast<std::uint16_t>(place);
    }
    __syncthreads();
    return {origins, 1};
  }

  /// Each thread calls start_of(place) for rising places. See merge_runs() for `longest`.
  template <class StartOf>
  __device__ __forceinline__ tile_order order_segments(int longest, StartOf start_of) const {
    this->fill(true, [&](int place) {
      return entry{static_cast<unsigned>(start_of(place))} << start_shift | entry_at(place);
    });
    this->merge_runs(longest, [](entry e) { return static_cast<int>(e >> start_shift); });
    return order_of_entries();
  }

  /// For a tile of one segment, whose two stretches may be sorted already.
  __device__ __forceinline__ tile_order order_all(bool are_sorted) const {
    this->fill(!are_sorted, [&](int place) { return entry_at(place); });
    if (are_sorted) {
      __syncthreads();
      this->merge({0, source.first_size, size}, own_thread() * n < size);
      __syncthreads();
    } else {
      this->merge_runs();
    }
    return order_of_entries();
  }

  /// Writes the arrays from `target` on. Each passes through the tile, so that global memory is
  /// only accessed in order, and is read before it is written.
  __device__ __forceinline__ void write(const tile_order& order, copy_of to,
                                        std::int64_t target) const {
    int origins[n] = {};
    for_each_place(
        [&](int k, int own) { origins[k] = order.at[(own + k * Threads) * order.stride]; });
#pragma unroll 1
    for (int a = 0; a < arrays.count; ++a) {
      arrays.at[a].bytes == 8 ? start_staging<std::uint64_t>(a) : start_staging<std::uint32_t>(a);
      finish_staging();
      with_width<std::uint64_t>(arrays.at[a].bytes, [&](auto type) {
        using element = decltype(type);
        using widened = std::conditional_t<sizeof type == 8, std::uint64_t, std::uint32_t>;
        auto* out = pinned(static_cast<element*>(arrays.at[a][to]) + target + own_thread());
        for_each_place([&](int k, int /*own*/) {
          out[k * Threads] = static_cast<element>(staged<widened>()[origins[k]]);
        });
      });
    }
  }

 private:
  template <class T>
  __device__ T* staged() const {
    return reinterpret_cast<T*>(entries);
  }

  __device__ entry entry_at(int place) const {
    return entry{arrays.keys.code_of(staged<Word>()[place])} << place_bits | place;
  }

  __device__ tile_order order_of_entries() const {
    return {staged<std::uint16_t>(), sizeof(entry) / sizeof(std::uint16_t)};
  }

  template <class F>
  __device__ __forceinline__ void for_each_place(F f) const {
    const int own = own_thread();
#pragma unroll
    for (int k = 0; k < n; ++k) {
      if (k % 4 == 1 && k * Threads >= size) return;
      if (k * Threads < size - own) f(k, own);
    }
  }

  /// Copies the tile's part of an array into its memory, widened to T, after a barrier. The
  /// asynchronous copies take no registers, of which the sort leaves none.
  template <class T>
  __device__ __forceinline__ void start_staging(int a) const {
    const void* array = arrays.at[a][source.copy];
    const int bytes = arrays.at[a].bytes;
    __syncthreads();
    std::int64_t first = source.first;
#pragma unroll 1
    for (int begin = 0, end = source.first_size; begin < size;
         begin = end, end = size, first = source.second - begin) {
      if (array != nullptr && bytes == sizeof(T)) {
        const T* from = static_cast<const T*>(array) + first;
#pragma unroll 4
        for (int place = begin + own_thread(); place < end; place += Threads)
          __pipeline_memcpy_async(staged<T>() + place, from + place, sizeof(T));
        continue;
      }
#pragma unroll 2
      for (int place = begin + own_thread(); place < end; place += Threads) {
        const std::int64_t i = first + place;
        staged<T>()[place] = array == nullptr ? static_cast<T>(i)
                             : bytes == 2     ? static_cast<const std::uint16_t*>(array)[i]
                                              : static_cast<const std::uint8_t*>(array)[i];
      }
    }
    __pipeline_commit();
  }

  __device__ static void finish_staging() {
    __pipeline_wait_prior(0);
    __syncthreads();
  }
};

}  // namespace warpfit::detail
