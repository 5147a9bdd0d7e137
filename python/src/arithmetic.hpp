// The operations that compute with their values, and so have kernels for each type of them.
#pragma once

#include "array.hpp"

namespace binding {

enum class reducer { sum, min, max, mean, argmin, argmax, product, log_sum_exp };

/// Whether the module holds a reducer's kernels for values of a type. Each pair costs half a minute
/// to compile, so the package converts other values to a wider type, or reverses their order.
constexpr bool is_compiled(reducer how, dtype type) {
  const bool is_float = type.kind == dtype::floating && type.bits >= 32;
  const bool is_integer = type.kind == dtype::integer;
  switch (how) {
    case reducer::sum:
      return true;
    case reducer::min:
    case reducer::max:
      return is_float || is_integer;
    case reducer::argmin:
      return is_float && type.bits == 32;
    case reducer::argmax:
      return is_float || (is_integer && type.bits == 64);
    case reducer::product:
      return type.bits == 64;
    case reducer::mean:
    case reducer::log_sum_exp:
      break;
  }
  return is_float;
}

using weights_in = std::optional<rows_in>;

/// The operations on one type of values and one kind of policy. The first array has that type.
class arithmetic {
 public:
  virtual ~arithmetic() = default;

  virtual void reduce(policy, cells_in values, cells_out out, reducer) const = 0;
  virtual void dot(policy, cells_in x, cells_in y, cells_out out) const = 0;
  virtual void reduce_segments(policy, rows_in values, flat_in offsets, rows_out out,
                               reducer) const = 0;
  virtual void reduce_lines(policy, rows_in matrix, cells_out out, reducer,
                            bool are_rows) const = 0;
  virtual void dot_each_row(policy, rows_in a, flat_in a_indices, rows_in b, flat_in b_indices,
                            rows_out out) const = 0;
  virtual void scan(policy, flat_in values, std::optional<flat_in> offsets, flat_out out, reducer,
                    bool exclusive) const = 0;
  virtual void softmax_segments(policy, rows_in values, flat_in offsets, rows_out out) const = 0;
  virtual void gather_reduce(policy, rows_in table, flat_in indices, flat_in offsets, rows_out out,
                             reducer, weights_in, out_of_range) const = 0;
  virtual void attend(policy, rows_in table, flat_in indices, flat_in offsets, rows_out out,
                      rows_in scores, rows_out log_totals, out_of_range) const = 0;
  virtual void reduce_by_index(policy, rows_in values, indices_or_plan, rows_out out, reducer,
                               out_of_range) const = 0;
  virtual void scatter_reduce(policy, rows_in values, indices_or_plan, rows_out out, reducer,
                              out_of_range) const = 0;

  /// out = x + s * y, added to `out` if it `accumulates`. Either x or s may be missing.
  virtual void stream(policy, cells_in y, std::optional<cells_in> x, std::optional<number> s,
                      cells_out out, bool accumulates) const = 0;
};

/// Defined in arithmetic_on.hpp, and instantiated in files that CMake writes.
template <class Policy, class T>
const arithmetic& arithmetic_for();

}  // namespace binding
