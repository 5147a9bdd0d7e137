// f of any number of sources of one size.
#pragma once

#include <cuda/std/tuple>
#include <type_traits>
#include <utility>

#include <warpfit/parts/sources/memory_source.hpp>

namespace warpfit::detail {

template <class F, class... Sources>
struct mapped_source {
  static constexpr int item_bytes = (0 + ... + Sources::item_bytes);
  static constexpr int pack_size =
      static_cast<int>(std::min({widest_access, Sources::pack_size...}));
  using each_input = std::index_sequence_for<Sources...>;

  cuda::std::tuple<Sources...> inputs;
  std::int64_t count;
  mutable F f;

  WARPFIT_HOST_DEVICE std::int64_t size() const { return count; }

  auto regions(const char* name) const {
    return cuda::std::apply([&](const auto&... in) { return detail::joined(in.regions(name)...); },
                            inputs);
  }

  /// On the host.
  auto operator[](std::int64_t i) const {
    return cuda::std::apply([&](const auto&... in) { return f(in[i]...); }, inputs);
  }

  template <int N>
  WARPFIT_HOST_DEVICE int phase() const {
    return cuda::std::get<0>(inputs).template phase<N>();
  }

  template <int N>
  bool is_aligned([[maybe_unused]] std::int64_t position) const {
    return cuda::std::apply(
        [&](const auto&... in) { return (in.template is_aligned<N>(position) && ...); }, inputs);
  }

#ifdef __CUDACC__
  __device__ void prefetch(std::int64_t first, int length) const {
    prefetch(first, length, each_input{});
  }

  template <int N, class Where>
  __device__ auto start(Where where, const fault_reporter& faults) const {
    return start<N>(where, faults, each_input{});
  }

  template <int N, class Started, class Where>
  __device__ auto finish(const Started& started, Where where, const fault_reporter& faults) const {
    return finish<N>(started, where, faults, each_input{});
  }

 private:
  template <std::size_t... K>
  __device__ void prefetch(std::int64_t first, int length,
                           std::index_sequence<K...> /*all*/) const {
    (cuda::std::get<K>(inputs).prefetch(first, length), ...);
  }

  template <int N, class Where, std::size_t... K>
  __device__ auto start([[maybe_unused]] Where where, [[maybe_unused]] const fault_reporter& faults,
                        std::index_sequence<K...> /*all*/) const {
    return cuda::std::make_tuple(cuda::std::get<K>(inputs).template start<N>(where, faults)...);
  }

  template <int N, class Started, class Where, std::size_t... K>
  __device__ auto finish([[maybe_unused]] const Started& started, [[maybe_unused]] Where where,
                         [[maybe_unused]] const fault_reporter& faults,
                         std::index_sequence<K...> /*all*/) const {
    return apply<N>(
        cuda::std::get<K>(inputs).template finish<N>(cuda::std::get<K>(started), where, faults)...);
  }

  /// f sees only values that are there.
  template <int N, class... Fragments>
  __device__ auto apply(const Fragments&... loaded) const {
    fragment<std::decay_t<decltype(f(loaded.at[0]...))>, N> values{};
    values.present = (((1U << N) - 1) & ... & loaded.present);
#pragma unroll
    for (int k = 0; k < N; ++k) {
      if (has_bit(values.present, k)) detail::overwrite(values.at[k], f(loaded.at[k]...));
    }
    return values;
  }
#endif
};

/// f of arrays.
template <class F, class... Ts>
using mapped_arrays = mapped_source<F, memory_source<Ts>...>;

template <class F, class... Ts>
mapped_arrays<F, Ts...> map_arrays(const cuda::std::tuple<span<const Ts>...>& arrays,
                                   std::int64_t size, const F& f) {
  const auto sources = [](span<const Ts>... in) {
    return cuda::std::make_tuple(memory_source<Ts>{in}...);
  };
  return {cuda::std::apply(sources, arrays), size, f};
}

}  // namespace warpfit::detail
