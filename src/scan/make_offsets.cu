// make_offsets of stored lengths. The usual types have kernels of their own.
#include <warpfit/scan/scan.hpp>

namespace warpfit::detail {
namespace {

struct any_length {
  integer_array lengths;

  __device__ std::int64_t operator()(std::int64_t i) const { return lengths[i]; }
};

template <class Out, class Reader>
void scan_lengths(gpu_policy policy, const Reader& lengths, const late_count& count, Out* offsets) {
  dispatch_in_place(policy, scan_call<Reader, length_sum<Out>, span<Out>, false>{
                                "make_offsets",
                                lengths,
                                segment_offsets::whole(lengths.size(), count),
                                {},
                                {offsets, lengths.size() + 1},
                                true});
}

template <class Out>
void make_offsets_of(gpu_policy policy, const integer_array& lengths, const late_count& count,
                     Out* offsets) {
  const auto scan_array = [&](auto type) {
    using length = decltype(type);
    scan_lengths(policy, memory_reader<length>{lengths.as<length>(), lengths.size}, count, offsets);
  };
  if (lengths.is_int32()) return scan_array(std::int32_t{});
  if (lengths.width == 8) return scan_array(std::int64_t{});
  scan_lengths(policy, computed_reader<any_length, std::int64_t>{{}, {lengths}, lengths.size},
               count, offsets);
}

}  // namespace

void make_offsets_erased(gpu_policy policy, const integer_array& lengths, const late_count& count,
                         const integer_output& offsets) {
  if (offsets.width == 8)
    return make_offsets_of(policy, lengths, count, static_cast<std::int64_t*>(offsets.data));
  make_offsets_of(policy, lengths, count, static_cast<std::int32_t*>(offsets.data));
}

}  // namespace warpfit::detail
