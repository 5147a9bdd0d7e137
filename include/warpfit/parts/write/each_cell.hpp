// A plain pass over cells, before or after the main kernels of an operation.
#pragma once

#include <warpfit/core/matrix.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

struct cell_range {
  std::int64_t rows;
  std::int64_t columns;
  late_count count = {};  // of the rows
};

/// For elements of 4 or 8 bytes, in any layout. It lies in the core.
void fill_words(gpu_policy policy, const char* operation, const strided<std::uint32_t>& out,
                std::uint32_t value, const late_count& count);
void fill_words(gpu_policy policy, const char* operation, const strided<std::uint64_t>& out,
                std::uint64_t value, const late_count& count);

inline namespace WARPFIT_ABI {

/// Calls f(row, column, faults) for every cell.
template <class F>
void for_each_cell(host_policy /*policy*/, const char* operation, const cell_range& cells, F f) {
  detail::require_callable_on_host<F>(operation);
  host_call host{operation};
  detail::for_each_range(cells.count.cut(cells.rows), cuda::ceil_div(host_grain, cells.columns + 1),
                         [&, faults = host.faults()](std::int64_t row, std::int64_t end) {
                           for (; row < end; ++row) {
                             for (std::int64_t k = 0; k < cells.columns; ++k) f(row, k, faults);
                           }
                         });
  host.throw_any_fault();
}

#ifdef __CUDACC__
inline constexpr int cell_threads = 256;

template <class F>
__global__ void each_cell_kernel(cell_range cells, divider<std::int64_t> by_columns, F f,
                                 fault_reporter faults) {
  await_earlier_kernel();
  for (const std::int64_t cell : grid_stride(cells.count.cut(cells.rows) * cells.columns)) {
    const auto [row, column] = by_columns.divide(cell);
    f(row, column, faults);
  }
}

template <class F>
void for_each_cell(gpu_call& gpu, const cell_range& cells, const F& f) {
  const std::int64_t blocks =
      cuda::std::min<std::int64_t>(cuda::ceil_div(cells.rows * cells.columns, cell_threads),
                                   few_waves(gpu.device(), cell_threads));
  gpu.overlapping_if_short(cells.rows * cells.columns)
      .launch(each_cell_kernel<F>, launch_config{grid_dims{blocks}, block_dims{cell_threads}},
              cells, divider<std::int64_t>{cells.columns}, f, gpu.faults());
}
#endif

template <class F>
void for_each_cell([[maybe_unused]] gpu_policy policy, [[maybe_unused]] const char* operation,
                   [[maybe_unused]] const cell_range& cells, [[maybe_unused]] const F& f) {
#ifdef __CUDACC__
  run_ahead(policy, operation, [&](gpu_call& gpu) { detail::for_each_cell(gpu, cells, f); });
#else
  detail::refuse_without_nvcc<F>();
#endif
}

template <class T>
struct set_cell {
  strided<T> out;
  T value;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t row, std::int64_t column,
                                      const fault_reporter& /*faults*/) const {
    out(row, column) = value;
  }
};

template <class Policy, class T>
void fill_cells(Policy policy, const char* operation, const strided<T>& out, T value,
                const late_count& count = {}) {
  if constexpr (std::is_same_v<Policy, gpu_policy>) {
    using word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const strided<word> words{reinterpret_cast<word*>(out.data), out.rows, out.columns,
                              out.row_stride, out.column_stride};
    detail::fill_words(policy, operation,
                       detail::is_column_major(out) && !count.is_set() ? words.transposed() : words,
                       detail::from_bits<word>(value), count);
  } else {
    detail::for_each_cell(policy, operation, {out.rows, out.columns, count},
                          set_cell<T>{out, value});
  }
}

/// Dense rows in the store's memory.
template <class T, class Store>
strided<T> rows_in(Store& store, std::int64_t rows, std::int64_t columns) {
  return {store.template room<T>(checked_product("scratch", rows, columns)).data(), rows, columns,
          columns, 1};
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
