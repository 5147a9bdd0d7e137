// The kernels that an engineer writes in ten minutes: no checks and no balancing, but coalesced,
// with whole vectors where a row allows them.
#pragma once

#include <cstdint>

#include <warpfit/core/numeric.hpp>
#include <warpfit/core/word.hpp>

#include "harness/workload.hpp"

namespace bench::plain {

using std::int64_t;
using wf::detail::arithmetic_t;
using wf::detail::convert;

inline constexpr int block = 256;

inline unsigned blocks_for(int64_t items, int64_t each = block) {
  return static_cast<unsigned>(cuda::ceil_div(items, each));
}

template <class F>
__global__ void thread_each_kernel(int64_t count, F f) {
  const int64_t i = int64_t{blockIdx.x} * block + threadIdx.x;
  if (i < count) f(i);
}

/// A thread for each i below `count` calls f(i).
template <class F>
void thread_each(const workload& w, int64_t count, F f) {
  if (count > 0) thread_each_kernel<<<blocks_for(count), block, 0, w.stream()>>>(count, f);
}

/// One atomic, where the device has it.
__device__ inline void add_four(float4* target, float4 values) {
#if __CUDA_ARCH__ >= 900
  atomicAdd(target, values);
#else
  float* next = &target->x;
  for (const float value : {values.x, values.y, values.z, values.w}) atomicAdd(next++, value);
#endif
}

/// A thread for each cell of rows of `width`: visit(cell, the same cell of the row's index).
template <class Position, class Index, class Visit>
__global__ void each_cell(Position cells, Position width, const Index* indices, Visit visit) {
  const Position i = Position{blockIdx.x} * block + threadIdx.x;
  if (i >= cells) return;
  visit(i, width == 1 ? indices[i] : indices[i / width] * static_cast<int64_t>(width) + i % width);
}

template <class Index, class Visit>
void for_each_cell(const workload& w, wf::span<Index> indices, int64_t width, Visit visit) {
  const int64_t cells = indices.size() * width;
  const auto launch = [&](auto count) {
    each_cell<<<blocks_for(cells), block, 0, w.stream()>>>(
        count, static_cast<decltype(count)>(width), indices.data(), visit);
  };
  cells > INT32_MAX ? launch(cells) : launch(static_cast<unsigned>(cells));
}

template <class Word, bool Gathers>
struct move_word {
  const Word* from;
  Word* to;

  __device__ void operator()(int64_t cell, int64_t indexed) const {
    to[Gathers ? cell : indexed] = from[Gathers ? indexed : cell];
  }
};

/// A gather or a scatter, in the widest word that divides a row.
template <bool Gathers, class Index>
void move(const workload& w, const void* from, wf::span<Index> indices, void* to,
          int64_t row_bytes) {
  wf::detail::with_word(wf::detail::common_word(row_bytes), [&](auto word) {
    using type = decltype(word);
    for_each_cell(w, indices, row_bytes / int64_t{sizeof word},
                  move_word<type, Gathers>{static_cast<const type*>(from), static_cast<type*>(to)});
  });
}

/// Bags, or segments if there are no indices. The weights may be null too.
template <class T, class Index>
struct bags {
  const T* table;
  const Index* indices;
  const arithmetic_t<T>* weights;
  const Index* offsets;
  int64_t count;
  int64_t width;
  T* out;
};

enum class entries { in_place, indexed, weighted };

/// Adds to `sums` the N columns from `column` on, of every step-th entry from `begin` to `end`.
template <entries Kind, int N, class T, class Index>
__device__ void add_entries(const bags<T, Index>& b, Index begin, Index end, int step,
                            unsigned width, unsigned column, arithmetic_t<T> (&sums)[N]) {
#pragma unroll 4
  for (Index i = begin; i < end; i += step) {
    const int64_t row = Kind == entries::in_place ? i : __ldg(b.indices + i);
    const auto values = wf::detail::load_aligned<N>(b.table + row * width + column);
    const arithmetic_t<T> weight = Kind == entries::weighted ? __ldg(b.weights + i) : 1;
#pragma unroll
    for (int k = 0; k < N; ++k) sums[k] += weight * convert<arithmetic_t<T>>(values.at[k]);
  }
}

/// A team of threads for each bag, across its rows: x is the vector in a row, and y the bag.
template <entries Kind, int N, class T, class Index>
__global__ __launch_bounds__(block) void sum_rows(bags<T, Index> b) {
  const int64_t bag = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  if (bag >= b.count) return;
  const auto width = static_cast<unsigned>(b.width);
  for (unsigned column = threadIdx.x * N; column < width; column += blockDim.x * N) {
    arithmetic_t<T> sums[N] = {};
    add_entries<Kind>(b, b.offsets[bag], b.offsets[bag + 1], 1, width, column, sums);
    wf::detail::pack<T, N> row;
#pragma unroll
    for (int k = 0; k < N; ++k) row.at[k] = convert<T>(sums[k]);
    wf::detail::store_aligned(b.out + bag * width + column, row);
  }
}

/// A team of threads for each bag, along its elements: x is the lane, and y the bag.
template <entries Kind, class T, class Index>
__global__ __launch_bounds__(block) void sum_elements(bags<T, Index> b) {
  const int64_t bag = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  const int lanes = static_cast<int>(blockDim.x);
  arithmetic_t<T> sum[1] = {};
  if (bag < b.count) {
    const Index first = b.offsets[bag] + threadIdx.x;
    add_entries<Kind>(b, first, b.offsets[bag + 1], lanes, 1, 0, sum);
  }
  for (int step = lanes / 2; step > 0; step /= 2) sum[0] += __shfl_down_sync(~0U, sum[0], step);
  if (bag < b.count && threadIdx.x == 0) b.out[bag] = convert<T>(sum[0]);
}

/// Teams on elements have about a thread for every four in a bag of the mean length, up to a warp.
template <entries Kind, class T, class Index>
void sum(const workload& w, const bags<T, Index>& b, int64_t mean_length) {
  const auto launch = [&](auto kernel, int64_t lanes) {
    const auto x = static_cast<unsigned>(cuda::std::min<std::int64_t>(lanes, block));
    kernel<<<blocks_for(b.count, block / x), dim3{x, block / x}, 0, w.stream()>>>(b);
  };
  constexpr int vector = wf::detail::pack_items<T>;
  if (b.width == 1) {
    const int bits = wf::detail::bits_of(cuda::std::min<std::int64_t>(mean_length / 8, 31));
    launch(sum_elements<Kind, T, Index>, 1 << bits);
  } else if (b.width % vector == 0) {
    launch(sum_rows<Kind, vector, T, Index>, b.width / vector);
  } else {
    launch(sum_rows<Kind, 1, T, Index>, b.width);
  }
}

}  // namespace bench::plain
