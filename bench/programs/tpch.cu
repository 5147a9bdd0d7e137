// The peers of TPC-H's queries. The first is one kernel. The third filters the orders, builds a
// hash table, probes it with atomics for the aggregates, and picks the best ten in a tree of
// blocks.
#include <cub/block/block_reduce.cuh>

#include "cases/shapes.cuh"
#include "peers/plain.cuh"
#include "peers/six_sums.cuh"
#include "programs/programs.hpp"
#include "tpch/tpch.hpp"

namespace bench {
namespace {

namespace tpch = example::tpch;

constexpr int lines_of_an_order = 4;
constexpr int summary_day = 2436;
constexpr int wanted_segment = 1;
constexpr int cutoff_day = 1168;
constexpr int top_size = 10;

/// The dates, the keys and the order of the rows follow TPC-H's generator.
tpch::database make_database(workload& w, int64_t orders) {
  const int64_t customers = at_least_one(orders / 10);
  const int64_t lines = lines_of_an_order * orders;
  const auto segment = random_values<std::uint8_t>(w, customers, 1, 5);
  const auto key = w.array<int64_t>(orders);
  const auto date = drawn({spread::uniform, orders, 2406, 1, 2})(w);
  const auto order = w.array<int64_t>(lines);
  const auto shipped = w.array<int32_t>(lines);
  const auto returned = w.array<std::uint8_t>(lines);
  const auto status = w.array<std::uint8_t>(lines);
  each(w, lines, [=] __host__ __device__(int64_t i) {
    constexpr int today = 1263;
    const int64_t row = i / lines_of_an_order;
    key[row] = order[i] = row / 8 * 32 + row % 8 + 1;
    shipped[i] = date[row] + 1 + static_cast<int>(121 * uniform(i, 3));
    status[i] = shipped[i] > today;
    returned[i] = shipped[i] + 15 > today ? 1 : uniform(i, 4) < 0.5 ? 0 : 2;
  });
  const auto numbers = [&](int seed, double most) {
    return random_values<double>(w, lines, seed, most);
  };
  return {{segment},
          {key, drawn({spread::uniform, orders, customers, 1, 5})(w), date,
           drawn({spread::uniform, orders, 3, 1, 6})(w)},
          {order, shipped, numbers(7, 50), numbers(8, 1e5), numbers(9, 0.1), numbers(10, 0.08),
           returned, status}};
}

struct summarised_lines : tpch::line_table {
  __host__ __device__ int operator()(int64_t i) const {
    const int group = 2 * returned[i] + status[i];
    return shipped[i] <= summary_day ? group : -1;
  }
  __host__ __device__ plain::six_terms terms(int64_t i) const {
    const double net = price[i] * (1 - discount[i]);
    return {quantity[i], price[i], net, net * (1 + tax[i]), discount[i], 1};
  }
};

void prepare_query_1(workload& w, int64_t orders) {
  constexpr int groups = tpch::summary_groups;
  const summarised_lines t{make_database(w, orders).lines};
  const int64_t size = t.shipped.size();
  const auto sums = w.array<double>(plain::summed_terms * groups);
  const auto part = [=](int k) { return wf::span{&sums[k * groups], groups}; };
  w.bytes = bytes_held(t.shipped, t.quantity, t.price, t.discount, t.tax, t.returned, t.status);
  w.runs_per_graph = 1;
  w.on_gpu = [=](wf::gpu_policy gpu) {
    tpch::summarise_prices(gpu, t, summary_day,
                           {part(0), part(1), part(2), part(3), part(4), part(5)});
  };
  w.peers["plain"] = [=, &w] { plain::six_sums(w, t, size, sums); };
  const auto term_of = [=] __host__ __device__(int64_t j) {
    const int64_t i = j % size;
    return term{t(i) < 0 ? -1 : j / size * groups + t(i), t.terms(i)[j / size]};
  };
  expect_sums(w, sums, size * plain::summed_terms, term_of, 1e-10);
}

__host__ __device__ bool is_wanted(const tpch::database& db, int64_t row) {
  return db.orders.date[row] < cutoff_day &&
         db.customers.segment[db.orders.customer[row]] == wanted_segment;
}

/// Each wanted order is a group. A key of 0 marks an empty slot.
struct order_join {
  tpch::database db;
  int32_t* found;
  int32_t* rows;
  double* revenue;
  int32_t* lines;
  int32_t* last_shipped;
  unsigned long long* keys;
  int32_t* groups;
  unsigned mask = 0;

  __device__ void enter(int32_t group) const {
    const auto key = static_cast<unsigned long long>(db.orders.key[rows[group]]);
    unsigned slot = scramble(key) & mask;
    while (atomicCAS(keys + slot, 0, key) != 0) slot = (slot + 1) & mask;
    groups[slot] = group;
    revenue[group] = lines[group] = last_shipped[group] = 0;
  }

  __device__ void probe(int32_t line) const {
    if (db.lines.shipped[line] <= cutoff_day) return;
    const auto key = static_cast<unsigned long long>(db.lines.order[line]);
    unsigned slot = scramble(key) & mask;
    for (auto held = keys[slot]; held != key; held = keys[slot = (slot + 1) & mask]) {
      if (held == 0) return;
    }
    const int32_t group = groups[slot];
    atomicAdd(revenue + group, db.lines.price[line] * (1 - db.lines.discount[line]));
    atomicAdd(lines + group, 1);
    atomicMax(last_shipped + group, db.lines.shipped[line]);
  }
};

constexpr int offers = 8;  // of each thread

/// A block appends the wanted ones of its orders, with one atomic.
__global__ void filter_orders(order_join join) {
  __shared__ int32_t kept[offers * plain::block];
  __shared__ int count;
  __shared__ int first;
  if (threadIdx.x == 0) count = 0;
  __syncthreads();
  const auto row_of = [](int k) { return (blockIdx.x * offers + k) * plain::block + threadIdx.x; };
  bool wanted[offers];
  for (int k = 0; k < offers; ++k)
    wanted[k] = row_of(k) < join.db.orders.key.size() && is_wanted(join.db, row_of(k));
  for (int k = 0; k < offers; ++k) {
    if (wanted[k]) kept[atomicAdd(&count, 1)] = row_of(k);
  }
  __syncthreads();
  if (threadIdx.x == 0) first = atomicAdd(join.found, count);
  __syncthreads();
  for (int k = threadIdx.x; k < count; k += plain::block) join.rows[first + k] = kept[k];
}

/// A block keeps the best of its `groups`, which are all groups if that is null. It gives -1 in
/// place of one with no revenue.
__global__ void keep_best(const double* revenue, const int32_t* groups, int32_t size,
                          int32_t* best) {
  using offer = cub::KeyValuePair<int32_t, double>;
  __shared__ int32_t winner;
  offer own[offers];
  for (int k = 0; k < offers; ++k) {
    const int32_t i = (blockIdx.x * offers + k) * plain::block + threadIdx.x;
    const int32_t group = i >= size ? -1 : groups != nullptr ? groups[i] : i;
    own[k] = {group, group < 0 ? 0 : revenue[group]};
  }
  const auto higher = [](const offer& a, const offer& b) { return b.value > a.value ? b : a; };
#pragma unroll 1
  for (int rank = 0; rank < top_size; ++rank) {
    offer most{-1, 0};
    for (const offer& one : own) most = higher(most, one);
    most = cub::BlockReduce<offer, plain::block>{}.Reduce(most, higher);
    if (threadIdx.x == 0) best[blockIdx.x * top_size + rank] = winner = most.key;
    __syncthreads();
    for (offer& one : own) one.value = one.key == winner ? 0 : one.value;
    __syncthreads();
  }
}

std::function<void()> plain_query_3(workload& w, const tpch::database& db,
                                    wf::span<tpch::open_order> top) {
  const int64_t orders = db.orders.key.size();
  const auto integers = [&](int64_t size) { return w.array<int32_t>(size).data(); };
  const order_join empty{db,
                         integers(1),
                         integers(orders),
                         w.array<double>(orders).data(),
                         integers(orders),
                         integers(orders),
                         w.array<unsigned long long>(4 * orders).data(),
                         integers(4 * orders)};
  const std::array lists{integers(orders + top_size), integers(orders + top_size)};
  const auto entering = [](const order_join& join) {
    return [=] __device__(int64_t group) { join.enter(group); };
  };
  const auto probing = [](const order_join& join) {
    return [=] __device__(int64_t line) { join.probe(line); };
  };
  const auto reporting = [=](const int32_t* best) {
    return [=] __device__(int64_t rank) {
      const int32_t group = best[rank];
      top[rank] = {};
      if (group < 0) return;
      const int32_t row = empty.rows[group];
      top[rank] = {empty.db.orders.key[row],      empty.revenue[group], empty.db.orders.date[row],
                   empty.db.orders.priority[row], empty.lines[group],   empty.last_shipped[group]};
    };
  };
  return [=, &w] {
    order_join join = empty;
    check(cudaMemsetAsync(join.found, 0, sizeof(int32_t), w.stream()));
    filter_orders<<<plain::blocks_for(orders, offers * plain::block), plain::block, 0,
                    w.stream()>>>(join);
    int32_t size = w.read(join.found);
    join.mask = (1U << wf::detail::bits_of(2 * size)) - 1;
    check(cudaMemsetAsync(join.keys, 0, sizeof(int64_t) * (join.mask + 1), w.stream()));
    plain::thread_each(w, size, entering(join));
    plain::thread_each(w, db.lines.order.size(), probing(join));
    int32_t* best = nullptr;
    for (int level = 0; level == 0 || size > top_size; ++level) {
      const unsigned blocks = plain::blocks_for(at_least_one(size), offers * plain::block);
      keep_best<<<blocks, plain::block, 0, w.stream()>>>(join.revenue, best, size,
                                                         lists[level % 2]);
      best = lists[level % 2];
      size = static_cast<int32_t>(blocks * top_size);
    }
    plain::thread_each(w, top_size, reporting(best));
  };
}

/// The generator knows each order's lines, so this needs no join.
std::vector<tpch::open_order> best_open_orders(workload& w, const tpch::database& db) {
  const auto all = w.array<tpch::open_order>(db.orders.key.size());
  each(w, all.size(), [=] __host__ __device__(int64_t row) {
    tpch::open_order own{db.orders.key[row], 0, db.orders.date[row], db.orders.priority[row], 0, 0};
    for (int64_t i = lines_of_an_order * row; i < lines_of_an_order * (row + 1); ++i) {
      if (db.lines.shipped[i] <= cutoff_day || !is_wanted(db, row)) continue;
      own.revenue += db.lines.price[i] * (1 - db.lines.discount[i]);
      own.last_shipped = cuda::std::max(own.last_shipped, db.lines.shipped[i]);
      ++own.lines;
    }
    all[row] = own.lines != 0 ? own : tpch::open_order{};
  });
  const std::vector<tpch::open_order> found = w.download(all);
  std::vector<tpch::open_order> best(top_size);
  std::partial_sort_copy(found.begin(), found.end(), best.begin(), best.end(),
                         [](const auto& a, const auto& b) { return a.revenue > b.revenue; });
  return best;
}

void prepare_query_3(workload& w, int64_t orders) {
  const tpch::database db = make_database(w, orders);
  const auto top = w.array<tpch::open_order>(top_size);
  w.bytes = bytes_held(db.orders.date, db.orders.customer, db.lines.shipped, db.lines.order);
  w.on_gpu = [=](wf::gpu_policy gpu) {
    tpch::rank_open_orders(gpu, db, wanted_segment, cutoff_day, top);
  };
  w.peers["plain"] = plain_query_3(w, db, top);
  w.poison_before_check(top);
  w.is_right = [top, &w, best = best_open_orders(w, db)] {
    return std::equal(best.begin(), best.end(), w.download(top).begin(), tpch::are_alike);
  };
}

}  // namespace

// At the usual size, these are TPC-H's scale factors 0.1 and 10.
case_list tpch_programs(int64_t n) {
  return joined({small_and_large("tpch_1", "plain", prepare_query_1, 150'000, n / 18),
                 small_and_large("tpch_3", "plain", prepare_query_3, 150'000, n / 18)});
}

}  // namespace bench
