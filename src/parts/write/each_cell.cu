#include <warpfit/parts/write/each_cell.hpp>

namespace warpfit::detail {

void fill_words(gpu_policy policy, const char* operation, const strided<std::uint32_t>& out,
                std::uint32_t value, const late_count& count) {
  for_each_cell(policy, operation, {out.rows, out.columns, count},
                set_cell<std::uint32_t>{out, value});
}

void fill_words(gpu_policy policy, const char* operation, const strided<std::uint64_t>& out,
                std::uint64_t value, const late_count& count) {
  for_each_cell(policy, operation, {out.rows, out.columns, count},
                set_cell<std::uint64_t>{out, value});
}

}  // namespace warpfit::detail
