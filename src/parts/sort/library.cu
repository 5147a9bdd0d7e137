#include <cub/device/device_radix_sort.cuh>

#include <warpfit/runtime/dispatch/library_call.cuh>

#include "parts/sort/sorting.hpp"

namespace warpfit::detail {
namespace {

template <class Word>
struct write_pair {
  sort_key key_of;
  late_count count;
  const std::uint32_t* words;
  Word* keys;
  Word* positions;

  __device__ void operator()(std::int64_t i) const {
    const bool counts = i < count.cut(key_of.indices.size());
    keys[i] = static_cast<Word>(counts ? key_of(i) : key_of.indices.limit);
    positions[i] = words != nullptr && counts ? words[i] : static_cast<Word>(i);
  }
};

template <class Word>
sorted_positions sort_pairs(gpu_call& gpu, const checked_indices& indices, int bits,
                            const late_count& count, const std::uint32_t* words) {
  const std::int64_t size = indices.values.size;
  cub::DoubleBuffer<Word> keys;
  cub::DoubleBuffer<Word> positions;
  const auto sort = [&](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, positions, static_cast<Word>(size),
                                           0, bits, gpu.stream());
  };
  const auto room = storage_for(gpu, sort);
  const room_for<Word> column{size};
  const auto [storage, keys_a, keys_b, positions_a, positions_b] =
      gpu.scratch(room, column, column, column, column);
  keys = {keys_a, keys_b};
  positions = {positions_a, positions_b};
  for_each(gpu, size, write_pair<Word>{{indices, gpu.faults()}, count, words, keys_a, positions_a});
  run_cub(gpu, sort, storage, room);
  return {{keys.Current(), size, sizeof(Word)}, {positions.Current(), size, sizeof(Word)}};
}

struct number_four {
  uint4* positions;

  __device__ void operator()(unsigned four) const {
    __stwb(positions + four, {4 * four, 4 * four + 1, 4 * four + 2, 4 * four + 3});
  }
};

}  // namespace

sorted_keys sort_as_given(gpu_call& gpu, const radix_request& request) {
  const checked_indices& indices = request.indices;
  const auto size = static_cast<std::uint32_t>(indices.size());
  const std::int64_t fours = cuda::ceil_div(indices.size(), 4);
  const std::uint32_t* words = request.words;
  std::uint32_t* keys = nullptr;
  const auto sort = [&](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(
        storage, bytes, indices.values.as<std::uint32_t>(), keys, words,
        static_cast<std::uint32_t*>(request.order.data), size, 0,
        bits_of(cuda::std::max<std::int64_t>(indices.limit - 1, 1)), gpu.stream());
  };
  const auto room = storage_for(gpu, sort);
  const auto [storage, sorted, positions] =
      gpu.scratch(room, room_for<std::uint32_t>{size},
                  room_for<std::uint32_t>{words == nullptr ? 4 * fours : 0});
  keys = sorted;
  if (words == nullptr) {
    for_each(gpu, fours, number_four{reinterpret_cast<uint4*>(positions)});
    words = positions;
  }
  run_cub(gpu, sort, storage, room);
  return {{indices, gpu.faults()}, {{keys, size, 4}, request.order.values()}};
}

word_pairs sort_with_cub(gpu_call& gpu, const word_pairs& pairs, std::int64_t size, int bits) {
  cub::DoubleBuffer<std::uint64_t> keys{pairs.keys[0], pairs.keys[1]};
  cub::DoubleBuffer<std::uint64_t> values{pairs.values[0], pairs.values[1]};
  run_cub(gpu, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys, values,
                                           static_cast<std::uint64_t>(size), 0, bits, gpu.stream());
  });
  return {{keys.Current(), keys.Alternate()}, {values.Current(), values.Alternate()}};
}

sorted_positions sort_with_cub(gpu_call& gpu, const checked_indices& indices, absent_keys absent_go,
                               const late_count& count, const std::uint32_t* words) {
  if (indices.values.size == 0) return {};
  const int bits = std::max(bits_of(indices.limit - (absent_go == absent_keys::last ? 0 : 1)), 1);
  return sorts_narrow(indices) ? sort_pairs<std::uint32_t>(gpu, indices, bits, count, words)
                               : sort_pairs<std::uint64_t>(gpu, indices, bits, count, words);
}

sorted_keys sort_with_cub(gpu_call& gpu, const checked_indices& indices, integer_output order) {
  const sorted_positions sorted = sort_with_cub(gpu, indices, absent_keys::last);
  for_each(gpu, order.size, copy_position{sorted.order, order});
  return {{indices, gpu.faults()}, {sorted.keys, order.values()}};
}

}  // namespace warpfit::detail
