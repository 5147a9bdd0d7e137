// The plain kernel of every form. A team of threads takes each cell, which is a row or a segment
// and up to four of its columns. Neighbouring teams follow the layout, so they are coalesced.
#pragma once

#include <cuda/functional>
#include <cuda/std/functional>

#include <algorithm>

#include "forms/arguments.cuh"
#include "peers/plain.cuh"

namespace bench::forms {

struct team {
  int lane;
  int lanes;  // a power of two, up to a warp

  __device__ unsigned mask() const { return (~0U >> (32 - lanes)) << (threadIdx.x % 32 - lane); }

  template <class Combine>
  __device__ float all(float own, Combine combine) const {
    for (int step = 1; step < lanes; step *= 2)
      own = combine(own, __shfl_xor_sync(mask(), own, step));
    return own;
  }
  __device__ float sum(float own) const { return all(own, cuda::std::plus<>{}); }
};

struct cell_grid {
  int64_t rows;          // their bound, if there is a count
  const int64_t* count;  // may be null
  int64_t packs = 1;     // in a row
  bool is_by_column = false;
  int lanes_shift = 0;
};

template <class F>
__global__ void __launch_bounds__(plain::block)
    each_team_kernel(cell_grid grid, wf::detail::divider<int> by_inner, F f) {
  const auto cells = static_cast<int>((grid.count ? *grid.count : grid.rows) * grid.packs);
  const int lanes = 1 << grid.lanes_shift;
  const int teams = plain::block >> grid.lanes_shift;
  for (int i = static_cast<int>(blockIdx.x * teams + (threadIdx.x >> grid.lanes_shift)); i < cells;
       i += static_cast<int>(gridDim.x) * teams) {
    const auto [outer, inner] = by_inner.divide(i);
    f(grid.is_by_column ? inner : outer, grid.is_by_column ? outer : inner,
      team{static_cast<int>(threadIdx.x) & (lanes - 1), lanes});
  }
}

/// f(row, pack, team). With a count, a few waves stride over the cells.
template <class F>
std::function<void()> each_team(workload& w, const cell_grid& grid, F f) {
  const int64_t waves = 32 * w.gpu.value().device().multiprocessors;
  const int64_t all = plain::blocks_for(grid.rows * grid.packs << grid.lanes_shift);
  const auto blocks = static_cast<unsigned>(grid.count ? std::min(all, waves) : all);
  const wf::detail::divider<int> by_inner{grid.is_by_column ? grid.rows : grid.packs};
  return [=, &w] { each_team_kernel<<<blocks, plain::block, 0, w.stream()>>>(grid, by_inner, f); };
}

using wf::detail::is_column_major;

/// A thread for each pack of N columns of each entry, in the order of `listed`.
inline cell_grid entry_grid(const arguments& a, const cells& listed, int n) {
  return {a.bound, a.how.is_counted ? a.entry_count.data() : nullptr, listed.columns / n,
          is_column_major(listed)};
}

/// The same for segments. Where a segment's values are neighbours, a thread takes about four.
inline cell_grid segment_grid(const arguments& a, const cells& walked, int n) {
  const bool shares = walked.columns == 1 || is_column_major(walked);
  return {a.segment_bound, a.how.is_counted ? a.segment_count.data() : nullptr, walked.columns / n,
          is_column_major(walked),
          shares ? wf::detail::bits_of(std::min<int64_t>(a.work.length / 8, 31)) : 0};
}

/// Calls f with 4 as a constant if both matrices have aligned packs of four, and else with 1.
template <class F>
void with_pack(const cells& a, const cells& b, F f) {
  if (wf::detail::rows_are_packs<4>(a) && wf::detail::rows_are_packs<4>(b))
    return f(std::integral_constant<int, 4>{});
  f(std::integral_constant<int, 1>{});
}

template <int N>
__device__ wf::detail::pack<float, N>& pack_at(const cells& rows, int64_t row, int pack) {
  return *reinterpret_cast<wf::detail::pack<float, N>*>(
      rows.data + row * rows.row_stride + (N == 1 ? pack * rows.column_stride : pack * N));
}

/// An index's row after the options. It is negative if it is skipped.
template <class Index>
struct row_picker {
  const Index* indices;
  int last;

  __device__ int operator()(int64_t i) const { return min(static_cast<int>(indices[i]), last); }
};

/// A picker keeps the low 32 bits of an index. So types that have as many share their kernels with
/// their unsigned twins, whose code would be the same.
template <class Index>
auto picker_for(const arguments& a, Index /*type*/) {
  using read = std::conditional_t<(sizeof(Index) < 4), Index, std::make_signed_t<Index>>;
  return row_picker<read>{a.indices_as<read>().data(), static_cast<int>(a.work.table_rows - 1)};
}

/// Calls f with a function from an entry to its row.
template <class F>
void with_picker(const arguments& a, F f) {
  with_type(a.how.index, [&](auto type) { f(picker_for(a, type)); });
}

/// Stands for an array beside `laboured`.
struct from_memory {
  const float* from;
  __device__ float operator()(int64_t i) const { return from[i]; }
};

/// Calls f with a function that gives the elements of `in`.
template <class F>
void with_source(const arguments& a, const cells& in, F f) {
  a.how.is_view ? f(a.functor_on<float>(in.data)) : f(from_memory{in.data});
}

}  // namespace bench::forms
