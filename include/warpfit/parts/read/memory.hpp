// An array in memory.
#pragma once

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

template <class T>
struct memory_reader : finished_at_start {
  using value = T;
  static constexpr int arrays = 1;
  static constexpr int item_bytes = sizeof(T);
  static constexpr int pack_size = pack_items<T>;

  span<const T> values;

  WARPFIT_HOST_DEVICE explicit memory_reader(span<const T> array) : values{array} {}

  WARPFIT_HOST_DEVICE std::int64_t size() const { return values.size(); }
  WARPFIT_HOST_DEVICE const T* data() const { return values.data(); }
  const T& at(std::int64_t i, const fault_reporter& /*faults*/) const { return values[i]; }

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
    detail::prefetch_to_l2(data() + first, count * item_bytes);
  }

  template <int N, class Where>
  __device__ fragment<T, N> start(Where where, const fault_reporter& /*faults*/) const {
    fragment<T, N> loaded{};
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (!where.has(k)) continue;
      detail::overwrite(loaded.at[k], values[where(k)]);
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

  /// This is the answer to misalignment: a kernel lays its tiles so that its output, or else its
  /// first input, is aligned, and every other array's packs are cut from aligned ones.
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
template <class T>
inline constexpr bool is_memory<memory_reader<T>> = true;

template <class T>
struct named_as<memory_reader<T>> : type_is<T> {};

}  // namespace warpfit::detail
