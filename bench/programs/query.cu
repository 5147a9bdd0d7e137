// The query's peers. CUB selects the rows and takes the strings. The group-by is a sort, or a hash
// table that is told how many customers there are.
#include <cub/device/device_select.cuh>

#include "cases/shapes.cuh"
#include "peers/grouping.hpp"
#include "peers/segments.cuh"
#include "peers/take.hpp"
#include "programs/answers.cuh"
#include "query/serial.hpp"

namespace bench {
namespace {

using key = std::uint64_t;

/// A customer's number is in the lower half of its key.
void expect_report(workload& w, const example::sales& table, wf::span<bool> wanted,
                   int64_t customers, const example::report& out,
                   const std::shared_ptr<int64_t>& found) {
  const auto keys = w.download(table.customers);
  const auto amounts = w.download(table.amounts);
  const auto text = w.download(table.text);
  const auto offsets = w.download(table.text_offsets);
  const auto whole = [](const auto& values) { return wf::span{values.data(), values.size()}; };
  const example::serial::report answer = example::serial::query(
      {whole(keys), whole(amounts), whole(text), whole(offsets)},
      w.download(wf::span{reinterpret_cast<char*>(wanted.data()), wanted.size()}));
  std::vector<example::serial::group> by_number(customers);
  for (const auto& [customer, own] : answer.groups) by_number[customer & UINT32_MAX] = own;
  const auto expected = w.upload(by_number);
  const auto groups = static_cast<int64_t>(answer.groups.size());
  const auto totals_match = for_all(w, groups, [=] __host__ __device__(int64_t k) {
    const auto number = static_cast<int64_t>(out.customers[k] & UINT32_MAX);
    return number < customers && out.totals[k] == expected[number].total &&
           out.counts[k] == expected[number].count &&
           is_close(out.means[k], expected[number].total / expected[number].count, 1e-6);
  });
  w.poison_before_check(out.customers);
  w.poison_before_check(out.means);
  w.is_right = [=, text_matches = matches(w, out.text, answer.text),
                offsets_match = matches(w, out.text_offsets, answer.text_offsets)] {
    return *found == groups && totals_match() && text_matches() && offsets_match();
  };
}

void add_peers(workload& w, const example::sales& table, wf::span<bool> wanted, int64_t customers,
               const example::report& out, const std::shared_ptr<int64_t>& found) {
  const int64_t size = wanted.size();
  const auto rows = w.array<int32_t>(size);
  int32_t* counts = w.array<int32_t>(2).data();
  const auto select = cub_peer(w, [=, &w](void* storage, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(storage, bytes, thrust::counting_iterator<int32_t>{0},
                                      wanted.data(), rows.data(), counts, size, w.stream());
  });
  const auto take = batched_take(w, table.text.data(), 1, table.text_offsets.data(), rows,
                                 out.text.data(), out.text_offsets.data());
  const auto filter = [=, &w] {
    select();
    const int64_t kept = w.read(counts);
    take(kept);
    return kept;
  };

  const int64_t slots = int64_t{2} << wf::detail::bits_of(customers - 1);
  const groups hashed{w.array<key>(slots).data(), w.array<float>(slots).data(),
                      w.array<int32_t>(slots).data(), w.array<int64_t>(1).data()};
  const auto pack = [=] __device__(int64_t slot) {
    if (hashed.keys[slot] == 0) return;
    const int32_t k = atomicAdd(counts + 1, 1);
    out.customers[k] = hashed.keys[slot];
    out.totals[k] = hashed.sums[slot];
    out.counts[k] = hashed.counts[slot];
    out.means[k] = hashed.sums[slot] / hashed.counts[slot];
  };
  w.peers["hash"] = [=, &w] {
    group_by_hash(w, {table.customers.data(), filter()}, table.amounts.data(), rows.data(), hashed,
                  slots);
    w.fill(wf::span{counts + 1, 1}, 0);
    plain::thread_each(w, slots, pack);
    *found = w.read(counts + 1);
  };

  const auto keys = w.array<key>(size);
  float* amounts = w.array<float>(size).data();
  const auto gather = [=] __device__(int64_t k) {
    keys[k] = table.customers[rows[k]];
    amounts[k] = table.amounts[rows[k]];
  };
  const auto sort = group_by_sort(
      w, keys, amounts, {out.customers.data(), out.totals.data(), out.counts.data(), hashed.found});
  const auto divide = [=] __device__(int64_t k) { out.means[k] = out.totals[k] / out.counts[k]; };
  w.peers["sort"] = [=, &w] {
    const int64_t kept = filter();
    plain::thread_each(w, kept, gather);
    sort(kept);
    *found = w.read(hashed.found);
    plain::thread_each(w, *found, divide);
  };
}

/// Notes have 0 to 32 characters.
void prepare_query(workload& w, int64_t characters, int64_t customers, double share) {
  const auto offsets = laid_out({lengths::uniform, 32}, characters)(w);
  const int64_t size = offsets.size() - 1;
  const auto numbers = drawn(size, customers)(w);
  const auto keys = w.array<key>(size);
  const auto wanted = w.array<bool>(size);
  each(w, size, [=] __host__ __device__(int64_t i) {
    keys[i] = (scramble(numbers[i]) | 1) << 32 | static_cast<key>(numbers[i]);
    wanted[i] = uniform(i, 4) < share;
  });
  const example::sales table{keys, whole_values<float>(w, size, 2, 7),
                             random_values<char>(w, characters, 3, 100), offsets};
  const example::report out{w.array<key>(customers),   w.array<float>(customers),
                            w.array<float>(customers), w.array<int32_t>(customers),
                            w.array<char>(characters), w.array<int32_t>(size + 1)};
  const auto found = std::make_shared<int64_t>();
  w.bytes = bytes_held(wanted) +
            share * bytes_held(keys, table.amounts, offsets, offsets, table.text, table.text);
  w.on_gpu = [=](wf::gpu_policy gpu) {
    *found = example::query(gpu, table, wanted, out).customers;
  };
  expect_report(w, table, wanted, customers, out, found);
  add_peers(w, table, wanted, customers, out, found);
}

}  // namespace

case_list query_programs(int64_t n) {
  const auto query = [n](const char* name, int64_t customers, double share) {
    return program(name, {"hash", "sort"},
                   [=](workload& w) { prepare_query(w, n, at_least_one(customers), share); });
  };
  return {query("query_1000_keys", 1000, 0.5), query("query_many_keys", n >> 8, 0.5),
          query("query_few_rows", n >> 8, 0.02)};
}

}  // namespace bench
