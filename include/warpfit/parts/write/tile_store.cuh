// Writing a reader to memory.
#pragma once

#include <warpfit/parts/read/mapped.hpp>
#include <warpfit/parts/read/tile_loader.cuh>
#include <warpfit/runtime/dispatch/gpu_call.hpp>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

/// store_aligned for global memory. In this file's loops nvcc would make a store of each element.
template <class T, int N>
__device__ void store_vector(T* to, const pack<T, N>& values) {
  if constexpr (N > 1 && sizeof values == sizeof(uint4)) {
    __stwb(reinterpret_cast<uint4*>(to), detail::from_bits<uint4>(values));
  } else if constexpr (N > 1 && sizeof values == sizeof(uint2)) {
    __stwb(reinterpret_cast<uint2*>(to), detail::from_bits<uint2>(values));
  } else if constexpr (N > 1 && sizeof values == sizeof(unsigned)) {
    __stwb(reinterpret_cast<unsigned*>(to), detail::from_bits<unsigned>(values));
  } else {
    detail::store_aligned(to, values);
  }
}

/// The first output is always aligned, and so are the others if `Aligned`.
template <bool Aligned, class... Outs, class Result, int N, std::size_t... O>
__device__ void store_results(const cuda::std::tuple<Outs*...>& out, std::int64_t position,
                              const fragment<Result, N>& results,
                              std::index_sequence<O...> /*outputs*/) {
  cuda::std::tuple<pack<Outs, N>...> packs;
#pragma unroll
  for (int k = 0; k < N; ++k) {
    (detail::overwrite(cuda::std::get<O>(packs).at[k],
                       detail::output_of<Outs, O, sizeof...(O)>(results.at[k])),
     ...);
  }
  ((Aligned || O == 0
        ? detail::store_vector(cuda::std::get<O>(out) + position, cuda::std::get<O>(packs))
        : detail::store_pack(cuda::std::get<O>(out) + position, cuda::std::get<O>(packs))),
   ...);
}

// Each thread moves packs of up to 16 bytes, and by default a block takes one tile: the hardware
// then balances the tiles and keeps their accesses close together in DRAM.
template <int N, class Where, class Reader, class... Outs>
__global__ void __launch_bounds__(largest_block)
    store_kernel(tile_schedule schedule, own_packs packs, Reader reader,
                 cuda::std::tuple<Outs*...> out) {
  constexpr int batch =
      detail::packs_in_flight<Reader, N, Where>(16, 2);  // more would cost occupancy
  detail::load_own_tiles<N, batch, Where>(
      schedule, packs, reader, [&](const auto& loaded, std::int64_t position, int distance) {
#pragma unroll
        for (const auto& results : loaded) {
          detail::store_results<std::is_same_v<Where, aligned_at>>(
              out, position, results, std::index_sequence_for<Outs...>{});
          position += distance;
        }
      });
}

/// With several outputs, the reader gives tuples.
template <class Reader, class... Outs>
void store_in_tiles(gpu_call& gpu, const Reader& reader, const cuda::std::tuple<Outs*...>& outputs,
                    const late_count& count) {
  constexpr auto n =
      static_cast<int>(cuda::std::min<std::int64_t>(Reader::pack_size, pack_items<Outs...>));
  const tiling chosen = gpu.choose_tiling({{256, detail::items_for(gpu.device(), reader, n, n)}});

  // Packs start where the first output reaches a cache line, so no store straddles two.
  constexpr std::int64_t line = 128;
  const auto* first_out = cuda::std::get<0>(outputs);
  constexpr auto item = std::int64_t{sizeof *first_out};
  const std::int64_t head =
      (line - reinterpret_cast<std::intptr_t>(first_out) % line) % line / item;
  const auto are_aligned = [&](auto*... out) {
    return ((detail::misalignment<n>(out + head) == 0) && ...);
  };

  detail::with_tile_access<n, (Reader::arrays + sizeof...(Outs) > 1)>(
      chosen, reader.size(), head, line / item,
      reader.template is_aligned<n>(head) && cuda::std::apply(are_aligned, outputs),
      [&](auto access, const pack_split& split) {
        using how = decltype(access);
        const std::int64_t tiles =
            reader.size() == 0
                ? 0
                : cuda::std::max<std::int64_t>(tiles_for(split.packed_items, chosen), 1);
        gpu.launch(
            store_kernel<how::items, typename how::where, Reader, Outs...>,
            gpu.size_launch(chosen, tiles, most_blocks(gpu.device(), count, chosen.block_threads)),
            own_packs{split, chosen.items_per_thread / how::items, count, gpu.faults()}, reader,
            outputs);
      });
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
