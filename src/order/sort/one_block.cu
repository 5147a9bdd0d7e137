// The route `one_block` of sort.
#include "order/sort/keyed_tile.cuh"

namespace warpfit::detail {
namespace {

template <class Word>
using only_tile = keyed_tile<Word, 128 * sizeof(Word)>;

// The whole array is one tile; see tile_sort.cuh.
template <class Word>
__global__ void __launch_bounds__(128 * sizeof(Word))
    sort_in_block_kernel(const __grid_constant__ sorted_arrays<Word> arrays, int bound,
                         late_count count, bits_check check_key, bound_check check,
                         const __grid_constant__ fault_reporter faults) {
  static_assert(only_tile<Word>::capacity >= most_in_one_block);
  extern __shared__ uint4 block_entries[];
  await_earlier_kernel();
  check(faults);
  const auto size = static_cast<int>(count.cut(bound));
  for (unsigned i = threadIdx.x; i < size && check_key.keys.size != 0; i += blockDim.x)
    check_key(i, faults);
  const tile_source source{copy_of::input, 0, size};
  const only_tile<Word> tile{
      {reinterpret_cast<entry_for<Word>*>(block_entries), size}, arrays, source};
  tile.load([] {});
  const auto ends_of = [&](int /*place*/) { return int2{0, size}; };
  tile.write(tile.suits_counting(size) ? tile.order_by_counting(ends_of) : tile.order_all(false),
             copy_of::output, 0);
}

template <class Word>
byte_count tile_bytes_for(std::int64_t size) {
  return bytes_of<entry_for<Word>>(cuda::round_up(size, only_tile<Word>::n));
}

}  // namespace

byte_count bytes_in_one_block(std::int64_t size, int key_bytes) {
  return key_bytes <= 4 ? tile_bytes_for<std::uint32_t>(size) : tile_bytes_for<std::uint64_t>(size);
}

void sort_in_one_block(gpu_call& gpu, const flat_sort& sort, const bits_check& check) {
  const std::int64_t size = sort.offsets.limit;
  const auto launch = [&](auto word) {
    using type = decltype(word);
    const launch_config config{grid_dims{1}, block_dims{128 * sizeof word},
                               tile_bytes_for<type>(size)};
    gpu.overlapping_if_short(size).launch(
        sort_in_block_kernel<type>, gpu.as_main(config), sorted_arrays<type>{sort},
        static_cast<int>(size), sort.offsets.late_entries, check, gpu.carry_check(), gpu.faults());
  };
  sort.keys.bytes <= 4 ? launch(std::uint32_t{}) : launch(std::uint64_t{});
}

}  // namespace warpfit::detail
