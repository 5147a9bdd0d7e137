// A stable radix sort. The first pass reads the caller's keys and the last writes the caller's
// order, so a thousand groups take one pass and no copies.
#include "parts/sort/radix_pass.cuh"

namespace warpfit::detail {
namespace {

/// The words of shared memory that a block needs beside its tile's keys. They hold a 16-bit counter
/// for each digit of each warp, and later one column of the tile at a time.
template <class Word>
int staged_words(const tiling& shape, int bits) {
  return std::max(
      shape.block_threads * shape.items_per_thread,
      static_cast<int>(cuda::ceil_div(2 * shape.block_threads / warp_lanes << bits, sizeof(Word))));
}

template <class Word>
byte_count shared_for(const tiling& shape, int bits) {
  return bytes_of<Word>(shape.block_threads * shape.items_per_thread +
                        staged_words<Word>(shape, bits) + (2 << bits));
}

/// Prefers the longest tile, because it writes longer runs of each digit. That needs enough shared
/// memory, and enough tiles to give each multiprocessor one.
template <class Word>
tiling choose_shape(gpu_call& gpu, std::int64_t size) {
  const tiling longest{most_radix_threads, most_radix_items<Word>};
  const bool fits =
      shared_for<Word>(longest, most_digit_bits).value() + 1024 <= gpu.card().shared_bytes;
  if (!fits) return gpu.choose_tiling(sort_tilings);
  const bool is_long = tiles_for(size, longest) >= gpu.device().multiprocessors;
  return gpu.choose_tiling({is_long ? longest : sort_tilings.defaults,
                            {sort_threads, most_radix_threads},
                            {sort_items, most_radix_items<Word>}});
}

template <class Word>
sorted_keys radix_sort(gpu_call& gpu, const radix_request& request) {
  const auto& [indices, count, order, carried, keeps_keys, words, sets_bad_keys_aside] = request;
  const std::int64_t size = order.size;
  const tiling chosen = choose_shape<Word>(gpu, size);
  sorted_keys sorted{{indices, gpu.faults()}, {{}, order.values()}};
  if (size == 0) return sorted;

  // With wf::skip, absent keys need a value of their own, so that they sort last. Otherwise an
  // absent key means that the call has failed, and where it lands does not matter.
  const std::int64_t last_key = indices.mode == bounds_mode::skip || sets_bad_keys_aside
                                    ? indices.limit
                                    : cuda::std::max<std::int64_t>(indices.limit - 1, 0);
  const int key_bits = std::max(bits_of(last_key), 1);
  int most_bits = bits_of(2 * chosen.block_threads) - 1;
  while (shared_for<Word>(chosen, most_bits).value() + 1024 > gpu.card().shared_bytes &&
         most_bits > 1)
    --most_bits;
  // With ten-bit digits, a tile writes runs of only about one sector. That pays only if it makes
  // the sort a single pass, so several passes take up to eight bits each.
  if (key_bits > most_bits) most_bits = std::min(most_bits, 8);
  const auto passes = static_cast<int>(cuda::ceil_div(key_bits, most_bits));
  const auto bits = static_cast<int>(cuda::ceil_div(key_bits, passes));
  const int digits = 1 << bits;
  const byte_count shared = shared_for<Word>(chosen, bits);
  if (shared.value() + 1024 > gpu.card().shared_bytes)
    refuse<path_refused>(gpu.operation(), "the kernel needs ", shared, " of shared memory");
  const auto place = chosen.items_per_thread == sort_items
                         ? place_digits_kernel<Word, sort_items>
                         : place_digits_kernel<Word, most_radix_items<Word>>;
  const int tile_size = chosen.block_threads * chosen.items_per_thread;
  const std::int64_t tiles = cuda::ceil_div(size, tile_size);
  const launch_config placing =
      gpu.size_launch(chosen, tiles, gpu.resident_blocks(place, chosen.block_threads, shared),
                      shared)
          .config;
  const int counting_threads = tile_size / counted_items;
  const auto counting_blocks = static_cast<int>(
      cuda::std::min<std::int64_t>(tiles, resident_threads(gpu.device()) / counting_threads));
  if (size / counting_blocks > INT32_MAX)
    refuse<path_refused>(gpu.operation(), "a block counts up to ", INT32_MAX, " keys");

  const bool writes_keys = passes > 1 || keeps_keys;
  const auto entries = [&](bool is_needed) { return is_needed ? size : 0; };
  const auto [of_blocks, of_tiles, next_tile, starts, keys_a, keys_b, positions_a, positions_b,
              words_a, words_b] =
      gpu.scratch(room_for<Word>{digits * (counting_blocks + 1)},
                  room_for<unsigned>{digits * tiles}, room_for<unsigned>{1},
                  room_for<std::int64_t>{digits + 1}, room_for<Word>{entries(writes_keys)},
                  room_for<Word>{entries(passes > 1)}, room_for<Word>{entries(passes > 1)},
                  room_for<Word>{entries(passes > 2)},
                  room_for<std::uint32_t>{carried.count * entries(passes > 1)},
                  room_for<std::uint32_t>{carried.count * entries(passes > 2)});

  radix_pass<Word> pass{indices,
                        count,
                        static_cast<Word>(last_key),
                        0,
                        bits,
                        tile_size,
                        counting_blocks,
                        of_blocks,
                        of_tiles,
                        next_tile,
                        nullptr,
                        nullptr,
                        {},
                        carried,
                        passes == 1 ? starts : nullptr};
  pass.positions = reinterpret_cast<const Word*>(words);
  for (int p = 0; p < passes; ++p, pass.shift += bits) {
    const bool is_last = p + 1 == passes;
    Word* positions = p % 2 == 0 ? positions_a : positions_b;
    pass.keys_out = !writes_keys ? nullptr : p % 2 == 0 ? keys_a : keys_b;
    pass.positions_out = is_last ? order : integer_output{positions, size, sizeof(Word)};
    for (int c = 0; c < carried.count; ++c) {
      pass.carried.at[c].to =
          is_last ? carried.at[c].to : (p % 2 == 0 ? words_a : words_b) + c * size;
      pass.carried.at[c].to_step = is_last ? carried.at[c].to_step : 1;
    }
    gpu.launch(count_digits_kernel<Word>,
               launch_config{grid_dims{counting_blocks}, block_dims{counting_threads}}, pass,
               gpu.faults());
    gpu.overlapping().launch(scan_digits_kernel<Word>,
                             gpu.one_thread_each(digits * warp_lanes, 128), pass);
    gpu.overlapping_if_short(size).launch(place, placing, pass, staged_words<Word>(chosen, bits));

    pass.keys = {{pass.keys_out, size, sizeof(Word)}, last_key + 1};
    pass.positions = positions;
    for (int c = 0; c < carried.count; ++c)
      pass.carried.at[c] = {pass.carried.at[c].to, nullptr, 1, 1};
  }
  if (writes_keys) sorted.sorted.keys = pass.keys.values;
  sorted.starts = pass.starts_out;
  return sorted;
}

}  // namespace

sorted_keys sort_by_radix(gpu_call& gpu, const radix_request& request) {
  return sorts_narrow(request.indices) ? radix_sort<std::uint32_t>(gpu, request)
                                       : radix_sort<std::uint64_t>(gpu, request);
}

}  // namespace warpfit::detail
