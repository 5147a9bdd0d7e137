// The reader that spreads a few values of each row over many columns. Weights are read with it.
//
// With 2 heads over 6 columns, the row {a, b} in memory reads as {a, a, a, b, b, b}. A head is an
// equal share of the columns.
#pragma once

#include <cstdint>
#include <type_traits>

#include <warpfit/core/integer_array.hpp>
#include <warpfit/core/matrix.hpp>
#include <warpfit/parts/read/reader.hpp>
#include <warpfit/parts/reducers/bind_reducer.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

/// Gives every column of a row that row's position. It is also the part of broadcast_reader that
/// looks up rows.
struct row_numbers : without_arrays {
  using value = std::int64_t;
  using row = std::int64_t;
  static constexpr int item_bytes = 0;  // it is small beside what it is spread over
  static constexpr int pack_size = widest_access;

  std::int64_t rows;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return rows; }
  template <int N>
  static bool can_pack() {
    return true;
  }
  static value at(std::int64_t position, const fault_reporter& /*faults*/,
                  std::int64_t /*column*/) {
    return position;
  }

#ifdef __CUDACC__
  template <int N, class Where>
  __device__ fragment<row, N> find(Where where, const fault_reporter& /*faults*/) const {
    fragment<row, N> found{};
#pragma unroll
    for (int k = 0; k < N; ++k) {
      found.at[k] = where(k);
      found.present |= stays_inside<Where> || where.has(k) ? 1U << k : 0;
    }
    return found;
  }

  template <int N>
  __device__ static value start_pack(row position, std::int64_t /*column*/) {
    return position;
  }

  template <int N, class Value>
  __device__ static pack<Value, N> finish_pack(Value of_all) {
    pack<Value, N> values;
#pragma unroll
    for (int k = 0; k < N; ++k) values.at[k] = of_all;
    return values;
  }
#endif
};

/// It gives values of type `Value`. Two things are settled at run time, so that no kernel is
/// compiled for each: whether memory holds `Stored` or `Narrow` values, and whether there is any
/// memory at all. Without it, every value is 1.
template <class Value, class Stored = Value, class Narrow = Stored>
class broadcast_reader : public row_numbers {
 public:
  using value = Value;

  template <class Given>
  broadcast_reader(const strided<const Given>& heads, std::int64_t columns)
      : row_numbers{{}, heads.rows},
        data_{reinterpret_cast<const char*>(heads.data)},
        row_bytes_{heads.rows > 1 ? heads.row_stride * std::int64_t{sizeof(Given)} : 0},
        head_bytes_{heads.column_stride * std::int64_t{sizeof(Given)}},
        by_head_width_{heads.columns > 1 ? columns / heads.columns : columns},
        has_no_data_{heads.data == nullptr},
        has_heads_{heads.columns > 1},
        is_narrow_{!std::is_same_v<Given, Stored>} {
    static_assert(is_one_of<Given, Stored, Narrow>);
  }

  WARPFIT_HOST_DEVICE bool is_absent() const { return has_no_data_; }
  WARPFIT_HOST_DEVICE std::int64_t row_bytes() const { return row_bytes_; }
  std::int64_t head_width() const { return by_head_width_.divisor(); }

  /// Null unless memory holds one contiguous array of `Stored`.
  WARPFIT_HOST_DEVICE const Stored* as_array() const {
    return row_bytes_ == sizeof(Stored) && !is_narrow() ? reinterpret_cast<const Stored*>(data_)
                                                        : nullptr;
  }

  /// A pack must not lie in two heads.
  template <int N>
  bool can_pack() const {
    return !has_heads_ || head_width() % N == 0;
  }

  WARPFIT_HOST_DEVICE const char* address(std::int64_t position, std::int64_t column) const {
    const std::int64_t head = has_heads_ ? by_head_width_.divide(column).quotient : 0;
    return data_ + position * row_bytes_ + head * head_bytes_;
  }

  WARPFIT_HOST_DEVICE Value value_at(std::int64_t position, std::int64_t column) const {
    if (is_absent()) return Value{1};
    const char* from = address(position, column);
    return is_narrow() ? detail::convert<Value>(*reinterpret_cast<const Narrow*>(from))
                       : detail::convert<Value>(*reinterpret_cast<const Stored*>(from));
  }

  Value at(std::int64_t position, const fault_reporter& /*faults*/, std::int64_t column = 0) const {
    return value_at(position, column);
  }

#ifdef __CUDACC__
  template <int N, class Where>
  __device__ fragment<Value, N> start(Where where, const fault_reporter& /*faults*/) const {
    fragment<Value, N> values{};
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (!where.has(k)) continue;
      values.at[k] = value_at(where(k), 0);
      values.present |= 1U << k;
    }
    return values;
  }

  template <int N>
  __device__ Value start_pack(row position, std::int64_t column) const {
    return value_at(position, column);
  }

  /// Where the inner loop of bags starts to read. It needs row_bytes() to fit an int.
  template <class Position>
  __device__ const char* cursor_at(Position position, Position column) const {
    if constexpr (sizeof position > sizeof(int)) {
      return detail::pinned(address(position, column));
    } else {
      return detail::advanced(address(0, column), position, static_cast<int>(row_bytes_));
    }
  }

  /// For that loop. It reads the values for which exists(k) holds, `step` rows apart
  /// from the address `cursor` on, and moves the cursor past all N.
  /// `Once` says that no other thread will read them.
  template <bool Once, int N, class Exists>
  __device__ __forceinline__ void read_spaced(Value (&values)[N], const char*& cursor, int step,
                                              Exists exists) const {
#pragma unroll
    for (Value& one : values) one = 1;
    if (is_absent()) return;
    const auto read_as = [&](auto type) {
#pragma unroll
      for (int k = 0; k < N; ++k) {
        const auto* from = reinterpret_cast<const decltype(type)*>(cursor);
        if (exists(k))
          values[k] = detail::convert<Value>(Once ? detail::load_once<1>(from).at[0] : *from);
        cursor = detail::advanced(cursor, step, static_cast<int>(row_bytes_));
      }
    };
    if (is_narrow()) return read_as(Narrow{});
    read_as(Stored{});
  }

  /// The first head of four neighbouring rows, which no other thread will read.
  __device__ void read_four(Value (&values)[4], std::int64_t first) const {
    if (as_array() != nullptr && detail::misalignment<4>(as_array() + first) == 0) {
      const pack<Stored, 4> loaded = detail::load_once<4>(as_array() + first);
#pragma unroll
      for (int k = 0; k < 4; ++k) values[k] = detail::convert<Value>(loaded.at[k]);
    } else {
#pragma unroll
      for (int k = 0; k < 4; ++k) values[k] = value_at(first + k, 0);
    }
  }
#endif

 private:
  WARPFIT_HOST_DEVICE bool is_narrow() const {
    return !std::is_same_v<Narrow, Stored> && is_narrow_;
  }

  const char* data_;
  std::int64_t row_bytes_;
  std::int64_t head_bytes_;
  divider<std::int64_t> by_head_width_;
  // Whole words, which a kernel can test straight from its arguments.
  int has_no_data_;
  int has_heads_;
  int is_narrow_;
};

/// Weights of type W for values of type T that are summed into Out. Weights of a 16-bit type's own
/// share the kernels of weights in float.
template <class T, class W, class Out>
using weights_reader = std::conditional_t<is_narrow_float<T> && is_one_of<W, T, float>,
                                          broadcast_reader<wider_t<float, Out>, float, T>,
                                          broadcast_reader<wider_t<wider_t<W, T>, Out>, W>>;

}  // namespace warpfit::detail
