// From a call of sort or sort_segments to the sorts of sorts.hpp.
//
// Those take one array of keys and a few plain arrays. Any other array is left behind: the sort
// carries the positions, and its rows are gathered afterwards. Zips of keys are joined into words
// of 64 bits, which are sorted in turn from the last word to the first.
#include <vector>

#include <warpfit/runtime/dispatch/each_item.cuh>

#include "order/rows.hpp"
#include "order/sort/sorts.hpp"
#include "parts/sort/sorting.hpp"

namespace warpfit::detail {
namespace {

bool is_flat(const region& r) {
  return r.data == nullptr ||
         (r.columns == 1 && (r.row_stride == 1 || r.rows <= 1) && r.element_bytes <= 8 &&
          common_word(r.element_bytes, r.data) == r.element_bytes);
}

struct sort_call : sort_request {
  std::int64_t work() const { return offsets.limit; }
  int sorted_bytes() const { return keys.size() == 1 ? keys[0].bytes : 8; }

  ranking rank(const thresholds& card) const {
    if (!offsets.is_whole) return ranking{}.then(routes::chunks).then(routes::cub_sort);
    const bool is_small = work() <= most_in_one_block &&
                          bytes_in_one_block(work(), sorted_bytes()).value() <= card.shared_bytes;
    return ranking{}.then(routes::one_block, is_small).then(routes::cub_sort).then(routes::chunks);
  }

  std::string signature() const {
    std::string text;
    for (const key_column& key : keys) text += concat(key.infinity != 0 ? 'f' : 'i', 8 * key.bytes);
    for (const carried_array& array : carried)
      text += concat(',', array.to.columns * array.to.element_bytes);
    return text;
  }

  bits_check check() const {
    if (bits == any_bits) return {};
    const integer_array values{keys[0].keys, work(), keys[0].bytes, keys[0].is_signed};
    const int usable = std::min(bits, 8 * values.width - (values.is_signed ? 1 : 0));
    return {values, usable == 64 ? UINT64_MAX : (std::uint64_t{1} << usable) - 1};
  }
};

struct check_key_bits {
  bits_check check;
  fault_reporter faults;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t i) const { check(i, faults); }
};

/// The arrays that are gathered after the sort. It takes its scratch at once, before the sort
/// writes anything.
class left_behind {
 public:
  left_behind(gpu_call& gpu, const segment_offsets& offsets) : gpu_{gpu}, offsets_{offsets} {}

  void add(carried_array array) {
    if (array.to.empty()) return;
    if (array.from.data == array.to.data) array.from = copy_to_scratch(gpu_, array.from, offsets_);
    columns_.push_back(column_for(gpu_.operation(), array));
  }

  void gather(const integer_array& order) const {
    for (const move_column& column : columns_) move_rows(gpu_, {column, order, offsets_});
  }

 private:
  gpu_call& gpu_;
  segment_offsets offsets_;
  std::vector<move_column> columns_;
};

void sort_one_array(gpu_call& gpu, const sort_call& call) {
  const bool is_library = gpu.takes(routes::cub_sort);
  const bool carries_all =
      call.carried.size() <= (is_library ? 1 : flat_sort::most_carried) &&
      std::all_of(call.carried.begin(), call.carried.end(), [&](const carried_array& array) {
        return is_flat(array.from) && is_flat(array.to) && !array.to.empty() &&
               (!is_library || array.to.element_bytes >= 4);
      });
  flat_sort sort{call.keys[0], call.is_descending, call.offsets};
  left_behind rest{gpu, call.offsets};
  integer_output order{nullptr, call.work(), width_for(call.work())};
  for (const carried_array& array : call.carried) {
    if (!carries_all) {
      rest.add(array);
    } else {
      sort.carried[sort.count++] = {array.from.data, const_cast<void*>(array.to.data),
                                    static_cast<int>(array.to.element_bytes)};
    }
  }
  if (!carries_all) {
    std::tie(order.data) = gpu.scratch(room_for<std::byte>{order.size * order.width});
    sort.carried[sort.count++] = {nullptr, order.data, order.width};
  }
  const int all_bits = 8 * sort.keys.bytes;
  if (is_library) {
    sort_by_digits(gpu, sort,
                   call.bits == call.any_bits ? all_bits : std::clamp(call.bits, 1, all_bits));
  } else if (gpu.takes(routes::one_block)) {
    sort_in_one_block(gpu, sort, call.check());
  } else {
    sort_by_merging(gpu, sort);
  }
  rest.gather(order.values());
}

/// Writes one word of each entry's joined codes, above which stands the number of its segment. So
/// one sort of everything sorts each segment. Entries outside the segments get the lowest or the
/// highest word, and so stay where they are.
struct write_sorted_word {
  joined_codes codes;
  segment_offsets offsets;
  int shift;
  word_pairs pairs;

  __device__ void operator()(std::int64_t i) const {
    if (shift == 0) pairs.values[0][i] = i;
    const auto position = static_cast<std::int64_t>(pairs.values[0][i]);
    const segment_offsets known = offsets.cut();
    __uint128_t joined = position < known[0] ? 0 : ~__uint128_t{0};
    if (position >= known[0] && position < known[known.count]) {
      joined = codes[position];
      if (!offsets.is_whole)
        joined |= static_cast<__uint128_t>(known.segment_at(position)) << codes.bits;
    }
    pairs.keys[0][i] = static_cast<std::uint64_t>(joined >> shift);
  }
};

void sort_joined_words(gpu_call& gpu, const sort_call& call) {
  const std::int64_t size = call.work();
  const bool is_library = gpu.takes(routes::cub_sort);
  left_behind arrays{gpu, call.offsets};
  for (const key_column& column : call.keys) arrays.add(as_carried(column, size));
  for (const carried_array& array : call.carried) arrays.add(array);
  write_sorted_word write{joined_codes{call}, call.offsets, 0, {}};
  word_pairs& pairs = write.pairs;
  const room_for<std::uint64_t> column{size};
  const room_for<std::uint64_t> spare{is_library ? size : 0};
  std::tie(pairs.keys[0], pairs.values[0], pairs.keys[1], pairs.values[1]) =
      gpu.scratch(column, column, spare, spare);
  const int bits = write.codes.bits + bits_of(call.offsets.count - 1);
  for (; write.shift < bits; write.shift += 64) {
    for_each_item(gpu, size, write);
    const flat_sort sort{key_column_of(pairs.keys[0], pairs.keys[0]),
                         false,
                         call.offsets,
                         1,
                         {{pairs.values[0], pairs.values[0], 8}}};
    if (is_library) {
      pairs = sort_with_cub(gpu, pairs, size, std::min(bits - write.shift, 64));
    } else {
      gpu.takes(routes::one_block) ? sort_in_one_block(gpu, sort, {}) : sort_by_merging(gpu, sort);
    }
  }
  arrays.gather({pairs.values[0], size, 8});
}

/// The arrays are moved one after another, so an output may replace no input but its own.
void refuse_crossed_arrays(const sort_request& request) {
  std::vector<carried_array> arrays(request.carried.begin(), request.carried.end());
  for (const key_column& column : request.keys)
    arrays.push_back(as_carried(column, request.offsets.limit));
  for (const carried_array& out : arrays) {
    for (const carried_array& in : arrays) {
      if (&in != &out && !out.to.empty() && !in.from.empty() && in.from.data == out.to.data)
        refuse(request.name, "the output at ", out.to.data, " is the input of another array (",
               in.from.name, "); an output may be only its own input");
    }
  }
}

}  // namespace

template <>
struct runner<sort_call> {
  static void on_host(host_call& host, const sort_call& call) {
    for_each(host, call.offsets.late_entries.cut(call.check().keys.size),
             check_key_bits{call.check(), host.faults()});
    host.throw_any_fault();
    sort_on_host(host, call);
  }

  static void on_gpu(gpu_call& gpu, const sort_call& call) {
    const bool is_library = gpu.takes(routes::cub_sort);
    const bool is_empty = call.work() == 0 || call.offsets.count == 0;
    if (is_empty || is_library) check_offsets(gpu, call.offsets);
    if (is_empty) return;
    if (!gpu.takes(routes::one_block)) {
      for_each_item(gpu, call.check().keys.size, check_key_bits{call.check(), gpu.faults()},
                    call.offsets.late_entries);
    }
    const bool suits_digits = call.offsets.is_whole && call.work() <= INT32_MAX;
    (call.keys.size() == 1 && (!is_library || suits_digits) ? sort_one_array : sort_joined_words)(
        gpu, call);
  }
};

void sort_erased(gpu_policy policy, const sort_request& request) {
  refuse_crossed_arrays(request);
  sort_call call{request};
  segment_offsets& offsets = call.offsets;
  offsets.is_whole |= offsets.is_uniform() && offsets.count == 1 && !offsets.is_late() &&
                      offsets.length == offsets.limit;
  dispatch(policy, call);
}

void sort_erased(host_policy policy, const sort_request& request) {
  refuse_crossed_arrays(request);
  dispatch(policy, sort_call{request});
}

}  // namespace warpfit::detail
