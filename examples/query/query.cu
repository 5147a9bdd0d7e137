#include "query/query.hpp"

#include <warpfit/append/select.hpp>
#include <warpfit/elementwise/transform.hpp>
#include <warpfit/indexed/factorize.hpp>
#include <warpfit/indexed/histogram.hpp>
#include <warpfit/indexed/reduce_by_index.hpp>
#include <warpfit/ragged/gather_segments.hpp>

namespace example {

report_size query(wf::gpu_policy gpu, const sales& table, wf::span<const bool> wanted,
                  const report& out) {
  const std::int64_t size = wanted.size();
  wf::buffer<std::uint64_t> customers{gpu, size};
  wf::buffer<float> amounts{gpu, size};
  wf::buffer<int> rows{gpu, size};
  const std::int64_t kept =
      wf::select(gpu, wf::zip(table.customers, table.amounts, wf::iota<int>(size)),
                 wf::zip(customers, amounts, rows), wf::where(wanted));

  wf::gather_segments(gpu, table.text, table.text_offsets, wf::first(rows, kept), out.text,
                      wf::first(out.text_offsets, kept + 1));

  wf::buffer<int> ids{gpu, kept};
  const std::int64_t groups =
      wf::factorize(gpu, wf::first(customers, kept), ids, out.customers, wf::unordered);
  const auto totals = wf::first(out.totals, groups);
  const auto counts = wf::first(out.counts, groups);
  wf::reduce_by_index(gpu, wf::first(amounts, kept), ids, totals, wf::sum{});
  wf::histogram(gpu, ids, counts);
  wf::transform(gpu, wf::zip(totals, counts), wf::first(out.means, groups),
                [] __device__(float total, int count) { return total / count; });
  return {kept, groups};
}

}  // namespace example
