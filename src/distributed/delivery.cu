#include <warpfit/distributed/detail/delivery.hpp>
#include <warpfit/runtime/dispatch/read_back.hpp>

#include <warpfit/elementwise/copy.hpp>
#include <warpfit/elementwise/for_each_index.hpp>
#include <warpfit/indexed/group.hpp>

namespace warpfit::detail {
namespace {

struct find_owner {
  checked_indices indices;
  span<const std::int64_t> shard_starts;
  fault_reporter faults;
  int* owners;
  std::int64_t* local_rows;

  __device__ void operator()(std::int64_t i) const {
    const std::int64_t row = indices.at(i, faults);
    owners[i] = row == absent ? -1 : owner_of(shard_starts, row);
    local_rows[i] = row == absent ? absent : row - shard_starts[owners[i]];
  }
};

struct write_request {
  const std::int64_t* order;
  const std::int64_t* local_rows;
  std::int64_t* requests;
  std::int64_t* slots;

  __device__ void operator()(std::int64_t slot) const {
    requests[slot] = local_rows[order[slot]];
    slots[order[slot]] = slot;
  }
};

/// Fills the delivery's order and slots, and `starts`. It returns the local rows in that order.
buffer<std::int64_t> sort_by_owner(const collective& call, const integer_array& indices,
                                   bounds_mode mode, const std::vector<std::int64_t>& shard_starts,
                                   delivery& found, span<std::int64_t> starts) {
  const gpu_policy gpu = call.gpu().automatic();
  const domain entries{indices.size};
  buffer<std::int64_t> shards{gpu, shard_starts.size()};
  buffer<int> owners{gpu, indices.size};
  buffer<std::int64_t> local_rows{gpu, indices.size};
  buffer<std::int64_t> requests{gpu, indices.size};
  found.order = buffer<std::int64_t>{gpu, indices.size};
  found.slots = buffer<std::int64_t>{gpu, indices.size};

  copy(gpu, shard_starts, shards);
  for_each_index(gpu, entries,
                 find_owner{{indices, shard_starts.back(), mode},
                            input_span(shards),
                            gpu_call{gpu, call.operation()}.faults(),
                            owners.data(),
                            local_rows.data()});
  group(gpu, owners, found.order, starts, skip);
  for_each_index(
      gpu, entries,
      write_request{found.order.data(), local_rows.data(), requests.data(), found.slots.data()});
  return requests;
}

}  // namespace

delivery deliver_indices(const collective& call, const std::function<void()>& check,
                         const integer_array& indices, bounds_mode mode, std::int64_t shard_rows,
                         byte_count row_bytes) {
  const gpu_policy gpu = call.gpu();
  const std::vector<std::int64_t> shard_starts = starts_of(call.together(check, shard_rows));
  const std::int64_t per_rank = call.ranks() + 1;

  delivery found;
  buffer<std::int64_t> requests;
  buffer<std::int64_t> all_starts;
  call.together([&] {
    all_starts = buffer<std::int64_t>{gpu, call.ranks() * per_rank};
    requests = sort_by_owner(call, indices, mode, shard_starts, found,
                             {all_starts.data() + call.rank() * per_rank, per_rank});
  });
  call.all_gather(all_starts.data(), bytes_of<std::int64_t>(per_rank));

  call.together([&] {
    std::vector<std::int64_t> on_host(static_cast<std::size_t>(all_starts.size()));
    read_back(gpu, call.operation(), all_starts.data(), on_host.data(), all_starts.size_bytes());
    found.starts = traffic_of(on_host, call.ranks(), call.rank());
    const auto rows = [&](std::int64_t count) {
      return buffer<std::byte>{gpu, checked_product(call.operation(), count, row_bytes.value())};
    };
    found.incoming = buffer<std::int64_t>{gpu, found.starts.foreign.back()};
    found.own_rows = rows(found.count());
    found.foreign_rows = rows(found.incoming.size());
  });
  call.all_to_all(requests.data(), found.starts.own, found.incoming.data(), found.starts.foreign,
                  bytes_of<std::int64_t>(1));
  return found;
}

}  // namespace warpfit::detail
