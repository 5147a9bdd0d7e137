// Thrust and CUB have no hash table, so every GPU policy runs the same kernels here.
#include <warpfit/indexed/key_table.hpp>

#include <warpfit/runtime/dispatch/each_item.cuh>
#include <warpfit/runtime/tuning/fitted.hpp>

#include "parts/hash/table.cuh"

namespace warpfit::detail {
namespace {

constexpr int host_side = -1;

int side_of(gpu_policy policy) { return policy.device().ordinal; }
int side_of(host_policy /*policy*/) { return host_side; }

struct table_filling {
  const char* name;
  key_columns keys;
  std::int64_t size;
  late_count count;
  hash_slot* slots;
  std::int64_t capacity;
  key_bits* wide_keys;
  key_filter filter;

  std::int64_t work() const { return size; }
  std::string signature() const { return concat(keys.count, 'b', keys.bytes); }
  ranking rank(const thresholds& /*card*/) const { return ranking{}.then(routes::hash); }
};

struct table_lookup {
  const char* name;
  key_columns probes;
  late_count count;
  finished_table table;
  integer_output positions;

  std::int64_t work() const { return positions.size; }
  std::string signature() const { return concat(probes.count, 'b', probes.bytes); }
  ranking rank(const thresholds& /*card*/) const { return ranking{}.then(routes::hash); }
};

// Threads move through the keys in order, so only the first few copies of a key need an atomic to
// lower its position. The others only read its slot, which L1 serves.
template <bool Wide>
struct enter_key : table_filling {
  __device__ void operator()(std::int64_t position) const {
    key_bits key[1];
    keys.read<Wide>(key, [&](int /*only*/) { return position; });
    if (Wide) wide_keys[position] = key[0];
    if (const std::uint64_t hash = hash_of<Wide>(key[0]); !filter.may_hold(hash))
      atomicOr(&filter.word_for(hash), key_filter::bits_for(hash));
    const hash_table table{slots, 0, nullptr};
    auto search = open_search::of<Wide>(key[0], capacity, position);
    table.search<Wide>(search, keys, capacity);
    table.keep_lowest({search.slot < 0 ? ~search.slot : search.slot, search.word, false}, position);
  }
};

template <bool Wide>
void enter_on_host(const table_filling& call) {
  const finished_table so_far{call.slots, call.capacity, call.wide_keys};
  const std::int64_t size = call.count.cut(call.size);
  for (std::int64_t position = 0; position < size; ++position) {
    const key_bits key = call.keys[position];
    if (Wide) call.wide_keys[position] = key;
    auto search = open_search::of<Wide>(key, call.capacity, position);
    const auto look = [&] { return so_far.value_in<Wide>(so_far.pair_of(search), search, key); };
    while (look() == finished_table::undecided) search.go_on(call.capacity);
    if (look() >= 0) continue;
    const bool is_second = call.slots[search.slot].word != hash_slot::unset;
    call.slots[search.slot + (is_second ? 1 : 0)] = {search.word,
                                                     static_cast<unsigned long long>(position)};
  }
}

// A warp repeats its step until the longest of its searches has ended. So a thread takes one probe
// at a time, and not a batch.
template <bool Wide>
struct find_probe : table_lookup {
  /// Returns whether the table has the probe.
  __device__ bool operator()(std::int64_t i, bool filters = false) const {
    key_bits key[1];
    probes.read<Wide>(key, [&](int /*only*/) { return i; });
    const std::int64_t found = table.find<Wide>(key[0], filters);
    positions.width == 8 ? __stcs(static_cast<std::int64_t*>(positions.data) + i, found)
                         : __stcs(static_cast<int*>(positions.data) + i, static_cast<int>(found));
    return found >= 0;
  }
};

// For a table with a filter, which only costs time where the keys are found. A warp strides over
// the probes, and asks the filter as long as enough of its last ones were missing.
template <bool Wide>
__global__ void __launch_bounds__(item_threads)
    filtered_lookup_kernel(const __grid_constant__ find_probe<Wide> find) {
  const std::int64_t size = find.count.cut(find.positions.size);
  bool filters = true;
  for (std::int64_t i = std::int64_t{blockIdx.x} * item_threads + threadIdx.x;
       i - lane_in_warp() < size; i += std::int64_t{gridDim.x} * item_threads) {
    const bool is_missing = i < size && !find(i, filters);
    filters = __popc(__ballot_sync(all_lanes, is_missing)) >= fitted::lookup::misses_to_filter;
  }
}

template <bool Wide>
void look_up(gpu_call& gpu, const table_lookup& call) {
  if (call.table.filter.size == 0)
    return for_each_item(gpu, call.work(), find_probe<Wide>{call}, call.count);
  const std::int64_t blocks =
      std::min(cuda::ceil_div(call.work(), item_threads), few_waves(gpu.device(), item_threads));
  gpu.launch(filtered_lookup_kernel<Wide>,
             launch_config{grid_dims{blocks}, block_dims{item_threads}}, find_probe<Wide>{call});
}

}  // namespace

template <>
struct runner<table_filling> {
  static void on_host(host_call& /*host*/, const table_filling& call) {
    std::fill_n(call.slots, call.capacity + 2, hash_slot{hash_slot::unset, hash_slot::unset});
    call.keys.bytes > 8 ? enter_on_host<true>(call) : enter_on_host<false>(call);
  }

  static void on_gpu(gpu_call& gpu, const table_filling& call) {
    const auto bytes = static_cast<std::size_t>(bytes_of<hash_slot>(call.capacity + 2).value());
    gpu.check(cudaMemsetAsync(call.slots, 0xff, bytes, gpu.stream()), "cudaMemsetAsync");
    gpu.zero(call.filter.words, bytes_of<std::uint32_t>(call.filter.size));
    call.keys.bytes > 8 ? for_each_item(gpu, call.size, enter_key<true>{call}, call.count)
                        : for_each_item(gpu, call.size, enter_key<false>{call}, call.count);
  }
};

template <>
struct runner<table_lookup> {
  static void on_host(host_call& host, const table_lookup& call) {
    for_each(host, call.count.cut(call.work()), [&](std::int64_t i) {
      const key_bits key = call.probes[i];
      call.positions.store(
          i, call.probes.bytes > 8 ? call.table.find<true>(key) : call.table.find<false>(key));
    });
  }

  static void on_gpu(gpu_call& gpu, const table_lookup& call) {
    gpu.choose_tiling({{item_threads, 2}, exactly(item_threads), exactly(2)});
    call.probes.bytes > 8 ? look_up<true>(gpu, call) : look_up<false>(gpu, call);
  }
};

template <class Policy>
void erased_key_table::make_room(Policy policy, const given_keys& keys) {
  if (!slots_.empty()) check_side("key_table", side_of(policy));
  if (!slots_.empty() && keys.size == size_) return;
  checked_count("key_table", "the number of keys", keys.size,
                (std::int64_t{1} << hash_slot::position_bits) - 1);
  const int bytes = key_columns::of(keys.columns).bytes;
  const std::int64_t distinct = most_distinct(keys.size, bytes);
  const std::int64_t capacity = std::max(
      2 * distinct + 2, 2 * std::min<std::int64_t>(4 * distinct, fitted::lookup::sparse_pairs));
  buffer<hash_slot> slots{policy, capacity + 2};
  using fit = fitted::lookup;
  const bool has_filter = side_of(policy) != host_side && distinct >= fit::filtered_from &&
                          distinct <= fit::filtered_up_to;
  buffer<std::uint32_t> filter{
      policy, has_filter ? std::min<std::int64_t>(distinct / 2, fit::filter_words) : 0};
  wide_keys_ = buffer<key_bits>{policy, bytes > 8 ? keys.size : 0};
  filter_ = std::move(filter);
  slots_ = std::move(slots);
  size_ = keys.size;
  device_ = side_of(policy);
}

void erased_key_table::check_side(const char* operation, int device) const {
  const auto side = [](int d) { return d == host_side ? "wf::host" : concat("device ", d); };
  if (device != device_)
    refuse(operation, "the table was built for ", side(device_), ", but this call is for ",
           side(device));
}

key_filter erased_key_table::filter() const {
  return {const_cast<std::uint32_t*>(filter_.data()), static_cast<std::uint32_t>(filter_.size())};
}

finished_table erased_key_table::finished(const char* operation) const {
  if (slots_.empty()) refuse(operation, "this table has been moved from");
  return {slots_.data(), slots_.size() - 2, wide_keys_.data(), filter()};
}

void erased_key_table::assign(gpu_policy policy, const given_keys& keys) {
  make_room(policy, keys);
  dispatch(policy.automatic(),
           table_filling{"key_table", key_columns::of(keys.columns), keys.size, keys.count,
                         slots_.data(), slots_.size() - 2, wide_keys_.data(), filter()});
}

void erased_key_table::assign(host_policy policy, const given_keys& keys) {
  make_room(policy, keys);
  dispatch(policy, table_filling{"key_table", key_columns::of(keys.columns), keys.size, keys.count,
                                 slots_.data(), slots_.size() - 2, wide_keys_.data(), filter()});
}

void erased_key_table::lookup(gpu_policy policy, const given_keys& probes,
                              const integer_output& positions) const {
  const finished_table table = finished("lookup");
  check_side("lookup", side_of(policy));
  dispatch(policy.path() == path::library ? policy.automatic() : policy,
           table_lookup{"lookup", key_columns::of(probes.columns), probes.count, table, positions});
}

void erased_key_table::lookup(host_policy policy, const given_keys& probes,
                              const integer_output& positions) const {
  const finished_table table = finished("lookup");
  check_side("lookup", host_side);
  dispatch(policy,
           table_lookup{"lookup", key_columns::of(probes.columns), probes.count, table, positions});
}

}  // namespace warpfit::detail
