// A tile of a sort: how its entries are made from the keys, and how the arrays follow them.
#pragma once

#include <warpfit/core/cache_hints.cuh>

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

/// Where a tile's entries come from: one stretch of the arrays, or two that are to be merged.
struct one_stretch {
  std::int64_t first;

  __device__ std::int64_t operator()(int place) const { return first + place; }
};

struct two_stretches {
  std::int64_t first;
  int first_size;
  std::int64_t second;

  __device__ std::int64_t operator()(int place) const {
    return (place < first_size ? first : second - first_size) + place;
  }
};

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

  /// It begins and ends with a barrier.
  template <class Source>
  __device__ __forceinline__ void load(const sorted_arrays<Word>& arrays, copy_of from,
                                       Source source) const {
    const int own = own_thread();
    if (own > 0 && own < arrays.count && arrays.at[own][from] != nullptr)
      prefetch(arrays.at[own][from], arrays.at[own].bytes, source);
    __syncthreads();
    arrays.keys.in(arrays.at[0][from])
        .template read_bits<n>([&](int k) { return source(own + k * Threads); },
                               [&](int k) { return own + k * Threads < size; },
                               [&](int k, Word bits) {
                                 const int place = own + k * Threads;
                                 entries[place] =
                                     entry{arrays.keys.code_of(bits)} << place_bits | place;
                               });
    __syncthreads();
  }

  /// Writes the arrays from `target` on, in the order of the entries, which it overwrites. Each
  /// array passes through the tile, so that global memory is only accessed in order, and is read
  /// before it is written. A barrier must come before.
  template <class Source>
  __device__ __forceinline__ void write(const sorted_arrays<Word>& arrays, copy_of from,
                                        Source source, copy_of to, std::int64_t target) const {
    const auto for_each_place = [&](auto use) {
      const int own = own_thread();
#pragma unroll
      for (int k = 0; k < n; ++k) {
        if (own + k * Threads < size) use(k, own + k * Threads);
      }
    };
    int origins[n];
    for_each_place(
        [&](int k, int place) { origins[k] = static_cast<std::uint16_t>(entries[place]); });
#pragma unroll 1
    for (int a = 0; a < arrays.count; ++a) {
      __syncthreads();
      with_width<std::uint64_t>(arrays.at[a].bytes, [&](auto type) {
        using element = decltype(type);
        const auto* in = static_cast<const element*>(arrays.at[a][from]);
        auto* out = static_cast<element*>(arrays.at[a][to]) + target;
        auto* staged = reinterpret_cast<element*>(entries);
        element values[n];
        for_each_place([&](int k, int place) {
          values[k] = in != nullptr ? in[source(place)] : static_cast<element>(source(place));
        });
        for_each_place([&](int k, int place) { staged[place] = values[k]; });
        __syncthreads();
        for_each_place([&](int k, int place) { out[place] = staged[origins[k]]; });
      });
    }
  }

  /// All of it, for a tile of one segment.
  __device__ __forceinline__ void sort_stretch(const sorted_arrays<Word>& arrays,
                                               std::int64_t first, copy_of to) const {
    load(arrays, copy_of::input, one_stretch{first});
    this->sort();
    write(arrays, copy_of::input, one_stretch{first}, to, first);
  }

 private:
  __device__ void prefetch(const void* array, int bytes, one_stretch source) const {
    prefetch_to_l2(static_cast<const char*>(array) + source.first * bytes, size * bytes);
  }
  __device__ void prefetch(const void* array, int bytes, two_stretches source) const {
    const auto* first = static_cast<const char*>(array);
    prefetch_to_l2(first + source.first * bytes, source.first_size * bytes);
    prefetch_to_l2(first + source.second * bytes, (size - source.first_size) * bytes);
  }
};

}  // namespace warpfit::detail
