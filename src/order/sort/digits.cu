// CUB's radix sort, behind the order of codes.hpp.
//
// Ascending integers of 4 or 8 bytes go to CUB as they are. Other keys are encoded first, and
// decoded afterwards. A code does not tell -0 from +0, or one NaN from another. So if the input has
// a key that decoding would change, the zeros and the NaNs are also selected into two lists. The
// sort is stable, so each list is just what belongs in its code's run.
#include <cub/device/device_radix_sort.cuh>

#include <warpfit/append/detail/select_custom.cuh>
#include <warpfit/runtime/dispatch/library_call.cuh>

#include "order/rows.hpp"
#include "order/sort/sorts.hpp"

namespace warpfit::detail {
namespace {

struct digit_sort {
  flat_array keys;
  bool is_signed;
  flat_array values;  // of no bytes if there are none
  std::uint32_t size;
  int bits;
  gpu_call& gpu;

  cudaError_t operator()(void* storage, std::size_t& bytes) const {
    if (keys.bytes == 4)
      return is_signed ? of<std::int32_t>(storage, bytes) : of<std::uint32_t>(storage, bytes);
    return is_signed ? of<std::int64_t>(storage, bytes) : of<std::uint64_t>(storage, bytes);
  }

 private:
  template <class Key>
  cudaError_t of(void* storage, std::size_t& bytes) const {
    const auto* from = static_cast<const Key*>(keys.from);
    auto* to = static_cast<Key*>(keys.to);
    const auto with_values = [&](auto type) {
      using value = decltype(type);
      return cub::DeviceRadixSort::SortPairs(
          storage, bytes, from, to, static_cast<const value*>(values.from),
          static_cast<value*>(values.to), size, 0, bits, gpu.stream());
    };
    if (values.bytes == 4) return with_values(std::uint32_t{});
    if (values.bytes == 8) return with_values(std::uint64_t{});
    return cub::DeviceRadixSort::SortKeys(storage, bytes, from, to, size, 0, bits, gpu.stream());
  }
};

template <class Word>
struct recoding {
  static constexpr int threads = 256;
  static constexpr int batch = 32 / sizeof(Word);

  coded_keys<Word> keys;
  std::int64_t bound;
  late_count count;
  Word* codes;
  Word* sorted_codes;
  void* out;
  std::int64_t* inexact;  // the number of keys if decoding would change any, or else 0
  Word* lists;            // the zeros from its front, and the NaNs from its back

  launch_config config() const {
    return {grid_dims{cuda::ceil_div(bound, threads * batch)}, block_dims{threads}};
  }
  __device__ static std::int64_t position(int k) {
    return (blockIdx.x * std::int64_t{batch} + k) * threads + threadIdx.x;
  }
};

// A thread has a batch of loads in flight. Entries past the count get the highest code, so the
// stable sort leaves them at the end.
template <class Word>
__global__ void __launch_bounds__(recoding<Word>::threads)
    encode_kernel(const __grid_constant__ recoding<Word> r) {
  const std::int64_t size = r.count.cut(r.bound);
  const auto position = [](int k) { return recoding<Word>::position(k); };
  bool is_exact = true;
  r.keys.template read_bits<recoding<Word>::batch>(
      position, [&](int k) { return position(k) < size; },
      [&](int k, Word bits) {
        const Word code = r.keys.code_of(bits);
        r.codes[position(k)] = code;
        is_exact &= r.keys.bits_for(code) == bits;
      });
  if (!is_exact && *r.inexact == 0) *r.inexact = size;
  for (int k = 0; k < recoding<Word>::batch && size < r.bound; ++k) {
    if (position(k) >= size && position(k) < r.bound) r.codes[position(k)] = ~Word{0};
  }
}

template <class Word>
__global__ void __launch_bounds__(recoding<Word>::threads)
    decode_kernel(const __grid_constant__ recoding<Word> r) {
  constexpr int batch = recoding<Word>::batch;
  const std::int64_t size = r.count.cut(r.bound);
  const auto position = [](int k) { return recoding<Word>::position(k); };
  Word codes[batch] = {};
#pragma unroll
  for (int k = 0; k < batch; ++k) {
    if (position(k) < size) codes[k] = r.sorted_codes[position(k)];
  }
  const bool is_exact = *r.inexact == 0;
#pragma unroll
  for (int k = 0; k < batch; ++k) {
    if (position(k) >= size) return;
    Word bits = r.keys.bits_for(codes[k]);
    const bool is_zero = codes[k] == r.keys.code_of_zero();
    if (!is_exact && (is_zero || codes[k] == r.keys.code_of_nan())) {
      const std::int64_t rank = position(k) - first_not(0, size, [&](std::int64_t i) {
                                  return r.sorted_codes[i] < codes[k];
                                });
      bits = r.lists[is_zero ? rank : r.bound - 1 - rank];
    }
    r.keys.store(r.out, position(k), bits);
  }
}

template <class Word>
struct key_bits_at {
  coded_keys<Word> keys;

  __device__ Word operator()(std::int64_t i) const { return keys.bits_at(i); }
};

template <class Word>
struct has_code {
  coded_keys<Word> keys;
  Word code;

  __device__ bool operator()(Word bits) const { return keys.code_of(bits) == code; }
};

/// The Choice that lists the keys of one code, from the front of `out` or from its back.
template <class Word>
struct kept_from_an_end : kept_values<Word, has_code<Word>> {
  bool is_from_back;

  __device__ void emit(const Word* list, int count, std::int64_t /*first_position*/,
                       std::int64_t first_place, const fault_reporter& /*faults*/) const {
    for (int i = lane_in_warp(); i < count; i += warp_lanes)
      this->out[is_from_back ? this->room() - 1 - (first_place + i) : first_place + i] = list[i];
  }
};

/// Queues the encoding, and returns what the decoding needs.
template <class Word>
recoding<Word> encode(gpu_call& gpu, const flat_sort& sort) {
  const std::int64_t size = sort.offsets.limit;
  const bool is_floating = sort.keys.infinity != 0;
  const auto [codes, sorted_codes, counts, lists] =
      gpu.scratch(room_for<Word>{size}, room_for<Word>{size}, room_for<std::int64_t>{2},
                  room_for<Word>{is_floating ? size : 0});
  const coded_keys<Word> keys{sort.keys, sort.is_descending};
  const recoding<Word> r{
      keys, size, sort.offsets.late_entries, codes, sorted_codes, sort.keys.out, counts, lists};
  gpu.zero(r.inexact, bytes_of<std::int64_t>(1));
  gpu.launch(encode_kernel<Word>, r.config(), r);
  for (const bool are_nans : {false, true}) {
    if (!is_floating) break;
    using reader = computed_reader<key_bits_at<Word>, Word>;
    const has_code<Word> keep{keys, are_nans ? keys.code_of_nan() : keys.code_of_zero()};
    select_in_tiles(gpu,
                    select_call<reader, kept_from_an_end<Word>>{gpu.operation(),
                                                                {{}, {keys}, size},
                                                                {{keep, {lists, size}}, are_nans},
                                                                late_count{r.inexact},
                                                                {counts + 1, 1, 8},
                                                                true});
  }
  return r;
}

/// CUB needs its input apart from its output, and writes all of that.
class digit_arrays {
 public:
  digit_arrays(gpu_call& gpu, const segment_offsets& offsets) : gpu_{gpu}, offsets_{offsets} {}

  flat_array apart(flat_array array) {
    if (array.from != nullptr && array.from != array.to && !offsets_.is_late()) return array;
    const carried_array given =
        as_carried({array.from, array.to, array.bytes, false, 0}, offsets_.limit);
    if (array.from == nullptr || array.from == array.to) {
      const region copy = dense_at(room_like(given.to), given.to);
      move_rows(gpu_, {column_for(gpu_.operation(), {given.from, copy}), {}, offsets_});
      array.from = copy.data;
    }
    if (offsets_.is_late()) {
      array.to = room_like(given.to);
      copied_back_ = {dense_at(array.to, given.to), given.to};
    }
    return array;
  }

  void finish() {
    if (copied_back_) move_rows(gpu_, {column_for(gpu_.operation(), *copied_back_), {}, offsets_});
  }

 private:
  std::byte* room_like(const region& r) {
    return std::get<0>(gpu_.scratch(room_for<std::byte>{dense_bytes(r)}));
  }

  gpu_call& gpu_;
  segment_offsets offsets_;
  std::optional<carried_array> copied_back_;
};

}  // namespace

void sort_by_digits(gpu_call& gpu, const flat_sort& sort, int bits) {
  const key_column& keys = sort.keys;
  digit_arrays arrays{gpu, sort.offsets};
  digit_sort digits{{},
                    false,
                    sort.count != 0 ? arrays.apart(sort.carried[0]) : flat_array{},
                    static_cast<std::uint32_t>(sort.offsets.limit),
                    bits,
                    gpu};
  const auto sort_codes = [&](auto word) {
    using type = decltype(word);
    const recoding<type> r = encode<type>(gpu, sort);
    digits.keys = {r.codes, r.sorted_codes, sizeof word};
    run_cub(gpu, digits);
    gpu.launch(decode_kernel<type>, r.config(), r);
  };
  if (keys.infinity == 0 && keys.bytes >= 4 && !sort.is_descending && !sort.offsets.is_late()) {
    digits.keys = arrays.apart({keys.keys, keys.out, keys.bytes});
    digits.is_signed = keys.is_signed;
    run_cub(gpu, digits);
  } else {
    keys.bytes <= 4 ? sort_codes(std::uint32_t{}) : sort_codes(std::uint64_t{});
  }
  arrays.finish();
}

}  // namespace warpfit::detail
