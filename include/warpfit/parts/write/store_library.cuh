// Writing a source to memory on the library path.
#pragma once

#include <warpfit/parts/write/tile_store.cuh>
#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Source, class... Outs>
struct store_one {
  Source source;
  cuda::std::tuple<Outs*...> out;
  fault_reporter faults;

  __device__ void operator()(std::int64_t i) const {
    detail::store_results<true>(out, i, detail::load<1>(source, aligned_at{i}, faults),
                                std::index_sequence_for<Outs...>{});
  }
};

/// store_in_tiles through CUB, a value for each thread.
template <class Source, class... Outs>
void store_with_cub(gpu_call& gpu, const Source& source, const cuda::std::tuple<Outs*...>& outputs,
                    const late_count& count) {
  detail::for_each(gpu, source.size(), count,
                   store_one<Source, Outs...>{source, outputs, gpu.faults()});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
