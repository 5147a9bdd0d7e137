#pragma once

#include <warpfit/elementwise/detail/transform_call.hpp>
#include <warpfit/parts/sources/memory_source.hpp>
#include <warpfit/sizing/pack_split.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The work on one pack of N elements of every range.
template <int N, bool Aligned, class Call, class Inputs = typename Call::inputs,
          class Outputs = typename Call::outputs>
struct transform_step;

template <int N, bool Aligned, class F, class... Ins, class... Outs, std::size_t... I,
          std::size_t... O>
struct transform_step<N, Aligned, transform_call<F, type_list<Ins...>, type_list<Outs...>>,
                      std::index_sequence<I...>, std::index_sequence<O...>> {
  using call_type = transform_call<F, type_list<Ins...>, type_list<Outs...>>;

  /// Steps that a thread keeps in flight; more would cost occupancy.
  static constexpr int batch = (0 + ... + sizeof(pack_loader<Ins, N, Aligned>)) <= 16 ? 2 : 1;

  cuda::std::tuple<pack_loader<Ins, N, Aligned>...> loaders;

  __device__ void start([[maybe_unused]] const call_type& call, [[maybe_unused]] std::int64_t at) {
    (cuda::std::get<I>(loaders).start(cuda::std::get<I>(call.in) + at), ...);
  }

  __device__ void finish(call_type& call, std::int64_t at) const {
    apply(call, at, cuda::std::get<I>(loaders).finish(cuda::std::get<I>(call.in) + at)...);
  }

 private:
  __device__ static void apply(call_type& call, std::int64_t at, const pack<Ins, N>&... values) {
    using cuda::std::get;
    cuda::std::tuple<pack<Outs, N>...> results;
#pragma unroll
    for (int k = 0; k < N; ++k) {
      const auto result = call.f(values.at[k]...);
      ((get<O>(results).at[k] = output_of<Outs, O, sizeof...(O)>(result)), ...);
    }
    ((Aligned || O == 0 ? store_aligned(get<O>(call.out) + at, get<O>(results))
                        : store_pack(get<O>(call.out) + at, get<O>(results))),
     ...);
  }
};

// Each thread moves packs of up to 16 bytes, a block's width apart, and by default a block takes
// one tile: the hardware then balances the tiles and keeps their accesses close together in DRAM.
// The first block also takes the few elements before the first pack and after the last.
template <int N, bool Aligned, class Call>
__global__ void __launch_bounds__(largest_block)
    transform_kernel(tile_schedule schedule, pack_split split, int packs_per_thread, Call call) {
  using step = transform_step<N, Aligned, Call>;
  const int threads = static_cast<int>(blockDim.x);
  const int tile_packs = threads * packs_per_thread;
  for (const std::int64_t tile : own_tiles(schedule)) {
    const std::int64_t first = tile * tile_packs;
    const int count = static_cast<int>(lesser(tile_packs, split.packs - first));
    const std::int64_t base = split.head + first * N;
#pragma unroll 1
    for (int own = static_cast<int>(threadIdx.x); own < count; own += step::batch * threads) {
      step steps[step::batch];
#pragma unroll
      for (int b = 0; b < step::batch; ++b) {
        if (const int p = own + b * threads; p < count) steps[b].start(call, base + p * N);
      }
#pragma unroll
      for (int b = 0; b < step::batch; ++b) {
        if (const int p = own + b * threads; p < count) steps[b].finish(call, base + p * N);
      }
    }
  }
  if (blockIdx.x != 0) return;
#pragma unroll 1
  for (int k = static_cast<int>(threadIdx.x); k < split.edge_items(); k += threads) {
    transform_step<1, true, Call> single;
    single.start(call, split.edge_position(k));
    single.finish(call, split.edge_position(k));
  }
}

template <int N, bool Aligned, class Call>
void launch_transform(gpu_call& gpu, const Call& call, const tiling& chosen, pack_split split) {
  const std::int64_t tiles = call.size == 0 ? 0 : greater(tiles_for(split.packed_items, chosen), 1);
  gpu.launch(transform_kernel<N, Aligned, Call>, gpu.size_launch(chosen, tiles), split,
             chosen.items_per_thread / N, call);
}

template <class F, class... Ins, class Out, class... Outs>
void run_custom(gpu_call& gpu,
                const transform_call<F, type_list<Ins...>, type_list<Out, Outs...>>& call) {
  constexpr int n = pack_items<Ins..., Out, Outs...>;
  const tiling chosen = gpu.choose_tiling({{256, n}});
  if constexpr (n > 1) {
    if (chosen.items_per_thread % n == 0) {
      // Packs start where the first output reaches a cache line, so no store straddles two.
      constexpr std::int64_t line = 128;
      const auto address = reinterpret_cast<std::intptr_t>(cuda::std::get<0>(call.out));
      const std::int64_t head = (line - address % line) % line / std::int64_t{sizeof(Out)};
      const auto aligned = [&](auto*... column) {
        return ((items_to_alignment<n>(column) == head % n) && ...);
      };
      if (cuda::std::apply(aligned, cuda::std::tuple_cat(call.in, call.out))) {
        return launch_transform<n, true>(gpu, call, chosen, split_into_packs(call.size, n, head));
      }
      const std::int64_t margin = head < n ? line / std::int64_t{sizeof(Out)} : 0;
      return launch_transform<n, false>(gpu, call, chosen,
                                        split_into_packs(call.size, n, head + margin, n));
    }
  }
  launch_transform<1, true>(gpu, call, chosen, split_into_packs(call.size, 1, 0));
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
