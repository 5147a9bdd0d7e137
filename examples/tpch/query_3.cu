#include <warpfit/append/select.hpp>
#include <warpfit/elementwise/transform.hpp>
#include <warpfit/indexed/key_table.hpp>
#include <warpfit/indexed/reduce_by_index.hpp>
#include <warpfit/order/top_k.hpp>

#include "tpch/tpch.hpp"

namespace example::tpch {

void rank_open_orders(wf::gpu_policy gpu, const database& db, int segment, int day,
                      wf::span<open_order> top) {
  const order_table& orders = db.orders;
  const line_table& lines = db.lines;

  // Filter the orders, and make a table of their keys.
  const auto segments = db.customers.segment;
  const auto is_wanted = [=] __host__ __device__(int date, int customer) {
    return date < day && segments[customer] == segment;
  };
  const auto wanted = wf::mapped(wf::zip(orders.date, orders.customer), is_wanted);
  wf::buffer<std::int64_t> keys{gpu, wanted.size()};
  wf::buffer<int> rows{gpu, wanted.size()};
  const std::int64_t kept = wf::select(gpu, wf::zip(orders.key, wf::iota<int>(wanted.size())),
                                       wf::zip(keys, rows), wf::where(wanted));
  const wf::key_table<std::int64_t> table{gpu, wf::first(keys, kept)};

  // Join the late lines to them, and aggregate, in one pass. A line with no match is skipped.
  const auto find_order = [=, known = table.view()] __device__(int shipped,
                                                               std::int64_t key) -> int {
    return shipped > day ? static_cast<int>(known.find(key)) : -1;
  };
  const auto match = wf::mapped(wf::zip(lines.shipped, lines.order), find_order);
  const auto discounted =
      wf::mapped(wf::zip(lines.price, lines.discount),
                 [] __device__(double price, double off) -> double { return price * (1 - off); });
  wf::buffer<double> revenue{gpu, kept};
  wf::buffer<int> count{gpu, kept};
  wf::buffer<int> last{gpu, kept};
  wf::reduce_by_index(gpu, wf::zip(discounted, wf::repeat(1, match.size()), lines.shipped), match,
                      wf::zip(revenue, count, last), wf::each(wf::sum{}, wf::sum{}, wf::maximum{}),
                      wf::skip);

  // Take the best, and fetch their other columns.
  wf::buffer<double> best{gpu, top.size()};
  wf::buffer<int> places{gpu, top.size()};
  wf::top_k(gpu, revenue, best, places);
  wf::transform(gpu, wf::zip(best, places), top,
                [=, rows = wf::span{rows}, count = wf::span{count},
                 last = wf::span{last}] __device__(double total, int place) {
                  if (place < 0 || count[place] == 0) return open_order{};
                  const int row = rows[place];
                  return open_order{orders.key[row],      total,        orders.date[row],
                                    orders.priority[row], count[place], last[place]};
                });
}

}  // namespace example::tpch
