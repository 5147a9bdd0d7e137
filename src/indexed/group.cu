#include <warpfit/indexed/group.hpp>

#include <warpfit/indexed/detail/scatter_reduce/grouped.hpp>

#include <warpfit/runtime/dispatch/arguments.hpp>
#include <warpfit/runtime/dispatch/dispatch.hpp>
#include <warpfit/runtime/dispatch/each_item.cuh>
#include <warpfit/runtime/dispatch/library_call.cuh>

#include "indexed/detail/places.hpp"
#include "parts/sort/sorting.hpp"

namespace warpfit::detail {
namespace {

/// Lists the carried arrays as columns of 32-bit words, which the sort can move in its own passes.
/// Returns false unless all are contiguous, have elements of one or two words, and fit the list.
bool find_carried_words(span<const column_request> columns, carried_words& words) {
  for (const column_request& column : columns) {
    const auto each = static_cast<int>(column.to.element_bytes / 4);
    const bool is_flat =
        column.to.columns == 1 && column.from.row_stride == 1 && column.to.row_stride == 1;
    if (!is_flat || common_word(column.to.element_bytes, column.from.data, column.to.data) < 4 ||
        each > 2 || words.count + each > carried_words::most)
      return false;
    for (int w = 0; w < each; ++w) {
      words.at[words.count++] = {static_cast<const std::uint32_t*>(column.from.data) + w,
                                 static_cast<std::uint32_t*>(const_cast<void*>(column.to.data)) + w,
                                 each, each};
    }
  }
  return true;
}

struct group_call : group_request {
  bool* has_carried;
  bool* has_placed;

  /// The request for a sort, and whether that sort moves the carried arrays too. If the caller does
  /// not want the order, the first carried word is sorted in place of the positions.
  std::pair<radix_request, bool> in_passes() const {
    radix_request request{keys, count, order, {}, false};
    carried_words words{};
    if (!find_carried_words(carried, words)) return {request, false};
    const bool replaces = !keeps_order && !inverse && words.count != 0 && sorts_narrow(keys) &&
                          words.at[0].from_step == 1;
    if (replaces) {
      request.words = words.at[0].from;
      request.order.data = words.at[0].to;
    }
    for (int w = replaces ? 1 : 0; w < words.count; ++w)
      request.carried.at[request.carried.count++] = words.at[w];
    return {request, true};
  }

  bool moves_one_word() const {
    return !count.is_set() && order.width == 4 && in_passes().first.carried.count == 0;
  }

  late_count written_offsets() const { return groups.of_items(offsets.size - 1, 1, 1); }

  std::int64_t work() const { return order.size; }
  std::string signature() const {
    return sort_signature(keys) + (carried.empty() ? "" : concat(",carry", carried.size()));
  }
  ranking rank(const thresholds& /*card*/) const {
    const bool is_small =
        work() <= most_in_one_block && keys.limit <= fitted::one_block::most_groups;
    return rank_sorts(keys, moves_one_word(), ranking{}.prefer(routes::one_block, is_small));
  }
};

struct write_offset {
  sorted_keys keys;
  integer_output offsets;
  late_count count = {};

  WARPFIT_HOST_DEVICE void operator()(std::int64_t group) const {
    offsets.store(group, keys.first_from(group, count.cut(keys.sorted.order.size)));
  }
};

/// Copies a key, or marks it absent if it lies past the count, so that it sorts after all others.
struct write_counted_key {
  group_call call;
  fault_reporter faults;
  integer_output keys;

  __device__ void operator()(std::int64_t i) const {
    keys.store(i, i < call.count.cut(keys.size) ? call.keys.at(i, faults) : absent);
  }
};

void group_all(gpu_call& gpu, const checked_indices& keys, integer_output order,
               const group_call& call) {
  for_each_item(gpu, call.offsets.size, write_offset{sort_on_gpu(gpu, keys, order), call.offsets},
                call.written_offsets());
}

// Groups with a count on the device, for the sorts other than the radix sort. Those need their size
// on the host, so they sort every entry up to the count's bound.
void group_counted(gpu_call& gpu, const group_call& call) {
  const std::int64_t size = call.order.size;
  const int width = sorts_narrow(call.keys) ? 4 : 8;
  const auto [keys, order] =
      gpu.scratch(room_for<std::byte>{size * width}, room_for<std::byte>{size * width});
  const integer_output counted{keys, size, width};
  const integer_output positions{order, size, width};
  for_each_item(gpu, size, write_counted_key{call, gpu.faults(), counted});
  group_all(gpu, {counted.values(), call.keys.limit, bounds_mode::skip}, positions, call);
  for_each_item(gpu, size, copy_position{positions.values(), call.order}, call.count);
}

/// Searches for each group's offset, and checks four keys in each thread, which CUB's sort has not
/// done. The searches mostly wait for loads, so the checks fill time that would be idle.
struct write_offset_and_check {
  write_offset write;
  late_count written;

  __device__ void operator()(unsigned thread) const {
    if (thread < written.cut(write.offsets.size)) write(thread);
    const auto& [keys, faults] = write.keys.key_of;
    const std::int64_t first = std::int64_t{4} * thread;
    if (first + 4 <= keys.size()) {
      const auto four = load_pack<4>(keys.values.as<unsigned>() + first);
      if (max(max(four.at[0], four.at[1]), max(four.at[2], four.at[3])) < keys.limit) return;
    }
    for (std::int64_t i = first; i < cuda::std::min<std::int64_t>(first + 4, keys.size()); ++i)
      keys.at(i, faults);
  }
};

void group_as_given(gpu_call& gpu, const group_call& call) {
  const auto [request, carries] = call.in_passes();
  for_each(
      gpu, cuda::std::max<std::int64_t>(call.offsets.size, cuda::ceil_div(call.order.size, 4)),
      write_offset_and_check{{sort_as_given(gpu, request), call.offsets}, call.written_offsets()});
  *call.has_carried = carries;
}

void group_by_radix(gpu_call& gpu, const group_call& call) {
  const auto [request, carries] = call.in_passes();
  for_each_item(gpu, call.offsets.size,
                write_offset{sort_by_radix(gpu, request), call.offsets, call.count},
                call.written_offsets());
  *call.has_carried = carries;
}

template <class Policy>
void group_and_carry(Policy policy, const group_request& request) {
  bool has_carried = request.carried.empty();
  bool has_placed = false;
  dispatch(policy, group_call{request, &has_carried, &has_placed});
  if (!has_placed && request.inverse) {
    write_places(policy, {*request.inverse, request.keys, request.count, request.groups,
                          request.order.values(), request.offsets.values()});
  }
  if (has_carried) return;
  run_aside(policy, [&](auto side) {
    move_erased(side, {direction::gather,
                       request.carried,
                       {request.order.values(), nullptr},
                       bounds_mode::report,
                       request.count});
  });
}

}  // namespace

template <>
struct runner<group_call> {
  static void on_host(host_call& host, group_call call) {
    call.keys.values.size = call.order.size = call.count.cut(call.order.size);
    std::vector<std::int64_t> starts;
    for_each(host, call.written_offsets().cut(call.offsets.size),
             write_offset{sort_on_host(host, call.keys, call.order, starts), call.offsets});
  }

  static void on_gpu(gpu_call& gpu, const group_call& call) {
    if (gpu.takes(routes::one_block)) {
      const auto [request, carries] = call.in_passes();
      const padded_places inverse = call.inverse.value_or(padded_places{{}, 1, {}});
      group_in_one_block(gpu, request,
                         {inverse.multiple > 1 ? inverse.padded : call.offsets,
                          call.written_offsets(), inverse.places, inverse.multiple});
      *call.has_placed = true;
      *call.has_carried = carries;
      return;
    }
    if (gpu.takes(routes::radix_sort)) return group_by_radix(gpu, call);
    if (gpu.takes(routes::cub_sort) && call.moves_one_word() && sorts_as_given(call.keys))
      return group_as_given(gpu, call);
    if (call.count.is_set()) return group_counted(gpu, call);
    group_all(gpu, call.keys, call.order, call);
  }
};

grouped_positions group_in_scratch(gpu_policy policy, const char* operation,
                                   const checked_indices& indices, const late_count& count) {
  grouped_positions groups{};
  run_ahead(policy, operation, [&](gpu_call& gpu) {
    const int width = width_for(indices.size());
    const auto [positions, starts] = gpu.scratch(room_for<std::byte>{indices.size() * width},
                                                 room_for<std::byte>{(indices.limit + 1) * width});
    radix_request request{indices, count, {positions, indices.size(), width}, {}, false};
    request.sets_bad_keys_aside = true;
    const integer_output offsets{starts, indices.limit + 1, width};
    for_each_item(gpu, offsets.size, write_offset{sort_by_radix(gpu, request), offsets, count});
    groups = {request.order.values(), segment_offsets::given(offsets.values(), indices.size())};
  });
  groups.offsets.late_entries = count;
  return groups;
}

void group_erased(gpu_policy policy, const group_request& request) {
  group_and_carry(policy, request);
}

void group_erased(host_policy policy, const group_request& request) {
  group_and_carry(policy, request);
}

}  // namespace warpfit::detail
