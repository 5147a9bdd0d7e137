// The arguments of the bound calls: arrays of a run-time type, and the choices that go with them.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>

#include <warpfit/core/index_options.hpp>
#include <warpfit/core/matrix.hpp>
#include <warpfit/runtime/policy.hpp>

namespace warpfit {
class index_plan;
}

namespace binding {

namespace wf = warpfit;
using i32 = std::int32_t;
using i64 = std::int64_t;

/// Python raises it as a TypeError.
struct type_error : std::invalid_argument {
  using invalid_argument::invalid_argument;
};

/// An element type, by DLPack's codes.
struct dtype {
  enum kinds : std::uint8_t { integer, unsigned_integer, floating, bfloat = 4, complex, boolean };
  kinds kind;
  int bits;

  bool operator==(dtype other) const { return kind == other.kind && bits == other.bits; }
  std::string name() const;
};

template <class T>
inline constexpr dtype dtype_of{std::is_same_v<T, __nv_bfloat16> ? dtype::bfloat
                                : std::is_same_v<T, bool>        ? dtype::boolean
                                : !std::is_integral_v<T>         ? dtype::floating
                                : std::is_signed_v<T>            ? dtype::integer
                                                                 : dtype::unsigned_integer,
                                8 * sizeof(T)};

/// Rows by columns. The rows are the first axis of the caller's array, and the columns all others.
/// A single column is always contiguous.
struct array {
  const char* name;
  void* data;
  dtype type;
  int rank;
  i64 rows;
  i64 columns;
  i64 row_stride;
  i64 column_stride;

  [[noreturn]] void refuse_type(const std::string& wanted) const;

  void require(dtype wanted) const {
    if (!(type == wanted)) refuse_type(wanted.name());
  }

  template <class T>
  wf::span<T> elements() const {
    require(dtype_of<T>);
    return {static_cast<T*>(data), rows};
  }

  template <class T>
  wf::matrix_view<T> matrix() const {
    require(dtype_of<T>);
    return words<T>();
  }

  /// The matrix of any type that has the size of T.
  template <class T>
  wf::matrix_view<T> words() const {
    using extents = typename wf::matrix_view<T>::extents_type;
    return {static_cast<T*>(data),
            {extents{rows, columns}, cuda::std::array<i64, 2>{row_stride, column_stride}}};
  }
};

/// What a parameter makes of the caller's axes. An array that does not lie so in memory is copied.
enum class axes {
  one,     ///< It must have one.
  rows,    ///< The first numbers the rows, and the others become the columns.
  joined,  ///< All become one.
};

template <axes Axes, bool Writes>
struct parameter : array {};

using flat_in = parameter<axes::one, false>;
using flat_out = parameter<axes::one, true>;
using rows_in = parameter<axes::rows, false>;
using rows_out = parameter<axes::rows, true>;
using cells_in = parameter<axes::joined, false>;
using cells_out = parameter<axes::joined, true>;

using indices_or_plan = std::variant<flat_in, const wf::index_plan*>;
using number = std::variant<i64, double>;
using policy = std::variant<wf::host_policy, wf::gpu_policy>;

enum class out_of_range { raise, skip, clamp };

/// Stands for T in a call of a generic lambda, which gets it back with `decltype(+type)`.
template <class T>
struct type_tag {
  T operator+() const;
};

/// Calls f with the tag of the array's type, which must be among Ts.
template <class... Ts, class F>
void with_type(const array& a, F f) {
  if (((a.type == dtype_of<Ts> && (f(type_tag<Ts>{}), true)) || ...)) return;
  std::string wanted;
  ((wanted += (wanted.empty() ? "" : " or ") + dtype_of<Ts>.name()), ...);
  a.refuse_type(wanted);
}

template <class F>
void with_value_type(const array& a, F f) {
  with_type<float, double, __half, __nv_bfloat16, i32, i64>(a, f);
}

/// Calls f with the array as a span of integers.
template <class F>
void with_integers(const array& a, F f) {
  with_type<i32, i64>(a, [&](auto type) { f(a.elements<decltype(+type)>()); });
}

/// Calls f with the option that `mode` stands for, or with none.
template <class F>
void with_option(out_of_range mode, F f) {
  if (mode == out_of_range::raise) return f();
  mode == out_of_range::skip ? f(wf::skip) : f(wf::clamp);
}

/// Calls f(indices, option...) or f(plan).
template <class F>
void with_indices(const indices_or_plan& indices, out_of_range mode, F f) {
  if (const auto* plan = std::get_if<1>(&indices)) {
    if (mode != out_of_range::raise)
      throw std::invalid_argument{"out_of_range goes to the index_plan, which checks the indices"};
    return f(**plan);
  }
  with_integers(std::get<0>(indices), [&](auto integers) {
    with_option(mode, [&](auto... option) { f(integers, option...); });
  });
}

}  // namespace binding
