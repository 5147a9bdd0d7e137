// Queries 1 and 3 of the TPC-H benchmark, on tables that are kept as columns. Dates count days from
// the start of 1992.
#pragma once

#include <cmath>

#include <warpfit/runtime/buffer.hpp>

namespace example::tpch {

namespace wf = warpfit;

struct customer_table {
  wf::span<const std::uint8_t> segment;  // of the market; a customer's key is its row
};

struct order_table {
  wf::span<const std::int64_t> key;  // all differ
  wf::span<const int> customer;
  wf::span<const int> date;
  wf::span<const int> priority;
};

struct line_table {
  wf::span<const std::int64_t> order;
  wf::span<const int> shipped;
  wf::span<const double> quantity;
  wf::span<const double> price;
  wf::span<const double> discount;
  wf::span<const double> tax;
  wf::span<const std::uint8_t> returned;  // 0 to 2
  wf::span<const std::uint8_t> status;    // 0 or 1
};

struct database {
  customer_table customers;
  order_table orders;
  line_table lines;
};

inline constexpr int summary_groups = 6;  // a line's group is 2 * returned + status

/// Each has a sum for each group.
struct pricing_summary {
  wf::span<double> quantity;
  wf::span<double> price;
  wf::span<double> discounted;
  wf::span<double> charged;
  wf::span<double> discount;
  wf::span<double> lines;
};

/// Query 1: sums over the lines that were shipped up to `last_day`.
void summarise_prices(wf::gpu_policy gpu, const line_table& lines, int last_day,
                      const pricing_summary& out);

struct open_order {
  std::int64_t key;
  double revenue;
  int date;
  int priority;
  int lines;
  int last_shipped;
};

/// Whether two agree, but for the rounding of the revenue.
inline bool are_alike(const open_order& a, const open_order& b) {
  return a.key == b.key && std::abs(a.revenue - b.revenue) <= 1e-12 * b.revenue &&
         a.date == b.date && a.priority == b.priority && a.lines == b.lines &&
         a.last_shipped == b.last_shipped;
}

/// Query 3: of one segment's orders from before `day`, those with the most revenue in lines that
/// were shipped after it. If too few orders have such lines, the rest of `top` is zeros.
void rank_open_orders(wf::gpu_policy gpu, const database& db, int segment, int day,
                      wf::span<open_order> top);

}  // namespace example::tpch
