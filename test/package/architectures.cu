// The kernels whose launch bounds ask for several blocks on a multiprocessor. It is only compiled.
#include <warpfit/warpfit.hpp>

// NOLINTBEGIN(bugprone-suspicious-include)
#include "indexed/detail/factorize/buckets.cu"
#include "parts/sort/radix.cu"
#include "parts/windows/binning.cu"
// NOLINTEND(bugprone-suspicious-include)

namespace wf = warpfit;

void call_each(wf::context& gpu, wf::span<float> in, wf::span<int> indices, wf::span<int> offsets,
               wf::span<float> out) {
  wf::gather_reduce(gpu, in, indices, offsets, out, wf::sum{});
  wf::reduce_segments(gpu, wf::matrix(in, 1, 8), offsets, wf::matrix(out, 1, 8), wf::sum{});
  wf::scatter_reduce(gpu, in, indices, out, wf::sum{});
  wf::scan(gpu, in, out, wf::sum{});
  wf::scan_segments(gpu, in, offsets, out, wf::sum{});
  wf::softmax_segments(gpu, in, offsets, out);
}
