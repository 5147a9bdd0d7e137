// The factors of a bag's entries.
#pragma once

#include <warpfit/parts/read/reader.hpp>
#include <warpfit/parts/reducers/builtin_reducers.hpp>
#include <warpfit/sizing/divider.hpp>

namespace warpfit::detail {

template <class T>
struct unweighted {
  using value = T;
  struct factor {};

  bool can_pack(int /*columns*/) const { return true; }
  bool is_narrow() const { return true; }
  std::int64_t heads() const { return 1; }
  WARPFIT_HOST_DEVICE int head_of(std::int64_t /*column*/) const { return 0; }
  WARPFIT_HOST_DEVICE factor at(std::int64_t /*position*/, int /*head*/) const { return {}; }
  WARPFIT_HOST_DEVICE static T apply(factor /*none*/, const T& entry) { return entry; }

#ifdef __CUDACC__
  __device__ factor cursor_at(unsigned /*position*/, unsigned /*column*/) const { return {}; }
  template <bool Once, int N, class Exists>
  __device__ void read(factor (& /*none*/)[N], factor& /*cursor*/, int /*step*/,
                       Exists /*exists*/) const {}
  __device__ void read_four(factor (& /*none*/)[4], std::int64_t /*first*/) const {}
#endif
};

/// No weights, and no index to skip either.
template <class T>
struct plain_lookup : unweighted<T> {};

/// A row of weights for each entry, with one for each head. A head is an equal share of the
/// columns. Two things are run-time matters, so that no kernel is compiled for each: whether there
/// are weights at all, and whether they are of type W or of the table's own 16-bit type, `Short`.
template <class W, class Acc, class Short = W>
class weighted {
 public:
  using value = Acc;
  using factor = Acc;

  /// With a null pointer every factor is 1.
  template <class Given>
  weighted(const strided<const Given>& weights, std::int64_t columns)
      : weights_{reinterpret_cast<const W*>(weights.data), weights.rows, weights.columns,
                 weights.row_stride, weights.column_stride},
        by_head_width_{columns / greater(weights.columns, 1)},
        stride_bytes_{static_cast<int>(lesser(weights.row_stride, 1 << 21) * sizeof(Given))},
        are_short_{!std::is_same_v<Given, W>} {
    static_assert(is_one_of<Given, W, Short>);
  }

  bool is_absent() const { return weights_.data == nullptr; }
  std::int64_t heads() const { return greater(weights_.columns, 1); }

  /// Null unless the weights are one array of W.
  const W* as_array() const {
    return weights_.row_stride == 1 && !are_short() ? weights_.data : nullptr;
  }

  /// Whether so many neighbouring columns always have one head.
  bool can_pack(int columns) const {
    return weights_.columns <= 1 || by_head_width_.divisor() % columns == 0;
  }

  /// Whether read() can count its steps in 32 bits.
  bool is_narrow() const {
    return weights_.data == nullptr || (weights_.row_stride > 0 && weights_.row_stride <= 1 << 21);
  }

  WARPFIT_HOST_DEVICE std::int64_t head_of(std::int64_t column) const {
    return weights_.columns <= 1 ? 0 : by_head_width_.divide(column).quotient;
  }

  WARPFIT_HOST_DEVICE Acc at(std::int64_t position, std::int64_t head) const {
    if (weights_.data == nullptr) return Acc{1};
    return are_short() ? detail::convert<Acc>(*address<Short>(position, head))
                       : detail::convert<Acc>(*address<W>(position, head));
  }

  template <class T>
  WARPFIT_HOST_DEVICE static Acc apply(Acc weight, const T& entry) {
    return detail::wrapping_product(weight, detail::convert<Acc>(entry));
  }

#ifdef __CUDACC__
  __device__ const char* cursor_at(unsigned position, unsigned column) const {
    const auto* first = reinterpret_cast<const char*>(weights_.data);
    if (static_cast<int>(weights_.columns) > 1)
      first += head_of(column) * weights_.column_stride * (are_short() ? sizeof(Short) : sizeof(W));
    return detail::advanced(first, position, stride_bytes_);
  }

  /// Reads the factors that exist, `step` apart from the cursor on, and moves that past all N.
  /// `Once` says that no other thread will read them.
  template <bool Once, int N, class Exists>
  __device__ __forceinline__ void read(Acc (&factors)[N], const char*& cursor, int step,
                                       Exists exists) const {
#pragma unroll
    for (Acc& factor : factors) factor = 1;
    if (stride_bytes_ == 0) return;
    const auto read_as = [&](auto type) {
#pragma unroll
      for (int k = 0; k < N; ++k, cursor = detail::advanced(cursor, step, stride_bytes_)) {
        const auto* from = reinterpret_cast<const decltype(type)*>(cursor);
        if (exists(k))
          factors[k] = detail::convert<Acc>(Once ? detail::load_once<1>(from).at[0] : *from);
      }
    };
    if (are_short()) return read_as(Short{});
    read_as(W{});
  }

  __device__ void read_four(Acc (&factors)[4], std::int64_t first) const {
    if (stride_bytes_ == sizeof(W) && !are_short() &&
        detail::misalignment<4>(weights_.data + first) == 0) {
      const pack<W, 4> loaded = detail::load_once<4>(weights_.data + first);
#pragma unroll
      for (int k = 0; k < 4; ++k) factors[k] = detail::convert<Acc>(loaded.at[k]);
    } else {
#pragma unroll
      for (int k = 0; k < 4; ++k) factors[k] = at(first + k, 0);
    }
  }
#endif

 private:
  WARPFIT_HOST_DEVICE bool are_short() const { return !std::is_same_v<Short, W> && are_short_; }

  template <class Stored>
  WARPFIT_HOST_DEVICE const Stored* address(std::int64_t position, std::int64_t head) const {
    return reinterpret_cast<const Stored*>(weights_.data) + position * weights_.row_stride +
           head * weights_.column_stride;
  }

  strided<const W> weights_;
  divider<std::int64_t> by_head_width_;
  int stride_bytes_;  // 0 if there are no weights
  bool are_short_;
};

}  // namespace warpfit::detail
