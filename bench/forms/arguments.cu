#include "forms/arguments.cuh"

namespace bench::forms {
namespace {

/// `bound` integers of the type, which from `first` on are `values` plus `shift`.
template <class T>
void* converted(workload& w, wf::span<int32_t> values, int64_t shift, int64_t first,
                int64_t bound) {
  T* all = w.array<T>(bound).data();
  each(w, values.size(),
       [=] __host__ __device__(int64_t i) { all[first + i] = static_cast<T>(values[i] + shift); });
  return all;
}

/// Gives the indices what the option is there for, and returns the rows that they then select.
wf::span<int32_t> apply(workload& w, option with, wf::span<int32_t> indices, int64_t table_rows) {
  const auto rows = w.array<int32_t>(indices.size());
  const auto last = static_cast<int32_t>(table_rows - 1);
  each(w, indices.size(), [=] __host__ __device__(int64_t i) {
    if (with == option::skip && random_bits(i, 77) % 2 == 0) indices[i] = -1;
    if (with == option::clamp && random_bits(i, 77) % 64 == 0) indices[i] = last + 5;
    rows[i] = cuda::std::min(indices[i], last);
  });
  return rows;
}

void fill_rows(const workload& w, const cells& used) {
  each(w, used.rows * used.columns, [=] __host__ __device__(int64_t i) {
    used(i / used.columns, i % used.columns) = value_at(i / used.columns, i % used.columns);
  });
}

}  // namespace

arguments::arguments(workload& owner, const shape& size, const form& given, unsigned wanted)
    : w{owner},
      work{size},
      how{given},
      bound{how.bound != 0 ? how.bound : work.entries},
      begin{how.is_counted ? 0 : (bound - work.entries) / 2},
      entry_count{w.upload(std::vector{work.entries})} {
  if ((wanted & has::indices) != 0) {
    const auto indices = drawn({work.pattern, work.entries, work.table_rows, 1, work.seed})(w);
    rows = apply(w, how.with, indices, work.table_rows);
    with_type(how.index, [&](auto type) {
      indices_ = converted<decltype(type)>(w, indices, 0, begin, bound);
    });
  }
  if ((wanted & has::offsets) == 0) return;
  starts = laid_out({lengths::uniform, 2 * work.length, work.seed}, work.entries)(w);
  segment_of = segment_numbers(w, starts, work.entries);
  segments = starts.size() - 1;
  segment_bound = segments * (1 + how.spare_segments);
  segment_count = w.upload(std::vector{segments});
  // Beside indices that can pass 2^31, offsets have 64 bits.
  offset_type = (wanted & has::indices) == 0    ? how.index
                : how.index > index_type::int32 ? index_type::int64
                                                : index_type::int32;
  with_offset_type([&](auto type) {
    offsets_ = converted<decltype(type)>(w, starts, begin, 0, segment_bound + 1);
  });
}

cells arguments::matrix(layout kind, int64_t height, int64_t columns) const {
  if (kind == layout::column_major && columns > 1)
    return {w.array<float>(height * columns).data(), height, columns, 1, height};
  const int64_t stride = kind == layout::padded && columns > 1 ? columns + 12 : columns;
  const int64_t shift = kind == layout::unaligned ? 1 : 0;
  return {w.array<float>(height * stride + shift).data() + shift, height, columns, stride, 1};
}

cells arguments::input(int64_t height, int64_t first, int64_t used) const {
  const cells all = matrix(how.in, height, work.width);
  fill_rows(w, rows_of(all, first, used));
  return all;
}

void expect(trial& made, workload& w, const cells& out, wf::span<double> expected, float before,
            double tolerance) {
  const auto fill = [=] __host__ __device__(int64_t i) {
    out(i / out.columns, i % out.columns) = before;
  };
  made.reset = [&w, expected, fill] { each(w, expected.size(), fill); };
  made.is_right = for_all(w, expected.size(), [=] __host__ __device__(int64_t i) {
    return is_close(out(i / out.columns, i % out.columns), expected[i], tolerance);
  });
}

}  // namespace bench::forms
