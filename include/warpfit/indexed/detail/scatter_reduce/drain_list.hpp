// Where the direct scatter_reduce keeps the float totals that it drains; see parts/write/drain.cuh.
//
// The kernel drains the output itself, so the totals have to wait elsewhere until it has ended. A
// small kernel then puts them back. If the list cannot have a slot for each period of the input,
// the two take turns, in rounds. A round's first values meet a total that is large again, so the
// error grows with the rounds, and there may be only a few.
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/parts/windows/verdict.hpp>

namespace warpfit::detail {

struct scatter_layout;

struct drain_list {
  integer_output rows;      // for each slot; may be `absent`
  float* totals = nullptr;  // a row for each slot
  int period_shift = 0;

  WARPFIT_HOST_DEVICE bool is_set() const { return totals != nullptr; }
};

/// Takes scratch for `entries` rows of `width` that go into a table of `table_rows`.
drain_list take_drain_list(gpu_call& gpu, std::int64_t entries, std::int64_t width,
                           std::int64_t table_rows);

/// Adds the totals of the layout's round to `out`. The call has `entries`, before `count` cuts
/// them.
void put_back(gpu_call& gpu, const scatter_layout& layout, std::int64_t entries,
              const late_count& count, const strided<float>& out, const window_gate& gate);

}  // namespace warpfit::detail
