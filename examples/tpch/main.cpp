#include "example.hpp"
#include "tpch/tpch.hpp"

namespace {

using namespace example::tpch;

constexpr int customers = 3000;
constexpr int orders = 30000;
constexpr int lines = 120000;
constexpr int days = 2400;

/// Keeps a column in both memories.
template <class T>
struct column : std::vector<T> {
  column(const wf::context& gpu, const std::vector<T>& values)
      : std::vector<T>{values}, on_device{to_device(gpu, values)} {}

  wf::buffer<T> on_device;
};

/// The keys of the orders at these rows. They have gaps, as TPC-H's do.
std::vector<std::int64_t> keys_of(const std::vector<int>& rows) {
  std::vector<std::int64_t> keys(rows.begin(), rows.end());
  for (std::int64_t& key : keys) key = key / 8 * 32 + key % 8;
  return keys;
}

std::vector<int> all_rows(int count) {
  std::vector<int> rows(count);
  wf::copy(wf::host, wf::iota<int>(count), rows);
  return rows;
}

struct tables {
  wf::context gpu;
  std::vector<int> order_of_line = drawn<int>(lines, 0, orders);
  column<std::uint8_t> segment{gpu, drawn<std::uint8_t>(customers, 0, 5)};
  column<std::int64_t> key{gpu, keys_of(all_rows(orders))};
  column<int> customer{gpu, drawn<int>(orders, 0, customers)};
  column<int> date{gpu, drawn<int>(orders, 0, days)};
  column<int> priority{gpu, drawn<int>(orders, 0, 3)};
  column<std::int64_t> order{gpu, keys_of(order_of_line)};
  column<int> shipped{gpu, drawn<int>(lines, 0, days)};
  column<double> quantity{gpu, drawn<double>(lines, 1, 50)};
  column<double> price{gpu, drawn<double>(lines, 900, 90000)};
  column<double> discount{gpu, drawn<double>(lines, 0, 0.1)};
  column<double> tax{gpu, drawn<double>(lines, 0, 0.08)};
  column<std::uint8_t> returned{gpu, drawn<std::uint8_t>(lines, 0, 3)};
  column<std::uint8_t> status{gpu, drawn<std::uint8_t>(lines, 0, 2)};

  database on_device() const {
    return {{segment.on_device},
            {key.on_device, customer.on_device, date.on_device, priority.on_device},
            {order.on_device, shipped.on_device, quantity.on_device, price.on_device,
             discount.on_device, tax.on_device, returned.on_device, status.on_device}};
  }
};

bool run_query_1(const tables& t) {
  constexpr int last_day = 2300;
  wf::buffer<double> sums{t.gpu, 6 * summary_groups};
  const auto part = [&](int k) {
    return wf::span{sums.data() + k * summary_groups, summary_groups};
  };
  summarise_prices(t.gpu, t.on_device().lines, last_day,
                   {part(0), part(1), part(2), part(3), part(4), part(5)});

  std::vector<double> expected(sums.size());
  for (int i = 0; i < lines; ++i) {
    if (t.shipped[i] > last_day) continue;
    const double net = t.price[i] * (1 - t.discount[i]);
    const double terms[] = {t.quantity[i], t.price[i], net, net * (1 + t.tax[i]), t.discount[i], 1};
    for (int k = 0; k < 6; ++k)
      expected[k * summary_groups + 2 * t.returned[i] + t.status[i]] += terms[k];
  }
  return are_close(to_host(t.gpu, sums), expected, 1e-12);
}

bool run_query_3(const tables& t) {
  constexpr int segment = 1;
  constexpr int day = 1168;
  wf::buffer<open_order> top{t.gpu, 10};
  rank_open_orders(t.gpu, t.on_device(), segment, day, top);

  std::vector<open_order> expected(orders);
  for (int i = 0; i < lines; ++i) {
    const int row = t.order_of_line[i];
    if (t.shipped[i] <= day || t.date[row] >= day || t.segment[t.customer[row]] != segment)
      continue;
    open_order& own = expected[row];
    own = {t.key[row],    own.revenue + t.price[i] * (1 - t.discount[i]),
           t.date[row],   t.priority[row],
           own.lines + 1, std::max(own.last_shipped, t.shipped[i])};
  }
  std::sort(expected.begin(), expected.end(),
            [](const open_order& a, const open_order& b) { return a.revenue > b.revenue; });
  const std::vector<open_order> found = to_host(t.gpu, top);
  return std::equal(found.begin(), found.end(), expected.begin(), are_alike);
}

bool run() {
  const tables t;
  return run_query_1(t) && run_query_3(t);
}

}  // namespace

int main() { return run_example(run); }
