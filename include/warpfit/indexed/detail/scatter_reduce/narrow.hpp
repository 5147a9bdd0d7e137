// scatter_reduce into an output that is too narrow to add in: half, bfloat16, or float for a sum of
// 64-bit values. The entries are merged in float or double, and each total is then combined into
// the output and rounded once.
//
// There is a total for each row of the output. If the output is far larger than the input, there is
// one for each entry instead. The entries of each row then elect a leader, whose total they share.
// Most are alone on their row, and go straight from the input to the output.
#pragma once

#include <warpfit/indexed/detail/scatter_reduce/request.hpp>

namespace warpfit::detail {

struct narrow_totals {
  enum class merged { by_sum, by_minimum, by_maximum } how;
  enum class rounded { to_half, to_bfloat16, to_float } to;
  region out;
  bool are_doubles;
  std::int64_t size;  // the number of totals
  void* totals = nullptr;

  // The rest is set only if there is a total for each entry.
  late_count count = {};
  std::int64_t* rows = nullptr;     // of each leader in the output; `absent` for the other entries
  std::int64_t* leaders = nullptr;  // whose total each entry is to be merged into, or `absent`
  region in = {};  // if it has data, a leader that is alone gets no total, and is read from here
};

/// Does the whole of a small call, which has `in` and no totals. False, with nothing done, if the
/// call is too large or the policy asks for another way.
bool settle_in_one_launch(gpu_policy policy, const char* operation, const checked_indices& indices,
                          const narrow_totals& totals);

/// Checks the indices, fills `rows` and `leaders`, and makes the totals that will be used neutral.
void elect_leaders(gpu_policy policy, const char* operation, const checked_indices& indices,
                   const narrow_totals& totals);
void elect_leaders(host_policy policy, const char* operation, const checked_indices& indices,
                   const narrow_totals& totals);

/// A total that is still neutral leaves the output's bits alone.
void settle_totals(gpu_policy policy, const char* operation, const narrow_totals& totals);
void settle_totals(host_policy policy, const char* operation, const narrow_totals& totals);

inline namespace WARPFIT_ABI {

template <class Policy, class Indices, class Tag, class In, class Out>
void scatter_into_narrow(const scatter_request<Policy, Indices, Tag>& request, const In& in,
                         const strided<Out>& out) {
  using merged = narrow_totals::merged;
  using rounded = narrow_totals::rounded;
  using total = total_t<value_of<In>, Tag, Out>;
  const auto& [policy, name, indices, mode, count, reducer, slots] = request;
  const std::int64_t entries = in.size();
  narrow_totals settled{std::is_same_v<Tag, sum>       ? merged::by_sum
                        : std::is_same_v<Tag, minimum> ? merged::by_minimum
                                                       : merged::by_maximum,
                        std::is_same_v<Out, float>    ? rounded::to_float
                        : std::is_same_v<Out, __half> ? rounded::to_half
                                                      : rounded::to_bfloat16,
                        detail::writes("out", out),
                        std::is_same_v<total, double>,
                        entries,
                        nullptr,
                        count};
  constexpr bool reads_input = is_one_of<value_of<In>, Out, float>;
  if constexpr (reads_input && is_stored<In> && is_stored<Indices> &&
                std::is_same_v<Policy, gpu_policy>) {
    narrow_totals whole = settled;
    whole.in = detail::reads("in", detail::rows_of(detail::uncounted(in)));
    if (settle_in_one_launch(policy, name, detail::checked_reader_of(indices, out.rows, mode),
                             whole))
      return;
  }

  // Electing costs an entry as much as a pass over some tens of cells.
  const bool is_sparse = out.rows * out.columns > entries * (out.columns + 32);
  view_store store{policy, name};
  const auto totals = detail::rows_in<total>(store, is_sparse ? entries : out.rows, out.columns);
  settled.totals = totals.data;
  if (is_sparse) {
    const auto values = store.stored(detail::as_scattered<false>(in), count);
    settled.rows = store.template room<std::int64_t>(2 * entries).data();
    settled.leaders = settled.rows + entries;
    if constexpr (reads_input) settled.in = detail::reads("in", detail::rows_of(values));
    elect_leaders(policy, name, {detail::integers_of(store.stored(indices, count)), out.rows, mode},
                  settled);
    detail::scatter_values(
        scatter_request<Policy, span<const std::int64_t>, Tag>{
            policy, name, {settled.leaders, entries}, bounds_mode::skip, count, reducer},
        values, totals);
  } else {
    settled.size = out.rows;
    settled.count = {};
    detail::scatter_values(request, in, totals,
                           detail::neutral(bound_t<Tag, total, total>{}).identity());
  }
  settle_totals(policy, name, settled);
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
