// The cases on a user's own arrays.
#include "cases/cases.hpp"

namespace bench {

case_list real_cases(const real_input& input) {
  if (!input.keys.empty()) return real_key_cases(input);
  const integers indices = uploaded(input.indices);
  const integers targets = uploaded(input.scatter_indices());
  const integers offsets = uploaded(input.offsets);
  const std::int64_t rows = input.table_rows;
  const std::int64_t width = input.width;
  case_list cases;
  if (!input.indices.empty()) {
    cases = {gather_case("gather", indices, rows, {width}),
             planned_gather_case("gather_plan", indices, rows, width),
             scatter_case("scatter", targets, rows, {width}),
             scatter_add_case("scatter_add", targets, rows, {width}),
             planned_scatter_add_case("scatter_add_plan", targets, rows, width)};
  }
  if (input.list_length != 0 && width == 1) {
    cases.push_back(lists_case("gather_lists", uploaded(input.lists), rows, input.list_length));
  }
  if (!input.offsets.empty())
    cases.push_back(segments_case("segments", offsets, input.size(), {width}));
  if (!input.indices.empty() && !input.offsets.empty()) {
    cases.push_back(bags_case("bags", indices, offsets, rows, {width}, false));
    if (input.offsets_cover_indices()) {
      cases.push_back(bags_case("bags_weighted", indices, offsets, rows, {width}, true));
    }
  }
  return cases;
}

}  // namespace bench
