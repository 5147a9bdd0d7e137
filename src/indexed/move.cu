// The checks of gather and scatter.

#include <warpfit/runtime/dispatch/dispatch.hpp>

#include "indexed/detail/move/call.hpp"

namespace warpfit::detail {

template <>
struct runner<move_call> {
  static void on_host(host_call& host, const move_call& call) { move_on_host(host, call); }

  static void on_gpu(gpu_call& gpu, const move_call& call) { move_on_gpu(gpu, call); }
};

namespace {

template <class Policy>
void check_request(Policy policy, const move_request& request) {
  const bool gathers = request.way == direction::gather;
  const char* name = gathers ? "gather" : "scatter";
  const region& first_table = gathers ? request.columns[0].from : request.columns[0].to;
  for (const auto& [from, to, fill] : request.columns) {
    const region& table = gathers ? from : to;
    const region& entries = gathers ? to : from;
    check_size(name, entries.name, entries.rows, "indices", request.indices.values.size, "entries");
    check_size(name, table.name, table.rows, "the zip's first range", first_table.rows);
    check_size(name, to.name, to.columns, from.name, from.columns, "columns");
  }
  const plan_view* plan = request.indices.plan;
  check_plan(policy, name, plan, first_table.name, first_table.rows,
             gathers ? for_gather : for_scatter);
  if (gathers && plan != nullptr && plan->mode == bounds_mode::skip &&
      request.columns[0].fill == nullptr) {
    refuse(name, "the plan was built with wf::skip, so the call needs wf::fill_with");
  }
}

/// A plan's bins are made for single words of up to four bytes.
const binned_indices* bins_for(const plan_view* plan, const move_columns& columns) {
  const bool has_bins = plan != nullptr && plan->bins.state != nullptr;
  return has_bins && columns.are_flat() && columns.widest_row() <= planned_word ? &plan->bins
                                                                                : nullptr;
}

template <class Policy>
void dispatch_move(Policy policy, const move_request& request) {
  const bool gathers = request.way == direction::gather;
  const char* name = gathers ? "gather" : "scatter";

  const column_request& first = request.columns[0];
  move_call call{name,
                 request.way,
                 {request.indices.values, (gathers ? first.from : first.to).rows, request.mode},
                 {},
                 nullptr,
                 request.indices.identity,
                 request.count};
  const plan_view* plan = request.indices.plan;
  if (plan != nullptr) {
    call.indices = {gathers ? plan->indices : plan->winners, plan->table_size, bounds_mode::skip};
  }
  if (first.to.columns == 0) call.indices.values.size = 0;
  for (const column_request& column : request.columns) {
    call.columns.at[call.columns.count++] =
        move_column_of(name, column.from, column.to, column.fill);
    if (call.columns.count < most_columns && &column + 1 != request.columns.end()) continue;
    call.planned_bins = gathers ? bins_for(plan, call.columns) : nullptr;
    dispatch(policy, call);
    call.columns.count = 0;
  }
}

}  // namespace

void check_move(gpu_policy policy, const move_request& request) { check_request(policy, request); }
void check_move(host_policy policy, const move_request& request) { check_request(policy, request); }

void move_erased(gpu_policy policy, const move_request& request) { dispatch_move(policy, request); }

void move_erased(host_policy policy, const move_request& request) {
  dispatch_move(policy, request);
}

}  // namespace warpfit::detail
