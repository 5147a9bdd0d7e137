// The operations that have neither indices nor offsets, in every form. CUB is told the count.
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "forms/plain.cuh"
#include "peers/segments.cuh"

namespace bench::forms {
namespace {

template <class Source>
std::function<void()> plain_copy(const arguments& a, Source source, cells out) {
  return each_team(a.w, entry_grid(a, out, 1),
                   [=] __device__(int i, int, team) { out.data[i] = source(i); });
}

trial copy_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, 0};
  const cells in = a.entry_input();
  const cells out = a.output(a.bound);
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    const auto run = [&](auto from) { wf::copy(gpu, from, as_span(out)); };
    if (!a.with_view(in.data, run)) a.with_count(as_span(in), run);
  };
  with_source(a, in, [&](auto source) { made.plain = plain_copy(a, source, out); });
  const auto term_of = [] __host__ __device__(int64_t i) { return term{i, value_at(i, 0)}; };
  expect(made, w, out, reference_sums(w, work.entries, work.entries, term_of), poison);
  return made;
}

template <class Source>
__global__ void sum_kernel(cell_grid grid, Source source, float* total) {
  __shared__ float of_warps[32];
  float sum = 0;
#pragma unroll 4
  for (const int64_t i : wf::grid_stride(grid.count ? *grid.count : grid.rows)) sum += source(i);
  const team warp{static_cast<int>(threadIdx.x % 32), 32};
  of_warps[threadIdx.x / 32] = warp.sum(sum);
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp.sum(threadIdx.x < blockDim.x / 32 ? of_warps[threadIdx.x] : 0);
  if (threadIdx.x == 0 && sum != 0) atomicAdd(total, sum);
}

trial reduce_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, 0};
  const cells in = a.entry_input();
  const cells out = a.output(1);
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    const auto run = [&](auto from) { wf::reduce(gpu, from, as_span(out), wf::sum{}); };
    if (!a.with_view(in.data, run)) a.with_count(as_span(in), run);
  };
  const unsigned blocks =
      std::min(plain::blocks_for(a.bound), 8U * w.gpu.value().device().multiprocessors);
  with_source(a, in, [&](auto source) {
    made.plain = [=, &w] {
      check(cudaMemsetAsync(out.data, 0, sizeof(float), w.stream()));
      sum_kernel<<<blocks, plain::block, 0, w.stream()>>>(entry_grid(a, in, 1), source, out.data);
    };
  });
  const auto term_of = [] __host__ __device__(int64_t i) { return term{0, value_at(i, 0)}; };
  expect(made, w, out, reference_sums(w, 1, work.entries, term_of), poison);
  return made;
}

/// Beside a view, the peer stores it with a thread for each value, and scans that in place.
trial scan_trial(workload& w, const shape& work, const form& how) {
  const arguments a{w, work, how, 0};
  const cells in = a.entry_input();
  const cells out = a.output(a.bound);
  const bool is_exclusive = how.with == option::own;
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    if (is_exclusive) return wf::scan(gpu, as_span(in), as_span(out), wf::sum{}, wf::exclusive);
    const auto run = [&](auto from) { wf::scan(gpu, from, as_span(out), wf::sum{}); };
    if (!a.with_view(in.data, run)) a.with_count(as_span(in), run);
  };
  const auto store = plain_copy(a, a.functor_on(in.data), out);
  const auto scan = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    const int shift = is_exclusive ? 1 : 0;
    return cub::DeviceScan::InclusiveSum(storage, bytes, how.is_view ? out.data : in.data,
                                         out.data + shift, static_cast<int>(work.entries - shift),
                                         w.stream());
  });
  made.plain = [=] {
    if (how.is_view) store();
    scan();
  };
  made.reset = [=, &w] {
    w.fill(as_span(rows_of(out, 0, work.entries)), poison);
    w.fill(as_span(rows_of(out, 0, 1)), 0.0F);
  };
  made.is_right = for_all(w, work.entries, [=] __host__ __device__(int64_t i) {
    const int64_t last = is_exclusive ? i - 1 : i;
    return out.data[i] == (i == 0 ? 0 : out.data[i - 1]) + (last < 0 ? 0 : value_at(last, 0));
  });
  return made;
}

/// The mask keeps one entry of each pair.
__host__ __device__ int64_t kept_of_pair(int64_t pair) {
  return 2 * pair + static_cast<int64_t>(random_bits(pair, 5) % 2);
}

template <int N>
std::function<void()> plain_take(const arguments& a, cells in, const int32_t* positions,
                                 cells out) {
  const cell_grid grid{a.work.entries / 2, nullptr, out.columns / N, is_column_major(out)};
  return each_team(a.w, grid, [=] __device__(int i, int pack, team) {
    pack_at<N>(out, i, pack) = pack_at<N>(in, positions[i], pack);
  });
}

/// On rows, the peer selects their positions and then gathers them.
trial select_trial(workload& w, const shape& given, const form& how) {
  shape work = given;
  work.entries -= work.entries % 2;
  const arguments a{w, work, how, 0};
  const cells in = a.entry_input();
  const cells out = a.output(a.bound);
  const auto mask = w.array<bool>(a.bound);
  const auto count = w.array<int32_t>(1);
  const auto positions = w.array<int32_t>(work.entries);
  each(w, work.entries, [=] __host__ __device__(int64_t i) { mask[i] = kept_of_pair(i / 2) == i; });
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    a.with_count(mask, [&](auto flags) {
      wf::select(gpu, as_matrix(in), as_matrix(out), count, wf::where(flags));
    });
  };
  const auto flagged = [&](auto from, auto* to) {
    return cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
      return cub::DeviceSelect::Flagged(storage, bytes, from, mask.data(), to, count.data(),
                                        work.entries, w.stream());
    });
  };
  with_pack(in, out, [&](auto n) {
    made.plain = [select = flagged(thrust::counting_iterator<int32_t>{0}, positions.data()),
                  take = plain_take<n()>(a, in, positions.data(), out)] {
      select();
      take();
    };
  });
  if (work.width == 1) made.plain = flagged(in.data, out.data);
  const int64_t width = work.width;
  const int64_t size = work.entries / 2 * width;
  const auto term_of = [=] __host__ __device__(int64_t i) {
    return term{i, value_at(kept_of_pair(i / width), i % width)};
  };
  expect(made, w, out, reference_sums(w, size, size, term_of), poison);
  return made;
}

/// Sums each line of `lines`, or its products with `factors`. Lines whose values are neighbours get
/// a team each, and the others a thread. Where that leaves too few threads, lines are cut and added
/// by atomics.
template <bool HasFactors>
std::function<void()> plain_lines(const arguments& a, cells lines, cells factors, float* out) {
  workload& w = a.w;
  const int shift =
      is_column_major(lines) ? 0 : wf::detail::bits_of(std::min<int64_t>(lines.columns / 8, 31));
  const int64_t parts =
      std::clamp<int64_t>((1 << 18) / (lines.rows << shift), 1, (lines.columns >> shift) / 16 + 1);
  const auto each = static_cast<int>(cuda::ceil_div(lines.columns, parts));
  const auto add = each_team(
      w, {lines.rows, nullptr, parts, true, shift}, [=] __device__(int line, int part, team own) {
        float sum = 0;
        const int end = min((part + 1) * each, static_cast<int>(lines.columns));
#pragma unroll 4
        for (int k = part * each + own.lane; k < end; k += own.lanes)
          sum += lines(line, k) * (HasFactors ? factors(line, k) : 1);
        sum = own.sum(sum);
        if (own.lane == 0 && parts == 1) out[line] = sum;
        if (own.lane == 0 && parts != 1) atomicAdd(out + line, sum);
      });
  return [=, &w] {
    if (parts != 1) check(cudaMemsetAsync(out, 0, sizeof(float) * lines.rows, w.stream()));
    add();
  };
}

enum class line_sum { of_rows, of_columns, of_products };

template <line_sum Kind>
trial lines_trial(workload& w, const shape& work, const form& how) {
  constexpr bool of_columns = Kind == line_sum::of_columns;
  constexpr bool squares = Kind == line_sum::of_products;
  const arguments a{w, work, how, 0};
  const cells in = a.entry_input();
  const cells twin = squares ? a.entry_input() : in;
  const cells out = a.matrix(how.out, of_columns ? work.width : a.bound, 1);
  trial made;
  made.call = [=](wf::gpu_policy gpu) {
    a.with_count(as_matrix(in), [&](auto rows) {
      if constexpr (Kind == line_sum::of_products) {
        wf::dot_each_row(gpu, rows, as_matrix(twin), as_span(out));
      } else if constexpr (Kind == line_sum::of_columns) {
        wf::reduce_each_column(gpu, rows, as_span(out), wf::sum{});
      } else {
        wf::reduce_each_row(gpu, rows, as_span(out), wf::sum{});
      }
    });
  };
  const cells used = rows_of(in, 0, work.entries);
  made.plain = plain_lines<squares>(a, of_columns ? used.transposed() : used, twin, out.data);
  const int64_t width = work.width;
  const auto term_of = [=] __host__ __device__(int64_t i) {
    const int64_t row = of_columns ? i % used.rows : i / width;
    const int64_t column = of_columns ? i / used.rows : i % width;
    const float value = value_at(row, column);
    return term{of_columns ? column : row, squares ? value * value : value};
  };
  expect(made, w, out,
         reference_sums(w, of_columns ? width : work.entries, work.entries * width, term_of),
         poison);
  return made;
}

}  // namespace

std::vector<tried_operation> stream_operations() {
  return {{{"copy", has::elements | has::view}, copy_trial},
          {{"reduce", has::elements | has::view}, reduce_trial},
          {{"scan", has::elements | has::view | has::own_option}, scan_trial},
          {{"select", has::elements | has::rows}, select_trial},
          {{"reduce_each_row", has::rows}, lines_trial<line_sum::of_rows>},
          {{"reduce_each_column", has::rows}, lines_trial<line_sum::of_columns>},
          {{"dot_each_row", has::rows}, lines_trial<line_sum::of_products>}};
}

}  // namespace bench::forms
