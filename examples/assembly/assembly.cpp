#include "assembly/assembly.hpp"

#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/indexed/group.hpp>
#include <warpfit/ragged/expand.hpp>

namespace example {

assembler::assembler(wf::gpu_policy gpu, const hexahedral_mesh& mesh)
    : gpu_{gpu},
      offsets_{gpu, mesh.nodes + 1},
      elements_{gpu, mesh.corners.size()},
      shares_{gpu, mesh.corners.size()} {
  const std::int64_t elements = mesh.corners.size() / 8;
  wf::buffer<int> element_of_corner{gpu, mesh.corners.size()};
  wf::expand(gpu, wf::iota<int>(elements), wf::equal_segments(elements, 8), element_of_corner);
  wf::group(gpu, mesh.corners, offsets_,
            wf::carry(wf::zip(element_of_corner, mesh.shares), wf::zip(elements_, shares_)));
}

void assembler::assemble(wf::span<const double> sources, wf::span<double> load) const {
  wf::gather_reduce(gpu_, sources, elements_, offsets_, load, wf::sum{}, wf::weights(shares_));
}

}  // namespace example
