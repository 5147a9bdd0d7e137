// The reader of an array or a matrix in memory.
#pragma once

#include <warpfit/core/integer_array.hpp>
#include <warpfit/core/matrix.hpp>
#include <warpfit/parts/read/reader.hpp>

namespace warpfit::detail {

#ifdef __CUDACC__
/// The two aligned packs around a misaligned one. The second is mostly a hit in L1.
struct straddling {
  uint4 low;
  uint4 high;

  /// The 16 bytes from `shift` on, which is a multiple of `Step`.
  template <std::size_t Step>
  __device__ uint4 from(int shift) const {
    unsigned w[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (int i = 0; i < 6; ++i) w[i] = (shift & 8) != 0 ? w[i + 2] : w[i];
    if constexpr (Step < 8) {
#pragma unroll
      for (int i = 0; i < 5; ++i) w[i] = (shift & 4) != 0 ? w[i + 1] : w[i];
    }
    if constexpr (Step < 4) {
#pragma unroll
      for (int i = 0; i < 4; ++i) w[i] = __funnelshift_r(w[i], w[i + 1], 8 * (shift & 3));
    }
    return {w[0], w[1], w[2], w[3]};
  }
};
#endif

/// An array is contiguous. A matrix has any strides.
template <class T, bool IsMatrix = false>
struct memory_reader : finished_at_start {
  using value = T;
  using row = const T*;
  static constexpr bool is_matrix = IsMatrix;
  static constexpr int arrays = 1;
  static constexpr int item_bytes = sizeof(T);
  static constexpr int pack_size = pack_items<T>;

  strided<const T> values;

  WARPFIT_HOST_DEVICE explicit memory_reader(const strided<const T>& rows) : values{rows} {}
  WARPFIT_HOST_DEVICE memory_reader(const T* array, std::int64_t size)
      : values{array, size, 1, 1, 1} {}

  WARPFIT_HOST_DEVICE std::int64_t size() const { return values.rows; }
  WARPFIT_HOST_DEVICE std::int64_t columns() const { return IsMatrix ? values.columns : 1; }
  WARPFIT_HOST_DEVICE const T* data() const { return values.data; }

  WARPFIT_HOST_DEVICE row row_at(std::int64_t position) const {
    return data() + (IsMatrix ? position * values.row_stride : position);
  }

  /// Where the pack of N starts. Only contiguous rows have packs of more than one.
  template <int N = 1>
  WARPFIT_HOST_DEVICE const T* in_row(row start, std::int64_t column) const {
    return IsMatrix ? start + (N == 1 ? column * values.column_stride : column) : start;
  }

  const T& at(std::int64_t position, const fault_reporter& /*faults*/,
              std::int64_t column = 0) const {
    return *in_row(row_at(position), column);
  }

  template <int N>
  bool can_pack() const {
    return N == 1 || detail::rows_are_packs<N>(values);
  }

  template <int N>
  WARPFIT_HOST_DEVICE int phase() const {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(data()) / sizeof(T) % N);
  }

  template <int N>
  WARPFIT_HOST_DEVICE bool is_aligned(std::int64_t position) const {
    return detail::misalignment<access_items<N>>(data() + position) == 0;
  }

#ifdef __CUDACC__
  __device__ void prefetch(std::int64_t first, int count) const {
    if (IsMatrix && (!detail::is_dense(values) || values.columns > largest_block)) return;
    detail::prefetch_to_l2(row_at(first), count * static_cast<int>(columns()) * item_bytes);
  }

  template <int N, class Where>
  __device__ fragment<row, N> find(Where where, const fault_reporter& /*faults*/) const {
    fragment<row, N> rows{};
#pragma unroll
    for (int k = 0; k < N; ++k) {
      rows.at[k] = row_at(where(k));
      rows.present |= stays_inside<Where> || where.has(k) ? 1U << k : 0;
    }
    return rows;
  }

  template <int N>
  __device__ pack<T, N> start_pack(row start, std::int64_t column) const {
    return detail::load_aligned<N>(in_row<N>(start, column));
  }

  template <int N, class Where>
  __device__ fragment<T, N> start(Where where, const fault_reporter& /*faults*/) const {
    fragment<T, N> loaded{};
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (!where.has(k)) continue;
      detail::overwrite(loaded.at[k], data()[where(k)]);
      loaded.present |= 1U << k;
    }
    return loaded;
  }

  template <int N>
  __device__ fragment<T, N> start(aligned_at where, const fault_reporter& /*faults*/) const {
    constexpr int n = access_items<N>;
    fragment<T, N> loaded{};
    if (where.wanted == 0) return loaded;
#pragma unroll
    for (int k = 0; k < N; k += n) unpack(detail::load_aligned<n>(data() + where(k)), loaded, k);
    loaded.present &= where.wanted;
    return loaded;
  }

  /// A kernel lays its tiles so that its output, or else its first input, is aligned. Any other
  /// array may be misaligned there, and its packs are then cut out of two aligned ones.
  template <int N>
  __device__ auto start(shifted_at where, const fault_reporter& /*faults*/) const {
    const T* from = data() + where.first;
    if constexpr (N > 1 && sizeof(T) * N == widest_access) {
      const int shift = detail::misalignment<N>(from);
      const auto* low = reinterpret_cast<const uint4*>(reinterpret_cast<const char*>(from) - shift);
      return straddling{low[0], shift != 0 ? low[1] : uint4{}};
    } else {  // a narrow array beside a wide one
      fragment<T, N> loaded;
      unpack(detail::load_pack<N>(from), loaded, 0);
      return loaded;
    }
  }

  using finished_at_start::finish;

  template <int N>
  __device__ fragment<T, N> finish(const straddling& around, shifted_at where,
                                   const fault_reporter& /*faults*/) const {
    fragment<T, N> loaded;
    const int shift = detail::misalignment<N>(data() + where.first);
    unpack(detail::from_bits<pack<T, N>>(around.template from<sizeof(T)>(shift)), loaded, 0);
    return loaded;
  }
#endif

 private:
  /// How many of N consecutive values one access brings.
  template <int N>
  static constexpr int access_items = pack_size < N ? pack_size : N;

  template <int M, int N>
  WARPFIT_HOST_DEVICE static void unpack(const pack<T, M>& from, fragment<T, N>& to, int first) {
    WARPFIT_UNROLL
    for (int k = 0; k < M; ++k) detail::overwrite(to.at[first + k], from.at[k]);
    to.present = (1U << N) - 1;
  }
};

template <class Reader>
inline constexpr bool is_memory = false;
template <class T, bool IsMatrix>
inline constexpr bool is_memory<memory_reader<T, IsMatrix>> = true;

template <class T, bool IsMatrix>
struct named_as<memory_reader<T, IsMatrix>> : type_is<T> {};

}  // namespace warpfit::detail
