#include <warpfit/indexed/detail/weights.hpp>

#include <warpfit/core/region.hpp>

namespace warpfit::detail {

void check_weights(const char* operation, std::int64_t rows, std::int64_t heads,
                   std::int64_t entries, const char* weighed, std::int64_t columns) {
  check_size(operation, "weights", rows, "indices", entries);
  if (heads < 1 || columns % heads != 0) {
    refuse(operation, "weights has ", heads, " heads, which do not divide ", weighed, "'s ",
           columns, " columns");
  }
}

}  // namespace warpfit::detail
