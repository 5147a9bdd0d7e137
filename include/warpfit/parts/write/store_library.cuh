// Writing a reader to memory on the library path.
#pragma once

#include <warpfit/parts/write/tile_store.cuh>
#include <warpfit/runtime/dispatch/library_call.cuh>

namespace warpfit::detail {
inline namespace WARPFIT_ABI {

template <class Reader, class... Outs>
struct store_one {
  Reader reader;
  cuda::std::tuple<Outs*...> out;
  fault_reporter faults;

  __device__ void operator()(std::int64_t i) const {
    detail::store_results<true>(out, i, detail::load<1>(reader, aligned_at{i}, faults),
                                std::index_sequence_for<Outs...>{});
  }
};

/// store_in_tiles through CUB, a value for each thread.
template <class Reader, class... Outs>
void store_with_cub(gpu_call& gpu, const Reader& reader, const cuda::std::tuple<Outs*...>& outputs,
                    const late_count& count) {
  detail::for_each(gpu, reader.size(), count,
                   store_one<Reader, Outs...>{reader, outputs, gpu.faults()});
}

}  // namespace WARPFIT_ABI
}  // namespace warpfit::detail
