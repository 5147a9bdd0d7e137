#include <warpfit/indexed/reduce_by_index.hpp>

#include "tpch/tpch.hpp"

namespace example::tpch {

void summarise_prices(wf::gpu_policy gpu, const line_table& lines, int last_day,
                      const pricing_summary& out) {
  const auto group = wf::mapped(wf::zip(lines.shipped, lines.returned, lines.status),
                                [=] __device__(int day, int returned, int status) -> int {
                                  return day <= last_day ? 2 * returned + status : -1;
                                });
  const auto discounted =
      wf::mapped(wf::zip(lines.price, lines.discount),
                 [] __device__(double price, double off) -> double { return price * (1 - off); });
  const auto charged =
      wf::mapped(wf::zip(discounted, lines.tax),
                 [] __device__(double net, double tax) -> double { return net * (1 + tax); });
  const auto ones = wf::repeat(1.0, group.size());
  wf::reduce_by_index(
      gpu, wf::zip(lines.quantity, lines.price, discounted, charged, lines.discount, ones), group,
      wf::zip(out.quantity, out.price, out.discounted, out.charged, out.discount, out.lines),
      wf::sum{}, wf::skip);
}

}  // namespace example::tpch
