// The sorts of group, index_plan and factorize.
#pragma once

#include <vector>

#include <warpfit/parts/sort/sorted_positions.hpp>
#include <warpfit/runtime/dispatch/host_call.hpp>

namespace warpfit::detail {

/// The index at a position, with the limit for an absent one.
struct sort_key {
  checked_indices indices;
  fault_reporter faults;

  WARPFIT_HOST_DEVICE std::int64_t operator()(std::int64_t position) const {
    const std::int64_t row = indices.at(position, faults);
    return row == absent ? indices.limit : row;
  }
};

/// Whether keys and positions both fit 32 bits.
inline bool sorts_narrow(const checked_indices& indices) {
  return indices.limit <= INT32_MAX && indices.values.size <= INT32_MAX;
}

inline std::string sort_signature(const checked_indices& indices) {
  return concat('i', 8 * indices.values.width, ",t", bits_of(indices.limit));
}

/// Whether CUB can sort the caller's keys without a checked copy. A bad key may then land anywhere,
/// so the caller must check the keys itself.
inline bool sorts_as_given(const checked_indices& indices) {
  return sorts_narrow(indices) && indices.values.is_int32() && indices.mode == bounds_mode::report;
}

inline constexpr int most_digit_bits = 10;  // of one hand-written pass

/// CUB's passes are faster than ours. So CUB comes first where it needs no copies and our sort
/// would need several passes (benchmark case group_many). The sort in place is far slower than
/// both, but needs no scratch.
inline ranking rank_sorts(const checked_indices& indices, bool moves_one_word, ranking first = {}) {
  const bool suits_cub =
      moves_one_word && sorts_as_given(indices) && indices.limit > 1 << most_digit_bits;
  return first.prefer(routes::cub_sort, suits_cub)
      .then(routes::radix_sort)
      .then(routes::cub_sort)
      .then(routes::sort_in_place);
}

/// The tile shape that both hand-written sorts take, on any grid.
inline constexpr int sort_threads = 256;
inline constexpr int sort_items = 8;
inline constexpr tiling_rules sort_tilings{
    {sort_threads, sort_items}, exactly(sort_threads), exactly(sort_items)};

/// The keys in sorted order.
struct sorted_keys {
  sort_key key_of;
  sorted_positions sorted;
  const std::int64_t* starts = nullptr;  // of every key, if the sort has counted them

  WARPFIT_HOST_DEVICE std::int64_t operator[](std::int64_t i) const {
    return sorted.keys.size != 0 ? sorted.keys[i] : key_of(sorted.order[i]);
  }

  /// The first entry whose key is at least `key`, known to be no later than `high`.
  WARPFIT_HOST_DEVICE std::int64_t first_from(std::int64_t key, std::int64_t high) const {
    if (starts != nullptr) return starts[key];
    std::int64_t low = 0;
    while (low < high) {
      const std::int64_t middle = low + (high - low) / 2;
      if ((*this)[middle] < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

struct copy_position {
  integer_array from;
  integer_output to;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t i) const { to.store(i, from[i]); }
};

/// A column of 32-bit words that the sort moves along with the keys. The steps are the strides
/// between entries, in words.
struct carried_word {
  const std::uint32_t* from;
  std::uint32_t* to;
  int from_step;
  int to_step;
};

struct carried_words {
  static constexpr int most = 4;

  carried_word at[most];
  int count;
};

struct radix_request {
  checked_indices indices;
  late_count count;
  integer_output order;
  carried_words carried = {};
  bool keeps_keys = true;                // if false, only first_from() is sure to be fast
  const std::uint32_t* words = nullptr;  // in a narrow sort, moved instead of the positions
  bool sets_bad_keys_aside = false;      // they then sort last, as skipped ones do
};

/// The first of each pair of arrays has the entries, and the other is spare.
struct word_pairs {
  std::uint64_t* keys[2];
  std::uint64_t* values[2];
};

/// Sorts the pairs stably, by the lowest `bits` bits of their keys.
word_pairs sort_with_cub(gpu_call& gpu, const word_pairs& pairs, std::int64_t size, int bits);

// Each of these leaves the positions in `order`.
sorted_keys sort_on_host(host_call& host, const checked_indices& indices, integer_output order,
                         std::vector<std::int64_t>& starts);
sorted_keys sort_with_cub(gpu_call& gpu, const checked_indices& indices, integer_output order);
sorted_keys sort_as_given(gpu_call& gpu, const radix_request& request);  // checks no key
sorted_keys sort_by_radix(gpu_call& gpu, const radix_request& request);
sorted_keys sort_in_place(gpu_call& gpu, const checked_indices& indices, integer_output order);

/// What group_in_one_block writes beside the order.
struct group_marks {
  integer_output offsets;
  late_count written;     // of the offsets
  integer_output places;  // where each position goes; may be empty
  std::int64_t multiple;  // at which each group starts, in the offsets and the places
};

/// Sorts up to most_in_one_block keys, in one launch.
void group_in_one_block(gpu_call& gpu, const radix_request& request, const group_marks& marks);

inline sorted_keys sort_on_gpu(gpu_call& gpu, const checked_indices& indices,
                               integer_output order) {
  if (gpu.takes(routes::cub_sort)) return sort_with_cub(gpu, indices, order);
  if (gpu.takes(routes::radix_sort)) return sort_by_radix(gpu, {indices, {}, order});
  return sort_in_place(gpu, indices, order);
}

}  // namespace warpfit::detail
