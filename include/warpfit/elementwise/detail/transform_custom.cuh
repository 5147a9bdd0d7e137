#pragma once

#include <warpfit/elementwise/detail/transform_call.hpp>
#include <warpfit/parts/tiles/tile_loader.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// The first output is always aligned, and so are the others if `Aligned`.
template <bool Aligned, class... Outs, class Result, int N, std::size_t... O>
__device__ void store_results(const cuda::std::tuple<Outs*...>& out, std::int64_t position,
                              const fragment<Result, N>& results,
                              std::index_sequence<O...> /*outputs*/) {
  cuda::std::tuple<pack<Outs, N>...> packs;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    ((cuda::std::get<O>(packs).at[k] = detail::output_of<Outs, O, sizeof...(O)>(results.at[k])),
     ...);
  }
  ((Aligned || O == 0
        ? detail::store_aligned(cuda::std::get<O>(out) + position, cuda::std::get<O>(packs))
        : detail::store_pack(cuda::std::get<O>(out) + position, cuda::std::get<O>(packs))),
   ...);
}

// Each thread moves packs of up to 16 bytes, and by default a block takes one tile: the hardware
// then balances the tiles and keeps their accesses close together in DRAM.
template <int N, class Where, class Source, class... Outs>
__global__ void __launch_bounds__(largest_block)
    transform_kernel(tile_schedule schedule, pack_split split, int packs_per_thread, Source source,
                     cuda::std::tuple<Outs*...> out) {
  constexpr int batch =
      detail::packs_in_flight<Source, N, Where>(32, 2);  // more would cost occupancy
  detail::load_own_tiles<N, batch, Where>(
      schedule, split, packs_per_thread, source,
      [&](const auto& loaded, std::int64_t position, int distance) {
#pragma unroll
        for (const auto& results : loaded) {
          detail::store_results<std::is_same_v<Where, aligned_at>>(
              out, position, results, std::index_sequence_for<Outs...>{});
          position += distance;
        }
      });
}

template <class F, class... Ins, class... Outs>
void transform_in_tiles(gpu_call& gpu,
                        const transform_call<F, type_list<Ins...>, type_list<Outs...>>& call) {
  constexpr int n = pack_items<Ins..., Outs...>;
  const tiling chosen = gpu.choose_tiling({{256, n}});
  const auto source = detail::map_arrays(call.in, call.size, typed_functor<F, Outs...>{call.f});

  // Packs start where the first output reaches a cache line, so no store straddles two.
  constexpr std::int64_t line = 128;
  const auto* first_out = cuda::std::get<0>(call.out);
  constexpr auto item = std::int64_t{sizeof *first_out};
  const std::int64_t head =
      (line - reinterpret_cast<std::intptr_t>(first_out) % line) % line / item;
  const auto are_aligned = [&](auto*... out) {
    return ((detail::misalignment<n>(out + head) == 0) && ...);
  };

  detail::with_tile_access<n, (sizeof...(Ins) + sizeof...(Outs) > 1)>(
      chosen, call.size, head, line / item,
      source.template is_aligned<n>(head) && cuda::std::apply(are_aligned, call.out),
      [&](auto access, const pack_split& split) {
        using how = decltype(access);
        const std::int64_t tiles =
            call.size == 0 ? 0 : greater(tiles_for(split.packed_items, chosen), 1);
        gpu.launch(transform_kernel<how::items, typename how::where, std::decay_t<decltype(source)>,
                                    Outs...>,
                   gpu.size_launch(chosen, tiles), split, chosen.items_per_thread / how::items,
                   source, call.out);
      });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
