#pragma once

#include <cmath>
#include <unordered_map>
#include <vector>

#include <warpfit/indexed/detail/scatter_reduce/call.hpp>

namespace warpfit::detail {

/// Keeps long sums of floats from drifting: a row that has grown large moves its totals into
/// doubles, and starts again.
class spilled_rows {
 public:
  explicit spilled_rows(const strided<float>& out) : out_{out} {}

  /// Spills the row if it is far larger than the entry that was just added.
  template <class ValueAt>
  void offer(std::int64_t row, ValueAt value_at) {
    bool is_large = false;
    for (std::int64_t column = 0; column < out_.columns; ++column)
      is_large |=
          value_at(column) != 0 && std::abs(out_(row, column)) > 64 * std::abs(value_at(column));
    if (!is_large) return;
    double* total =
        totals_.try_emplace(row, static_cast<std::size_t>(out_.columns), -0.0).first->second.data();
    for (std::int64_t column = 0; column < out_.columns; ++column)
      total[column] += std::exchange(out_(row, column), -0.0F);
  }

  void put_back() const {
    for (const auto& [row, totals] : totals_) {
      const double* total = totals.data();
      for (std::int64_t column = 0; column < out_.columns; ++column)
        out_(row, column) = static_cast<float>(total[column] + out_(row, column));
    }
  }

 private:
  strided<float> out_;
  std::unordered_map<std::int64_t, std::vector<double>> totals_;
};

inline namespace WARPFIT_ABI {

/// Merges entries from `begin` to `end` into `out`, whose first row is the table's row `low`. Those
/// of other rows are left out.
template <class Call, class Out, class RowAt>
void merge_entries(const Call& call, std::int64_t begin, std::int64_t end, const strided<Out> out,
                   std::int64_t low, RowAt row_at) {
  const typename Call::reducer reducer;
  const auto in = call.in.values;
  const auto has = [&](std::int64_t row) {
    return static_cast<std::uint64_t>(row) < static_cast<std::uint64_t>(out.rows);
  };
  const auto merge = [&](std::int64_t entry, std::int64_t row) {
    for (std::int64_t k = 0; k < in.columns; ++k)
      out(row, k) = reducer.merge(out(row, k), Call::as_output(in(entry, k)));
  };
  if (out.rows == call.sink.out.rows && in.columns == 1) {
    for (std::int64_t entry = begin; entry < end; ++entry) {
      if (const std::int64_t row = row_at(entry); row != absent)
        out(row, 0) = reducer.merge(out(row, 0), Call::as_output(in(entry, 0)));
    }
    return;
  }
  // Listing the thread's own entries first saves a branch that nothing could predict.
  constexpr std::int64_t block = 256;
  std::int64_t own[block];
  for (; begin < end; begin += block) {
    int count = 0;
    for (std::int64_t entry = begin; entry < cuda::std::min<std::int64_t>(begin + block, end);
         ++entry) {
      own[count] = entry;
      count += has(row_at(entry) - low) ? 1 : 0;
    }
    for (int k = 0; k < count; ++k) merge(own[k], row_at(own[k]) - low);
  }
}

template <class T, class Tag, class Out>
void scatter_reduce_part(host_call& host, const stored_scatter_call<T, Tag, Out>& call,
                         std::int64_t begin, std::int64_t end, const strided<Out>& out,
                         std::int64_t low) {
  call.indices.with_row_at(host.faults(), [&](auto row_at) {
    if constexpr (drifts<typename stored_scatter_call<T, Tag, Out>::reducer>) {
      // One entry in 256 is offered. The gaps vary, so that no pattern of keys escapes.
      spilled_rows spilled{out};
      for (std::uint32_t noise = 0; begin < end; noise = noise * 1664525U + 1013904223U) {
        const std::int64_t last =
            cuda::std::min<std::int64_t>(begin + 128 + (noise >> 24), end - 1);
        detail::merge_entries(call, std::exchange(begin, last + 1), last + 1, out, low, row_at);
        if (const std::int64_t row = row_at(last) - low; row >= 0 && row < out.rows)
          spilled.offer(row, [&](std::int64_t column) {
            return call.as_output(call.in.values(last, column));
          });
      }
      spilled.put_back();
    } else {
      detail::merge_entries(call, begin, end, out, low, row_at);
    }
  });
}

// A small output has a copy for each of a fixed number of parts of the entries. Of a large one,
// each thread has its own rows, and reads all of the indices. Either way the result does not depend
// on the number of threads.
template <class T, class Tag, class Out>
void scatter_reduce_on_host(host_call& host, const stored_scatter_call<T, Tag, Out>& call) {
  if (call.work() == 0) return;
  const strided<Out>& out = call.sink.out;
  const std::int64_t cells = out.rows * out.columns;
  const std::int64_t copies = cuda::std::min<std::int64_t>(
      call.work() / cuda::std::max<std::int64_t>(16 * cells, 4 * host_grain), 64);
  if (copies < 2) {
    const std::int64_t parts = within(call.work() / host_grain, 1, host_threads());
    return detail::for_each_range(
        out.rows, cuda::std::max<std::int64_t>(cuda::ceil_div(out.rows, parts), 1),
        [&](std::int64_t low, std::int64_t high) {
          const strided<Out> own{out.data + low * out.row_stride, high - low, out.columns,
                                 out.row_stride, out.column_stride};
          detail::scatter_reduce_part(host, call, 0, call.in.size(), own, low);
        });
  }
  const auto reducer = detail::neutral(typename stored_scatter_call<T, Tag, Out>::reducer{});
  const std::int64_t pitch = cells + 32;  // so that no two share a cache line
  const std::int64_t each = cuda::ceil_div(call.in.size(), copies);
  std::vector<Out> totals(static_cast<std::size_t>(copies * pitch), reducer.identity());
  const auto copy = [&](std::int64_t k) {
    return strided<Out>{totals.data() + k * pitch, out.rows, out.columns, out.columns, 1};
  };
  detail::for_each_range(call.in.size(), each, [&](std::int64_t begin, std::int64_t end) {
    detail::scatter_reduce_part(host, call, begin, end, copy(begin / each), 0);
  });
  for (std::int64_t k = 0; k < copies; ++k) {
    for (std::int64_t row = 0; row < out.rows; ++row) {
      for (std::int64_t column = 0; column < out.columns; ++column)
        out(row, column) = reducer.merge(out(row, column), copy(k)(row, column));
    }
  }
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
