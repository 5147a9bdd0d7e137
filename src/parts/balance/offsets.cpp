#include <warpfit/parts/balance/offsets.hpp>

#include <warpfit/core/detail/segmented_argument.hpp>

namespace warpfit::detail {

segment_offsets equal_offsets_within(const char* operation, std::int64_t count, std::int64_t length,
                                     std::int64_t size) {
  const segment_offsets offsets = segment_offsets::uniform(count, length);
  if (offsets.limit > size) {
    refuse(operation, "offsets has ", count, " segments of ", length, ", but ",
           segmented_argument(operation), " has only ", size, " entries");
  }
  return offsets;
}

}  // namespace warpfit::detail
