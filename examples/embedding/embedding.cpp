#include "embedding/embedding.hpp"

#include <warpfit/indexed/gather_reduce.hpp>
#include <warpfit/indexed/group.hpp>
#include <warpfit/ragged/expand.hpp>

namespace example {

void embed(wf::gpu_policy gpu, bags batch, wf::matrix_view<const bfloat16> table,
           wf::matrix_view<bfloat16> out) {
  wf::gather_reduce(gpu, table, batch.ids, batch.offsets, out, wf::sum{});
}

// The backward pass is a forward pass with the roles swapped: each row of the table has a bag of
// the samples that named it. So each row is written once, with no atomics, and the bits repeat.
void embed_backward(wf::gpu_policy gpu, bags batch, wf::matrix_view<const bfloat16> out_gradient,
                    wf::matrix_view<float> table_gradient) {
  wf::buffer<int> bag_of_id{gpu, batch.ids.size()};
  wf::expand(gpu, wf::iota<int>(batch.offsets.size() - 1), batch.offsets, bag_of_id);

  wf::buffer<int> bags_by_row{gpu, batch.ids.size()};
  wf::buffer<int> row_offsets{gpu, table_gradient.extent(0) + 1};
  wf::group(gpu, batch.ids, row_offsets, wf::carry(bag_of_id, bags_by_row));
  wf::gather_reduce(gpu, out_gradient, bags_by_row, row_offsets, table_gradient, wf::sum{});
}

}  // namespace example
