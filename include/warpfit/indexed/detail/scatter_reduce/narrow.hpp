// scatter_reduce into an output that is too narrow to add in: half, bfloat16, or float for a sum of
// 64-bit values. The entries are merged in float or double, and each total is then combined into
// the output and rounded once.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/request.hpp>

namespace warpfit::detail {

struct narrow_totals {
  enum class merged { by_sum, by_minimum, by_maximum } how;
  enum class rounded { to_half, to_bfloat16, to_float } to;
  region out;
  const void* totals;
  bool are_doubles;

  /// If not null, total k belongs to row rows[k], which may be `absent`, and there are *count.
  const std::int64_t* rows;
  const std::int64_t* count;
  std::int64_t most_rows;
};

/// A total that is still neutral leaves the output's bits alone.
void settle_totals(gpu_policy policy, const char* operation, const narrow_totals& totals);
void settle_totals(host_policy policy, const char* operation, const narrow_totals& totals);

/// Checks the indices, and gives each entry the number of its row among those that occur.
struct row_numbering {
  checked_indices indices;
  late_count count;
  std::int64_t* resolved;
  span<std::int64_t> numbers;
  std::int64_t* rows;
  std::int64_t* distinct;
};

void number_rows(gpu_policy policy, const char* operation, const row_numbering& numbering);
void number_rows(host_policy policy, const char* operation, const row_numbering& numbering);

inline namespace WARPFIT_ABI {

template <class Policy, class Indices, class Tag, class In, class Out>
void scatter_into_narrow(const scatter_request<Policy, Indices, Tag>& request, const In& in,
                         const strided<Out>& out) {
  using merged = narrow_totals::merged;
  using rounded = narrow_totals::rounded;
  using total = total_t<value_of<In>, Tag, Out>;
  const auto& [policy, name, indices, mode, count, reducer] = request;
  const std::int64_t entries = in.size();
  // Numbering an entry costs as much as a pass over some tens of cells.
  const bool is_sparse = out.rows * out.columns > entries * (out.columns + 32);
  view_store store{policy, name};
  const auto totals = detail::rows_in<total>(store, is_sparse ? entries : out.rows, out.columns);
  const total neutral = detail::neutral(bound_t<Tag, total, total>{}).identity();
  narrow_totals settled{std::is_same_v<Tag, sum>       ? merged::by_sum
                        : std::is_same_v<Tag, minimum> ? merged::by_minimum
                                                       : merged::by_maximum,
                        std::is_same_v<Out, float>    ? rounded::to_float
                        : std::is_same_v<Out, __half> ? rounded::to_half
                                                      : rounded::to_bfloat16,
                        detail::writes("out", out),
                        totals.data,
                        std::is_same_v<total, double>,
                        nullptr,
                        nullptr,
                        totals.rows};
  if (is_sparse) {
    std::int64_t* words = store.template room<std::int64_t>(3 * entries + 1).data();
    const row_numbering numbering{
        {detail::integers_of(store.stored(indices, count)), out.rows, mode},
        count,
        words,
        {words + entries, entries},
        words + 2 * entries,
        words + 3 * entries};
    number_rows(policy, name, numbering);
    detail::fill_cells(policy, name, totals, neutral, late_count{numbering.distinct});
    detail::scatter_values(
        scatter_request<Policy, span<const std::int64_t>, Tag>{policy, name, numbering.numbers,
                                                               bounds_mode::report, count, reducer},
        store.stored(detail::as_scattered<false>(in), count), totals);
    settled.rows = numbering.rows;
    settled.count = numbering.distinct;
  } else {
    detail::scatter_values(request, in, totals, neutral);
  }
  settle_totals(policy, name, settled);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
